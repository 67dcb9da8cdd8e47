import { EDGE, isWord, type Position, UNSPACED } from "../../history/tokens.ts";
import { isOrdinary } from "../../safety/ordinary-words.ts";
import type { Forecast } from "../local-model/model-scores.ts";
import type { NextWord } from "../phrase.ts";
import type { Evidence, IndexedTexts } from "./mixture.ts";
import network from "./network.json" with { type: "json" };
import { chancesOf, logOf, type NetworkInput } from "./network.ts";

/** The counts and the language model each put this many words on the shortlist. */
const SHORTLISTED = 5;
/** Half a word, or half a character. */
const FRAGMENT = /.[-/]$|\ufffd/;
const MATCHED: IndexedTexts["kind"][] = ["history", "session", "reply", "pastReplies"];

/** The words that could come next. `features` has a row for each, and a last row that stands for any other word. */
interface Shortlist extends NetworkInput {
  words: NextWord[];
}

/** Gives each word one probability, from the counts' and the language model's. */
export function blend(shortlist: Shortlist): NextWord[] {
  const chances = chancesOf(shortlist, network);
  return shortlist.words.map((word, at) => ({ ...word, probability: chances[at] ?? 0 }));
}

/**
 * `counted` are the words that the counts expect, the likeliest first. The network reads the features in the order in
 * which they are written here, so run tools/tune/tune-network.ts after any change to them.
 */
export function shortlistOf(
  counted: NextWord[],
  evidence: Evidence,
  forecast: Forecast | undefined,
  position: Position,
): Shortlist {
  const typed = position.typed.toLowerCase();
  const total = (forecast?.total ?? 0) + 1e-7;
  const modelled: NextWord[] = [];
  for (const [key, { spelling, isSpaced, whole, open }] of forecast?.words ?? []) {
    if (!key.startsWith(typed) || FRAGMENT.test(key)) continue;
    modelled.push({ key: key === "\n" ? EDGE : key, spelling, isSpaced, probability: (whole + open) / total });
  }
  modelled.sort((a, b) => b.probability - a.probability);
  // Where both have a word, it is spelled by the one that is surer of it.
  const both = [...counted.slice(0, SHORTLISTED), ...modelled.slice(0, SHORTLISTED)];
  both.sort((a, b) => a.probability - b.probability);
  const words = [...new Map(both.map((word) => [word.key, word])).values()];
  const unlisted = (some: NextWord[]): number => words.reduce((rest, { key }) => rest - chanceIn(some, key), 1);

  const previous = position.context.at(-1) ?? "";
  const situation = numbersOf({
    bias: 1,
    isNothingTyped: typed === "",
    typedLength: Math.log1p(typed.length),
    hasTypedCapital: typed !== position.typed,
    isBeforeSpace: position.isSpaced === undefined,
    isFirstWord: evidence.isOpening,
    followsWord: isWord(previous),
    followsUnspacedScript: UNSPACED.test(previous),
    historySize: evidence.historySize / 2,
    countsChanceOfUnlisted: logOf(unlisted(counted)),
    countsBestChance: counted[0]?.probability ?? 0,
    hasModel: forecast !== undefined,
    modelChanceOfTyped: logOf(total),
    modelBestChance: modelled[0]?.probability ?? 0,
  });
  const matched = MATCHED.map((kind) => evidence.found.filter(({ source }) => source.kind === kind));
  const features = words.map(({ key, spelling }) => {
    // A word of several pieces may be known to the model by its start alone.
    let start = 0;
    for (let end = 2; forecast && end < key.length; end++) start += forecast.words.get(key.slice(0, end))?.open ?? 0;
    return numbersOf({
      isUnlisted: false,
      countsChance: logOf(chanceIn(counted, key)),
      modelChance: logOf(chanceIn(modelled, key)),
      modelChanceOfStart: logOf(start / total),
      hasModelSeenEnd: (forecast?.words.get(key)?.whole ?? 0) > 0,
      isFullyTyped: key === typed,
      isPunctuation: !isWord(key),
      endsPrompt: key === EDGE,
      length: Math.log(key.length) / 2,
      looksLikeCode: /[-./_\d]/.test(key),
      hasCapitalToCome: spelling.slice(typed.length) !== key.slice(typed.length),
      isOrdinary: isOrdinary(key),
      isInDraft: position.context.includes(key),
    }).concat(...matched.map((found) => matchFeatures(key, found)));
  });
  // Any other word has only the first three features. The network takes those that are missing for zeros.
  const other = numbersOf({
    isUnlisted: true,
    countsChance: logOf(unlisted(counted)),
    modelChance: forecast ? logOf(unlisted(modelled)) : 0,
  });
  return { words, situation, features: [...features, other] };
}

/** What one kind of source knows of a word. */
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
  return numbersOf({
    recency: Math.log1p(3000 / age) / 3,
    longestMatch: Math.log1p(length),
    shareAfterLastWord: logOf(afterWord),
    shareAfterLongestMatch: afterMatch,
  });
}

function numbersOf(features: Record<string, number | boolean>): number[] {
  return Object.values(features).map(Number);
}

function chanceIn(words: NextWord[], key: string): number {
  return words.find((word) => word.key === key)?.probability ?? 0;
}
