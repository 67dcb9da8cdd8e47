// Starts a task for worker.ts. Plain JavaScript, because a worker does not inherit the TypeScript loader.
import { parentPort, workerData } from "node:worker_threads";
import { createJiti } from "jiti";

const { module, name, input } = workerData;
const tasks = await createJiti(import.meta.url).import(module);
parentPort.postMessage("loaded");
for await (const result of tasks[name](input)) parentPort.postMessage(result);
