import { CACHE_WINDOW_MS } from "../../../machines/suggestion-rules.ts";
import { addUsage, NO_USAGE, type Usage } from "../../journal/usage.ts";
import { type Estimate, product, Ratio, Share } from "./statistics.ts";
import type { Turn } from "./turns.ts";

export const PROMPT_MS = 5000;
/** The share of the last real prompt that the next one must read from the cache. */
export const REUSED = 0.8;
/** Providers cache no shorter prompt. */
const MIN_CACHED_TOKENS = 1024;

/** What a set of turns that made a request came to. An estimate is null with nothing to go on. */
export interface Summary {
  turns: number;
  results: Record<Turn["run"]["result"], number>;
  /** Offered predictions that were never painted. */
  unseen: number;
  /** Of finished requests, those that offered a prediction. */
  offered: Estimate | null;
  /** Of predictions that were seen and answered, those accepted. */
  accepted: Estimate | null;
  /** offered × accepted, so that neither abstaining nor an unseen ghost moves it. */
  useful: Estimate | null;
  closeness: Estimate | null;
  meanLength: number | null;
  usage: Usage;
  /** The requests' cost over that of the real turns before them. */
  costShare: Estimate | null;
  latencyMs: { median: number; p90: number } | null;
  inTime: Estimate | null;
  cacheKept: Estimate | null;
}

export function summarise(turns: Turn[]): Summary {
  const results = { offered: 0, empty: 0, failed: 0, cancelled: 0 };
  const [offered, accepted, inTime, cacheKept] = [new Share(), new Share(), new Share(), new Share()];
  const [closeness, length, costShare] = [new Ratio(), new Ratio(), new Ratio()];
  const latencies: number[] = [];
  let usage = NO_USAGE;
  let unseen = 0;
  for (const turn of turns) {
    const { run, outcome, next } = turn;
    const isFinished = run.result !== "cancelled";
    results[run.result]++;
    usage = addUsage(usage, run.usage);
    costShare.add(run.usage.cost, run.turn.cost);
    if (isFinished) latencies.push(Math.max(0, run.latencyMs));
    // A request that the user overtook early says nothing of speed; one overtaken late was slow.
    if (isFinished || run.latencyMs > PROMPT_MS) inTime.add(run.result !== "failed" && run.latencyMs <= PROMPT_MS);
    if (next && next.sinceMs <= CACHE_WINDOW_MS && run.turn.promptTokens >= MIN_CACHED_TOKENS) {
      cacheKept.add(next.cacheRead >= REUSED * run.turn.promptTokens);
    }
    if (!isFinished || interventionOf(turn)) continue;
    offered.add(run.result === "offered");
    if (run.result !== "offered") continue;
    length.add(run.length);
    if (outcome?.seen === false) unseen++;
    if (!outcome?.seen) continue;
    accepted.add(outcome.steering !== "changed_course");
    closeness.add(outcome.closeness);
  }
  const [offers, accepts] = [offered.estimate(), accepted.estimate()];
  const sorted = Float64Array.from(latencies).sort();
  const quantile = (share: number): number => sorted[Math.ceil(share * sorted.length) - 1] ?? 0;
  return {
    turns: turns.length,
    results,
    unseen,
    offered: offers,
    accepted: accepts,
    useful: usefulOf(offers, accepts),
    closeness: closeness.estimate(1),
    meanLength: length.estimate()?.value ?? null,
    usage,
    costShare: costShare.estimate(),
    latencyMs: sorted.length > 0 ? { median: quantile(0.5), p90: quantile(0.9) } : null,
    inTime: inTime.estimate(),
    cacheKept: cacheKept.estimate(),
  };
}

export const INTERVENTIONS = ["continue", "correction", "compaction", "command", "destructive"] as const;
export type Intervention = (typeof INTERVENTIONS)[number];

/** What the user took, or else what led the offer, when that was no ordinary prediction. */
export function interventionOf({ run, outcome }: Turn): Intervention | undefined {
  if (outcome?.risk === "destructive") return "destructive";
  return INTERVENTIONS.find((kind) => kind === outcome?.matched) ?? INTERVENTIONS.find((kind) => kind === run.lead);
}

function usefulOf(offered: Estimate | null, accepted: Estimate | null): Estimate | null {
  if (offered?.value === 0) return offered;
  return offered && accepted && product(offered, accepted);
}
