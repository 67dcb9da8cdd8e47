import { assign, not, type SnapshotFrom, setup, stateIn } from "xstate";
import { backOff, type Chart, forEvent } from "./chart.ts";

/** What is known of CodeGraphContext here. A locked database leaves the index `unknown`. */
export interface Finding {
  cgc: "unknown" | "missing" | "broken" | "available";
  index: "unknown" | "absent" | "creating" | "exists";
  version: string;
  /** Why cgc is broken or the index unknown; otherwise empty. */
  problem: string;
}

export interface ReadinessContext extends Finding {
  /** Probes asked for since pi started. */
  probes: number;
  touchesLeft: number;
  /** The text as delivered, so that no later request, process or release words it differently. */
  card: string;
  /** Where the requests of the agent's present run carry the card. */
  placement: "none" | "prompt" | "message";
}

export type ReadinessEvent =
  | { type: "STARTED"; onPath: boolean }
  | ({ type: "PROBED" } & Finding)
  | { type: "CHANGED"; sign: "installed" | "resized" | "touched" }
  | { type: "INDEX_SEEN"; index: "creating" | "exists" }
  | { type: "INDEXING_FAILED" }
  /**
   * The agent is about to send a request. `added`: it is the first of a prompt, and we put the card in its system
   * prompt. `inPrompt`: the system prompt holds the card now. `card` is left out once delivered.
   */
  | { type: "REQUESTING"; card?: string; added: boolean; inPrompt: boolean; hasUI: boolean }
  | { type: "RUN_ENDED" };

export type ReadinessJob =
  { key: string; kind: "probe" } | { key: string; kind: "watch"; pauseMs: number; watchMtime: boolean };

// Every cgc command touches the database, a probe included: two waiting sessions would wake each other for ever.
const TOUCHES = 3;
// A watcher on another repository resizes a shared database all day.
const PROBES_BEFORE_BACK_OFF = 6;
const PAUSE_MS = { first: 5_000, factor: 2, longest: 300_000 };

function learn(context: ReadinessContext, event: Finding): Finding {
  // A probe can run ahead of the indexing that was seen to start, and a lock says nothing at all.
  const isInconclusive = event.index === "unknown" || (event.index === "absent" && context.index === "creating");
  const index = isInconclusive && context.index !== "absent" ? context.index : event.index;
  return { cgc: event.cgc, index, version: event.version, problem: event.problem };
}

function place({ card }: ReadinessContext, event: { card?: string; inPrompt: boolean }): Partial<ReadinessContext> {
  return { card: card || event.card, placement: event.inPrompt ? "prompt" : "message" };
}

function isReady({ cgc, index }: Finding): boolean {
  return cgc === "available" && (index === "exists" || index === "creating");
}

const on = forEvent<ReadinessContext, ReadinessEvent>();

const machine = setup({
  types: { context: {} as ReadinessContext, events: {} as ReadinessEvent },
  guards: {
    ready: ({ context }) => isReady(context),
    onPath: ({ event }) => event.type === "STARTED" && event.onPath,
    available: ({ context }) => context.cgc === "available",
    isNews: ({ context }) => context.index !== "exists",
    creating: ({ context }) => context.index === "creating",
    worthProbing: ({ context, event }) =>
      event.type === "CHANGED" &&
      { installed: context.cgc === "missing", resized: true, touched: context.touchesLeft > 0 }[event.sign],
    inPrompt: ({ event }) => event.type === "REQUESTING" && event.inPrompt,
    wasRemoved: ({ event }) => event.type === "REQUESTING" && event.added,
    // In print and JSON modes no later prompt will come.
    cannotWait: ({ event }) => event.type === "REQUESTING" && !event.hasUI,
    isFirstRequest: ({ context, event }) =>
      event.type === "REQUESTING" && (event.added || context.placement === "none"),
    hasHeard: not(stateIn({ open: "delivering" })),
    isPlaced: ({ context }) => context.placement !== "none",
  },
  actions: {
    restart: assign(({ context, event }) => ({
      cgc: event.type === "STARTED" && event.onPath ? "unknown" : "missing",
      // Indexing that an earlier process saw start is over by now, and may have failed.
      index: context.index === "creating" ? "unknown" : context.index,
      problem: "",
      probes: 0,
      touchesLeft: TOUCHES,
    })),
    learn: assign(on("PROBED", learn)),
    countProbe: assign(({ context, event }) => ({
      probes: context.probes + 1,
      touchesLeft: event.type === "CHANGED" && event.sign === "touched" ? context.touchesLeft - 1 : TOUCHES,
    })),
    seeIndex: assign(on("INDEX_SEEN", (_, { index }) => ({ index }))),
    forgetIndex: assign({ index: "unknown" }),
    followPath: assign({ cgc: ({ event }) => (event.type === "STARTED" && event.onPath ? "available" : "missing") }),
    place: assign(on("REQUESTING", place)),
    clearPlacement: assign({ placement: "none" }),
  },
}).createMachine({
  id: "readiness",
  context: {
    cgc: "unknown",
    index: "unknown",
    version: "",
    problem: "",
    probes: 0,
    touchesLeft: TOUCHES,
    card: "",
    placement: "none",
  },
  initial: "probing",
  on: {
    STARTED: [
      { guard: "onPath", target: ".probing", actions: "restart" },
      { target: ".waiting", actions: "restart" },
    ],
  },
  states: {
    probing: {
      on: {
        PROBED: { target: "waiting", actions: "learn" },
        INDEX_SEEN: [
          { guard: "available", target: "waiting", actions: "seeIndex" },
          { guard: "isNews", actions: "seeIndex" },
        ],
        INDEXING_FAILED: { guard: "creating", actions: ["forgetIndex", "countProbe"] },
      },
    },
    waiting: {
      always: { guard: "ready", target: "open" },
      on: {
        CHANGED: { guard: "worthProbing", target: "probing", actions: "countProbe" },
        INDEX_SEEN: [
          { guard: "available", actions: "seeIndex" },
          { target: "probing", actions: ["seeIndex", "countProbe"] },
        ],
        INDEXING_FAILED: { guard: "creating", actions: "forgetIndex" },
      },
    },
    open: {
      initial: "delivering",
      on: { STARTED: { guard: "hasHeard", actions: ["followPath", "clearPlacement"] } },
      states: {
        // The agent has heard nothing yet, so the gate can still close.
        delivering: {
          on: {
            INDEX_SEEN: { guard: "isNews", actions: "seeIndex" },
            INDEXING_FAILED: {
              guard: "creating",
              target: "#readiness.probing",
              actions: ["forgetIndex", "countProbe"],
            },
            REQUESTING: [
              { guard: "inPrompt", target: "delivered", actions: "place" },
              { guard: "wasRemoved", target: "retrying" },
              { guard: "cannotWait", target: "delivered", actions: "place" },
            ],
          },
        },
        retrying: {
          on: {
            REQUESTING: [
              { guard: "inPrompt", target: "delivered", actions: "place" },
              { guard: "wasRemoved", target: "abandoned" },
            ],
          },
        },
        delivered: {
          on: {
            REQUESTING: { guard: "isFirstRequest", actions: "place" },
            // pi 0.73 rebuilds its system prompt when the tools change, so a run that no prompt starts must look again.
            RUN_ENDED: { guard: "isPlaced", actions: "clearPlacement" },
          },
        },
        abandoned: {},
      },
    },
  },
});

export type ReadinessMachine = typeof machine;

/** Whether a prompt should carry the card. */
export function isCardDue(snapshot: SnapshotFrom<ReadinessMachine>): boolean {
  return snapshot.matches("open") && !snapshot.matches({ open: "abandoned" }) && isReady(snapshot.context);
}

export const readinessChart: Chart<ReadinessMachine, ReadinessJob> = {
  name: "readiness",
  version: 2,
  machine,
  jobOf(snapshot) {
    const { cgc, probes, touchesLeft } = snapshot.context;
    if (snapshot.matches("probing")) return { key: `probe:${probes}`, kind: "probe" };
    if (!snapshot.matches("waiting") || cgc === "missing") return undefined;
    const pauseMs = backOff(probes + 1 - PROBES_BEFORE_BACK_OFF, PAUSE_MS);
    return { key: `watch:${probes}`, kind: "watch", pauseMs, watchMtime: touchesLeft > 0 };
  },
};
