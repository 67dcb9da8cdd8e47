import type { Upgrade } from "./chart.ts";

/** Version 1 was `idle` for both, and said which in its `silence`. */
const NEW_STATES: readonly unknown[] = ["off", "compacting"];

export const fromVersion1: Upgrade = {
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
