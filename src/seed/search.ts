import { Worker } from "node:worker_threads";

const TIMEOUT_MS = 5000;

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
export function search({ paths, ...rest }: Search, signal: AbortSignal): Promise<{ hits: Hit[]; timedOut: boolean }> {
  signal.throwIfAborted();
  // One string crosses to the worker many times faster than an array of them.
  const workerData = { ...rest, joinedPaths: paths.join("\0") };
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
