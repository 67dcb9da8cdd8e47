/** Leaves room for the write itself inside the 100 ms that a crash may lose. */
const BATCH_MS = 80;

export interface Batch {
  schedule(): void;
  /** Writes now, after any write that is under way. Never rejects. */
  flush(): Promise<void>;
}

/** Runs `write` a moment after it is scheduled, one run at a time. A failed run does not stop the next. */
export function createBatch(write: () => Promise<void>, onError: (error: unknown) => void): Batch {
  let timer: NodeJS.Timeout | undefined;
  let writing = Promise.resolve();

  function flush(): Promise<void> {
    clearTimeout(timer);
    timer = undefined;
    writing = writing.then(write).catch(onError);
    return writing;
  }

  return {
    schedule() {
      timer ??= setTimeout(flush, BATCH_MS).unref();
    },
    flush,
  };
}
