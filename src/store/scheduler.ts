/** Long enough for our request to have left, or the ghost to be painted, before other work begins. */
const DELAY_MS = 25;

/** Runs tasks in order, a moment from now and one at a time, so that none stands between a key and its effect. */
export class DeferredTasks {
  private readonly onError: (error: unknown) => void;
  private readonly tasks: (() => unknown)[] = [];
  private isStopped = false;
  private timer: NodeJS.Timeout | undefined;

  constructor(onError: (error: unknown) => void) {
    this.onError = onError;
  }

  add(task: () => unknown): void {
    if (this.isStopped) return;
    this.tasks.push(task);
    this.timer ??= setTimeout(() => this.runNext(), DELAY_MS).unref();
  }

  stop(): void {
    this.isStopped = true;
    clearTimeout(this.timer);
  }

  private runNext(): void {
    try {
      Promise.resolve(this.tasks.shift()?.()).catch(this.onError);
    } catch (error) {
      this.onError(error);
    }
    this.timer = this.tasks.length > 0 ? setTimeout(() => this.runNext()).unref() : undefined;
  }
}
