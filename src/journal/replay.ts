import { type AnyEventObject, type AnyMachineSnapshot, transition } from "xstate";
import type { Chart } from "../../machines/chart.ts";
import { chartUpgrade } from "../migrations/index.ts";
import type { Pause } from "../store/async.ts";
import type { Transition } from "./records.ts";
import { resumeState, saveState, statePath } from "./saved-state.ts";
import type { Segment } from "./segments.ts";

export interface ReplayStep {
  record: Transition;
  /** The chart's state after the record's event. */
  snapshot: AnyMachineSnapshot;
  /** Whether the chart went from and to where the record says. */
  agrees: boolean;
}

/** Steps a chart through a segment's events. Undefined when they are for a version that this release cannot read. */
export async function replay(
  chart: Chart,
  segment: Segment,
  pause?: Pause,
): Promise<{ steps: ReplayStep[]; last: AnyMachineSnapshot } | undefined> {
  const saved = segment.checkpoint?.charts[chart.name];
  const upgrade = saved && chartUpgrade(chart, saved.version);
  if (!upgrade) return undefined;
  let snapshot = resumeState(chart, saved);
  const steps: ReplayStep[] = [];
  for (const record of segment.records) {
    if (record.kind !== "transition" || record.machine !== chart.name) continue;
    await pause?.();
    const before = saveState(chart, snapshot);
    for (const event of upgrade.events(record.event, before)) snapshot = step(chart, snapshot, event) ?? snapshot;
    const [from, to] = [before.state, statePath(snapshot.value)].map(upgrade.oldName);
    steps.push({ record, snapshot, agrees: from === record.from && to === record.to });
  }
  return { steps, last: snapshot };
}

/** The state after an event, or undefined when the chart does not take it. A chart that throws starts again. */
export function step(
  chart: Chart,
  snapshot: AnyMachineSnapshot,
  event: AnyEventObject,
  onError?: (error: unknown) => void,
): AnyMachineSnapshot | undefined {
  try {
    return snapshot.can(event) ? transition(chart.machine, snapshot, event)[0] : undefined;
  } catch (error) {
    onError?.(error);
    return resumeState(chart, undefined);
  }
}
