import type { AnyStateMachine, SnapshotFrom } from "xstate";

export type ChartName = "suggestion" | "reseed" | "readiness";

/** The one piece of work that a state wants. The runner restarts it only when the key changes. */
export interface Job {
  key: string;
}

/**
 * A pure statechart: guards and `assign` only, with a context of plain JSON and no input.
 * Time, limits and ids travel in events.
 */
export interface Chart<M extends AnyStateMachine = AnyStateMachine, J extends Job = Job> {
  name: ChartName;
  /** Raise it when old events would replay differently. Journals of another version restart the chart. */
  version: number;
  machine: M;
  jobOf(snapshot: SnapshotFrom<M>): J | undefined;
}
