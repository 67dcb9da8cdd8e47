import { assign, setup } from "xstate";
import type { Chart } from "./chart.ts";

export type Reason = "no_seed" | "manual" | "key_file_changed" | "new_document" | "new_format";

/** Why the seed should be written again. No reasons means no need. */
export interface Trigger {
  reasons: Reason[];
  files: string[];
}

export type ReseedEvent =
  /** The process is new: whatever ran before it is gone. */
  | { type: "STARTED" }
  /** A check's result, or the user's request. An empty one still starts what is owed. */
  | ({ type: "TRIGGERED"; at: number } & Trigger)
  /** `stale` is what a check of the finished seed still finds. */
  | { type: "SUCCEEDED"; stale: Reason[] }
  | { type: "FAILED"; at: number; auth: boolean; detail: string }
  | { type: "CANCELLED"; cause: string }
  | { type: "SETTINGS_CHANGED" };

export interface ReseedContext {
  /** Counts runs, and keys their jobs. */
  run: number;
  /** What the run in progress serves. */
  current: Trigger;
  /** What waits: for the run in progress to end or, in `idle`, for the next check after a failure or a restart. */
  pending: Trigger;
  /** Failed runs in a row. */
  failures: number;
  lastFailure: string;
  /** No automatic run starts before this time. */
  retryAt: number;
  /** The provider refused the credentials, which waiting does not mend. */
  authPaused: boolean;
}

export interface ReseedJob {
  key: string;
  trigger: Trigger;
}

export const NO_TRIGGER: Trigger = { reasons: [], files: [] };

const MAX_FILES = 20;
const FIRST_BACK_OFF_MS = 5 * 60_000;
const LONGEST_BACK_OFF_MS = 6 * 3_600_000;
const HEALTHY = { failures: 0, lastFailure: "", retryAt: 0, authPaused: false };

function merge(a: Trigger, b: Trigger): Trigger {
  return {
    reasons: [...new Set([...a.reasons, ...b.reasons])],
    files: [...new Set([...a.files, ...b.files])].slice(0, MAX_FILES),
  };
}

function triggerOf(event: ReseedEvent): Trigger {
  return event.type === "TRIGGERED" ? event : NO_TRIGGER;
}

const machine = setup({
  types: { context: {} as ReseedContext, events: {} as ReseedEvent },
  guards: {
    isDue: ({ context, event }) => {
      if (event.type !== "TRIGGERED") return false;
      if (event.reasons.includes("manual")) return true;
      const isNeeded = event.reasons.length + context.pending.reasons.length > 0;
      return isNeeded && !context.authPaused && event.at >= context.retryAt;
    },
    // A trigger that repeats what already waits is not taken, so it costs no journal record.
    isNews: ({ context: { pending }, event }) => {
      const merged = merge(pending, triggerOf(event));
      return merged.reasons.length > pending.reasons.length || merged.files.length > pending.files.length;
    },
    // A seed with nothing stale covers every finding, but not a request that the user made after its run began.
    isUncovered: ({ context, event }) =>
      context.pending.reasons.includes("manual") || (event.type === "SUCCEEDED" && event.stale.length > 0),
    userAskedAgain: ({ context }) => context.pending.reasons.includes("manual"),
    isAuthPaused: ({ context }) => context.authPaused,
  },
}).createMachine({
  id: "reseed",
  context: { run: 0, current: NO_TRIGGER, pending: NO_TRIGGER, ...HEALTHY },
  initial: "idle",
  states: {
    idle: {
      on: {
        TRIGGERED: [
          { guard: "isDue", target: "busy", actions: assign(({ context, event }) => begin(coalesce(context, event))) },
          { guard: "isNews", actions: assign(({ context, event }) => coalesce(context, event)) },
        ],
        STARTED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
        SETTINGS_CHANGED: { guard: "isAuthPaused", actions: assign({ authPaused: false }) },
      },
    },
    busy: {
      initial: "running",
      on: {
        SUCCEEDED: { target: "idle", actions: assign({ ...HEALTHY, current: NO_TRIGGER, pending: NO_TRIGGER }) },
        FAILED: { target: "idle", actions: assign(({ context, event }) => fail(context, event)) },
        CANCELLED: { target: "idle", actions: assign(({ context }) => putBack(context)) },
        STARTED: { target: "idle", actions: assign(({ context }) => putBack(context)) },
      },
      states: {
        running: {
          on: {
            TRIGGERED: {
              guard: "isNews",
              target: "pendingCoalesced",
              actions: assign(({ context, event }) => coalesce(context, event)),
            },
          },
        },
        pendingCoalesced: {
          on: {
            TRIGGERED: { guard: "isNews", actions: assign(({ context, event }) => coalesce(context, event)) },
            SUCCEEDED: {
              guard: "isUncovered",
              target: "running",
              actions: assign(({ context, event }) =>
                begin(coalesce({ ...context, ...HEALTHY }, { reasons: event.stale, files: [] })),
              ),
            },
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

function coalesce(context: ReseedContext, trigger: Trigger): ReseedContext {
  return { ...context, pending: merge(context.pending, trigger) };
}

function begin(context: ReseedContext): ReseedContext {
  return { ...context, run: context.run + 1, current: context.pending, pending: NO_TRIGGER, authPaused: false };
}

/** A run that did not finish still owes its trigger. */
function putBack(context: ReseedContext): ReseedContext {
  return { ...context, current: NO_TRIGGER, pending: merge(context.current, context.pending) };
}

function fail(context: ReseedContext, event: Extract<ReseedEvent, { type: "FAILED" }>): ReseedContext {
  const wait = Math.min(FIRST_BACK_OFF_MS * 4 ** context.failures, LONGEST_BACK_OFF_MS);
  return {
    ...putBack(context),
    failures: context.failures + 1,
    lastFailure: event.detail,
    retryAt: event.auth ? 0 : event.at + wait,
    authPaused: event.auth,
  };
}

export const reseedChart: Chart<typeof machine, ReseedJob> = {
  name: "reseed",
  version: 1,
  machine,
  jobOf: (snapshot) =>
    snapshot.matches("busy") ? { key: `run-${snapshot.context.run}`, trigger: snapshot.context.current } : undefined,
};
