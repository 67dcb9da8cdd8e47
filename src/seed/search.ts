import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { Worker } from "node:worker_threads";

const TIMEOUT_MS = 5000;
const PATHS_PER_BATCH = 5000;

export interface Search {
  root: string;
  paths: string[];
  /** Keeps the paths that match. */
  names?: RegExp;
  /** With it, a hit is a matching line; without, a path. */
  content?: RegExp;
  limit: number;
}

export interface Hit {
  path: string;
  line: number;
  /** The line around the match, unredacted. */
  text: string;
  match: string;
}

/** Hits, shallow paths first. A search that outlasts its time is ended, and gives what it has. */
export async function search(
  { paths, ...rest }: Search,
  signal: AbortSignal,
): Promise<{ hits: Hit[]; timedOut: boolean }> {
  // A few long strings cross to the worker many times faster than an array of paths.
  const batches: string[] = [];
  for (let at = 0; at < paths.length; at += PATHS_PER_BATCH) {
    batches.push(paths.slice(at, at + PATHS_PER_BATCH).join("\0"));
    await yieldToEventLoop();
  }
  signal.throwIfAborted();
  const workerData = { ...rest, batches };
  const worker = new Worker(new URL("./search-worker.mjs", import.meta.url), { workerData, execArgv: [] });
  const hits: Hit[] = [];
  let timedOut = false;
  const end = (): void => {
    timedOut = true;
    void worker.terminate();
  };
  const timer = setTimeout(end, TIMEOUT_MS).unref();
  signal.addEventListener("abort", end);
  return new Promise((resolve, reject) => {
    worker.on("message", (hit: Hit) => hits.push(hit));
    worker.on("error", reject);
    worker.on("exit", () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", end);
      resolve({ hits, timedOut });
    });
  });
}
