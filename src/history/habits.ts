import { sum } from "../safety/numbers.ts";
import { clip, clipStart, GAP, oneLine } from "../safety/text.ts";
import type { PastPrompt } from "./learnable.ts";
import { isWord, tokenize, UNSPACED } from "./tokens.ts";

export interface Habits {
  /** The most repeated prompts, commonest first. */
  repeated: string[];
  /** What the user typed after the replies most like this one, closest first, each prompt once. */
  afterSimilar: { reply: string; prompt: string }[];
}

const MAX = { repeated: 8, similar: 4, repeatedLength: 120, promptLength: 200, replyLength: 160 };
const WINDOW = { prompts: 1000, exchanges: 400 };
/** A reply's end is where it asks its question. */
const COMPARED_LENGTH = 300;
const MIN_SIMILARITY = 0.1;
/** A longer prompt that one session repeats is a retry, unless it comes a third time. */
const MAX_STOCK_PHRASE_WORDS = 6;
/** What programs print and people do not type. */
const PASTED_OUTPUT = [
  /\b\w*(?:Error|Exception|Warning)\b ?[:[(]|\b[A-Z]\w+(?:Error|Exception)$/,
  /(?:^|[:\]] )(?:error|fatal|panic|warning|bash|zsh|sh|ld|make)(?:\[\w+\]| [A-Z]+\d+)?: /im,
  /\b(?:ERR(?:OR)?|FAIL(?:ED)?|FATAL|WARN|E(?:NOENT|ACCES|PERM|CONN[A-Z]+|ADDRINUSE|TIMEDOUT)|ERR_\w+|SIG[A-Z]{3,4})\b/,
  /\.\w{1,5}(?::\d+:|\(\d+,\d+\)|", line \d+)|^\s*(?:[✗✘×❌⨯]|\[?\d\d:\d\d:\d\d|\d{4}-\d\d-\d\d[T ]\d)/mu,
  /command not found|no such file or directory|permission denied|segmentation fault|most recent call last/i,
  /\b(?:exit(?:ed with)? (?:code|status)|status (?:code|of)) \d|\b[45]\d\d \(?[A-Z][a-z]|\bUncaught\b/,
  /^(?:Cannot|Could not|Failed to|Unable to|Unexpected|Module not found)\b/,
];

/** What a request may have of the history. */
export interface Quoting {
  allows(prompt: PastPrompt): boolean;
  /** Takes out the words that may not be quoted. */
  mask(text: string): string;
}

/** One project's recent prompts, and the replies that they answered. */
export class HabitBook {
  private readonly prompts: PastPrompt[] = [];
  private readonly exchanges: { prompt: PastPrompt; words: Set<string> }[] = [];

  add(prompt: PastPrompt): void {
    const { text, reply } = prompt;
    const isShort = text.length <= MAX.repeatedLength && !text.includes(GAP) && !text.includes("\n");
    if (isShort && this.prompts.push({ ...prompt, reply: "" }) > WINDOW.prompts) this.prompts.shift();
    if (!reply || isPasted(text)) return;
    if (this.exchanges.push({ prompt, words: distinctWords(reply) }) > WINDOW.exchanges) this.exchanges.shift();
  }

  habits(reply: string, quoting: Quoting): Habits {
    return { repeated: this.repeated(quoting), afterSimilar: this.afterSimilar(reply, quoting) };
  }

  private repeated({ allows, mask }: Quoting): string[] {
    const groups = new Map<string, { text: string; count: number; sessions: Set<string> }>();
    for (const { text, session = "" } of this.prompts.filter(allows).reverse()) {
      const key = keyOf(text);
      const group = groups.get(key) ?? { text, count: 0, sessions: new Set() };
      group.count++;
      group.sessions.add(session);
      groups.set(key, group);
    }
    return [...groups.values()]
      .filter(({ text, count }) => count > 1 && !isPasted(text) && mask(text) === text)
      .filter(
        ({ text, count, sessions }) =>
          sessions.size > 1 || count > 2 || text.split(" ").length <= MAX_STOCK_PHRASE_WORDS,
      )
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX.repeated)
      .map(({ text }) => text);
  }

  /** The cosine of the two sets of words, each word weighed by its rarity. */
  private afterSimilar(reply: string, { allows, mask }: Quoting): Habits["afterSimilar"] {
    const wanted = [...distinctWords(reply)].map((word) => {
      const count = this.exchanges.filter(({ words }) => words.has(word)).length || 1;
      return { word, weight: Math.log1p(this.exchanges.length / count) };
    });
    const mean = sum(wanted, ({ weight }) => weight) / wanted.length;
    const closest = this.exchanges
      .filter(({ prompt }) => allows(prompt))
      .map((exchange) => {
        const shared = sum(wanted, ({ word, weight }) => (exchange.words.has(word) ? weight : 0));
        return { exchange, similarity: shared / mean / Math.sqrt(wanted.length * exchange.words.size) };
      })
      .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
      .reverse()
      .sort((a, b) => b.similarity - a.similarity);
    const precedents = new Map<string, Habits["afterSimilar"][number]>();
    for (const { exchange } of closest) {
      if (precedents.size === MAX.similar) break;
      const prompt = clip(oneLine(mask(exchange.prompt.text)), MAX.promptLength);
      const key = keyOf(prompt);
      if (precedents.has(key) || !/[\p{L}\p{N}]/u.test(prompt)) continue;
      precedents.set(key, { reply: clipStart(oneLine(mask(exchange.prompt.reply)), MAX.replyLength), prompt });
    }
    return [...precedents.values()];
  }
}

function isPasted(prompt: string): boolean {
  return PASTED_OUTPUT.some((pattern) => pattern.test(prompt));
}

/** The same for one-line prompts that differ only in case or a closing mark. */
export function keyOf(line: string): string {
  return line.toLowerCase().replace(/[.!。]+$/, "");
}

function distinctWords(reply: string): Set<string> {
  const tokens = tokenize(reply.slice(-COMPARED_LENGTH).toLowerCase()).map(({ text }) => text);
  return new Set(tokens.filter((token) => isWord(token) || token === "?" || UNSPACED.test(token)));
}
