import { isCommand } from "../conversation/commands.ts";
import { typedText } from "../conversation/messages.ts";
import { MASK, redact, type SecretContext, secretsIn } from "../safety/secrets.ts";
import { GAP, plainText } from "../safety/text.ts";

/** Above either limit a prompt is taken to be pasted. */
const MAX_PROMPT = { length: 1000, lines: 15 };
const MAX_SEARCHED = { reply: 200_000, prompt: 8000 };
/** How far before the kept end of a reply a secret's label is looked for. */
const LABEL_REACH = 400;
const MAX_KNOWN_SECRETS = 50;

const SKILL_COMMAND = /^\/skill:\S+\s*/;
const FENCED = /^[ \t]*(```|~~~)[\s\S]*?(?:^[ \t]*\1.*|$(?![\s\S]))/gm;
const SHELL_LINE = /^[ \t]*(?:[!$%❯➜]|PS [A-Z]:|\S{1,60}@\S{1,80}[$#] |sudo ).*$/gm;
const PIPELINE = /`[^`\n]{0,200}(?: \| | && |\$\()[^`\n]{0,200}`/g;
const PASTE_MARKER = /\[(?:paste|pasted text|image) #\d[^\]\n]{0,40}\]|\[pasted content \d[^\]\n]{0,40}\]/gi;

/** How much of the end of a past reply is kept. */
export const REPLY_LENGTH = 1500;

/** A prompt and the reply that it answered, both fit to store. `text` is empty when there is nothing to learn. */
export interface PastPrompt {
  time: number;
  text: string;
  reply: string;
  /** Names the session that it was typed in. Absent for the present one. */
  session?: string;
  /** The one provider that has seen it, and so may have it quoted. Absent for another agent's history. */
  provider?: string;
  /** pi's timestamp of the message, by which we mark it. */
  sentAt?: number;
}

/** Filters one conversation in order, since the agent may repeat a secret from an earlier prompt with no label. */
export class ConversationFilter {
  /** In memory only. */
  known: string[] = [];

  exchange(prompt: string, reply: string, time: number, replyLength = REPLY_LENGTH): PastPrompt {
    const text = this.prompt(prompt, reply);
    return { time, text, reply: text && this.reply(reply, replyLength) };
  }

  /** `asked` is the reply that it answers. */
  prompt(message: string, asked: string): string {
    const found = secretsIn(typedText({ content: message }).slice(0, MAX_SEARCHED.prompt), asked);
    if (found.length > 0) this.known = [...new Set([...this.known, ...found])].slice(-MAX_KNOWN_SECRETS);
    return learnablePrompt(message, { asked, known: this.known });
  }

  reply(text: string, max: number): string {
    return max > 0 ? learnableReply(text, max, { known: this.known }) : "";
  }
}

export function pastPrompt(prompt: string, reply: string, time: number): PastPrompt {
  return new ConversationFilter().exchange(prompt, reply, time);
}

/** A prompt without secrets, code blocks and shell lines. Empty for a paste or a command. */
export function learnablePrompt(message: string, context?: SecretContext): string {
  const typed = typedText({ content: message }).replace(SKILL_COMMAND, `${GAP} `);
  if (typed.length > MAX_PROMPT.length || isCommand(typed) || typed.split("\n").length > MAX_PROMPT.lines) return "";
  const text = prose(typed, context).replace(PASTE_MARKER, GAP);
  return /[^\s…]/.test(text) ? detached(text) : "";
}

/** The end of a reply, at most `max` long, without secrets, code blocks, shell lines and Markdown emphasis. */
export function learnableReply(reply: string, max: number, context?: SecretContext): string {
  // Fences pair up from the start, so they are removed before the end is cut off.
  const tail = reply
    .slice(-MAX_SEARCHED.reply)
    .replace(FENCED, GAP)
    .slice(-max - LABEL_REACH);
  return endOf(prose(tail, context).replace(PIPELINE, GAP).replace(/[*`]+/g, ""), max);
}

/** At most `max` of the end of a text, from the start of a word. */
export function endOf(text: string, max: number): string {
  return detached(text.length > max ? text.slice(text.length - max).replace(/^\S{0,60}\s/, "") : text);
}

export function withoutKeys(text: string, context?: SecretContext): string {
  return redact(plainText(text), context).replaceAll(MASK, GAP);
}

function prose(text: string, context: SecretContext | undefined): string {
  return withoutKeys(text, context).replace(FENCED, GAP).replace(SHELL_LINE, GAP).trim();
}

/** In V8 a slice keeps the whole string that it was cut from alive. */
function detached(text: string): string {
  return Buffer.from(text).toString();
}
