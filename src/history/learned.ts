import type { Quotable } from "../safety/checked.ts";
import { GAP } from "../safety/text.ts";
import { HabitBook, type Habits, keyOf, type Quoting } from "./habits.ts";
import { learnableReply, type PastPrompt, REPLY_LENGTH } from "./learnable.ts";
import { type Audience, type Origin, RareWords } from "./rare-words.ts";

/** Each session counts `decay` times the one after it, and it is as if `doubt` more had opened with something else. */
const USUAL = { sessions: 50, decay: 0.85, doubt: 1.5, minProbability: 1 / 3, maxLength: 300 };

export interface UsualPrompt {
  text: string;
  probability: number;
}

/** What has been learned from past prompts, and who may see which of their words. It reads no file and no clock. */
export class Learned {
  readonly rareWords = new RareWords();
  /** By session, its first prompt that was learned. */
  private readonly firstPrompts = new Map<string, PastPrompt & Origin>();
  private readonly habitBooks = new Map<string, HabitBook>();

  /** Call in time order. */
  add(prompt: PastPrompt, origin: Origin): void {
    this.rareWords.add(prompt.text, prompt.reply, origin);
    if (!this.firstPrompts.has(origin.session)) this.firstPrompts.set(origin.session, { ...prompt, ...origin });
    if (prompt.provider === undefined) return;
    const book = this.habitBooks.get(origin.project) ?? new HabitBook();
    this.habitBooks.set(origin.project, book);
    book.add({ ...prompt, session: origin.session });
  }

  /** Of the audience's project, and of those prompts only that `allows` is true of. */
  habits(reply: string, audience: Audience, allows: Quoting["allows"]): Quotable<Habits> {
    const book = this.habitBooks.get(audience.project) ?? new HabitBook();
    const mask = (text: string): string => this.rareWords.mask(text, audience);
    return book.habits(learnableReply(reply, REPLY_LENGTH), { allows, mask }) as Quotable<Habits>;
  }

  /** The prompt that has opened two or more of the project's sessions, if it is likely and the audience may see all of it. */
  usualFirstPrompt(audience: Audience): UsualPrompt | undefined {
    // A prompt with a reply before it did not open its session.
    const openings = [...this.firstPrompts.values()].filter(
      ({ project, reply }) => project === audience.project && !reply,
    );
    const groups = new Map<string, { text: string; count: number; weight: number }>();
    let total = USUAL.doubt;
    for (const [age, { text }] of openings.slice(-USUAL.sessions).reverse().entries()) {
      const group = groups.get(keyOf(text)) ?? { text, count: 0, weight: 0 };
      groups.set(keyOf(text), { text: group.text, count: group.count + 1, weight: group.weight + USUAL.decay ** age });
      total += USUAL.decay ** age;
    }
    const [best] = [...groups.values()].sort((a, b) => b.weight - a.weight);
    if (!best || best.count < 2 || best.weight / total < USUAL.minProbability) return undefined;
    const { text, weight } = best;
    const isWholeLine = text.length <= USUAL.maxLength && !text.includes(GAP) && !/[\n\t]/.test(text);
    return isWholeLine && this.rareWords.cut("", text, audience) === text
      ? { text, probability: weight / total }
      : undefined;
  }
}
