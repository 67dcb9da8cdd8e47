import { setImmediate, setTimeout as sleep } from "node:timers/promises";

/** How long a feature that stops waits for its files, which may be on a mount that has stalled. */
export const STOP_WAIT_MS = 500;

/** Waits for work that may never end. The wait does not keep the process alive. */
export async function waitAtMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

const SLICE_MS = 2;

/** Await it between small steps of background work. Rejects once the signal is aborted. */
export type Pause = () => Promise<void> | undefined;

export function createPause(signal?: AbortSignal): Pause {
  let due = performance.now() + SLICE_MS;
  return () => {
    signal?.throwIfAborted();
    if (performance.now() < due) return undefined;
    return setImmediate().then(() => {
      due = performance.now() + SLICE_MS;
    });
  };
}

/** Returns a function that runs tasks one at a time, in order. A task that fails does not stop the next. */
export function createQueue(): <T>(task: () => Promise<T> | T) => Promise<T> {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => undefined);
    return result;
  };
}

/** Leaves room for the write itself inside the 100 ms that a crash may lose. */
const BATCH_MS = 80;

export interface Batch {
  schedule(): void;
  /** Writes now, after any write that is under way. Never rejects. */
  flush(): Promise<void>;
}

/** Runs `write` a moment after it is scheduled, one run at a time. It must not reject. */
export function createBatch(write: () => Promise<void>): Batch {
  let timer: NodeJS.Timeout | undefined;
  const enqueue = createQueue();

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    return enqueue(write);
  }

  return {
    schedule() {
      timer ??= setTimeout(flush, BATCH_MS).unref();
    },
    flush,
  };
}
