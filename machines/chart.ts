import type { AnyStateMachine, SnapshotFrom } from "xstate";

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
  /** Raise it, and add an upgrade in src/migrations, when old events would replay differently. */
  version: number;
  machine: M;
  jobOf(snapshot: SnapshotFrom<M>): J | undefined;
}

/** Types a guard or action that a chart uses for one event only, and checks that it does. */
export function forEvent<Context, Event extends { type: string }>() {
  return <Type extends Event["type"], Result>(
    type: Type,
    rule: (context: Context, event: Extract<Event, { type: Type }>) => Result,
  ) =>
    ({ context, event }: { context: Context; event: Event }): Result => {
      if (event.type !== type) throw new Error(`a rule for ${type} was given ${event.type}`);
      return rule(context, event as Extract<Event, { type: Type }>);
    };
}

/** How long to wait after so many failures in a row. Each wait is `factor` times the one before. */
export function backOff(
  failures: number,
  { first, factor, longest }: Record<"first" | "factor" | "longest", number>,
): number {
  return failures > 0 ? Math.min(first * factor ** (failures - 1), longest) : 0;
}
