import { truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@mariozechner/pi-tui";
import { footerOf, hint, keysOf } from "../../commands/screen-keys.ts";
import { type Choices, rowCount } from "../../ghost/state.ts";
import { clipStart, commonStart, plainText } from "../../safety/text.ts";
import type { Frame } from "./paint.ts";

const MAX_ROWS = 5;
/** The rows that our footer and pi's take. */
const OTHER_ROWS = 4;
/** How much of the draft each row repeats. */
const DRAFT_CHARS = 30;
/** A row shows its start, and at most this many places where it parts from others. */
const MAX_PARTINGS = 3;

export type Tint = (colour: "warning" | "accent" | "muted", text: string) => string;

export interface ListLook {
  /** The rows that the editor takes, which must stay on the screen. */
  editorRows: number;
  /** The chosen row is not also drawn as the ghost, so the list must show all of it. */
  wrapsChosen: boolean;
  /** The names of the keys that take a row. */
  keys: string[];
  tint: Tint;
}

/** The rows under the editor, in the form of pi's own completions. */
export function paintChoices(
  choices: Choices,
  frame: Frame,
  { editorRows, wrapsChosen, keys, tint }: ListLook,
): string[] {
  const { draft, ghosts, index } = choices;
  const [count, width] = [rowCount(choices), Math.max(1, frame.width - 2 * frame.paddingX - 2)];
  const texts = ghosts.map(
    (ghost) => clipStart(plainText(ghost.draft.split("\n").at(-1) ?? ""), DRAFT_CHARS) + ghost.text,
  );
  const rowAt = (at: number): string[] => {
    const [mark, text] = [ghosts[at]?.mark ? `‹${ghosts[at].mark}› ` : "", texts[at]];
    if (text === undefined) return [draft ? "Ask the model to finish it (sends your draft)" : "Ask the model for more"];
    if (at === index && wrapsChosen) return wrapTextWithAnsi(mark + text, width);
    return [mark + whereItDiffers(text, texts, width - visibleWidth(mark))];
  };
  const shown = Math.max(
    1,
    Math.min(MAX_ROWS, count, frame.height - editorRows - OTHER_ROWS - rowAt(index).length + 1),
  );
  const top = Math.max(0, Math.min(index - (shown >> 1), count - shown));
  const fitted = (row: string): string => truncateToWidth(" ".repeat(frame.paddingX) + row, frame.width, "…");
  const rows = Array.from({ length: shown }, (_, n) => top + n).flatMap((at) =>
    rowAt(at).map((row, line) =>
      at === index ? tint("accent", fitted(`${line ? " " : "→"} ${row}`)) : fitted(`  ${row}`),
    ),
  );
  const takes =
    keys.length > 0 ? `${keys.join(" or ")} ${index < ghosts.length ? "puts it in the draft" : "asks"}` : "";
  return [
    ...rows,
    tint("muted", fitted(`  (${index + 1}/${count}) ${footerOf(takes, hint(keysOf("cancel"), "closes"))}`)),
  ];
}

/** A text that is too long keeps its start, and a little from each word at which it parts from another. */
function whereItDiffers(text: string, others: string[], width: number): string {
  if (visibleWidth(text) <= width) return text;
  const partings = others.flatMap((other) => {
    const at = commonStart(text, other);
    // In a long word, or a script without spaces, a few characters stand for the word.
    return other === text ? [] : Math.max(text.lastIndexOf(" ", at - 1) + 1, at - 8);
  });
  const starts = [...new Set([0, ...partings.sort((a, b) => a - b).slice(-MAX_PARTINGS)])];
  return starts.reduce((row, start, at) => {
    const room = Math.floor((width - visibleWidth(row)) / (starts.length - at));
    return row + plainText(truncateToWidth(text.slice(start, starts[at + 1]), room, "…"));
  }, "");
}
