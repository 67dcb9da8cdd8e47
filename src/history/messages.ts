import type { Message } from "@mariozechner/pi-ai";

/** A message on pi's branch. Besides the model's three roles there are pi's own. */
export type BranchMessage =
  Message | { role: "bashExecution"; output?: string } | { role: "custom" | "branchSummary" | "compactionSummary" };

/** In the user's folder: the timestamps of the user messages that no person typed. */
export const UNTYPED_FILES = { current: "untyped.ndjson", previous: "untyped.old.ndjson" };

const SKILL = /^<skill name="([^"\n]{1,100})"/;
const ATTACHMENT = '<file name="';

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

function textAfter(closingTag: string, text: string): string {
  const at = text.lastIndexOf(closingTag);
  return at < 0 ? "" : text.slice(at + closingTag.length).trim();
}
