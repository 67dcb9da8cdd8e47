import type { AnyEventObject, AnyStateMachine, SnapshotFrom } from "xstate";

export type ChartName = "suggestion" | "ask" | "reseed" | "readiness";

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
  /** Raise it, and add an upgrade, when old events would replay differently. */
  version: number;
  /** By the version that each reads. A journal of any other version restarts the chart. */
  upgrades?: Record<number, Upgrade>;
  machine: M;
  jobOf(snapshot: SnapshotFrom<M>): J | undefined;
}

/** `state` is a dotted path, such as `offered.rendered`. */
interface StoredState {
  state: string;
  context: Record<string, unknown>;
}

/** Converts an earlier version's journal as it is read. The file stays as it was written. */
export interface Upgrade {
  checkpoint(old: StoredState): StoredState;
  /** The events that say today what the old one said, when the chart is at `now`. */
  events(old: AnyEventObject, now: StoredState): AnyEventObject[];
  /** What the old version called a state, so that a replay can be checked against the old records. */
  oldName(state: string): string;
}

/** Types a guard or action that a chart uses for one event only. */
export function forEvent<Context, Event extends { type: string }>() {
  return <Type extends Event["type"], Result>(
    _type: Type,
    rule: (context: Context, event: Extract<Event, { type: Type }>) => Result,
  ) =>
    ({ context, event }: { context: Context; event: Event }): Result =>
      rule(context, event as Extract<Event, { type: Type }>);
}
