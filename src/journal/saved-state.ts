import { type AnyMachineSnapshot, initialTransition, pathToStateValue, type StateValue } from "xstate";
import type { Chart } from "../../machines/chart.ts";
import { chartUpgrade } from "../migrations/index.ts";
import type { SavedState } from "./records.ts";

export function statePath(value: StateValue | undefined): string {
  if (typeof value !== "object") return value ?? "";
  const [parent, child] = Object.entries(value)[0] ?? [];
  return `${parent}.${statePath(child)}`;
}

export function saveState(chart: Chart, snapshot: AnyMachineSnapshot): SavedState {
  return { version: chart.version, state: statePath(snapshot.value), context: snapshot.context };
}

/** The snapshot to resume from. A state that this release's chart does not know restarts the chart. */
export function resumeState(chart: Chart, saved: SavedState | undefined): AnyMachineSnapshot {
  const [initial] = initialTransition(chart.machine);
  try {
    const stored = saved && chartUpgrade(chart, saved.version)?.checkpoint(saved);
    if (!stored) return initial;
    const value = pathToStateValue(stored.state.split("."));
    return chart.machine.resolveState({ value, context: { ...initial.context, ...stored.context } });
  } catch {
    return initial;
  }
}
