import { choose } from "../../../machines/suggestion-rules.ts";
import type { Candidate } from "../../../machines/suggestion-types.ts";
import type { Config } from "../../config/schema.ts";
import { excerpt } from "../../safety/secrets.ts";
import type { Pace } from "../../store/async.ts";
import { closeness, normalise } from "../../suggest/closeness.ts";
import { turnContextOf } from "../../suggest/digest.ts";
import { tail } from "../../suggest/request-blocks.ts";
import type { AskedTurn } from "./model-turns.ts";
import { keystrokes, scoreOf, sumTallies, type Tally, type TypingScore, tallyTyping } from "./typing.ts";

const THRESHOLDS = [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7];
const PAIR_CHARS = { lastPrompt: 600, reply: 1500, actual: 1500 };

/** What a judge needs to say whether the suggestion could have been sent in place of the actual prompt. */
export interface Pair {
  id: string;
  context: { lastPrompt: string; reply: string };
  actual: string;
  suggestion: string;
  p: number | null;
}

export interface ScoredTurn {
  local: Tally;
  /** One for each threshold. `match` is absent where nothing is shown. */
  outcomes: { minConfidence: number; match?: { isExact: boolean; closeness: number }; typing: Tally }[];
  pair: Pair | undefined;
}

interface ModelFigures {
  minConfidence: number;
  shown: number;
  coverage: number;
  exactMatches: number;
  /** The mean over the turns with a suggestion. */
  closeness: number;
  /** The model and local completion together. */
  typing: TypingScore;
}

export interface ModelScore {
  turns: number;
  /** At the configured threshold. */
  model: ModelFigures;
  /** Local completion alone, on the same turns. */
  local: TypingScore;
  thresholds: ModelFigures[];
}

/** Puts a reply's candidates through the chart's choice, and types the actual prompt with what would be shown. */
export async function scoreTurn(turn: AskedTurn, candidates: Candidate[], pace: Pace): Promise<ScoredTurn> {
  const { id, input, prompt } = turn;
  const choiceAt = (minConfidence: number) => choose({ checkCourse: input.checkCourse, minConfidence }, candidates);
  const guesses = choiceAt(0).safe.flatMap(({ kind, text }) => (kind === "prediction" ? text : []));
  const local = await typeWith(turn, [], [], pace);
  const tallies = new Map<string, Tally>();
  const outcomes: ScoredTurn["outcomes"] = [];
  for (const minConfidence of thresholdsFor(input.config)) {
    const shown = choiceAt(minConfidence).shown.map(({ text }) => text);
    const typing = tallies.get(shown.join("\n")) ?? (await typeWith(turn, shown, guesses, pace));
    tallies.set(shown.join("\n"), typing);
    const [first] = shown;
    const match = first && { isExact: normalise(first) === normalise(prompt), closeness: closeness(first, prompt) };
    outcomes.push({ minConfidence, typing, match: match || undefined });
  }
  const lead = choiceAt(input.config.suggestion.minConfidence).shown[0] ?? choiceAt(0).shown[0];
  const pair = lead && {
    id,
    context: {
      lastPrompt: excerpt(input.digest.prompts[0] ?? "", PAIR_CHARS.lastPrompt),
      reply: tail(input.digest.reply, PAIR_CHARS.reply),
    },
    actual: excerpt(prompt, PAIR_CHARS.actual),
    suggestion: lead.text,
    p: lead.p ?? null,
  };
  return { local, outcomes, pair };
}

export function sumScores(turns: ScoredTurn[], config: Config): ModelScore {
  const figuresAt = (minConfidence: number): ModelFigures => {
    const outcomes = turns.flatMap((turn) => turn.outcomes.filter((each) => each.minConfidence === minConfidence));
    const matches = outcomes.flatMap(({ match }) => match ?? []);
    return {
      minConfidence,
      shown: matches.length,
      coverage: matches.length / Math.max(turns.length, 1),
      exactMatches: matches.filter(({ isExact }) => isExact).length,
      closeness: matches.reduce((sum, match) => sum + match.closeness, 0) / Math.max(matches.length, 1),
      typing: scoreOf(sumTallies(outcomes.map(({ typing }) => typing))),
    };
  };
  return {
    turns: turns.length,
    model: figuresAt(config.suggestion.minConfidence),
    local: scoreOf(sumTallies(turns.map(({ local }) => local))),
    thresholds: thresholdsFor(config).map(figuresAt),
  };
}

export function formatModelScore({ turns, model, local, thresholds }: ModelScore): string[] {
  const headings = ["Confidence", "Coverage", "Exact", "Closeness", "Keys saved", "Wrong ghosts"];
  const row = (cells: string[]): string =>
    cells.map((cell, column) => cell.padStart(headings[column]?.length ?? 0)).join("  ");
  const percent = (fraction: number): string => `${(fraction * 100).toFixed(1)}%`;
  const typingCells = (score: TypingScore): string[] =>
    score.prompts === 0 ? ["-", "-"] : [percent(score.saved), score.wrongGhostsPerPrompt.toFixed(2)];
  const cellsOf = (figures: ModelFigures): string[] => [
    `${figures.minConfidence === model.minConfidence ? "* " : ""}${figures.minConfidence.toFixed(2)}`,
    percent(figures.coverage),
    String(figures.exactMatches),
    figures.shown === 0 ? "-" : figures.closeness.toFixed(2),
    ...typingCells(figures.typing),
  ];
  return [
    `Turns answered: ${turns}. With a suggestion: ${model.shown}. Exact matches: ${model.exactMatches}.`,
    "",
    row(headings),
    ...thresholds.map((figures) => row(cellsOf(figures))),
    row(["no model", "-", "-", "-", ...typingCells(local)]),
    "",
    "* is suggestion.minConfidence. Closeness is word overlap, from 0 to 1.",
    `Keys saved and wrong ghosts (a prompt) include local completion. Prompts short enough to score: ${local.prompts}.`,
  ];
}

function thresholdsFor({ suggestion }: Config): number[] {
  return [...new Set([...THRESHOLDS, suggestion.minConfidence])].sort((a, b) => a - b);
}

async function typeWith(turn: AskedTurn, shown: string[], guesses: string[], pace: Pace): Promise<Tally> {
  const { predictor, prompt, messages } = turn;
  const unaided = tallyTyping(prompt, () => undefined);
  if (unaided.prompts === 0) return unaided;
  while (predictor.warmUp()) await pace();
  predictor.setTurn(turnContextOf(messages));
  predictor.setCandidates(guesses);
  // The ghosts are worked out with pauses, since this also runs inside pi, and are then counted in one go.
  const ghosts = new Map<string, string | undefined>();
  const complete = (draft: string): string | undefined => ghosts.set(draft, predictor.complete(draft)).get(draft);
  for (const _ of keystrokes(prompt, complete, shown)) await pace();
  return tallyTyping(prompt, (draft) => ghosts.get(draft), shown);
}
