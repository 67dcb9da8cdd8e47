// Builds the report away from pi's thread.
import { parentPort, workerData } from "node:worker_threads";
import { loadBundle } from "./bundle.mjs";

const { reportAt } = await (await loadBundle()).report();
parentPort?.postMessage(await reportAt(workerData));
