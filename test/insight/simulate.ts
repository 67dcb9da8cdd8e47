/** Mulberry32. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let t = Math.imul(state ^ (state >>> 15), 1 | state);
    t ^= t + Math.imul(t ^ (t >>> 7), 61 | t);
    return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
  };
}

const ARM = { offers: 0.8, accepts: 0.3, seen: 0.8, slow: 0.02, evicts: 0.02, costShare: 0.02 };

/**
 * Turns of one variant under a 50% rollout. A share of them are `long` in both arms: those fall back, and are
 * accepted at `longAccepts` whichever arm they are in.
 */
export function simulate(random, { turns, compact = {}, transcript = {}, long = 0, longAccepts = 0.3 }) {
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return Array.from({ length: turns }, (_, index) => {
    const asked = random() < 0.5 ? "compact" : "transcript-cache";
    const isLong = random() < long;
    const used = isLong ? "compact" : asked;
    const arm = { ...ARM, ...(used === "compact" ? compact : transcript) };
    const isOffered = random() < arm.offers;
    const seen = random() < arm.seen;
    const isAccepted = seen && random() < (isLong ? longAccepts : arm.accepts);
    const [id, at] = [index.toString(36).padStart(8, "0"), 1_790_000_000_000 + index * 60_000];
    // Both are log-normal with a mean of 1: a few turns cost many times the usual.
    const [turnCost, requestCost] = [Math.exp(normal() - 0.5), Math.exp(normal() / 2 - 0.125)];
    const run = {
      v: 1,
      id,
      at,
      kind: "run",
      model: "local/m",
      variant: "whole",
      asked,
      used,
      fallback: asked === used ? undefined : "cache_cold",
      result: isOffered ? "offered" : "empty",
      lead: isOffered ? "prediction" : undefined,
      length: isOffered ? 24 : 0,
      latencyMs: random() < arm.slow ? 8000 : 600 + Math.round(random() * 2000),
      usage: {
        calls: 1,
        input: 900,
        output: 20,
        cacheRead: used === "compact" ? 0 : 40_000,
        cacheWrite: 0,
        cost: 0.2 * requestCost * arm.costShare,
      },
      turn: { promptTokens: 40_000, cost: 0.2 * turnCost },
    };
    const outcome = {
      v: 1,
      id,
      at,
      kind: "outcome",
      steering: isAccepted ? "accepted_exact" : "changed_course",
      seen,
      matched: "prediction",
      risk: "ordinary",
      closeness: isAccepted ? 1 : 0.1,
    };
    const cacheRead = random() < arm.evicts ? 0 : 40_000;
    const next = { v: 1, id, at, kind: "next", input: 50, output: 200, cacheRead, cacheWrite: 0, sinceMs: 30_000 };
    return isOffered ? { run, outcome, next } : { run, next };
  });
}

export const rowsOf = (turns) => turns.flatMap((turn) => Object.values(turn));
