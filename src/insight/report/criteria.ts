import { CACHE_WINDOW_MS } from "../../../machines/suggestion-rules.ts";
import type { Run } from "../../journal/runs.ts";
import { excerpt } from "../../safety/secrets.ts";
import { difference, type Estimate } from "./statistics.ts";
import { PROMPT_MS, REUSED, type Summary, summarise } from "./summary.ts";
import { eachOf, type Turn } from "./turns.ts";

export const MIN_OBSERVATIONS = 30;
const QUALITY_GAIN = 0.05;
const EXTRA_COST = 0.1;
const IN_TIME = 0.9;
const CACHE_KEPT = 0.9;

export type Verdict = "met" | "not_met" | "too_little_data";

export interface Criterion {
  verdict: Verdict;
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
export async function judge(asked: [Turn, ...Turn[]], compact: Turn[]): Promise<Experiment> {
  const { variant, model } = asked[0].run;
  const [used, sent, sameModel, concurrent]: [Turn[], Turn[], Turn[], Turn[]] = [[], [], [], []];
  let [from, to] = [Infinity, -Infinity];
  await eachOf(asked, (turn) => {
    [from, to] = [Math.min(from, turn.run.at), Math.max(to, turn.run.at)];
    if (turn.run.used === "transcript-cache") used.push(turn);
    if (sentTranscript(turn.run)) sent.push(turn);
  });
  await eachOf(compact, (turn) => {
    const { run } = turn;
    if (run.model !== model) return;
    sameModel.push(turn);
    if (run.variant === variant && run.at >= from && run.at <= to) concurrent.push(turn);
  });
  const isConcurrent = concurrent.length >= MIN_OBSERVATIONS;
  const control = await summarise(isConcurrent ? concurrent : sameModel);
  const requests = await summarise(sent);
  const gainOf = ({ useful }: Summary): Estimate | null => difference(useful, control.useful);
  const withoutFallbacks = gainOf(await summarise(used));
  return {
    variant: excerpt(variant, 60),
    model: excerpt(model, 100),
    control: isConcurrent ? "concurrent" : "other",
    turns: { asked: asked.length, fellBack: asked.length - used.length, control: control.turns },
    criteria: {
      quality: quality(gainOf(await summarise(asked)), withoutFallbacks),
      cost: bounded(difference(requests.costShare, control.costShare), "at most", EXTRA_COST),
      latency: bounded(requests.inTime, "at least", IN_TIME),
      cacheReuse: bounded(requests.cacheKept, "at least", CACHE_KEPT),
    },
    qualityWithoutFallbacks: withoutFallbacks,
  };
}

function sentTranscript({ used, fallback }: Run): boolean {
  return used === "transcript-cache" || fallback === "tool_call" || fallback === "timeout" || fallback === "provider";
}

function quality(gain: Estimate | null, withoutFallbacks: Estimate | null): Criterion {
  const isBetter = (each: Estimate | null): boolean => isEnough(each) && each.low > 0 && each.value >= QUALITY_GAIN;
  const isRefuted = isEnough(gain) && isEnough(withoutFallbacks) && gain.high < QUALITY_GAIN;
  return criterion(gain, QUALITY_GAIN, isBetter(gain) && isBetter(withoutFallbacks), isRefuted);
}

/** Decided only when the whole interval is on one side of the threshold. */
function bounded(estimate: Estimate | null, bound: "at most" | "at least", threshold: number): Criterion {
  const isAbove = isEnough(estimate) && estimate.low > threshold;
  const isBelow = isEnough(estimate) && estimate.high < threshold;
  return bound === "at most"
    ? criterion(estimate, threshold, isBelow, isAbove)
    : criterion(estimate, threshold, isAbove, isBelow);
}

function criterion(estimate: Estimate | null, threshold: number, isMet: boolean, isRefuted: boolean): Criterion {
  return { verdict: isMet ? "met" : isRefuted ? "not_met" : "too_little_data", threshold, estimate };
}

function isEnough(estimate: Estimate | null): estimate is Estimate {
  return estimate !== null && estimate.n >= MIN_OBSERVATIONS;
}
