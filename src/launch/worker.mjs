// Starts a task for store/worker.ts.
import { parentPort, workerData } from "node:worker_threads";
import { loadBundle } from "./bundle.mjs";

/** @type {{ module: "report", name: string, input: unknown }} */
const { module, name, input } = workerData;
const tasks = await (await loadBundle()).workers[module]();
for await (const result of Reflect.get(tasks, name)(input)) parentPort?.postMessage(result);
