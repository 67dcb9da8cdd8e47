import { clip, clipStart, oneLine } from "../safety/text.ts";
import { GAP } from "./learnable.ts";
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

type Mask = (text: string) => string;

interface Word {
  text: string;
  /** In how many of the exchanges it occurs. */
  spread: number;
  /** Its rarity while a reply that holds it is being compared; otherwise 0. */
  weight: number;
}

/** One project's recent prompts, and the replies that they answered. */
export class HabitBook {
  private readonly prompts: { key: string; text: string }[] = [];
  private readonly exchanges: { reply: string; prompt: string; words: Word[] }[] = [];
  private readonly words = new Map<string, Word>();

  add(prompt: string, reply: string): void {
    if (prompt.length <= MAX.repeatedLength && !prompt.includes(GAP)) {
      const text = oneLine(prompt);
      this.prompts.push({ key: keyOf(text), text });
      if (this.prompts.length > WINDOW.prompts) this.prompts.shift();
    }
    if (!reply) return;
    const words = wordsOf(reply).map((text) => this.words.get(text) ?? { text, spread: 0, weight: 0 });
    for (const word of words) if (word.spread++ === 0) this.words.set(word.text, word);
    if (this.exchanges.push({ reply, prompt, words }) <= WINDOW.exchanges) return;
    for (const word of this.exchanges.shift()?.words ?? []) if (--word.spread === 0) this.words.delete(word.text);
  }

  /** `mask` takes out the words that may not be quoted. */
  habits(reply: string, mask = (text: string): string => text): Habits {
    return { repeated: this.repeated(mask), afterSimilar: this.afterSimilar(reply, mask) };
  }

  private repeated(mask: Mask): string[] {
    const groups = new Map<string, { text: string; count: number }>();
    for (const { key, text } of this.prompts.toReversed()) {
      const group = groups.get(key);
      if (group) group.count++;
      else groups.set(key, { text, count: 1 });
    }
    return [...groups.values()]
      .filter(({ text, count }) => count > 1 && mask(text) === text)
      .sort((a, b) => b.count - a.count)
      .slice(0, MAX.repeated)
      .map(({ text }) => text);
  }

  /** The cosine of the two sets of words, each word weighed by its rarity. */
  private afterSimilar(reply: string, mask: Mask): Habits["afterSimilar"] {
    const wanted = wordsOf(reply).map((text) => this.words.get(text) ?? { text, spread: 1, weight: 0 });
    for (const word of wanted) word.weight = Math.log1p(this.exchanges.length / word.spread);
    const weightOf = (words: Word[]): number => words.reduce((sum, word) => sum + word.weight, 0);
    const mean = weightOf(wanted) / wanted.length;
    const closest = this.exchanges
      .map((exchange) => {
        const similarity = weightOf(exchange.words) / mean / Math.sqrt(wanted.length * exchange.words.length);
        return { exchange, similarity };
      })
      .filter(({ similarity }) => similarity >= MIN_SIMILARITY)
      .reverse()
      .sort((a, b) => b.similarity - a.similarity);
    for (const word of wanted) word.weight = 0;
    const precedents = new Map<string, Habits["afterSimilar"][number]>();
    for (const { exchange } of closest) {
      if (precedents.size === MAX.similar) break;
      const prompt = clip(oneLine(mask(exchange.prompt)), MAX.promptLength);
      const key = keyOf(prompt);
      if (precedents.has(key) || !/[\p{L}\p{N}]/u.test(prompt)) continue;
      precedents.set(key, { reply: clipStart(oneLine(mask(exchange.reply)), MAX.replyLength), prompt });
    }
    return [...precedents.values()];
  }
}

/** The same for one-line prompts that differ only in case or a closing mark. */
function keyOf(line: string): string {
  return line.toLowerCase().replace(/[.!。]+$/, "");
}

function wordsOf(reply: string): string[] {
  const tokens = tokenize(reply.slice(-COMPARED_LENGTH).toLowerCase()).map(({ text }) => text);
  return [...new Set(tokens.filter((token) => isWord(token) || token === "?" || UNSPACED.test(token)))];
}
