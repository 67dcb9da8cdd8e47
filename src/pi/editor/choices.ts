import { truncateToWidth } from "@mariozechner/pi-tui";
import type { Choices } from "../../ghost/state.ts";
import { clipStart, plainText } from "../../safety/text.ts";
import type { Frame } from "./paint.ts";

const MAX_ROWS = 5;
/** How much of the draft each row repeats. */
const DRAFT_CHARS = 30;

export type Tint = (colour: "warning" | "accent" | "muted", text: string) => string;

/** The rows under the editor, in the form of pi's own completions. Enter sends the draft, so they name the key that accepts. */
export function paintChoices(
  { ghosts, index }: Choices,
  frame: Frame,
  acceptKey: string | undefined,
  tint: Tint,
): string[] {
  if (ghosts.length < 2) return [];
  const top = Math.max(0, Math.min(index - (MAX_ROWS >> 1), ghosts.length - MAX_ROWS));
  const fitted = (row: string): string => truncateToWidth(" ".repeat(frame.paddingX) + row, frame.width, "…");
  const rows = ghosts.slice(top, top + MAX_ROWS).map(({ draft, text, mark }, at) => {
    const start = clipStart(plainText(draft).replace(/\s+/g, " "), DRAFT_CHARS);
    const row = `${mark ? `‹${mark}› ` : ""}${start}${text}`;
    return top + at === index ? tint("accent", fitted(`→ ${row}`)) : fitted(`  ${row}`);
  });
  const footer = [`(${index + 1}/${ghosts.length})`, acceptKey && `${acceptKey} accepts`].filter(Boolean).join(" ");
  return [...rows, tint("muted", fitted(`  ${footer}`))];
}
