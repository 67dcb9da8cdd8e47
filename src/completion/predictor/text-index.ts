import { EDGE, tokenize } from "../../history/tokens.ts";

/** How many tokens of context a match needs for each level. Level 0 is a word's plain frequency. */
const LEVEL_LENGTHS = [0, 1, 2, 3, 5];
const noWeights = (): number[] => [0, 0, 0, 0, 0];
export const LONGEST_MATCH = 20;
/** These bound the work of a keystroke, whatever the size of the history. */
const MAX_OCCURRENCES = 160;
const MAX_WEIGHED = 12;
const MAX_COMPLETIONS = 10;
const MAX_TOKEN_LENGTH = 80;

const [SPELLING, PREVIOUS, TEXT, STRIDE] = [0, 1, 2, 3];

interface Word {
  /** In lower case. */
  key: string;
  /** As last written inside a sentence. */
  spelling: string;
  count: number;
  /** The position of its newest occurrence, which links to the one before. */
  last: number;
}

/** A token that came after the context. */
export interface Follower {
  key: string;
  /** The summed weight of its occurrences, by level. */
  weights: number[];
  /** As written after the longest match. */
  spelling: string;
  isSpaced: boolean;
  level: number;
  /** The tokens in its longest match. */
  length: number;
}

export interface Followers {
  byKey: Map<string, Follower>;
  /** Longest match first, then heaviest. */
  ranked: Follower[];
  /** By level: the weight of all followers, and how many different ones there are. */
  totals: number[];
  kinds: number[];
}

/**
 * Texts as one stream of tokens, each linked to the previous occurrence of its word. Following the links finds
 * every context length at once, newest first, for 12 bytes a token; tables of n-grams would take many times that.
 */
export class TextIndex {
  /** How much the text with that number counts. */
  weightOf: (text: number) => number = () => 1;
  texts = 0;
  size = 0;
  private stream = new Int32Array(STRIDE * 256);
  private readonly words = new Map<string, Word>();
  private readonly byStart = new Map<string, Word[]>();
  private readonly spellingIds = new Map<string, number>();
  private readonly spellings: string[] = [];
  private readonly spellingWords: Word[] = [];

  constructor(texts: string[] = []) {
    this.push(EDGE, false, false);
    for (const text of texts) this.add(text);
  }

  add(text: string): void {
    let opensSentence = true;
    for (const token of tokenize(text)) {
      this.push(token.text.length > MAX_TOKEN_LENGTH ? "…" : token.text, token.isSpaced, opensSentence);
      opensSentence = ".?!\n".includes(token.text);
    }
    this.push(EDGE, false, false);
    this.texts++;
  }

  /** What followed the end of the context, wherever it occurred. */
  followers(context: string[]): Followers {
    const found: Followers = {
      byKey: new Map(),
      ranked: [],
      totals: noWeights(),
      kinds: noWeights(),
    };
    const words = context
      .slice(-LONGEST_MATCH)
      .reverse()
      .map((key) => this.words.get(key));
    const edge = this.words.get(EDGE);
    const visit = (next: number): void => {
      if (next >= this.size) return;
      let length = 0;
      while (length < words.length && length < next && this.wordAt(next - 1 - length) === words[length]) length++;
      // A match that reaches the start of its text counts as one token longer.
      if (length > 1 && words[length - 1] === edge) length++;
      if (length > 0) this.record(found, next, length);
    };
    let at = words[0]?.last ?? -1;
    for (let left = MAX_OCCURRENCES; at >= 0 && left > 0; at = this.read(at, PREVIOUS), left--) visit(at + 1);
    // When the last word is too common to follow all the way back, a rarer one before it reaches the older texts.
    const counts = words.slice(0, 5).map((word) => word?.count ?? Number.POSITIVE_INFINITY);
    const back = counts.indexOf(Math.min(...counts));
    let older = at >= 0 && back > 0 ? (words[back]?.last ?? -1) : -1;
    for (let left = MAX_OCCURRENCES; older >= 0 && left > 0; older = this.read(older, PREVIOUS), left--) {
      if (older + back <= at) visit(older + back + 1);
    }
    found.ranked = [...found.byKey.values()].sort(
      (a, b) => b.level - a.level || (b.weights[1] ?? 0) - (a.weights[1] ?? 0),
    );
    return found;
  }

  /** The likeliest words that start with a prefix, by frequency and recency. */
  completions(prefix: string): string[] {
    const best: { key: string; rank: number }[] = [];
    for (const { key, count, last } of this.byStart.get(prefix.slice(0, 2)) ?? []) {
      const rank = count + 2000 / (this.size - last + 500);
      if (rank <= (best[MAX_COMPLETIONS - 1]?.rank ?? 0) || !key.startsWith(prefix)) continue;
      const place = best.findIndex((other) => other.rank < rank);
      best.splice(place < 0 ? best.length : place, 0, { key, rank });
      if (best.length > MAX_COMPLETIONS) best.pop();
    }
    return best.map(({ key }) => key);
  }

  /** The summed weight of a word's occurrences. Beyond the newest few, each counts like the last one weighed. */
  frequency(key: string): number {
    const word = this.words.get(key);
    if (!word) return 0;
    let sum = 0;
    let weight = 0;
    let seen = 0;
    for (let at = word.last; at >= 0 && seen < MAX_WEIGHED; at = this.read(at, PREVIOUS), seen++) {
      weight = this.weightOf(this.read(at, TEXT));
      sum += weight;
    }
    return sum + (word.count - seen) * weight;
  }

  /** How many tokens have come since a word's last use. */
  ageOf(key: string): number {
    return this.size - (this.words.get(key)?.last ?? Number.NEGATIVE_INFINITY);
  }

  spellingOf(key: string): string | undefined {
    return this.words.get(key)?.spelling;
  }

  private record({ byKey, totals, kinds }: Followers, at: number, length: number): void {
    const code = this.read(at, SPELLING);
    const { key } = this.wordAt(at);
    const weight = this.weightOf(this.read(at, TEXT));
    let follower = byKey.get(key);
    if (!follower) {
      follower = { key, weights: noWeights(), spelling: key, isSpaced: false, level: 0, length: 0 };
      byKey.set(key, follower);
    }
    follower.length = Math.max(follower.length, length);
    for (let level = 1; level < LEVEL_LENGTHS.length && length >= (LEVEL_LENGTHS[level] ?? 0); level++) {
      follower.weights[level] = (follower.weights[level] ?? 0) + weight;
      totals[level] = (totals[level] ?? 0) + weight;
      if (level <= follower.level) continue;
      kinds[level] = (kinds[level] ?? 0) + 1;
      follower.level = level;
      follower.spelling = this.spellings[code >> 1] ?? key;
      follower.isSpaced = (code & 1) === 1;
    }
  }

  private push(spelling: string, isSpaced: boolean, opensSentence: boolean): void {
    const id = this.spellingIds.get(spelling) ?? this.addSpelling(spelling);
    const word = this.spellingWords[id] as Word;
    if (!opensSentence) word.spelling = this.spellings[id] ?? spelling;
    const offset = this.size * STRIDE;
    if (offset + STRIDE > this.stream.length) {
      const larger = new Int32Array(Math.ceil(offset * 1.5));
      larger.set(this.stream);
      this.stream = larger;
    }
    this.stream[offset + SPELLING] = id * 2 + Number(isSpaced);
    this.stream[offset + PREVIOUS] = word.last;
    this.stream[offset + TEXT] = this.texts;
    word.last = this.size++;
    word.count++;
  }

  private addSpelling(spelling: string): number {
    const key = spelling.toLowerCase();
    let word = this.words.get(key);
    if (!word) {
      word = { key, spelling: /^.\p{Ll}+$/u.test(spelling) ? key : spelling, count: 0, last: -1 };
      this.words.set(key, word);
      for (const start of new Set([key.slice(0, 1), key.slice(0, 2)])) {
        if (!this.byStart.get(start)?.push(word)) this.byStart.set(start, [word]);
      }
    }
    this.spellingIds.set(spelling, this.spellings.length);
    this.spellingWords.push(word);
    return this.spellings.push(spelling) - 1;
  }

  private wordAt(at: number): Word {
    return this.spellingWords[this.read(at, SPELLING) >> 1] as Word;
  }

  private read(at: number, field: number): number {
    return this.stream[at * STRIDE + field] ?? -1;
  }
}
