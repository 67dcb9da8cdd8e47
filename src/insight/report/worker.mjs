import { parentPort, workerData } from "node:worker_threads";
import { createJiti } from "jiti";

const jiti = createJiti(import.meta.url);
const { StateFolder } = await jiti.import("../../store/state-folder.ts");
const { buildReport } = await jiti.import("./report.ts");
parentPort.postMessage(await buildReport(new StateFolder(workerData.root, { followLinks: workerData.isHome })));
