import { clip, clipStart, oneLine } from "../base/text.ts";
import { GAP } from "./learnable.ts";
import { isWord, tokenize, UNSPACED } from "./tokens.ts";

export interface Habits {
  /** The most repeated prompts, commonest first. */
  repeated: string[];
  /** What the user typed after the replies most like this one, closest first. */
  afterSimilar: { reply: string; prompt: string }[];
}

const MAX = { repeated: 8, similar: 4, repeatedLength: 120, promptLength: 200, replyLength: 160 };
const WINDOW = { prompts: 2000, exchanges: 400 };
/** A reply's end is where it asks its question. */
const COMPARED_LENGTH = 300;
const MIN_SIMILARITY = 0.1;

/** One project's recent prompts, and the replies that they answered. */
export class HabitBook {
  private readonly prompts: { key: string; text: string }[] = [];
  private readonly exchanges: { reply: string; prompt: string; words: string[] }[] = [];
  /** In how many of the exchanges each word occurs. */
  private readonly spread = new Map<string, number>();

  add(prompt: string, reply: string): void {
    if (prompt.length <= MAX.repeatedLength && !prompt.includes(GAP)) {
      const text = oneLine(prompt);
      this.prompts.push({ key: text.toLowerCase().replace(/[.!。]+$/, ""), text });
      if (this.prompts.length > WINDOW.prompts) this.prompts.shift();
    }
    if (!reply) return;
    const words = wordsOf(reply);
    this.exchanges.push({ reply, prompt, words });
    this.count(words, 1);
    if (this.exchanges.length > WINDOW.exchanges) this.count(this.exchanges.shift()?.words ?? [], -1);
  }

  habits(reply: string): Habits {
    return { repeated: this.repeated(), afterSimilar: this.afterSimilar(reply) };
  }

  private repeated(): string[] {
    const groups = new Map<string, { text: string; count: number }>();
    for (const { key, text } of this.prompts.toReversed()) {
      const group = groups.get(key);
      if (group) group.count++;
      else groups.set(key, { text, count: 1 });
    }
    return [...groups.values()]
      .filter(({ count }) => count > 1)
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX.repeated)
      .map(({ text }) => text);
  }

  /** The cosine of the two sets of words, each word weighed by its rarity. */
  private afterSimilar(reply: string): Habits["afterSimilar"] {
    const rarity = (word: string): number => Math.log1p(this.exchanges.length / (this.spread.get(word) ?? 1));
    const wanted = new Map(wordsOf(reply).map((word) => [word, rarity(word)]));
    const mean = [...wanted.values()].reduce((sum, weight) => sum + weight, 0) / wanted.size;
    const closest = this.exchanges
      .map((exchange) => {
        const shared = exchange.words.reduce((sum, word) => sum + (wanted.get(word) ?? 0), 0);
        return { exchange, similarity: shared / mean / Math.sqrt(wanted.size * exchange.words.length) };
      })
      .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
      .reverse()
      .sort((a, b) => b.similarity - a.similarity);
    return closest.slice(0, MAX.similar).map(({ exchange }) => ({
      reply: clipStart(oneLine(exchange.reply), MAX.replyLength),
      prompt: clip(oneLine(exchange.prompt), MAX.promptLength),
    }));
  }

  private count(words: string[], change: number): void {
    for (const word of words) {
      const count = (this.spread.get(word) ?? 0) + change;
      if (count > 0) this.spread.set(word, count);
      else this.spread.delete(word);
    }
  }
}

function wordsOf(reply: string): string[] {
  const tokens = tokenize(reply.slice(-COMPARED_LENGTH).toLowerCase()).map(({ text }) => text);
  return [...new Set(tokens.filter((token) => isWord(token) || token === "?" || UNSPACED.test(token)))];
}
