import { FirstPrompts, type UsualPrompt } from "./first-prompts.ts";
import type { Habits, Quoting } from "./habits.ts";
import { HabitBook } from "./habits.ts";
import type { PastPrompt } from "./learnable.ts";
import { learnableReply, REPLY_LENGTH } from "./learnable.ts";
import type { Audience, Origin } from "./rare-words.ts";
import { RareWords } from "./rare-words.ts";

/** What has been learned from past prompts, and who may see which of their words. It reads no file and no clock. */
export class Learned {
  readonly rareWords = new RareWords();
  private readonly firstPrompts = new FirstPrompts();
  private readonly habitBooks = new Map<string, HabitBook>();

  /** Call in time order. */
  add(prompt: PastPrompt, origin: Origin): void {
    this.rareWords.add(prompt.text, prompt.reply, origin);
    this.firstPrompts.add(prompt, origin);
    if (prompt.provider === undefined) return;
    const book = this.habitBooks.get(origin.project) ?? new HabitBook();
    this.habitBooks.set(origin.project, book);
    book.add({ ...prompt, session: origin.session });
  }

  /** Of the audience's project, and of those prompts only that `allows` is true of. */
  habits(reply: string, audience: Audience, allows: Quoting["allows"]): Habits {
    const book = this.habitBooks.get(audience.project) ?? new HabitBook();
    const mask = (text: string): string => this.rareWords.mask(text, audience);
    return book.habits(learnableReply(reply, REPLY_LENGTH), { allows, mask });
  }

  /** How the sessions of the audience's project usually open, if the audience may see all of that prompt. */
  usualFirstPrompt(audience: Audience): UsualPrompt | undefined {
    const usual = this.firstPrompts.usual(audience.project);
    return usual && this.rareWords.cut("", usual.text, audience) === usual.text ? usual : undefined;
  }
}
