import { setTimeout as sleep } from "node:timers/promises";
import { oneLine } from "../safety/text.ts";

/** Our folders may be on a mount that has stalled. */
const MAX_WAIT_MS = 10_000;

/** What could not be said, since its session was ending. The next one says it, or else the end of the process. */
const unsaid: string[] = [];
process.once("exit", () => unsaid.length > 0 && process.stderr.write(`${unsaid.join("\n")}\n`));

export function takeUnsaid(): string[] {
  return unsaid.splice(0);
}

/** Runs commands in order, without holding pi's handler: pi 0.73 drops a prompt that is sent while one is open. */
export class CommandQueue {
  /** Resolves when all that have been typed have run. */
  done = Promise.resolve();
  /** The session is ending, so nobody can answer a question or read a notice. */
  isEnding = false;
  private pending: { name: string }[] = [];

  get isBusy(): boolean {
    return this.pending.length > 0;
  }

  /** `run` resolves to whether the command took effect, and never rejects. */
  add(args: string, run: () => Promise<boolean>): void {
    // Only the name is kept, since it may be printed later and `forget`'s words are private.
    const command = { name: oneLine(args).split(" ")[0] ?? "" };
    this.pending.push(command);
    this.done = this.done.then(async () => {
      if (!this.pending.includes(command)) return;
      if ((await run()) || !this.isEnding) this.pending = this.pending.filter((each) => each !== command);
    });
  }

  /** Lets what was typed, such as `off`, take effect. A command that waits for the user is not waited out. */
  async settle(isAskingUser: () => boolean): Promise<void> {
    let isDone = false;
    void this.done.then(() => (isDone = true));
    const deadline = Date.now() + MAX_WAIT_MS;
    while (this.isBusy && !isDone && !isAskingUser() && Date.now() < deadline) await sleep(5);
  }

  async end(isAskingUser: () => boolean): Promise<void> {
    this.isEnding = true;
    await this.settle(isAskingUser);
    for (const { name } of this.pending.splice(0))
      unsaid.push(`suggester: /suggester ${name} did not finish before the session ended. Run it again.`);
  }
}
