import type { NextWord } from "../phrase.ts";

/** A path, file name or identifier, and how much it counts. */
export interface WeightedName {
  name: string;
  weight: number;
}

/** A name is offered as far as this share of the matching names agree. */
const MIN_AGREEMENT = 0.6;
/** How often a word that no other source knows is one of the matching names, if it looks like code and if it does not. */
const TRUST = { code: 0.95, plain: 0.5 };
const MIN_TYPED = { code: 3, plain: 4 };
/** Between the words of a name. */
const BREAK = /(?<=[-./_])|(?<=[a-z\d])(?=[A-Z])/g;
/** What prose adds to a word: "sessions" and "run." are not the starts of `sessionState` and `run.ts`. */
const PROSE_ENDING = /^(?:[sdr.-]|e[sdr]?|in?|ly?)?$/;
const SORT_STEP = 1000;
const MAX_PATHS = 5;

/** The repository's names in alphabetical order, so that those with one prefix are a range. */
export class RepositoryNames {
  private names: string[] = [];
  /** The summed weight of the names before each. */
  private sums = new Float64Array(1);
  /** A search reads every name, and a ghost is checked again at each key. */
  private readonly searched = new Map<string, string[]>();

  /** Replaces the names, in small steps. The old ones answer until the last step. */
  *replace(entries: WeightedName[]): Generator<void> {
    const sorted = yield* sortedByName(entries);
    const names: string[] = [];
    const sums = new Float64Array(sorted.length + 1);
    for (const [at, { name, weight }] of sorted.entries()) {
      names.push(name);
      sums[at + 1] = (sums[at] ?? 0) + weight;
      if (at % SORT_STEP === 0) yield;
    }
    [this.names, this.sums] = [names, sums];
    this.searched.clear();
  }

  /** Whether a name starts with this lower-case word. */
  has(word: string): boolean {
    return this.weightOf(word) > 0;
  }

  /** The first few paths that may be a file of this name, in any case. */
  pathsNamed(name: string): string[] {
    const [from, to] = this.range(name.toLowerCase());
    const spelling = this.names.slice(from, Math.min(to, from + 1)).find(({ length }) => length === name.length);
    if (!spelling) return [];
    const ending = `/${spelling}`;
    const paths = this.searched.get(spelling) ?? this.names.filter((path) => path.endsWith(ending)).slice(0, MAX_PATHS);
    this.searched.set(spelling, paths);
    return [spelling, ...paths];
  }

  /** The name that `typed` begins, as far as it is clear. `probability` is its share of the otherwise unknown words. */
  complete(typed: string, isKnownWord: boolean): (NextWord & { isCode: boolean }) | undefined {
    if (typed.length < MIN_TYPED.code) return undefined;
    const [from, to] = this.range(typed.toLowerCase());
    if (from === to) return undefined;
    // Whatever most of the weight agrees on, the name in the middle of the weight starts with it.
    const middle = ((this.sums[from] ?? 0) + (this.sums[to] ?? 0)) / 2;
    const name = this.names[firstWhere(to, (at) => (this.sums[at + 1] ?? 0) > middle)] ?? "";
    const breaks = [...name.matchAll(BREAK)].map(({ index }) => index);
    const firstWord = name.slice(0, breaks[0]).replace(/[-./_]$/, "").length;
    // Until the typing passes the name's first word it may well be prose, so only that word is offered.
    const kind = PROSE_ENDING.test(typed.slice(firstWord)) ? "plain" : "code";
    if (typed.length < MIN_TYPED[kind] || (kind === "plain" && isKnownWord)) return undefined;
    const ends = kind === "plain" ? [firstWord] : [name.length, ...breaks.reverse()];
    const total = this.weightOf(typed.toLowerCase());
    for (const end of ends.filter((end) => end >= typed.length)) {
      const spelling = name.slice(0, end);
      const key = spelling.toLowerCase();
      const share = this.weightOf(key) / total;
      if (share < MIN_AGREEMENT) continue;
      const probability = share * TRUST[kind];
      return { key, spelling, isSpaced: true, probability, isListed: true, isCode: kind === "code" };
    }
    return undefined;
  }

  private weightOf(prefix: string): number {
    const [from, to] = this.range(prefix);
    return (this.sums[to] ?? 0) - (this.sums[from] ?? 0);
  }

  private range(prefix: string): [number, number] {
    const from = (key: string): number =>
      firstWhere(this.names.length, (at) => (this.names[at] ?? "").toLowerCase() >= key);
    return [from(prefix), from(`${prefix}\uffff`)];
  }
}

/** Binary search: the first index below `length` from which `isTrue` is true. */
function firstWhere(length: number, isTrue: (at: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isTrue(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** A merge sort that pauses: one call of `sort` on 300,000 names would hold the editor for a third of a second. */
function* sortedByName(entries: WeightedName[]): Generator<void, WeightedName[]> {
  const isBefore = (a: WeightedName, b: WeightedName): boolean => a.name.toLowerCase() < b.name.toLowerCase();
  if (entries.length <= SORT_STEP) {
    yield;
    return entries.toSorted((a, b) => (isBefore(a, b) ? -1 : 1));
  }
  const left = yield* sortedByName(entries.slice(0, entries.length >> 1));
  const right = yield* sortedByName(entries.slice(entries.length >> 1));
  const merged: WeightedName[] = [];
  for (let [l, r] = [0, 0]; merged.length < entries.length; ) {
    const [a, b] = [left[l], right[r]];
    merged.push((!a || (b && isBefore(b, a)) ? right[r++] : left[l++]) as WeightedName);
    if (merged.length % SORT_STEP === 0) yield;
  }
  return merged;
}
