import { EDGE, isWord, type Position } from "../../history/tokens.ts";
import type { NextWord } from "../phrase.ts";
import { dot } from "./network.ts";
import type { Follower, Followers, TextIndex } from "./text-index.ts";
import { WEIGHTS } from "./weights.ts";

const FOLLOWERS_PER_SOURCE = 4;
const LETTER_OR_DIGIT = /^[\p{L}\p{N}_]/u;

export interface IndexedTexts {
  kind: "history" | "session" | "reply" | "pastReplies" | "names" | "phrases" | "words";
  index: TextIndex;
  /** Whether its texts are prompts, which tell how a prompt starts and ends. */
  isPrompts: boolean;
}

/** One source's count for a token, at one length of match. The numbers are logarithms. */
interface Sighting {
  source: IndexedTexts["kind"];
  level: number;
  count: number;
  total: number;
  kinds: number;
}

/** A token that could come next, with all that the sources know of it. */
interface SeenToken {
  key: string;
  spelling: string;
  isSpaced: boolean;
  sightings: Sighting[];
  traits: number[];
}

/** All that is known about the next token, before any weight is applied. */
export interface Evidence {
  tokens: SeenToken[];
  found: { source: IndexedTexts; followers: Followers | undefined }[];
  novelty: number[];
  historySize: number;
  isOpening: boolean;
}

/** Collects the tokens that could come at a position. `followersIn` may cache. */
export function gather(
  sources: IndexedTexts[],
  position: Position,
  followersIn: (source: IndexedTexts) => Followers | undefined,
): Evidence {
  const prefix = position.typed.toLowerCase();
  const found = sources.map((source) => ({ source, followers: followersIn(source) }));
  const keys = new Set<string>();
  for (const { source, followers } of found) {
    if (prefix) for (const key of source.index.completions(prefix)) keys.add(key);
    let left = FOLLOWERS_PER_SOURCE;
    for (const follower of followers?.ranked ?? []) {
      if (!follower.key.startsWith(prefix) || (!prefix && position.isSpaced && !follower.isSpaced)) continue;
      if (follower.key === EDGE && !source.isPrompts) continue;
      keys.add(follower.key);
      if (--left === 0) break;
    }
  }
  const tokens = [...keys].map((key): SeenToken => {
    const sightings: Sighting[] = [];
    let closest: Follower | undefined;
    let spelling: string | undefined;
    for (const { source, followers } of found) {
      const { index, kind } = source;
      const frequency = index.frequency(key);
      if (frequency === 0) continue;
      sightings.push({ source: kind, level: 0, count: Math.log(frequency), total: sizeOf(index, 300), kinds: 0 });
      if (!spelling?.startsWith(position.typed)) spelling = index.spellingOf(key);
      const follower = followers?.byKey.get(key);
      if (!followers || !follower) continue;
      if (follower.level > (closest?.level ?? 0)) closest = follower;
      for (let level = 1; level <= follower.level; level++) {
        sightings.push({
          source: kind,
          level,
          count: Math.log(follower.weights[level] ?? 0),
          total: Math.log1p(followers.totals[level] ?? 0),
          kinds: Math.log(followers.kinds[level] ?? 1),
        });
      }
    }
    if (closest?.spelling.startsWith(position.typed) && (closest.level > 1 || !prefix)) spelling = closest.spelling;
    const traits = traitsOf(key, position, sightings);
    return { key, spelling: spelling ?? key, isSpaced: closest?.isSpaced ?? true, sightings, traits };
  });
  const history = sources.find((source) => source.kind === "history")?.index;
  return {
    tokens,
    found,
    novelty: noveltyOf(prefix, keys.size),
    historySize: history ? Math.min(sizeOf(history, 500), 3) : 0,
    isOpening: position.context.length === 1,
  };
}

/** The probability of each token. What is missing from 1 belongs to tokens that no source knows. */
export function probabilities({ tokens, novelty, historySize, isOpening }: Evidence, weights = WEIGHTS): number[] {
  const scores = tokens.map(({ sightings, traits }) => {
    let sum = 0;
    for (const { source, level, count, total, kinds } of sightings) {
      const trust = weights[source];
      const tier = Math.min(level, 2);
      sum += Math.exp(
        (level === 0 ? (trust[0] ?? 0) - 8 : (trust[1] ?? 0) - 2) +
          (trust[2] ?? 0) * historySize +
          (weights.level[level] ?? 0) +
          (weights.count[tier] ?? 0) * count +
          (weights.total[tier] ?? 0) * total +
          (weights.kinds[tier] ?? 0) * kinds +
          (isOpening && level > 0 ? (weights.opening[source === "history" ? 0 : 1] ?? 0) : 0),
      );
    }
    return sum * Math.exp(dot(traits, weights.traits));
  });
  const all = scores.reduce((sum, score) => sum + score, Math.exp(dot(novelty, weights.novelty)));
  return scores.map((score) => score / all);
}

/** The words that the counts expect, the likeliest first. */
export function countedWords(evidence: Evidence): NextWord[] {
  const chances = probabilities(evidence);
  return evidence.tokens
    .map(({ key, spelling, isSpaced }, at) => ({ key, spelling, isSpaced, probability: chances[at] ?? 0 }))
    .sort((a, b) => b.probability - a.probability);
}

function traitsOf(key: string, { context }: Position, sightings: Sighting[]): number[] {
  const isMark = !LETTER_OR_DIGIT.test(key);
  const sourcesAt = (level: number): number => sightings.reduce((sum, seen) => sum + Number(seen.level === level), 0);
  return [
    Math.log(key.length),
    Number(/[-./_\d]/.test(key)),
    Number(isMark),
    Number(isMark && isWord(context.at(-1) ?? "")),
    Number(!isMark && context.includes(key)),
    Math.log1p(sourcesAt(0)),
    Math.log1p(sourcesAt(1)),
  ];
}

function noveltyOf(prefix: string, tokens: number): number[] {
  const typed = Math.min(prefix.length, 12);
  return [1, Number(typed === 0), Math.log1p(typed), Math.min(typed, 6), Math.log(Math.max(tokens, 1))];
}

/** Centred on a source of about 3,000 tokens. */
function sizeOf(index: TextIndex, floor: number): number {
  return Math.log(index.size + floor) - 8;
}
