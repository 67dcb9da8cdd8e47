import { EDGE, isWord, type Position, UNSPACED } from "../../history/tokens.ts";
import { isOrdinary } from "../../safety/ordinary-words.ts";
import type { Forecast } from "../local-model/model-scores.ts";
import type { Guess } from "../phrase.ts";
import type { Evidence, IndexedTexts } from "./mixture.ts";
import { logOf, type Network, scoresOf } from "./network.ts";

/** How many words the counts propose, and how many the language model does. */
const PROPOSED = 5;
/** Half a word, or half a character. */
const FRAGMENT = /.[-/]$|\ufffd/;
const MATCHED: IndexedTexts["kind"][] = ["history", "session", "reply", "pastReplies"];

/** The words that either side proposes. `features` has a row for each, and a last one for any other word. */
export interface Proposals {
  words: Guess[];
  /** The features that all rows have in common. */
  situation: number[];
  features: number[][];
}

/** One set of probabilities from the counts' and the language model's, each as high as such guesses prove right. */
export function blend({ words, situation, features }: Proposals, network: Network): Guess[] {
  const odds = scoresOf(situation, features, network).map(Math.exp);
  const all = odds.reduce((sum, each) => sum + each, 0);
  return words.map(({ key, spelling, isSpaced }, at) => ({
    key,
    spelling,
    isSpaced,
    probability: (odds[at] ?? 0) / all,
  }));
}

/** `counted` are the counts' guesses, likeliest first. */
export function proposalsOf(
  counted: Guess[],
  evidence: Evidence,
  forecast: Forecast | undefined,
  position: Position,
): Proposals {
  const typed = position.typed.toLowerCase();
  const total = (forecast?.total ?? 0) + 1e-7;
  const modelled: Guess[] = [];
  for (const [key, { spelling, isSpaced, whole, open }] of forecast?.words ?? []) {
    if (!key.startsWith(typed) || FRAGMENT.test(key)) continue;
    modelled.push({ key: key === "\n" ? EDGE : key, spelling, isSpaced, probability: (whole + open) / total });
  }
  modelled.sort((a, b) => b.probability - a.probability);
  // Where both have a word, it is spelled by the one that is surer of it.
  const proposed = [...counted.slice(0, PROPOSED), ...modelled.slice(0, PROPOSED)];
  proposed.sort((a, b) => a.probability - b.probability);
  const words = [...new Map(proposed.map((guess) => [guess.key, guess])).values()];
  const unproposed = (guesses: Guess[]): number => words.reduce((rest, { key }) => rest - chanceIn(guesses, key), 1);

  const previous = position.context.at(-1) ?? "";
  const situation = [
    1,
    Number(typed === ""),
    Math.log1p(typed.length),
    Number(typed !== position.typed),
    Number(position.isSpaced === undefined),
    Number(evidence.isOpening),
    Number(isWord(previous)),
    Number(UNSPACED.test(previous)),
    evidence.historySize / 2,
    logOf(unproposed(counted)),
    counted[0]?.probability ?? 0,
    Number(forecast !== undefined),
    logOf(total),
    modelled[0]?.probability ?? 0,
  ];
  const matched = MATCHED.map((kind) => evidence.found.filter(({ source }) => source.kind === kind));
  const features = words.map(({ key, spelling }) => {
    // A word of several pieces may be known to the model by its start alone.
    let start = 0;
    for (let end = 2; forecast && end < key.length; end++) start += forecast.words.get(key.slice(0, end))?.open ?? 0;
    const row = [
      0,
      logOf(chanceIn(counted, key)),
      logOf(chanceIn(modelled, key)),
      logOf(start / total),
      Number((forecast?.words.get(key)?.whole ?? 0) > 0),
      Number(key === typed),
      Number(!isWord(key)),
      Number(key === EDGE),
      Math.log(key.length) / 2,
      Number(/[-./_\d]/.test(key)),
      Number(spelling.slice(typed.length) !== key.slice(typed.length)),
      Number(isOrdinary(key)),
      Number(position.context.includes(key)),
    ];
    for (const found of matched) row.push(...matchFeatures(key, found));
    return row;
  });
  // A row that ends early counts as ending in zeros.
  const other = [1, logOf(unproposed(counted)), forecast ? logOf(unproposed(modelled)) : 0];
  return { words, situation, features: [...features, other] };
}

/** What one kind of source says: how lately it had the word, how long a match of the context it ends, and how often. */
function matchFeatures(key: string, found: Evidence["found"]): number[] {
  let [age, length, afterWord, afterMatch] = [Number.POSITIVE_INFINITY, 0, 0, 0];
  for (const { source, followers } of found) {
    age = Math.min(age, source.index.ageOf(key));
    const follower = followers?.byKey.get(key);
    if (!followers || !follower || follower.length < length) continue;
    length = follower.length;
    afterWord = (follower.weights[1] ?? 0) / ((followers.totals[1] ?? 0) + 2);
    afterMatch = (follower.weights[follower.level] ?? 0) / ((followers.totals[follower.level] ?? 0) + 0.5);
  }
  return [Math.log1p(3000 / age) / 3, Math.log1p(length), logOf(afterWord), afterMatch];
}

function chanceIn(guesses: Guess[], key: string): number {
  return guesses.find((guess) => guess.key === key)?.probability ?? 0;
}
