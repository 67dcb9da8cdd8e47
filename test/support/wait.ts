import { setTimeout as sleep } from "node:timers/promises";

/** Generous, because a loaded machine is slow; only a failing test waits this long. */
export const PATIENCE_MS = Number(process.env.PI_TEST_PATIENCE_MS ?? 60_000);

/** Polls until `check` gives a truthy value, and returns it. `describe` words the failure. */
export async function until<T>(
  check: () => T | Promise<T>,
  describe = () => `Timed out waiting for ${check}`,
  timeoutMs = PATIENCE_MS,
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const value = await check();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(describe());
    await sleep(15);
  }
}
