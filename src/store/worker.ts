import { Worker } from "node:worker_threads";
import { packageFile } from "./package.ts";

/**
 * Runs the generator that a worker module of launch/entries.ts exports as `name` away from pi's thread, and collects what it yields.
 * An abort ends it and keeps what there is.
 */
export async function inWorker<Result>(
  task: { module: "report"; name: string; input: unknown },
  signal: AbortSignal,
): Promise<{ results: Result[] }> {
  signal.throwIfAborted();
  const worker = new Worker(packageFile("src/launch/worker.mjs"), { workerData: task, execArgv: [] });
  const results: Result[] = [];
  const end = (): void => void worker.terminate();
  signal.addEventListener("abort", end);
  worker.on("message", (result: Result) => results.push(result));
  await new Promise((resolve, reject) => worker.on("exit", resolve).on("error", reject)).finally(() => {
    signal.removeEventListener("abort", end);
  });
  return { results };
}
