import type { AssistantMessage, ToolCall, ToolResultMessage } from "@mariozechner/pi-ai";
import { type BranchMessage, textOf, typedText } from "../history/messages.ts";
import { excerpt } from "../safety/secrets.ts";
import { clipStart } from "../safety/text.ts";

const EDITING_TOOL = /edit|write|patch/i;
const MAX_PROMPTS = 50;
const OUTPUT_TAIL_CHARS = 160;

export interface ToolUse {
  call: ToolCall;
  result: ToolResultMessage | undefined;
}

/** The end of a conversation: the latest turn in detail, and the prompts before it. Its text is raw. */
export interface Digest {
  /** The agent's last message in this turn. */
  last: AssistantMessage | undefined;
  /** The last words that the agent said in this turn. */
  reply: string;
  /** Newest first, as are the tools. */
  prompts: string[];
  /** For each prompt, what the agent had last said before it. */
  cues: string[];
  tools: ToolUse[];
  cost: number;
}

/** Reads backwards, and stops early, so a long conversation costs no more than a short one. */
export function digestOf(messages: readonly BranchMessage[]): Digest {
  const digest: Digest = { last: undefined, reply: "", prompts: [], cues: [], tools: [], cost: 0 };
  const results = new Map<string, ToolResultMessage>();
  for (let index = messages.length - 1; index >= 0 && digest.prompts.length < MAX_PROMPTS; index--) {
    const message = messages[index];
    if (message?.role === "user") digest.prompts.push(typedText(message));
    const { length } = digest.prompts;
    if (length > 0 && message?.role === "assistant") digest.cues[length - 1] ||= textOf(message).trim();
    if (length > 0) continue;
    if (message?.role === "toolResult") results.set(message.toolCallId, message);
    if (message?.role !== "assistant") continue;
    digest.last ??= message;
    digest.reply ||= textOf(message).trim();
    digest.cost += message.usage?.cost?.total ?? 0;
    const calls = message.content.filter((block) => block.type === "toolCall").reverse();
    digest.tools.push(...calls.map((call) => ({ call, result: results.get(call.id) })));
  }
  return digest;
}

export function wasCutShort({ last }: Digest): boolean {
  return last?.stopReason === "error" || last?.stopReason === "aborted";
}

export function editsOf({ tools }: Digest): ToolUse[] {
  return tools.filter(({ call, result }) => EDITING_TOOL.test(call.name) && !result?.isError);
}

export function touchedFiles(digest: Digest): string[] {
  return [...new Set(editsOf(digest).map(({ call }) => subjectOf(call)))].filter((path) => path !== "");
}

/** Failures first, then shell commands. File contents are never quoted: only the end of a command's output. */
export function toolSignals({ tools }: Digest, max: number, maxChars: number): string[] {
  const failed = tools.filter(({ result }) => result?.isError);
  const commands = tools.filter(({ call, result }) => !result?.isError && typeof call.arguments?.command === "string");
  return [...failed, ...commands].slice(0, max).map(({ call, result }) => {
    const subject = excerpt(subjectOf(call), 80);
    const output = result ? tail(textOf(result), Math.min(OUTPUT_TAIL_CHARS, maxChars - subject.length - 20)) : "";
    return excerpt(
      `${result?.isError ? "FAILED" : "ok"} ${call.name} ${subject}${output && ` -> ${output}`}`,
      maxChars,
    );
  });
}

/** The questions that the agent's reply asks, in order. */
export function questionsOf({ reply }: Digest): string[] {
  const prose = reply
    .slice(-8000)
    .replace(/```[\s\S]*?(?:```|$)/g, "")
    .replace(/`[^`\n]*\?[^`\n]*`/g, "");
  return prose
    .split(/(?<=[.!?。！？])\s+|(?<=[。！？])|\n/)
    .filter((sentence) => /\p{L}.*[?？]\W{0,3}$/u.test(sentence.slice(-200)));
}

/** The end of a text on one line. It is redacted before it is cut, so that no half of a key survives. */
export function tail(text: string, max: number): string {
  const reach = max + 4000;
  return clipStart(excerpt(text.slice(-reach), reach), max);
}

function subjectOf({ arguments: given }: ToolCall): string {
  const subject: unknown = given?.command ?? given?.path ?? given?.file_path ?? given?.pattern;
  return typeof subject === "string" ? subject : "";
}
