import { EDGE, isWord, type Position } from "../../history/tokens.ts";
import type { Forecast } from "../local-model/model-scores.ts";
import type { Guess } from "../phrase.ts";
import type { Evidence } from "./mixture.ts";

const MODEL_WORDS = 8;
/** Words that the counts give less than this are left to the model. */
const MIN_COUNTED = 0.002;
/** Half a word, or half a character. */
const FRAGMENT = /.[-/]$|\ufffd/;

/** A network with one hidden layer. Each row has a weight for every feature, then the row's weight in the output. */
export type Network = number[][];

/** The words that either side proposes. `features` has a row for each, and a last one for any other word. */
export interface Proposals {
  words: Guess[];
  features: number[][];
}

/** One set of probabilities from the word counts' and the language model's. */
export function blend({ words, features }: Proposals, network: Network): Guess[] {
  const scores = features.map((row) => Math.exp(scoreOf(row, network)));
  const all = scores.reduce((sum, score) => sum + score, 0);
  return words.map((word, at) => ({ ...word, probability: (scores[at] ?? 0) / all }));
}

function scoreOf(features: number[], network: Network): number {
  let score = 0;
  for (const weights of network) {
    let sum = 0;
    for (let at = 0; at < features.length; at++) sum += (features[at] ?? 0) * (weights[at] ?? 0);
    score += Math.max(0, sum) * (weights[features.length] ?? 0);
  }
  return score;
}

/** `counted` are the counts' guesses, in the order of `evidence.options`. */
export function proposalsOf(counted: Guess[], evidence: Evidence, forecast: Forecast, position: Position): Proposals {
  const typed = position.typed.toLowerCase();
  const total = forecast.total + 1e-7;
  const modelled = [...forecast.words]
    .filter(([key]) => key.startsWith(typed) && !FRAGMENT.test(key))
    .map(([key, { spelling, isSpaced, whole, open }]): Guess => {
      return { key: key === "\n" ? EDGE : key, spelling, isSpaced, probability: (whole + open) / total };
    })
    .sort((a, b) => b.probability - a.probability);
  const byCounts = new Map(counted.map((guess, at) => [guess.key, { guess, option: evidence.options[at] }]));
  const byModel = new Map(modelled.map((guess) => [guess.key, guess]));
  const proposed = [...counted.filter((guess) => guess.probability >= MIN_COUNTED), ...modelled.slice(0, MODEL_WORDS)];
  // Where both have a word, it is spelled by the one that is surer of it.
  proposed.sort((a, b) => a.probability - b.probability);
  const words = [...new Map(proposed.map((guess) => [guess.key, guess])).values()];

  const uncounted = counted.reduce((rest, guess) => rest - guess.probability, 1);
  const situation = [
    1,
    Number(typed === ""),
    Math.min(typed.length, 8) / 4,
    Number(position.isSpaced === undefined),
    Number(evidence.isOpening),
    evidence.historySize / 2,
    logOf(total),
    logOf(uncounted),
    Math.max(0, ...counted.map((guess) => guess.probability)),
    modelled[0]?.probability ?? 0,
  ];
  const features = words.map(({ key }) => {
    const { guess, option } = byCounts.get(key) ?? {};
    const sightings = option?.sightings ?? [];
    const word = forecast.words.get(key);
    // A word of several pieces may be known to the model by its start alone.
    let start = 0;
    for (let end = 2; end < key.length; end++) start += forecast.words.get(key.slice(0, end))?.open ?? 0;
    return [
      ...situation,
      0,
      logOf(guess?.probability ?? 0),
      logOf(byModel.get(key)?.probability ?? 0),
      logOf(start / total),
      Number(guess !== undefined),
      Number((word?.whole ?? 0) > 0),
      Number(key === typed),
      Number(!isWord(key)),
      Math.log(key.length) / 2,
      Number(/[-./_\d]/.test(key)),
      Math.max(0, ...sightings.map(({ level }) => level)) / 2,
      Number(sightings.some(({ source }) => source === "history")),
      Number(sightings.some(({ source }) => source === "reply" || source === "session" || source === "names")),
    ];
  });
  const unproposed = words.reduce((rest, { key }) => rest - (byModel.get(key)?.probability ?? 0), 1);
  return {
    words,
    features: [...features, [...situation, 1, logOf(uncounted), logOf(unproposed), ...Array(10).fill(0)]],
  };
}

/** A probability's logarithm, scaled to run from 0 to about 2. */
function logOf(probability: number): number {
  return Math.log1p(Math.max(0, probability) * 3000) / 4;
}
