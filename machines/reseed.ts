import { assign, setup } from "xstate";
import { backOff, type Chart, forEvent } from "./chart.ts";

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
  /** Another extension can edit what the agent is sent, and would not see the files that the seeder sends. */
  mayMask?: boolean;
  /** `reseed.enabled` */
  isEnabled: boolean;
  cooldownMs: number;
  /** As stored in the project's folder. */
  lastRun: LastRun;
}

type Blocker =
  "no_access" | "seed_file" | "no_repository" | "home" | "no_session" | "no_tools" | "disabled" | "may_mask";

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

const NO_TRIGGERS = { current: NO_TRIGGER, pending: NO_TRIGGER, held: null };
const MAX_FILES = 20;
export const BACK_OFF_MS = { first: 5 * 60_000, factor: 4, longest: 6 * 3_600_000 };

const on = forEvent<ReseedContext, ReseedEvent>();

/** When the seed is written again, and what becomes of triggers that must wait. */
const machine = setup({
  types: { context: {} as ReseedContext, events: {} as ReseedEvent },
  guards: {
    isDue: on("TRIGGERED", (context, event) => isNeeded(context, event) && !waitReasonOf(context, event, event)),
    isRequest: on("TRIGGERED", (_, event) => isManual(event)),
    // A trigger that is already held for the same reason is not taken, so it costs no journal record.
    isNewlyHeld: on("TRIGGERED", (context, event) => {
      const hasNewReason = waitReasonOf(context, event, event) !== context.held;
      return addsToPending(context, event) || (isNeeded(context, event) && hasNewReason);
    }),
    addsToPending: on("TRIGGERED", addsToPending),
    isBlocked: on("SETTINGS_CHANGED", ({ current }, { facts }) => blockerOf(facts, current) !== null),
    isFollowUpDue: on(
      "SUCCEEDED",
      (context, event) => isManual(context.pending) || (event.stale.length > 0 && !followUp(context, event).held),
    ),
    isStillStale: ({ event }) => "stale" in event && event.stale.length > 0,
    userAskedAgain: ({ context }) => isManual(context.pending),
    isAuthPaused: ({ context }) => context.authPaused,
  },
  actions: {
    addTrigger: assign(on("TRIGGERED", coalesce)),
    learnLastRun: assign(on("TRIGGERED", (context, event) => ({ lastRun: lastRunOf(context, event) }))),
    sayWhyNot: assign(on("TRIGGERED", (context, event) => ({ held: waitReasonOf(context, event, event) }))),
    holdForRun: assign({ held: "running" }),
    begin: assign(({ context }) => begin(context)),
    succeed: assign(on("SUCCEEDED", succeed)),
    followUp: assign(on("SUCCEEDED", followUp)),
    fail: assign(on("FAILED", fail)),
    block: assign(
      on("SETTINGS_CHANGED", (context, { facts }) => ({
        ...putBack(context),
        held: blockerOf(facts, context.current),
      })),
    ),
    putBack: assign(({ context }) => putBack(context)),
    dropTriggers: assign(NO_TRIGGERS),
  },
}).createMachine({
  id: "reseed",
  context: { run: 0, ...NO_TRIGGERS, lastRun: NEVER_RAN, authPaused: false },
  initial: "idle",
  states: {
    idle: {
      on: {
        TRIGGERED: [
          { guard: "isDue", target: "busy", actions: ["addTrigger", "learnLastRun", "begin"] },
          // A refused request is not kept: the user was told, and would not expect a run later.
          { guard: "isRequest", actions: "sayWhyNot" },
          { guard: "isNewlyHeld", actions: ["addTrigger", "sayWhyNot"] },
        ],
        STARTED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
        SETTINGS_CHANGED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
      },
    },
    busy: {
      initial: "running",
      on: {
        TRIGGERED: { guard: "addsToPending", target: ".pendingCoalesced", actions: ["addTrigger", "holdForRun"] },
        SUCCEEDED: { target: "idle", actions: ["succeed", "dropTriggers"] },
        SKIPPED: [
          { guard: "isStillStale", target: "idle", actions: "putBack" },
          { target: "idle", actions: "dropTriggers" },
        ],
        FAILED: { target: "idle", actions: "fail" },
        CANCELLED: { target: "idle", actions: "putBack" },
        STARTED: { target: "idle", actions: "putBack" },
        SETTINGS_CHANGED: { guard: "isBlocked", target: "idle", actions: "block" },
      },
      states: {
        running: {},
        pendingCoalesced: {
          on: {
            SUCCEEDED: [
              { guard: "isFollowUpDue", target: "running", actions: ["followUp", "begin"] },
              { guard: "isStillStale", target: "#reseed.idle", actions: "followUp" },
            ],
            SKIPPED: { guard: "userAskedAgain", target: "running", actions: "begin" },
            FAILED: { guard: "userAskedAgain", target: "running", actions: ["fail", "begin"] },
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
  return at === 0 ? 0 : at + Math.max(now.facts.cooldownMs, backOff(failures, BACK_OFF_MS));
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
  if (!facts.isEnabled) return "disabled";
  return facts.mayMask ? "may_mask" : null;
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

function begin(context: ReseedContext): ReseedContext {
  return { ...context, ...NO_TRIGGERS, run: context.run + 1, current: context.pending, authPaused: false };
}

/** An unfinished run keeps its trigger. */
function putBack(context: ReseedContext): ReseedContext {
  return { ...context, ...NO_TRIGGERS, pending: merge(context.current, context.pending) };
}

function succeed(context: ReseedContext, { at }: Timed): ReseedContext {
  return { ...context, current: NO_TRIGGER, lastRun: { ...NEVER_RAN, at } };
}

/** What is still stale after a success joins the pending trigger. */
function followUp(context: ReseedContext, event: EventOf<"SUCCEEDED">): ReseedContext {
  const stale = { reasons: event.stale, files: [] };
  const after = succeed(context, event);
  return { ...coalesce(after, stale), held: waitReasonOf(after, stale, event) };
}

/** A refused key spent nothing, so it starts no back-off. `authPaused` alone holds the next run. */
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
