import { assertEvent, assign, setup } from "xstate";
import type { Chart } from "./chart.ts";

export type Reason = "no_seed" | "manual" | "key_file_changed" | "new_document" | "new_format";

/** Why the seed should be written again. No reasons means no need. */
export interface Trigger {
  reasons: Reason[];
  files: string[];
}

/** The project's latest seeder run, in any session or process. */
export interface LastRun {
  /** The cool-down and the back-off count from here. 0 starts neither. */
  at: number;
  /** Runs in a row that gave no seed. */
  failures: number;
  error: string;
}

/** What holds outside the chart at the time of an event. */
export interface SeedingFacts {
  /** False when the suggester is off, the budget is spent or there is no model to call. */
  hasModelAccess: boolean;
  /** False for a seed.json that is unreadable or from a newer release. */
  canReplaceSeed: boolean;
  isHome: boolean;
  isRepository: boolean;
  /** False under `--no-session`. */
  hasSession: boolean;
  /** False when the agent has no active tool. */
  hasTools: boolean;
  /** `reseed.enabled` */
  isEnabled: boolean;
  cooldownMs: number;
  /** As stored in the project's folder. */
  lastRun: LastRun;
}

type Blocker = "no_access" | "seed_file" | "no_repository" | "home" | "no_session" | "no_tools" | "disabled";

/** Why a trigger did not start a run. */
export type WaitReason = Blocker | "auth" | "backoff" | "cooldown" | "running";

export type ReseedEvent =
  /** The process is new: whatever ran before it is gone. */
  | { type: "STARTED" }
  /** A check's result, or the user's request. An empty one still starts a pending trigger. */
  | ({ type: "TRIGGERED"; at: number; facts: SeedingFacts } & Trigger)
  /** A seed was written. `stale` is what a check of it still finds. */
  | { type: "SUCCEEDED"; at: number; facts: SeedingFacts; stale: Reason[] }
  /** The run called no model: nothing was stale any more, or another process ran while it waited for the lock. */
  | { type: "SKIPPED"; stale: Reason[] }
  /** `auth`: the provider refused the run's first call for a bad key or a lack of credit. */
  | { type: "FAILED"; at: number; auth: boolean; detail: string }
  /** The run was not allowed its next model call. */
  | { type: "CANCELLED"; cause: string }
  | { type: "SETTINGS_CHANGED"; facts: SeedingFacts };

export interface ReseedContext {
  /** Counts runs, and keys their jobs. */
  run: number;
  /** The trigger of the run in progress. */
  current: Trigger;
  /** Triggers that have not started a run yet, merged. */
  pending: Trigger;
  /** Why the latest trigger did not start a run. */
  held: WaitReason | null;
  lastRun: LastRun;
  /** The provider refused the key, and waiting will not help. */
  authPaused: boolean;
}

export interface ReseedJob {
  key: string;
  trigger: Trigger;
  /** The chart allowed this run knowing of no later one. */
  lastRunAt: number;
}

type EventOf<T extends ReseedEvent["type"]> = Extract<ReseedEvent, { type: T }>;
type Timed = { at: number; facts: SeedingFacts };

export const NO_TRIGGER: Trigger = { reasons: [], files: [] };
export const NEVER_RAN: LastRun = { at: 0, failures: 0, error: "" };

const MAX_FILES = 20;
const FIRST_BACK_OFF_MS = 5 * 60_000;
const LONGEST_BACK_OFF_MS = 6 * 3_600_000;

const machine = setup({
  types: { context: {} as ReseedContext, events: {} as ReseedEvent },
  guards: {
    isDue: ({ context, event }) => {
      assertEvent(event, "TRIGGERED");
      return isNeeded(context, event) && waitReasonOf(context, event, event) === null;
    },
    isRequest: ({ event }) => {
      assertEvent(event, "TRIGGERED");
      return isManual(event);
    },
    // A trigger that is already held for the same reason is not taken, so it costs no journal record.
    isNewlyHeld: ({ context, event }) => {
      assertEvent(event, "TRIGGERED");
      const hasNewReason = waitReasonOf(context, event, event) !== context.held;
      return addsToPending(context, event) || (isNeeded(context, event) && hasNewReason);
    },
    addsToPending: ({ context, event }) => {
      assertEvent(event, "TRIGGERED");
      return addsToPending(context, event);
    },
    isBlocked: ({ context, event }) => {
      assertEvent(event, "SETTINGS_CHANGED");
      return blockerOf(event.facts, context.current) !== null;
    },
    isFollowUpDue: ({ context, event }) => {
      assertEvent(event, "SUCCEEDED");
      return isManual(context.pending) || (event.stale.length > 0 && followUp(context, event).held === null);
    },
    isStillStale: ({ event }) => {
      assertEvent(event, ["SUCCEEDED", "SKIPPED"]);
      return event.stale.length > 0;
    },
    userAskedAgain: ({ context }) => isManual(context.pending),
    isAuthPaused: ({ context }) => context.authPaused,
  },
}).createMachine({
  id: "reseed",
  context: { run: 0, current: NO_TRIGGER, pending: NO_TRIGGER, held: null, lastRun: NEVER_RAN, authPaused: false },
  initial: "idle",
  states: {
    idle: {
      on: {
        TRIGGERED: [
          {
            guard: "isDue",
            target: "busy",
            actions: assign(({ context, event }) =>
              begin({ ...coalesce(context, event), lastRun: lastRunOf(context, event) }),
            ),
          },
          {
            // A refused request is not kept: the user was told, and would not expect a run later.
            guard: "isRequest",
            actions: assign({ held: ({ context, event }) => waitReasonOf(context, event, event) }),
          },
          {
            guard: "isNewlyHeld",
            actions: assign(({ context, event }) => hold(context, event, waitReasonOf(context, event, event))),
          },
        ],
        STARTED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
        SETTINGS_CHANGED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
      },
    },
    busy: {
      initial: "running",
      on: {
        SUCCEEDED: { target: "idle", actions: assign(({ context, event }) => dropTriggers(succeed(context, event))) },
        SKIPPED: [
          { guard: "isStillStale", target: "idle", actions: assign(({ context }) => putBack(context)) },
          { target: "idle", actions: assign(({ context }) => dropTriggers(context)) },
        ],
        FAILED: { target: "idle", actions: assign(({ context, event }) => fail(context, event)) },
        CANCELLED: { target: "idle", actions: assign(({ context }) => putBack(context)) },
        STARTED: { target: "idle", actions: assign(({ context }) => putBack(context)) },
        SETTINGS_CHANGED: {
          guard: "isBlocked",
          target: "idle",
          actions: assign(({ context, event }) => ({
            ...putBack(context),
            held: blockerOf(event.facts, context.current),
          })),
        },
      },
      states: {
        running: {
          on: {
            TRIGGERED: {
              guard: "addsToPending",
              target: "pendingCoalesced",
              actions: assign(({ context, event }) => hold(context, event, "running")),
            },
          },
        },
        pendingCoalesced: {
          on: {
            TRIGGERED: {
              guard: "addsToPending",
              actions: assign(({ context, event }) => hold(context, event, "running")),
            },
            SUCCEEDED: [
              {
                guard: "isFollowUpDue",
                target: "running",
                actions: assign(({ context, event }) => begin(followUp(context, event))),
              },
              {
                guard: "isStillStale",
                target: "#reseed.idle",
                actions: assign(({ context, event }) => followUp(context, event)),
              },
            ],
            SKIPPED: { guard: "userAskedAgain", target: "running", actions: assign(({ context }) => begin(context)) },
            FAILED: {
              guard: "userAskedAgain",
              target: "running",
              actions: assign(({ context, event }) => begin(fail(context, event))),
            },
          },
        },
      },
    },
  },
});

/** Why this trigger may not start a run now, or null. */
export function waitReasonOf(context: ReseedContext, trigger: Trigger, now: Timed): WaitReason | null {
  const blocker = blockerOf(now.facts, trigger);
  if (blocker || isManual(trigger)) return blocker;
  if (context.authPaused) return "auth";
  if (now.at >= nextRunAt(context, now)) return null;
  return lastRunOf(context, now).failures > 0 ? "backoff" : "cooldown";
}

/** When the cool-down and the back-off are both over. */
export function nextRunAt(context: ReseedContext, now: Timed): number {
  const { at, failures } = lastRunOf(context, now);
  return at === 0 ? 0 : at + Math.max(now.facts.cooldownMs, backOffMs(failures));
}

/** The later of this session's record and the project's. One from the future, after a clock change, is ignored. */
export function lastRunOf({ lastRun }: ReseedContext, { at, facts }: Timed): LastRun {
  const own = lastRun.at <= at ? lastRun : NEVER_RAN;
  return facts.lastRun.at > own.at && facts.lastRun.at <= at ? facts.lastRun : own;
}

export function isManual(trigger: Trigger): boolean {
  return trigger.reasons.includes("manual");
}

export function blockerOf(facts: SeedingFacts, trigger: Trigger): Blocker | null {
  if (!facts.hasModelAccess) return "no_access";
  if (!facts.canReplaceSeed) return "seed_file";
  if (!facts.isRepository) return "no_repository";
  if (isManual(trigger)) return null;
  if (facts.isHome) return "home";
  if (!facts.hasSession) return "no_session";
  if (!facts.hasTools) return "no_tools";
  return facts.isEnabled ? null : "disabled";
}

export function backOffMs(failures: number): number {
  return failures === 0 ? 0 : Math.min(FIRST_BACK_OFF_MS * 4 ** (failures - 1), LONGEST_BACK_OFF_MS);
}

function isNeeded(context: ReseedContext, trigger: Trigger): boolean {
  return merge(context.pending, trigger).reasons.length > 0;
}

function addsToPending({ pending }: ReseedContext, trigger: Trigger): boolean {
  const merged = merge(pending, trigger);
  return merged.reasons.length > pending.reasons.length || merged.files.length > pending.files.length;
}

function merge(a: Trigger, b: Trigger): Trigger {
  return {
    reasons: [...new Set([...a.reasons, ...b.reasons])],
    files: [...new Set([...a.files, ...b.files])].slice(0, MAX_FILES),
  };
}

function coalesce(context: ReseedContext, trigger: Trigger): ReseedContext {
  return { ...context, pending: merge(context.pending, trigger) };
}

function hold(context: ReseedContext, trigger: Trigger, held: WaitReason | null): ReseedContext {
  return { ...coalesce(context, trigger), held };
}

function begin(context: ReseedContext): ReseedContext {
  return { ...dropTriggers(context), run: context.run + 1, current: context.pending, authPaused: false };
}

function dropTriggers(context: ReseedContext): ReseedContext {
  return { ...context, current: NO_TRIGGER, pending: NO_TRIGGER, held: null };
}

/** An unfinished run keeps its trigger. */
function putBack(context: ReseedContext): ReseedContext {
  return { ...dropTriggers(context), pending: merge(context.current, context.pending) };
}

function succeed(context: ReseedContext, { at }: Timed): ReseedContext {
  return { ...context, current: NO_TRIGGER, lastRun: { ...NEVER_RAN, at } };
}

/** What is still stale after a success joins the pending trigger. */
function followUp(context: ReseedContext, event: EventOf<"SUCCEEDED">): ReseedContext {
  const stale = { reasons: event.stale, files: [] };
  const after = succeed(context, event);
  return hold(after, stale, waitReasonOf(after, stale, event));
}

/** A refused key cost nothing, so no wait outlasts the pause. */
function fail(context: ReseedContext, { at, auth, detail }: EventOf<"FAILED">): ReseedContext {
  const lastRun = { at: auth ? 0 : at, failures: context.lastRun.failures + 1, error: detail };
  return { ...putBack(context), lastRun, authPaused: auth };
}

export const reseedChart: Chart<typeof machine, ReseedJob> = {
  name: "reseed",
  version: 3,
  machine,
  jobOf(snapshot) {
    const { run, current, lastRun } = snapshot.context;
    return snapshot.matches("busy") ? { key: `run-${run}`, trigger: current, lastRunAt: lastRun.at } : undefined;
  },
};
