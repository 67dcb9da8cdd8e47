import { setTimeout as sleep } from "node:timers/promises";

/** Waits for work that may never end. The wait does not keep the process alive. */
export async function waitAtMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  await Promise.race([work, sleep(ms, undefined, { ref: false })]);
}
