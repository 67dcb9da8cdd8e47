import { assign, setup } from "xstate";
import { type Chart, forEvent } from "./chart.ts";
import { compactionAdvice, isWorthAFallback, strategyFor } from "./suggestion-rules.ts";
import * as step from "./suggestion-steps.ts";
import type { StoredOffer, SuggestionContext, SuggestionEvent } from "./suggestion-types.ts";

const on = forEvent<SuggestionContext, SuggestionEvent>();

/** Whether a finished turn gets a suggestion, by which request, and what becomes of it. */
const machine = setup({
  types: { context: {} as SuggestionContext, events: {} as SuggestionEvent },
  guards: {
    hasStoredOffer: ({ event }) => (event as StoredOffer).offer !== undefined,
    // `continue` after a turn that was cut short, or `/compact` on a turn that is skipped.
    offersWithoutRequest: on("SETTLED", (context, event) => step.settle(context, event).offer !== null),
    isSkipped: on("SETTLED", (context, event) => step.settle(context, event).skipReason !== null),
    transcriptQualifies: on("SETTLED", ({ pacing }, { turn }) => strategyFor(pacing, turn).kind === "transcript"),
    isWorthShowing: on("REPLIED", (context, event) => step.takeReply(context, event).offer !== null),
    compactMayWork: on("FAILED", (_, { failure }) => isWorthAFallback(failure)),
    compactionIsDue: ({ context }) => compactionAdvice(context).length > 0,
    isThisOffer: on("SHOWN", ({ offer, dismissed }, { leaf }) => leaf === offer?.leaf && !dismissed),
    isNotWorking: ({ context }) => context.skipReason !== "working",
    hasHidden: ({ context }) => context.heldBack.length > 0 || (context.dismissed && context.offer !== null),
    wasInterrupted: ({ context }) => context.retryAfterCompaction,
    hasFailed: ({ context }) => context.pacing.failureStreak > 0,
  },
  actions: {
    openBranch: assign(on("BRANCH_OPENED", step.openBranch)),
    restore: assign(({ context, event }) => step.restore(context, event as StoredOffer)),
    settle: assign(on("SETTLED", step.settle)),
    takeReply: assign(on("REPLIED", step.takeReply)),
    fallBack: assign(on("FAILED", step.fallBack)),
    takeFailure: assign(on("FAILED", step.takeFailure)),
    withdrawForWork: assign(({ context }) => step.withdraw(context, "working")),
    withdraw: assign(({ context }) => step.withdraw(context, null)),
    withdrawForShell: assign(({ context }) => step.withdraw(context, "shell")),
    endBackOff: assign(({ context }) => step.withPacing(context, { failureStreak: 0, lastFailure: null })),
    markSeen: assign(({ context: { offer } }) => ({ offer: offer && { ...offer, seen: true } })),
    // The `+` on its id marks a run that was put off until after a compaction.
    tryAgain: assign(({ context }) => step.beginAttempt(context, `${context.attempt.run}+`)),
    interrupt: assign({ retryAfterCompaction: true }),
    reveal: assign(({ context }) => step.reveal(context)),
    forget: assign(({ context }) => step.forget(context)),
    dismiss: assign({ dismissed: true }),
  },
}).createMachine({
  id: "suggestion",
  context: {
    attempt: { number: 0, run: "", turn: null, checkCourse: false, fallback: null },
    offer: null,
    heldBack: [],
    dismissed: false,
    via: null,
    skipReason: "no_turn",
    retryAfterCompaction: false,
    uncompared: null,
    pacing: step.FULL_RATE,
    advised: { correction: false, compaction: false },
  },
  initial: "idle",
  on: {
    BRANCH_OPENED: [
      { guard: "hasStoredOffer", target: ".offered", actions: "openBranch" },
      { target: ".idle", actions: "openBranch" },
    ],
    PROMPTED: { target: ".idle", actions: assign(({ context }) => step.submit(context, "working")) },
    STEERED: { actions: assign(({ context, event }) => step.countUse(context, event)) },
    TURN_ENDED: { target: ".eligible", actions: assign(({ context, event }) => step.beginAttempt(context, event.run)) },
    DISMISSED: { target: ".idle", actions: "dismiss" },
    FORGOTTEN: { target: ".idle", actions: "forget" },
    AGENT_STARTED: { guard: "isNotWorking", target: ".idle", actions: "withdrawForWork" },
    SHELL_STARTED: { guard: "isNotWorking", target: ".idle", actions: "withdrawForShell" },
    SETTINGS_CHANGED: { guard: "hasFailed", actions: "endBackOff" },
    RETRY_REQUESTED: { actions: assign({ pacing: step.FULL_RATE }) },
    SWITCHED_OFF: { target: ".off", actions: "withdraw" },
  },
  states: {
    /** No suggestion. `skipReason` says why. */
    idle: {
      on: {
        REVEALED: { guard: "hasHidden", target: "offered", actions: "reveal" },
        COMPACTING: { target: "compacting", actions: "withdraw" },
      },
    },
    /** The agent has stopped, and pi may yet retry, compact or send a queued message. */
    eligible: {
      on: {
        SETTLED: [
          { guard: "offersWithoutRequest", target: "offered", actions: "settle" },
          { guard: "isSkipped", target: "idle", actions: "settle" },
          { guard: "transcriptQualifies", target: "generating.transcript", actions: "settle" },
          { target: "generating.compact", actions: "settle" },
        ],
        FAILED: { target: "idle", actions: assign({ skipReason: "internal" }) },
        COMPACTING: { target: "compacting", actions: "interrupt" },
      },
    },
    /** A request is on its way. Leaving this state cancels it. */
    generating: {
      initial: "compact",
      on: {
        REPLIED: [
          { guard: "isWorthShowing", target: "offered", actions: "takeReply" },
          { target: "idle", actions: "takeReply" },
        ],
        FAILED: [
          { guard: "compactionIsDue", target: "offered", actions: "takeFailure" },
          { target: "idle", actions: "takeFailure" },
        ],
        COMPACTING: { target: "compacting", actions: "interrupt" },
      },
      states: {
        transcript: { on: { FAILED: { guard: "compactMayWork", target: "compact", actions: "fallBack" } } },
        compact: {},
      },
    },
    offered: {
      initial: "hidden",
      on: {
        ACCEPTED: { actions: assign(({ context, event }) => step.accept(context, event)) },
        REVEALED: { guard: "hasHidden", actions: "reveal" },
        DISMISSED: { target: ".hidden", actions: "dismiss" },
        COMMAND_SENT: { target: "idle", actions: assign(({ context }) => step.submit(context, "no_turn")) },
        COMPACTING: { target: "compacting", actions: "withdraw" },
      },
      states: {
        hidden: { on: { SHOWN: { guard: "isThisOffer", target: "rendered", actions: "markSeen" } } },
        rendered: { on: { HIDDEN: "hidden" } },
      },
    },
    /** pi says nothing when a compaction fails or is cancelled, so the next prompt also ends this state. */
    compacting: {
      on: {
        COMPACTED: [
          { guard: "wasInterrupted", target: "eligible", actions: "tryAgain" },
          { guard: "hasStoredOffer", target: "offered", actions: "restore" },
          { target: "idle", actions: "restore" },
        ],
        DISMISSED: undefined,
      },
    },
    off: {
      on: {
        SWITCHED_ON: [
          { guard: "hasStoredOffer", target: "offered", actions: "restore" },
          { target: "idle", actions: "restore" },
        ],
        FORGOTTEN: { actions: "forget" },
        BRANCH_OPENED: undefined,
        PROMPTED: undefined,
        TURN_ENDED: undefined,
        AGENT_STARTED: undefined,
        SHELL_STARTED: undefined,
        DISMISSED: undefined,
        SWITCHED_OFF: undefined,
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
  version: 2,
  machine,
  jobOf({ value, context: { attempt } }) {
    const generating = typeof value === "object" && "generating" in value ? value.generating : undefined;
    const kind = value === "eligible" ? "settle" : generating;
    return kind && { kind, key: `${kind}:${attempt.number}`, checkCourse: attempt.checkCourse };
  },
};
