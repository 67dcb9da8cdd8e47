import type { Message } from "@mariozechner/pi-ai";

/** A message on pi's branch. Besides the model's three roles there are pi's own. */
export type BranchMessage =
  Message | { role: "bashExecution"; output?: string } | { role: "custom" | "branchSummary" | "compactionSummary" };

const SKILL_EXPANSION = /^<skill name="([^"]{1,100})"/;

/** Session files are not trusted to be well formed. */
export function textOf({ content }: { content?: unknown }): string {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  const blocks: ({ type?: unknown; text?: unknown } | null)[] = content;
  return blocks
    .flatMap((block) => (block?.type === "text" && typeof block.text === "string" ? block.text : []))
    .join("\n");
}

/** A user message as it was typed: pi stores `/skill:name` as the skill's whole text. */
export function typedText(message: Message): string {
  const text = textOf(message);
  const skill = SKILL_EXPANSION.exec(text)?.[1];
  if (skill === undefined) return text;
  return `/skill:${skill} ${text.slice(text.lastIndexOf("</skill>") + "</skill>".length).trim()}`.trim();
}
