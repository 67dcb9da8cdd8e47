import { CACHE_WINDOW_MS } from "../../../machines/suggestion-rules.ts";
import { MENDABLE_FAILURES } from "../../../machines/suggestion-types.ts";
import type { Run } from "../../journal/runs.ts";
import { excerpt } from "../../safety/secrets.ts";
import { difference, type Estimate } from "./statistics.ts";
import { PROMPT_MS, REUSED, type Summary, summarise } from "./summary.ts";
import type { ReportedTurn } from "./turns.ts";

export const MIN_OBSERVATIONS = 30;
const QUALITY_GAIN = 0.05;
const EXTRA_COST = 0.1;
const IN_TIME = 0.9;
const CACHE_KEPT = 0.9;
/** An error of our own may have come before anything was sent. */
const FAILED_AFTER_SENDING = ["tool_call", ...MENDABLE_FAILURES.filter((failure) => failure !== "internal")];

export interface Criterion {
  verdict: "met" | "not_met" | "too_little_data";
  threshold: number;
  estimate: Estimate | null;
}

/** One variant's use of the transcript on one model, against compact on that model. */
export interface Experiment {
  variant: string;
  model: string;
  /** `concurrent`: the variant's own compact turns from the same period, as a rollout makes them. */
  control: "concurrent" | "other";
  turns: { asked: number; fellBack: number; control: number };
  criteria: Record<"quality" | "cost" | "latency" | "cacheReuse", Criterion>;
  /** The quality difference with fallback turns left out. */
  qualityWithoutFallbacks: Estimate | null;
}

export const RULES: Record<keyof Experiment["criteria"], string> = {
  quality: `useful turns rise by ${QUALITY_GAIN * 100} points or more, surely above 0, with and without fallback turns`,
  cost: `at most ${EXTRA_COST * 100}% of the conversation's own cost more than compact`,
  latency: `${IN_TIME * 100}% of transcript requests answer within ${PROMPT_MS / 1000} s`,
  cacheReuse: `${CACHE_KEPT * 100}% of next turns within ${CACHE_WINDOW_MS / 60_000} min read ${REUSED * 100}% of the prompt from the cache`,
};

/**
 * The turns that fall back are the long and the cold ones, and the control has such turns too, unmarked. So quality
 * compares all that asked for the transcript with all of the control. Cost, latency and cache reuse would gain from
 * a fallback's cheap request, so they count only turns that sent the transcript, also where that failed.
 */
export function judge(asked: [ReportedTurn, ...ReportedTurn[]], compact: ReportedTurn[]): Experiment {
  const { variant, model } = asked[0].run;
  const used = asked.filter(({ run }) => run.used === "transcript-cache");
  const from = asked.reduce((first, { run }) => Math.min(first, run.at), Infinity);
  const to = asked.reduce((last, { run }) => Math.max(last, run.at), -Infinity);
  const sameModel = compact.filter(({ run }) => run.model === model);
  const concurrent = sameModel.filter(({ run }) => run.variant === variant && run.at >= from && run.at <= to);
  const isConcurrent = concurrent.length >= MIN_OBSERVATIONS;
  const control = summarise(isConcurrent ? concurrent : sameModel);
  const requests = summarise(asked.filter(({ run }) => sentTranscript(run)));
  const gainOf = ({ useful }: Summary): Estimate | null => difference(useful, control.useful);
  const withoutFallbacks = gainOf(summarise(used));
  return {
    variant: excerpt(variant, 60),
    model: excerpt(model, 100),
    control: isConcurrent ? "concurrent" : "other",
    turns: { asked: asked.length, fellBack: asked.length - used.length, control: control.turns },
    criteria: {
      quality: quality(gainOf(summarise(asked)), withoutFallbacks),
      cost: bounded(difference(requests.costShare, control.costShare), "at most", EXTRA_COST),
      latency: bounded(requests.inTime, "at least", IN_TIME),
      cacheReuse: bounded(requests.cacheKept, "at least", CACHE_KEPT),
    },
    qualityWithoutFallbacks: withoutFallbacks,
  };
}

function sentTranscript({ used, fallback }: Run): boolean {
  return used === "transcript-cache" || FAILED_AFTER_SENDING.some((failure) => failure === fallback);
}

function quality(estimate: Estimate | null, withoutFallbacks: Estimate | null): Criterion {
  const threshold = QUALITY_GAIN;
  const isMet = [estimate, withoutFallbacks].every((each) => isEnough(each) && each.low > 0 && each.value >= threshold);
  const isRefuted = isEnough(estimate) && isEnough(withoutFallbacks) && estimate.high < threshold;
  return { verdict: isMet ? "met" : isRefuted ? "not_met" : "too_little_data", threshold, estimate };
}

/** Decided only when the whole interval is on one side of the threshold. */
function bounded(estimate: Estimate | null, bound: "at most" | "at least", threshold: number): Criterion {
  const isOpen = !isEnough(estimate) || (estimate.low <= threshold && threshold <= estimate.high);
  if (isOpen) return { verdict: "too_little_data", threshold, estimate };
  const isMet = bound === "at most" ? estimate.high < threshold : estimate.low > threshold;
  return { verdict: isMet ? "met" : "not_met", threshold, estimate };
}

function isEnough(estimate: Estimate | null): estimate is Estimate {
  return estimate !== null && estimate.n >= MIN_OBSERVATIONS;
}
