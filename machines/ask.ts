import { assign, setup } from "xstate";
import { backOff, type Chart, forEvent } from "./chart.ts";
import { isAllowed, isBlockReason, isLikely } from "./suggestion-rules.ts";
import type { BlockReason, Candidate, RequestFailure, SkipReason } from "./suggestion-types.ts";

// No event or context here holds a draft, or a candidate that begins with one: an unsent draft is never stored.

export type AskTrigger = "key" | "pause" | "session_start";

/** What may stand in the way of a request. */
export interface AskFacts {
  at: number;
  blockedBy?: BlockReason;
  /** Why the suggestion chart would make no request now, and the failure that it last met. */
  waitReason?: SkipReason;
  lastFailure?: RequestFailure;
}

/** A candidate without its text. `fits`: it still continues the draft, or may again. */
type RatedCandidate = Pick<Candidate, "risk" | "p" | "precedent"> & { fits: boolean };

export type AskEvent =
  /** `isWanted`: `suggestion.onSessionStart` is on, and the conversation is empty. */
  | ({ type: "STARTED"; isWanted: boolean } & AskFacts)
  /** `isRepeat`: the draft is the one that the last request had. `isEmpty`: there is no draft. */
  | ({ type: "KEY_PRESSED"; isRepeat: boolean; isEmpty?: boolean } & AskFacts)
  /** `isWanted`: `suggestion.askWhileTyping` is on, and the draft is plain prose that no suggestion continues or will. */
  | ({ type: "TYPING_PAUSED"; isWanted: boolean; words: number } & AskFacts)
  | { type: "REPLIED"; replies: RatedCandidate[]; minConfidence: number; abstained?: boolean }
  /** The lines that have arrived so far. */
  | { type: "STREAMED"; replies: RatedCandidate[]; minConfidence: number }
  | { type: "FAILED"; at: number; failure: BlockReason | RequestFailure }
  | { type: "SHOWN" }
  | { type: "ACCEPTED" }
  | { type: "DISMISSED" }
  | { type: "PROMPTED" }
  /** A turn ended, or the user moved to another branch. */
  | { type: "CONVERSATION_CHANGED" }
  | { type: "SWITCHED_OFF" }
  | { type: "SETTINGS_CHANGED" }
  | { type: "RETRY_REQUESTED" };

interface AskContext {
  /** Counts requests, and keys their jobs. */
  request: number;
  trigger: AskTrigger;
  /** Which of the reply's candidates are offered, by position. */
  offered: number[];
  /** Why the last ask gave nothing. */
  skipReason: SkipReason | null;
  /** How many more times the prompt that is being typed may be sent without the key. */
  asksLeft: number;
  failureStreak: number;
  /** No request starts before this time. */
  retryAt: number;
  totals: { shown: number; accepted: number };
}

export interface AskJob {
  key: string;
  trigger: AskTrigger;
}

export const WORDS_BEFORE_ASKING = 3;
export const ASKS_A_PROMPT = 3;
const BACK_OFF_MS = { first: 2000, factor: 4, longest: 5 * 60_000 };
const NO_ANSWER = { offered: [], skipReason: null };
const HEALTHY = { failureStreak: 0, retryAt: 0 };

/** A user who presses the key may try again after most failures, but not where the provider said to stop. */
function reasonToRefuse({ retryAt }: AskContext, facts: AskFacts): SkipReason | null {
  const { at, blockedBy, waitReason, lastFailure } = facts;
  if (blockedBy) return blockedBy;
  if (waitReason === "auth") return "auth";
  if (waitReason === "backoff" && lastFailure === "rate_limit") return "rate_limit";
  return at < retryAt ? "backoff" : null;
}

function mayAskByItself(context: AskContext, event: AskFacts & { isWanted: boolean }): boolean {
  return event.isWanted && !event.waitReason && !reasonToRefuse(context, event);
}

/** What the user asked for is offered whatever its confidence. */
function offeredOf({ trigger }: AskContext, event: Extract<AskEvent, { type: "REPLIED" | "STREAMED" }>): number[] {
  const bar = trigger === "key" ? 0 : event.minConfidence;
  return event.replies.flatMap((reply, index) => (reply.fits && isAllowed(reply) && isLikely(reply, bar) ? index : []));
}

/** Null where there were candidates, since each has its own verdict. */
function whyEmpty(_: AskContext, { replies, abstained }: Extract<AskEvent, { type: "REPLIED" }>): SkipReason | null {
  if (replies.length > 0) return null;
  return abstained ? "abstained" : "filtered";
}

function fail(context: AskContext, { at, failure }: Extract<AskEvent, { type: "FAILED" }>): Partial<AskContext> {
  if (isBlockReason(failure)) return { skipReason: failure };
  const failureStreak = context.failureStreak + 1;
  return { skipReason: failure, failureStreak, retryAt: at + backOff(failureStreak, BACK_OFF_MS) };
}

const on = forEvent<AskContext, AskEvent>();

/** When the model is asked to finish a draft, or for other suggestions, and what becomes of its reply. */
const machine = setup({
  types: { context: {} as AskContext, events: {} as AskEvent },
  guards: {
    wantsFirstPrompt: on("STARTED", mayAskByItself),
    isRefused: on("KEY_PRESSED", (context, event) => reasonToRefuse(context, event) !== null),
    isRepeat: on("KEY_PRESSED", (_, { isRepeat }) => isRepeat),
    wantsCompletion: on(
      "TYPING_PAUSED",
      (context, event) => event.words >= WORDS_BEFORE_ASKING && context.asksLeft > 0 && mayAskByItself(context, event),
    ),
    isWorthShowing: on("REPLIED", (context, event) => offeredOf(context, event).length > 0),
    wasTypedPast: on("REPLIED", (_, { replies }) => replies.length > 0 && !replies.some(({ fits }) => fits)),
    hasAskedForDraft: ({ context }) => context.asksLeft < ASKS_A_PROMPT,
    hasFailed: ({ context }) => context.failureStreak > 0,
  },
  actions: {
    begin: assign(({ context }, trigger: AskTrigger) => ({ ...NO_ANSWER, request: context.request + 1, trigger })),
    useAsk: assign({ asksLeft: ({ context }) => context.asksLeft - 1 }),
    // Once the key has been used on a draft, that prompt gets no automatic request.
    byKey: assign(
      on("KEY_PRESSED", ({ asksLeft }, { isEmpty }) => ({ trigger: "key" as const, asksLeft: isEmpty ? asksLeft : 0 })),
    ),
    refuse: assign(
      on("KEY_PRESSED", (context, event) => ({ trigger: "key" as const, skipReason: reasonToRefuse(context, event) })),
    ),
    takeReply: assign(on("REPLIED", (context, event) => ({ ...HEALTHY, offered: offeredOf(context, event) }))),
    sayWhyEmpty: assign({ skipReason: on("REPLIED", whyEmpty) }),
    takeFailure: assign(on("FAILED", fail)),
    newDraft: assign({ asksLeft: ASKS_A_PROMPT }),
    count: assign(({ context: { totals } }, total: "shown" | "accepted") => ({
      totals: { ...totals, [total]: totals[total] + 1 },
    })),
  },
}).createMachine({
  id: "ask",
  context: {
    request: 0,
    trigger: "key",
    ...NO_ANSWER,
    asksLeft: ASKS_A_PROMPT,
    ...HEALTHY,
    totals: { shown: 0, accepted: 0 },
  },
  initial: "idle",
  on: {
    STARTED: [
      {
        guard: "wantsFirstPrompt",
        target: ".waiting",
        actions: [{ type: "begin", params: "session_start" }, "newDraft"],
      },
      { target: ".idle", actions: "newDraft" },
    ],
    KEY_PRESSED: [
      { guard: "isRefused", target: ".failed", actions: "refuse" },
      { target: ".waiting", actions: [{ type: "begin", params: "key" }, "byKey"] },
    ],
    TYPING_PAUSED: {
      guard: "wantsCompletion",
      target: ".waiting",
      actions: [{ type: "begin", params: "pause" }, "useAsk"],
    },
    PROMPTED: { target: ".idle", actions: "newDraft" },
    DISMISSED: ".idle",
    CONVERSATION_CHANGED: ".idle",
    SWITCHED_OFF: ".idle",
    SETTINGS_CHANGED: { guard: "hasFailed", actions: assign(HEALTHY) },
    RETRY_REQUESTED: { guard: "hasFailed", actions: assign(HEALTHY) },
  },
  states: {
    // Events that would change nothing are refused, so that they cost no journal record.
    idle: {
      on: {
        PROMPTED: [{ guard: "hasAskedForDraft", actions: "newDraft" }, {}],
        DISMISSED: undefined,
        CONVERSATION_CHANGED: undefined,
        SWITCHED_OFF: undefined,
      },
    },
    /** A request is on its way. Leaving this state cancels it. */
    waiting: {
      on: {
        // The request that is on its way already answers this press.
        KEY_PRESSED: { guard: "isRepeat", actions: "byKey" },
        STREAMED: { actions: assign(({ context, event }) => ({ offered: offeredOf(context, event) })) },
        REPLIED: [
          { guard: "isWorthShowing", target: "ready", actions: "takeReply" },
          { guard: "wasTypedPast", target: "idle", actions: "takeReply" },
          { target: "empty", actions: ["takeReply", "sayWhyEmpty"] },
        ],
        FAILED: { target: "failed", actions: "takeFailure" },
      },
    },
    ready: {
      initial: "unseen",
      states: {
        unseen: { on: { SHOWN: { target: "seen", actions: { type: "count", params: "shown" } } } },
        seen: { on: { ACCEPTED: { target: "accepted", actions: { type: "count", params: "accepted" } } } },
        accepted: {},
      },
    },
    empty: {},
    /** The request failed, or was refused. `skipReason` says why. */
    failed: {},
  },
});

export type AskMachine = typeof machine;

export const askChart: Chart<AskMachine, AskJob> = {
  name: "ask",
  version: 2,
  machine,
  jobOf: ({ value, context }) =>
    value === "waiting" ? { key: `ask:${context.request}`, trigger: context.trigger } : undefined,
};
