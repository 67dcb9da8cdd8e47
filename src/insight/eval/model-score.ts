import { choose } from "../../../machines/suggestion-rules.ts";
import type { Candidate } from "../../../machines/suggestion-types.ts";
import type { Config } from "../../config/schema.ts";
import { turnContextOf } from "../../conversation/digest.ts";
import { sum } from "../../safety/numbers.ts";
import { excerpt, redact } from "../../safety/secrets.ts";
import type { Pause } from "../../store/async.ts";
import { closeness, normalise } from "../../suggestion/closeness.ts";
import type { SuggestionRequest } from "../../suggestion/request.ts";
import { tail } from "../../suggestion/request-blocks.ts";
import { ratioOf } from "../report/statistics.ts";
import type { AskedTurn } from "./model-turns.ts";
import {
  countsOf,
  finishCandidate,
  isScored,
  type KeyCounts,
  type Keystroke,
  keystrokes,
  scoreOf,
  sumCounts,
  type TypingScore,
} from "./typing.ts";

const THRESHOLDS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7];
const PAIR_CHARS = { lastPrompt: 600, reply: 1500, actual: 1500 };

/** One reply about a turn. A turn has two when it is asked about again with a draft. */
interface Attempt {
  id: string;
  request: SuggestionRequest;
  candidates: Candidate[];
}

/** What a judge needs to say whether the suggestion could have been sent in place of the actual prompt. */
export interface Pair {
  id: string;
  context: { lastPrompt: string; reply: string };
  actual: string;
  suggestion: string;
  p: number | null;
}

/** The first suggestion shown after an attempt. */
interface Lead {
  isExact: boolean;
  closeness: number;
  /** Undefined when no judge has said. An exact match needs none. */
  isUsable: boolean | undefined;
}

export interface ScoredTurn {
  local: KeyCounts;
  /** By threshold. */
  outcomes: Map<number, { leads: Lead[]; typing: KeyCounts }>;
}

interface JudgedFigures {
  /** The turns with a usable suggestion shown. */
  served: number;
  servedShare: number;
  /** Of the characters in prompts short enough to score, the share that is in served turns. */
  characterShare: number;
  /** Of the suggestions shown, the share that is usable. */
  precision: number;
  /** Suggestions shown that have no label. They count as not usable. */
  unlabelled: number;
}

export interface ModelFigures {
  minConfidence: number;
  shown: number;
  coverage: number;
  exactMatches: number;
  /** The mean over the turns with a suggestion. */
  closeness: number;
  /** The model and local completion together. */
  typing: TypingScore;
  judged?: JudgedFigures;
}

export interface ModelScore {
  turns: number;
  /** At the configured threshold. */
  model: ModelFigures;
  /** Local completion alone, on the same turns. */
  local: TypingScore;
  thresholds: ModelFigures[];
}

/** Puts each reply's candidates through the chart's choice, and types the actual prompt with what would be shown. */
export async function scoreTurn(
  turn: AskedTurn,
  attempts: Attempt[],
  pause: Pause,
  judge?: (pair: Pair) => Promise<boolean | undefined>,
): Promise<ScoredTurn> {
  const { prompt, input } = turn;
  const labels = new Map<string, boolean | undefined>();
  for (const pair of attempts.flatMap((attempt) => pairOf(attempt, prompt) ?? []))
    labels.set(pair.id, await judge?.(pair));
  const predictions = attempts
    .flatMap((attempt) => (attempt.request.draft ? [] : shownAt(0, attempt)))
    .flatMap(({ kind, text }) => (kind === "prediction" ? text : []));
  const scored: ScoredTurn = { local: await typeWith(turn, [], [], pause), outcomes: new Map() };
  // Most thresholds show the same, and typing is slow.
  const counted = new Map<string, KeyCounts>();
  for (const minConfidence of thresholdsFor(input.config)) {
    const offers = attempts.map((attempt) => ({
      id: attempt.id,
      draft: attempt.request.draft ?? "",
      texts: shownAt(minConfidence, attempt).map(({ text }) => text),
    }));
    const leads = offers.flatMap(({ id, texts: [first] }) => {
      if (!first) return [];
      const isExact = normalise(first) === normalise(prompt);
      return { isExact, closeness: closeness(first, prompt), isUsable: isExact || labels.get(id) };
    });
    const typing = counted.get(JSON.stringify(offers)) ?? (await typeWith(turn, offers, predictions, pause));
    counted.set(JSON.stringify(offers), typing);
    scored.outcomes.set(minConfidence, { leads, typing });
  }
  return scored;
}

export function sumScores(turns: ScoredTurn[], config: Config, isJudged: boolean): ModelScore {
  const characters = (of: ScoredTurn[]): number => sum(of, ({ local }) => local.characters);
  const figuresAt = (minConfidence: number): ModelFigures => {
    const outcomes = turns.flatMap((turn) => turn.outcomes.get(minConfidence) ?? []);
    const shown = outcomes.map(({ leads }) => leads).filter((leads) => leads.length > 0);
    const served = turns.filter((turn) => isServed(turn, minConfidence));
    const labels = shown.flat().map(({ isUsable }) => isUsable);
    const judged = {
      served: served.length,
      servedShare: share(served.length, turns.length),
      characterShare: share(characters(served), characters(turns)),
      precision: share(labels.filter(Boolean).length, labels.length),
      unlabelled: labels.filter((label) => label === undefined).length,
    };
    return {
      minConfidence,
      shown: shown.length,
      coverage: share(shown.length, turns.length),
      exactMatches: shown.filter((leads) => leads.some(({ isExact }) => isExact)).length,
      closeness: share(
        sum(shown, (leads) => Math.max(...leads.map((lead) => lead.closeness))),
        shown.length,
      ),
      typing: scoreOf(sumCounts(outcomes.map(({ typing }) => typing))),
      judged: isJudged ? judged : undefined,
    };
  };
  return {
    turns: turns.length,
    model: figuresAt(config.suggestion.minConfidence),
    local: scoreOf(sumCounts(turns.map(({ local }) => local))),
    thresholds: thresholdsFor(config).map(figuresAt),
  };
}

/** The share of turns that `a` serves less that of `b`, paired by turn, with its 95% interval. */
export function formatServedDifference(a: ScoredTurn[], b: ScoredTurn[], { suggestion }: Config): string {
  const served = (turns: ScoredTurn[]): number[] =>
    turns.map((turn) => Number(isServed(turn, suggestion.minConfidence)));
  const baseline = served(b);
  // A ratio takes no negative values, so each difference is shifted by 1.
  const shifted = served(a).map((each, index): [number, number] => [1 + each - (baseline[index] ?? 0), 1]);
  const estimate = ratioOf(shifted, 2);
  // With no disagreement the interval has no width, which would claim a certainty that there is not.
  if (!estimate || !(estimate.high > estimate.low)) return "too few turns differ to give a margin";
  const points = (value: number): number => Math.round((value - 1) * 100);
  return `${points(estimate.value)} points (95% interval ${points(estimate.low)} to ${points(estimate.high)})`;
}

function shownAt(minConfidence: number, { request, candidates }: Attempt): Candidate[] {
  return choose({ checkCourse: request.checkCourse ?? false, minConfidence }, candidates).shown;
}

function pairOf(attempt: Attempt, prompt: string): Pair | undefined {
  const { config, digest } = attempt.request;
  const lead = shownAt(config.suggestion.minConfidence, attempt)[0] ?? shownAt(0, attempt)[0];
  if (!lead) return undefined;
  const known = digest.secrets;
  return {
    id: attempt.id,
    context: {
      lastPrompt: excerpt(digest.prompts[0] ?? "", PAIR_CHARS.lastPrompt, { asked: digest.cues[0], known }),
      reply: tail(digest.reply, PAIR_CHARS.reply, { known }),
    },
    actual: excerpt(prompt, PAIR_CHARS.actual, { asked: digest.reply, known }),
    suggestion: redact(lead.text, { asked: digest.reply, known }),
    p: lead.p ?? null,
  };
}

function isServed({ outcomes }: ScoredTurn, minConfidence: number): boolean {
  return outcomes.get(minConfidence)?.leads.some(({ isUsable }) => isUsable) ?? false;
}

function thresholdsFor({ suggestion }: Config): number[] {
  return [...new Set([...THRESHOLDS, suggestion.minConfidence])].sort((a, b) => a - b);
}

/** An offer's `texts` are shown once its `draft` has been typed. */
async function typeWith(
  { completer, prompt, messages }: AskedTurn,
  offers: { draft: string; texts: string[] }[],
  predictions: string[],
  pause: Pause,
): Promise<KeyCounts> {
  if (!isScored(prompt)) return sumCounts([]);
  while (completer.predictor.warmUp()) await pause();
  completer.setTurn(turnContextOf(messages));
  completer.setCandidates(predictions);
  const complete = (typed: string): string | undefined => {
    const shown = offers.flatMap(({ draft, texts }) => (typed.startsWith(draft) ? texts : []));
    return finishCandidate(typed, shown) ?? completer.complete(typed);
  };
  const keys: Keystroke[] = [];
  for (const key of keystrokes(prompt, complete)) {
    keys.push(key);
    // This also runs inside pi.
    await pause();
  }
  return countsOf(prompt, keys);
}

function share(part: number, whole: number): number {
  return whole === 0 ? 0 : part / whole;
}
