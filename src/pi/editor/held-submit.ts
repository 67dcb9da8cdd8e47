import type { KeyRepeat } from "../../ghost/key-repeat.ts";
import type { Scheduler, Timer } from "../../store/scheduler.ts";

/** Longer than the gap between two repeats of a held key. */
const NEXT_REPEAT_MS = 120;

/** An Enter that has taken a row may still be down, and must not go on to send it. */
export class HeldSubmit {
  /** The list in which Enter last took a row. For the history it is set on opening, as that screen gets the Enter. */
  took: "list" | "history" | undefined;
  private waiting: (() => void) | undefined;
  private readonly timer: Timer;

  constructor(tasks: Scheduler) {
    this.timer = tasks.timer(() => this.release());
  }

  /** A first repeat looks like a tap, so `press` waits to see whether a second follows. True if the key is held back. */
  holdsBack(isSubmit: boolean, { count, mayBeFirstRepeat }: KeyRepeat, press: () => void): boolean {
    this.timer.cancel();
    if (!isSubmit) this.release();
    if (count === 0 && !mayBeFirstRepeat && this.took === "list") this.took = undefined;
    if (!this.took) return false;
    this.took = "list";
    this.waiting = count === 0 ? press : undefined;
    if (this.waiting) this.timer.start(NEXT_REPEAT_MS);
    return true;
  }

  private release(): void {
    const press = this.waiting;
    [this.took, this.waiting] = [undefined, undefined];
    press?.();
  }
}
