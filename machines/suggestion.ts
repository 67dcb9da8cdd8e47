import { assertEvent, assign, setup } from "xstate";
import type { Chart } from "./chart.ts";
import {
  choose,
  compactionAdvice,
  countMiss,
  isBelowThreshold,
  mayShow,
  reasonNotToAsk,
  reasonToFallBack,
  shouldCheckCourse,
} from "./suggestion-rules.ts";
import type { Candidate, SkipReason, SuggestionContext, SuggestionEvent, TurnFacts } from "./suggestion-types.ts";

interface Step {
  context: SuggestionContext;
  event: SuggestionEvent;
}
type Change = Partial<SuggestionContext>;

const NOTHING_OFFERED = { offer: null, guesses: [], dismissed: false, via: null, owed: false } satisfies Change;
const FULL_RATE = { failures: 0, empties: 0, unused: 0, authPaused: false, misses: {} } satisfies Change;

function turnOf({ event }: Step): TurnFacts {
  assertEvent(event, "SETTLED");
  return event.turn;
}

function choiceOf({ context, event }: Step): ReturnType<typeof choose> {
  assertEvent(event, "REPLIED");
  return choose(
    { checkCourse: context.checkCourse, minConfidence: context.turn?.minConfidence ?? 0 },
    event.candidates,
  );
}

/** Offers the candidates, then `/compact` where it is due. With neither, records why. */
function offering(context: SuggestionContext, candidates: Candidate[], silence: SkipReason | null): Change {
  const { run, turn } = context;
  const advice = compactionAdvice(context, turn);
  if (!turn || !mayShow(turn) || candidates.length + advice.length === 0) return { silence };
  return {
    silence,
    offer: { run, leaf: turn.leaf, candidates: [...candidates, ...advice], seen: false },
    compactionOffered: context.compactionOffered || advice.length > 0,
    corrected: candidates[0]?.kind === "correction",
  };
}

const machine = setup({
  types: { context: {} as SuggestionContext, events: {} as SuggestionEvent },
  guards: {
    hasStoredOffer: ({ event }) => event.type === "BRANCH_OPENED" && event.offer !== undefined,
    turnWasCutShort: (step) => turnOf(step).resume !== undefined && mayShow(turnOf(step)),
    mustNotAsk: (step) => reasonNotToAsk(step.context, turnOf(step)) !== undefined,
    mustNotAskButCompactionDue: (step) =>
      reasonNotToAsk(step.context, turnOf(step)) !== undefined &&
      mayShow(turnOf(step)) &&
      compactionAdvice(step.context, turnOf(step)).length > 0,
    transcriptQualifies: (step) => !!turnOf(step).transcript && !reasonToFallBack(step.context, turnOf(step)),
    worthShowing: (step) => choiceOf(step).shown.length + compactionAdvice(step.context, step.context.turn).length > 0,
    compactionDue: ({ context }) => compactionAdvice(context, context.turn).length > 0,
    compactMayWork: ({ event }) =>
      event.type === "FAILED" && event.failure !== "auth" && event.failure !== "rate_limit",
    isOwed: ({ context }) => context.owed,
    isThisOffer: ({ context, event }) =>
      event.type === "SHOWN" && event.leaf === context.offer?.leaf && !context.dismissed,
    isPaused: ({ context }) => context.authPaused || context.failures > 0,
  },
  actions: {
    openBranch: assign(({ context, event }) => {
      assertEvent(event, "BRANCH_OPENED");
      return {
        ...NOTHING_OFFERED,
        offer: event.offer ?? null,
        dismissed: event.dismissed ?? false,
        silence: event.offer ? null : "no_turn",
        // Credentials may have been mended while pi was closed.
        authPaused: context.authPaused && !event.restarted,
      };
    }),
    withdraw: assign((_, silence: SkipReason) => ({ ...NOTHING_OFFERED, silence })),
    owe: assign({ owed: true }),
    beginAttempt: assign(({ context, event }) => ({
      ...NOTHING_OFFERED,
      attempt: context.attempt + 1,
      run: event.type === "TURN_ENDED" ? event.run : `${context.run}+`,
      silence: null,
      fallback: null,
    })),
    noteTurn: assign((step) => ({
      turn: turnOf(step),
      checkCourse: shouldCheckCourse(step.context, turnOf(step)),
      corrected: false,
      compactionOffered: step.context.compactionOffered && !isBelowThreshold(turnOf(step)),
    })),
    offerResume: assign((step) => offering(step.context, turnOf(step).resume ?? [], null)),
    rest: assign((step) => ({
      ...offering(step.context, [], reasonNotToAsk(step.context, turnOf(step)) ?? null),
      rested: step.context.rested + 1,
    })),
    ask: assign((step) => ({ rested: 0, fallback: reasonToFallBack(step.context, turnOf(step)) ?? null })),
    takeReply: assign((step) => {
      const { context, event } = step;
      assertEvent(event, "REPLIED");
      const { safe, shown, silence } = choiceOf(step);
      return {
        ...offering(context, shown, event.abstained && silence === "filtered" ? "abstained" : silence),
        guesses: safe.filter(({ kind }) => kind === "prediction").map(({ text }) => text),
        failures: 0,
        empties: shown.length === 0 ? context.empties + 1 : 0,
        misses: countMiss(context, event.cacheRead),
      };
    }),
    fallBack: assign(({ context, event }) => {
      assertEvent(event, "FAILED");
      const { failure } = event;
      return {
        fallback: failure === "auth" || failure === "rate_limit" ? null : failure,
        misses: countMiss(context, event.cacheRead),
      };
    }),
    takeFailure: assign(({ context, event }) => {
      assertEvent(event, "FAILED");
      const { failure } = event;
      return {
        ...offering(context, [], failure === "reconstruction" || failure === "tool_call" ? "provider" : failure),
        failures: context.failures + 1,
        authPaused: failure === "auth",
      };
    }),
    markSeen: assign(({ context: { offer, ghostsSeen } }) =>
      offer && !offer.seen ? { offer: { ...offer, seen: true }, ghostsSeen: ghostsSeen + 1 } : {},
    ),
    markAccepted: assign(({ event }) => {
      assertEvent(event, "ACCEPTED");
      return { via: event.via, empties: 0, unused: 0 };
    }),
    dismiss: assign({ dismissed: true }),
    countUse: assign(({ context, event }) => {
      assertEvent(event, "STEERED");
      return event.accepted ? { empties: 0, unused: 0 } : { unused: context.unused + (event.seen ? 1 : 0) };
    }),
    endPause: assign({ failures: 0, authPaused: false }),
    restoreRate: assign(FULL_RATE),
  },
}).createMachine({
  id: "suggestion",
  context: {
    ...NOTHING_OFFERED,
    ...FULL_RATE,
    attempt: 0,
    run: "",
    turn: null,
    silence: "no_turn",
    fallback: null,
    checkCourse: false,
    corrected: false,
    compactionOffered: false,
    ghostsSeen: 0,
    rested: 0,
  },
  initial: "idle",
  on: {
    BRANCH_OPENED: [
      { guard: "hasStoredOffer", target: ".offered.hidden", actions: "openBranch" },
      { target: ".idle", actions: "openBranch" },
    ],
    PROMPTED: { target: ".idle", actions: { type: "withdraw", params: "working" } },
    TURN_ENDED: { target: ".eligible", actions: "beginAttempt" },
    SWITCHED_OFF: { target: ".idle", actions: { type: "withdraw", params: "off" } },
    SWITCHED_ON: { actions: "restoreRate" },
    SETTINGS_CHANGED: { guard: "isPaused", actions: "endPause" },
    STEERED: { actions: "countUse" },
    DISMISSED: { target: ".idle", actions: "dismiss" },
  },
  states: {
    idle: {
      on: { COMPACTED: { guard: "isOwed", target: "eligible", actions: "beginAttempt" } },
    },
    /** The agent has stopped, and pi may yet retry, compact or send a queued message. */
    eligible: {
      on: {
        SETTLED: [
          { guard: "turnWasCutShort", target: "offered", actions: ["noteTurn", "offerResume"] },
          { guard: "mustNotAskButCompactionDue", target: "offered", actions: ["noteTurn", "rest"] },
          { guard: "mustNotAsk", target: "idle", actions: ["noteTurn", "rest"] },
          { guard: "transcriptQualifies", target: "generating.transcript", actions: ["noteTurn", "ask"] },
          { target: "generating.compact", actions: ["noteTurn", "ask"] },
        ],
        AGENT_STARTED: { target: "idle", actions: { type: "withdraw", params: "working" } },
        COMPACTING: { target: "idle", actions: [{ type: "withdraw", params: "compacting" }, "owe"] },
      },
    },
    generating: {
      initial: "compact",
      on: {
        REPLIED: [
          { guard: "worthShowing", target: "offered", actions: "takeReply" },
          { target: "idle", actions: "takeReply" },
        ],
        FAILED: [
          { guard: "compactionDue", target: "offered", actions: "takeFailure" },
          { target: "idle", actions: "takeFailure" },
        ],
        AGENT_STARTED: { target: "idle", actions: { type: "withdraw", params: "working" } },
        COMPACTING: { target: "idle", actions: [{ type: "withdraw", params: "compacting" }, "owe"] },
      },
      states: {
        transcript: { on: { FAILED: { guard: "compactMayWork", target: "compact", actions: "fallBack" } } },
        compact: {},
      },
    },
    offered: {
      initial: "hidden",
      on: {
        ACCEPTED: { actions: "markAccepted" },
        DISMISSED: { target: ".hidden", actions: "dismiss" },
        AGENT_STARTED: { target: "idle", actions: { type: "withdraw", params: "working" } },
        COMPACTING: { target: "idle", actions: { type: "withdraw", params: "compacting" } },
      },
      states: {
        hidden: { on: { SHOWN: { guard: "isThisOffer", target: "rendered", actions: "markSeen" } } },
        rendered: { on: { HIDDEN: "hidden" } },
      },
    },
  },
});

export type SuggestionMachine = typeof machine;

export interface SuggestionJob {
  kind: "settle" | "transcript" | "compact";
  key: string;
  /** Also ask whether the work strayed. */
  checkCourse: boolean;
}

export const suggestionChart: Chart<SuggestionMachine, SuggestionJob> = {
  name: "suggestion",
  version: 1,
  machine,
  jobOf({ value, context }) {
    const generating = typeof value === "object" && "generating" in value ? value.generating : undefined;
    const kind = value === "eligible" ? "settle" : generating;
    return kind && { kind, key: `${kind}:${context.attempt}`, checkCourse: context.checkCourse };
  },
};
