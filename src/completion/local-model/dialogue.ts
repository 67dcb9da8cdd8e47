import type { TurnContext } from "../../conversation/digest.ts";
import { learnablePrompt, learnableReply } from "../../history/learnable.ts";
import { oneLine } from "../../safety/text.ts";

/** In characters. The whole is about 850 tokens, and a turn adds what the model reads in a second. */
const LIMITS = { whole: 3600, prompt: 300, reply: 600 };

/**
 * What the language model reads before the draft. It grows only at its end, so that earlier turns stay in the model's
 * cache. It is laid out as a code review, which a base model predicts better than a chat with an assistant.
 */
export class Dialogue {
  /** All before the present reply. */
  private comments: string[] = [];
  private last: { prompts: string[]; reply: string } | undefined;

  /** Prompts from `earlier` sessions fill up the start of a conversation. */
  after(context: TurnContext, earlier: () => string[]): string {
    const { last } = this;
    const prompts = context.prompts.map((prompt) => learnablePrompt(prompt));
    const reply = commentBy("Author", learnableReply(context.reply, LIMITS.reply));
    const endsAsBefore = (list: string[]): boolean => last !== undefined && list.at(-1) === last.prompts.at(-1);
    if (String(prompts) !== String(last?.prompts)) {
      if (last && endsAsBefore(prompts.slice(0, -1))) this.comments.push(last.reply, promptComment(prompts.at(-1)));
      else this.comments = [...new Set([...earlier(), ...prompts].reverse())].reverse().map(promptComment);
    }
    this.last = { prompts, reply };
    // Dropping the start loses the cache, so enough goes to last for several turns.
    const length = (): number => this.comments.join("").length + LIMITS.reply;
    if (length() > LIMITS.whole) while (length() > LIMITS.whole / 2) this.comments.shift();
    return `Comments on a GitHub pull request.\n\n${this.comments.join("")}${reply}Reviewer:`;
  }
}

function promptComment(prompt = ""): string {
  return commentBy("Reviewer", prompt.slice(0, LIMITS.prompt));
}

function commentBy(role: string, text: string): string {
  return text && `${role}: ${oneLine(text)}\n\n`;
}
