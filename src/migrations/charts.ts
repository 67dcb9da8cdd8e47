import type { AnyEventObject } from "xstate";
import { ASKS_A_PROMPT } from "../../machines/ask.ts";
import { backOff, type Chart } from "../../machines/chart.ts";
import { BACK_OFF_MS, NEVER_RAN } from "../../machines/reseed.ts";
import type { SavedState } from "../journal/records.ts";

type StoredState = Omit<SavedState, "version">;

/** Converts an earlier version's journal as it is read. The file stays as it was written. */
interface Upgrade {
  checkpoint(old: StoredState): StoredState;
  /** The events that say today what the old one said, when the chart is at `now`. */
  events(old: AnyEventObject, now: StoredState): AnyEventObject[];
  /** What the old version called a state, so that a replay can be checked against the old records. */
  oldName(state: string): string;
}

const UNCHANGED: Upgrade = { checkpoint: (old) => old, events: (old) => [old], oldName: (state) => state };

/** Version 1 was `idle` for both, and said which in its `silence`. */
const NEW_STATES: readonly unknown[] = ["off", "compacting"];

const suggestion1: Upgrade = {
  checkpoint({ state, context: old }) {
    const isNewState = NEW_STATES.includes(old.silence);
    const { run, turn, checkCourse, fallback, offer, dismissed, via } = old;
    return {
      state: isNewState ? String(old.silence) : state,
      context: {
        attempt: { number: old.attempt, run, turn, checkCourse, fallback },
        offer,
        dismissed,
        via,
        skipReason: isNewState ? null : old.silence,
        retryAfterCompaction: old.owed,
        pacing: {
          turnsSinceRequest: old.rested,
          failureStreak: old.failures,
          lastFailure: old.authPaused ? "auth" : null,
          emptyStreak: old.empties,
          unusedStreak: old.unused,
          cacheMissStreak: old.misses,
        },
        advised: { correction: old.corrected, compaction: old.compactionOffered },
      },
    };
  },
  events(old, { state }) {
    if (old.type === "SWITCHED_ON") return [{ type: "RETRY_REQUESTED" }];
    // Version 1 went on following the conversation while it was off.
    const leavesOff = state === "off" && ["BRANCH_OPENED", "PROMPTED", "TURN_ENDED"].includes(old.type);
    return leavesOff ? [{ type: "SWITCHED_ON" }, old] : [old];
  },
  oldName: (state) => (NEW_STATES.includes(state) ? "idle" : state),
};

/** Version 1 asked once for a draft. */
const ask1: Upgrade = {
  ...UNCHANGED,
  checkpoint: ({ state, context: { hasAskedForDraft, ...context } }) => ({
    state,
    context: { ...context, asksLeft: hasAskedForDraft ? 0 : ASKS_A_PROMPT },
  }),
};

/** Version 1 recorded the outcome of a delivery, and not the request that led to it. */
const readiness1: Upgrade = {
  ...UNCHANGED,
  events(old) {
    if (old.type !== "DELIVERED" && old.type !== "DELIVERY_FAILED") return [old];
    return [{ type: "REQUESTING", card: old.card, added: true, inPrompt: old.type === "DELIVERED", hasUI: true }];
  },
};

/** Version 1 had no cool-down, and was only sent a trigger when nothing blocked seeding. */
const VERSION_1_FACTS = {
  hasModelAccess: true,
  canReplaceSeed: true,
  isHome: false,
  isRepository: true,
  hasSession: true,
  hasTools: true,
  isEnabled: true,
  cooldownMs: 0,
  lastRun: NEVER_RAN,
};

const reseed1: Upgrade = {
  ...UNCHANGED,
  checkpoint({ state, context: { failures, lastFailure, retryAt, ...context } }) {
    const at = retryAt ? Number(retryAt) - backOff(Number(failures), BACK_OFF_MS) : 0;
    return { state, context: { ...context, held: null, lastRun: { at, failures, error: lastFailure } } };
  },
  events: (old) => [{ at: 0, facts: VERSION_1_FACTS, ...old }],
};

/** Version 2 knew nothing of sessions and tools, and let a request run outside a repository. */
const reseed2: Upgrade = {
  ...UNCHANGED,
  events(old) {
    if (!old.facts) return [old];
    const isRepository = old.facts.isRepository || old.facts.isHome || old.reasons?.includes("manual") === true;
    return [{ ...old, facts: { ...old.facts, isRepository, hasSession: true, hasTools: true } }];
  },
};

const UPGRADES: Record<Chart["name"], Record<number, Upgrade>> = {
  suggestion: { 1: suggestion1 },
  ask: { 1: ask1 },
  readiness: { 1: readiness1 },
  reseed: { 1: reseed1, 2: reseed2 },
};

/** How today's chart reads a journal of `version`. Undefined for one that it cannot read, which restarts the chart. */
export function chartUpgrade(chart: Chart, version: number): Upgrade | undefined {
  return version === chart.version ? UNCHANGED : UPGRADES[chart.name][version];
}
