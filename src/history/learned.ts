import type { TurnContext } from "../conversation/digest.ts";
import type { Habits, Quoting } from "./habits.ts";
import { HabitBook } from "./habits.ts";
import type { PastPrompt } from "./learnable.ts";
import { learnableReply, REPLY_LENGTH } from "./learnable.ts";
import type { Audience, Origin } from "./rare-words.ts";
import { RareWords } from "./rare-words.ts";
import { type Likely, Routine } from "./routine.ts";

const MAX_HABITUAL = 12;

/** What has been learned from past prompts, and who may see which of their words. It reads no file and no clock. */
export class Learned {
  readonly rareWords = new RareWords();
  private readonly routine = new Routine();
  private readonly habitBooks = new Map<string, HabitBook>();

  /** Call in time order. */
  add(prompt: PastPrompt, origin: Origin): void {
    this.rareWords.add(prompt.text, prompt.reply, origin);
    this.routine.add(prompt, origin);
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

  /** The prompts that this person sends again and again, of those that the audience may see whole. For the screen only. */
  habitual({ prompts, reply }: TurnContext, isFirst: boolean, audience: Audience): Likely[] {
    const moment = { prompt: isFirst ? undefined : (prompts.at(-1) ?? ""), reply: learnableReply(reply, REPLY_LENGTH) };
    return this.routine
      .after(moment, audience.project)
      .slice(0, MAX_HABITUAL)
      .filter(({ text }) => this.rareWords.cut("", text, audience) === text);
  }
}
