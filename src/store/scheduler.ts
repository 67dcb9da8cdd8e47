/** Long enough for our request to have left, or the ghost to be painted, before other work begins. */
const DELAY_MS = 25;

export interface Timer {
  /** Does nothing while it is running. */
  start(ms: number): void;
  cancel(): void;
}

/** A session's background work. No task's error gets out, none keeps pi alive, and none starts after `stop`. */
export class Scheduler {
  private readonly onError: (error: unknown) => void;
  private readonly lifetime = new AbortController();
  private readonly tasks: (() => unknown)[] = [];
  private readonly next = this.timer(() => {
    if (this.tasks.length > 1) this.next.start(0);
    return this.tasks.shift()?.();
  });

  constructor(onError: (error: unknown) => void) {
    this.onError = onError;
  }

  /** For long work, which ends by throwing once it aborts. */
  get signal(): AbortSignal {
    return this.lifetime.signal;
  }

  /** Starts tasks in order, a moment from now and one at a time, so that none stands between a key and its effect. */
  soon(...tasks: (() => unknown)[]): void {
    this.tasks.push(...tasks);
    this.next.start(DELAY_MS);
  }

  timer(task: () => unknown): Timer {
    let timeout: NodeJS.Timeout | undefined;
    const cancel = (): void => {
      clearTimeout(timeout);
      timeout = undefined;
    };
    const fire = (): void => {
      timeout = undefined;
      void this.run(task);
    };
    return {
      start(ms) {
        timeout ??= setTimeout(fire, ms).unref();
      },
      cancel,
    };
  }

  /** Starts a task now. Never rejects. */
  async run(task: () => unknown): Promise<void> {
    try {
      if (!this.signal.aborted) await task();
    } catch (error) {
      if ((error as Error | undefined)?.name !== "AbortError") this.onError(error);
    }
  }

  stop(): void {
    this.lifetime.abort();
  }
}
