import { CACHE_WINDOW_MS } from "../../../machines/suggestion-rules.ts";
import { totalUsage, type Usage } from "../../journal/usage.ts";
import { sum } from "../../safety/numbers.ts";
import { type Estimate, product, ratioOf, shareOf } from "./statistics.ts";
import type { ReportedTurn } from "./turns.ts";

export const PROMPT_MS = 5000;
/** The share of the last real prompt that the next one must read from the cache. */
export const REUSED = 0.8;
/** Providers cache no shorter prompt. */
const MIN_CACHED_TOKENS = 1024;

/** What a set of turns that made a request came to. An estimate is null with nothing to go on. */
export interface Summary {
  turns: number;
  results: Record<ReportedTurn["run"]["result"], number>;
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

export function summarise(turns: ReportedTurn[]): Summary {
  const runs = turns.map(({ run }) => run);
  const results = { offered: 0, empty: 0, failed: 0, cancelled: 0 };
  for (const { result } of runs) results[result]++;
  const finished = turns.filter(({ run }) => run.result !== "cancelled");
  const ordinary = finished.filter((turn) => !interventionOf(turn));
  const offers = ordinary.filter(({ run }) => run.result === "offered");
  const seen = offers.flatMap(({ outcome }) => (outcome?.seen ? outcome : []));
  const offered = shareOf(ordinary.map(({ run }) => run.result === "offered"));
  const accepted = shareOf(seen.map(({ steering }) => steering !== "changed_course"));
  const latencies = Float64Array.from(finished, ({ run }) => Math.max(0, run.latencyMs)).sort();
  const quantile = (share: number): number => latencies[Math.ceil(share * latencies.length) - 1] ?? 0;
  // A request that the user overtook early says nothing of speed; one overtaken late was slow.
  const timed = runs.filter(({ result, latencyMs }) => result !== "cancelled" || latencyMs > PROMPT_MS);
  const closeness = seen.map((outcome): [number, number] => [outcome.closeness, 1]);
  return {
    turns: turns.length,
    results,
    unseen: offers.filter(({ outcome }) => outcome?.seen === false).length,
    offered,
    accepted,
    useful: offered?.value === 0 ? offered : offered && accepted && product(offered, accepted),
    closeness: ratioOf(closeness, 1),
    meanLength: offers.length > 0 ? sum(offers, ({ run }) => run.length) / offers.length : null,
    usage: totalUsage(runs.map(({ usage }) => usage)),
    costShare: ratioOf(runs.map(({ usage, turn }) => [usage.cost, turn.cost])),
    latencyMs: latencies.length > 0 ? { median: quantile(0.5), p90: quantile(0.9) } : null,
    inTime: shareOf(timed.map(({ result, latencyMs }) => result !== "failed" && latencyMs <= PROMPT_MS)),
    cacheKept: shareOf(turns.flatMap(keptCache)),
  };
}

/** Whether the next real turn read from the provider's cache. Empty when it could not have. */
function keptCache({ run, next }: ReportedTurn): boolean[] {
  const couldHave = next && next.sinceMs <= CACHE_WINDOW_MS && run.turn.promptTokens >= MIN_CACHED_TOKENS;
  return couldHave ? [next.cacheRead >= REUSED * run.turn.promptTokens] : [];
}

export const INTERVENTIONS = ["continue", "correction", "compaction", "command", "destructive"] as const;
export type Intervention = (typeof INTERVENTIONS)[number];

/** What the user took, or else what led the offer, when that was no ordinary prediction. */
export function interventionOf({ run, outcome }: ReportedTurn): Intervention | undefined {
  if (outcome?.risk === "destructive") return "destructive";
  return INTERVENTIONS.find((kind) => kind === outcome?.matched) ?? INTERVENTIONS.find((kind) => kind === run.lead);
}
