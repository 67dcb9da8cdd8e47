import { type AnyActorRef, type AnyMachineSnapshot, type AnyStateMachine, createActor } from "xstate";
import type { Chart } from "../../machines/chart.ts";
import type { SavedState, Transition } from "./records.ts";
import { resumeState, statePath } from "./saved-state.ts";
import type { Segment } from "./segments.ts";

export interface ReplayStep {
  record: Transition;
  /** The chart's state after the record's event. */
  snapshot: AnyMachineSnapshot;
  /** Whether the chart went from and to where the record says. */
  agrees: boolean;
}

/**
 * Sends a segment's events to the production chart. Charts hold no effects, so neither does this.
 * Undefined when the segment was written for another version of the chart.
 */
export function replay(chart: Chart, segment: Segment): { steps: ReplayStep[]; last: AnyMachineSnapshot } | undefined {
  const saved = segment.checkpoint?.charts[chart.name];
  if (saved?.version !== chart.version) return undefined;
  let actor = startActor(chart, saved);
  const steps: ReplayStep[] = [];
  for (const record of segment.records) {
    if (record.kind !== "transition" || record.machine !== chart.name) continue;
    const from = statePath(actor.getSnapshot().value);
    actor.send(record.event);
    if (actor.getSnapshot().status === "error") actor = startActor(chart, undefined);
    const snapshot = actor.getSnapshot();
    steps.push({ record, snapshot, agrees: from === record.from && statePath(snapshot.value) === record.to });
  }
  return { steps, last: actor.getSnapshot() };
}

/** A throw inside the chart goes to `onError` and leaves the actor in the `error` status. */
export function startActor(chart: Chart, saved: SavedState | undefined, onError = (_: unknown) => {}): AnyActorRef {
  const actor = createActor<AnyStateMachine>(chart.machine, { snapshot: resumeState(chart, saved) });
  // Without an error observer, that throw would end the process.
  actor.subscribe({ error: onError });
  return actor.start();
}
