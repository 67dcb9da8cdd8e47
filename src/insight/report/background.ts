import { Worker } from "node:worker_threads";
import { RUNS } from "../../journal/runs.ts";
import type { Project } from "../../store/project.ts";
import { partsOf } from "../../store/rotating-file.ts";
import { buildReport, type Report } from "./report.ts";

/**
 * The report, with no stall of this thread. Once there is more than a file of rows, even collecting their garbage
 * would be one, so a worker's heap holds them. Below that, starting a worker takes longer than the work.
 */
export async function reportInBackground({ folder, root, isHome }: Project, signal: AbortSignal): Promise<Report> {
  const isRotated = (await partsOf(folder, RUNS.name)).length > 1;
  if (!isRotated && ((await folder.size(RUNS.name).catch(() => 0)) ?? 0) <= RUNS.fileBytes) return buildReport(folder);
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./worker.mjs", import.meta.url), { workerData: { root, isHome }, execArgv: [] });
    worker.once("message", resolve).once("error", reject);
    worker.once("exit", () => reject(new Error("The report's worker ended early. pi-suggester report prints it too.")));
    signal.addEventListener("abort", () => void worker.terminate());
  });
}
