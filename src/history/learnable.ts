import { redact } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";
import { typedText } from "./messages.ts";

/** Above either limit a prompt is taken to be pasted. */
const MAX_PROMPT = { length: 1000, lines: 15 };
const MAX_SEARCHED = 200_000;
/** Stands where text was taken out. Nothing is predicted across it. */
export const GAP = "…";

const SKILL_COMMAND = /^\/skill:\S+\s*/;
const FENCED = /^[ \t]*(```|~~~)[\s\S]*?(?:^[ \t]*\1.*|$(?![\s\S]))/gm;
const SHELL_LINE = /^[ \t]*(?:[!$%❯➜]|PS [A-Z]:|\S{1,60}@\S{1,80}[$#] |sudo ).*$/gm;
const COMMAND = /^[ \t]*(?:[!]|\/[\w:-]+(?:\s|$))/;
const PIPELINE = /`[^`\n]{0,200}(?: \| | && |\$\()[^`\n]{0,200}`/g;
const LONG_RUN = /[\w/+=-]{16,}/g;
const PASTE_MARKER = /\[(?:paste|image) #\d[^\]\n]{0,40}\]/gi;

/** How much of the end of a past reply is kept. */
export const REPLY_LENGTH = 1500;

/** A prompt and the reply that it answered, both fit to store. `text` is empty when there is nothing to learn. */
export interface PastPrompt {
  time: number;
  text: string;
  reply: string;
  /** Names the session that it was typed in. Absent for the present one. */
  session?: string;
  /** From another agent's history, and so never quoted to a provider. */
  isImported?: boolean;
}

export function pastPrompt(prompt: string, reply: string, time: number): PastPrompt {
  return { time, text: learnablePrompt(prompt), reply: learnableReply(reply, REPLY_LENGTH) };
}

export function typedPart(message: string): string {
  return typedText({ content: message }).replace(SKILL_COMMAND, "");
}

/** A prompt without keys, code blocks and shell lines. Empty for a paste or a command. */
export function learnablePrompt(message: string): string {
  const typed = typedPart(message);
  if (typed.length > MAX_PROMPT.length || COMMAND.test(typed) || typed.split("\n").length > MAX_PROMPT.lines) return "";
  const text = prose(typed).replace(PASTE_MARKER, GAP);
  return /[^\s…]/.test(text) ? text : "";
}

/** The end of a reply, at most `max` long, without keys, code blocks, shell lines and Markdown emphasis. */
export function learnableReply(reply: string, max: number): string {
  // Fences pair up from the start, so they are removed before the end is cut off.
  const tail = reply
    .slice(-MAX_SEARCHED)
    .replace(FENCED, GAP)
    .slice(-max - 400);
  const text = prose(tail).replace(PIPELINE, GAP).replace(/[*`]+/g, "");
  return text.length > max ? text.slice(-max).replace(/^\S{0,60}\s/, "") : text;
}

/** Stricter than `redact`: hashes and ids go too, since nobody wants one guessed. */
export function withoutKeys(text: string): string {
  return redact(plainText(text))
    .replaceAll("[redacted]", GAP)
    .replace(LONG_RUN, (run) => (looksRandom(run) ? GAP : run));
}

function looksRandom(run: string): boolean {
  const count = (pattern: RegExp): number => run.match(pattern)?.length ?? 0;
  return count(/[a-z]\d|\d[a-z]/gi) >= 4 || (count(/[A-Z]/g) > run.length / 3 && count(/[a-z][A-Z]/g) >= 3);
}

function prose(text: string): string {
  return withoutKeys(text).replace(FENCED, GAP).replace(SHELL_LINE, GAP).trim();
}
