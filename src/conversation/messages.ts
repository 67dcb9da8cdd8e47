import type { Message } from "@mariozechner/pi-ai";

/** A `!` line that has run. With `excludeFromContext` it was a `!!` line, which no provider may see. */
export interface ShellRun {
  role: "bashExecution";
  command: string;
  output?: string;
  exitCode?: number;
  cancelled?: boolean;
  excludeFromContext?: boolean;
  timestamp: number;
}

/** A message on pi's branch. Besides the model's three roles there are pi's own. */
export type BranchMessage = Message | ShellRun | { role: "custom" | "branchSummary" | "compactionSummary" };

/** In the user's folder: the timestamps of the user messages that no person typed. */
export const AUTOMATED_FILES = { current: "untyped.ndjson", previous: "untyped.old.ndjson" };

/** In the user's folder: the timestamps of the prompts that are not to be quoted, each with its reason. */
export const WITHHELD_FILE = "withheld.ndjson";

/**
 * The type of our entry in pi's session file. It stands in for a row that the user's folder would not take, and its
 * message counts as typed while off. It may come before its message or after it.
 */
export const WITHHELD_ENTRY = "suggester-withheld";

/** `off`: typed while the suggester was off. `masked`: another extension changed it for the provider. */
export type WithheldReason = "off" | "masked";

/** The fields of messages, their blocks and their tool calls that a summary draws on. */
const QUOTED = ["content", "text", "arguments", "command", "path", "file_path", "pattern", "output"];
const SKILL = /^<skill name="([^"\n]{1,100})"/;
const ATTACHMENT = '<file name="';

/** The timestamp of the message that a session's entry withholds, if it is such an entry. */
export function withheldBy(
  entry: { type?: unknown; customType?: unknown; data?: unknown } | undefined,
): number | undefined {
  const at = entry?.customType === WITHHELD_ENTRY && (entry.data as { at?: unknown } | null | undefined)?.at;
  return typeof at === "number" ? at : undefined;
}

/** Session files are not trusted to be well formed. */
export function textOf({ content }: { content?: unknown }): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  const blocks: ({ type?: unknown; text?: unknown } | null)[] = content;
  return blocks
    .flatMap((block) => (block?.type === "text" && typeof block.text === "string" ? block.text : []))
    .join("\n");
}

/**
 * What the user typed of a user message. pi stores `/skill:name` as the skill's whole text, and puts the contents
 * of `@file` arguments in front of the prompt.
 */
export function typedText(message: { content?: unknown }): string {
  const text = textOf(message);
  const skill = SKILL.exec(text)?.[1];
  if (skill !== undefined) return `/skill:${skill} ${textAfter("</skill>", text)}`.trim();
  return text.startsWith(ATTACHMENT) ? textAfter("</file>", text) : text.trim();
}

/** A message with `change` applied to all that a request could quote of it. The same object if that changes nothing. */
export function mapText<M extends BranchMessage>(message: M, change: (text: string) => string): M {
  const map = (value: unknown): unknown => {
    if (typeof value === "string") return change(value);
    if (typeof value !== "object" || value === null) return value;
    const fields = value as Record<string, unknown>;
    let copy = fields;
    for (const key of Array.isArray(value) ? Object.keys(value) : QUOTED) {
      const mapped = map(fields[key]);
      if (mapped === fields[key]) continue;
      if (copy === fields) copy = Object.assign(Array.isArray(value) ? [] : {}, fields);
      copy[key] = mapped;
    }
    return copy;
  };
  return map(message) as M;
}

export function allTextOf(message: BranchMessage): string {
  let all = "";
  mapText(message, (text) => {
    all += `${text}\n`;
    return text;
  });
  return all;
}

/** Every string in a request's body, whatever the provider's format. */
export function stringsIn(value: unknown, found: string[] = []): string[] {
  if (typeof value === "string") found.push(value);
  else if (typeof value === "object" && value !== null && !ArrayBuffer.isView(value))
    for (const part of Object.values(value)) stringsIn(part, found);
  return found;
}

function textAfter(closingTag: string, text: string): string {
  const at = text.lastIndexOf(closingTag);
  return at < 0 ? "" : text.slice(at + closingTag.length).trim();
}

/** When a message was written. One that does not say counts as old. */
export function timeOf(message: object | undefined): number {
  return message && "timestamp" in message ? Number(message.timestamp) : 0;
}
