import { setImmediate } from "node:timers/promises";

const SLICE_MS = 2;

/** Await it between small steps of background work. Rejects once the work is called off. */
export type Pace = () => Promise<void> | undefined;

export function createPace(signal: AbortSignal): Pace {
  let due = performance.now() + SLICE_MS;
  return () => {
    signal.throwIfAborted();
    if (performance.now() < due) return undefined;
    return setImmediate().then(() => {
      due = performance.now() + SLICE_MS;
    });
  };
}
