import { Worker } from "node:worker_threads";
import { packageFile } from "./package.ts";

/**
 * Runs the generator that a worker module of launch/entries.ts exports as `name` away from pi's thread, and collects what it yields.
 * An abort or the time limit, which starts once the module has loaded, ends it and keeps what there is.
 */
export async function inWorker<Result>(
  task: { module: "seed" | "report"; name: string; input: unknown },
  signal: AbortSignal,
  timeoutMs?: number,
): Promise<{ results: Result[]; wasEnded: boolean }> {
  signal.throwIfAborted();
  const worker = new Worker(packageFile("src/launch/worker.mjs"), { workerData: task, execArgv: [] });
  const results: Result[] = [];
  let wasEnded = false;
  let timer: NodeJS.Timeout | undefined;
  const end = (): void => {
    wasEnded = true;
    void worker.terminate();
  };
  signal.addEventListener("abort", end);
  worker.on("message", (message: Result | "loaded") => {
    if (message !== "loaded") results.push(message);
    else if (timeoutMs) timer = setTimeout(end, timeoutMs).unref();
  });
  await new Promise((resolve, reject) => worker.on("exit", resolve).on("error", reject)).finally(() => {
    clearTimeout(timer);
    signal.removeEventListener("abort", end);
  });
  return { results, wasEnded };
}
