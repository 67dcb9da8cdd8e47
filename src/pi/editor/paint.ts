import { CURSOR_MARKER, truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import type { CheckedText } from "../../safety/checked.ts";
import { graphemes, plainText } from "../../safety/text.ts";

const ESCAPES = String.raw`(?:\x1b\[[\d;]*m|\x1b_[^\x07]*\x07)*`;
/** After the marker: the blank cell under the cursor in whatever codes draw it, then the row's padding. */
const CURSOR_CELL = new RegExp(`^(${ESCAPES}) (${ESCAPES})( *)`);
/** A row's codes, padding, side border and prompt sign, before the text. */
const LEFT_EDGE = new RegExp(`^(?:${ESCAPES}[ \\u2500-\\u259f>❯›])*${ESCAPES}`);
const MIN_WRAP_COLUMNS = 8;
const LABEL_GAP = "  ";
const PLAIN = "\x1b[22;23m";
const FAINT_ITALIC = "\x1b[2;3m";
/** Under these names, tmux and GNU Screen draw italics as reverse video. */
const NO_ITALICS = /^screen/;
const FAINT = "\x1b[2m";

export interface GhostLook {
  draft: string;
  /** Empty to draw a label alone. */
  text: CheckedText | "";
  /** Longest first. The first that fits is used. */
  labels: string[];
  /** Stands for the label where none fits. */
  mark: string;
  tint(text: string): string;
}

export interface Frame {
  width: number;
  /** The terminal's. */
  height: number;
  paddingX: number;
}

/**
 * The editor's rows with the ghost drawn from the cursor on, wrapped inside the editor's padding and side borders,
 * and the length of the text that there was room for. Undefined when the rows show no cursor at the end of a line.
 */
export function paintGhost(
  rows: string[],
  frame: Frame,
  look: GhostLook,
): { rows: string[]; length: number } | undefined {
  const index = rows.findIndex((row) => row.includes(CURSOR_MARKER));
  const row = rows[index];
  if (row === undefined) return undefined;
  const split = row.indexOf(CURSOR_MARKER) + CURSOR_MARKER.length;
  const [cell, open, close, blanks = ""] = CURSOR_CELL.exec(row.slice(split)) ?? [];
  if (cell === undefined) return undefined;

  const [before, border] = [row.slice(0, split), row.slice(split + cell.length)];
  const left = leftEdge(before.slice(0, -CURSOR_MARKER.length), look.draft, frame.paddingX);
  const end = Math.min(visibleWidth(before) + 1 + blanks.length, frame.width - visibleWidth(border));
  // Text that keeps clear of a left border keeps clear of the right one.
  const margin = Math.max(frame.paddingX, border && plainText(left).endsWith(" ") ? 1 : 0);
  const [room, columns] = [end - margin - visibleWidth(before), end - margin - visibleWidth(left)];
  // As tall as pi lets a draft grow.
  const maxLines = columns < MIN_WRAP_COLUMNS ? 1 : Math.max(5, Math.floor(frame.height * 0.3));
  const [first = [], ...others] = wrap(graphemes(look.text), room, columns, maxLines);
  const text = [first, ...others].flat().join("").trimEnd();
  if (look.text && !text) return undefined;

  const style = NO_ITALICS.test(process.env.TERM ?? "") ? FAINT : FAINT_ITALIC;
  const ghostly = (part: string): string => part && `${style}${look.tint(part)}${PLAIN}`;
  const lines = [
    `${before}${open}${first[0] ? ghostly(first[0]) : " "}${close}${ghostly(first.slice(1).join(""))}`,
    ...others.map((line) => left + ghostly(line.join(""))),
  ];
  const free =
    (others.length > 0 ? columns : room) -
    Math.max(1, visibleWidth((others.at(-1) ?? first).join(""))) -
    LABEL_GAP.length;
  const label = look.labels.find((each) => each === "" || visibleWidth(each) <= free);
  if (label) lines[lines.length - 1] += `${FAINT}${LABEL_GAP}${label}${PLAIN}`;
  else if (label === undefined) {
    const onOwnRow = look.labels.find((each) => visibleWidth(each) <= columns) ?? look.mark;
    lines.push(`${left}${FAINT}${truncateToWidth(onOwnRow, Math.max(1, columns), "")}${PLAIN}`);
  }

  const gaps = lines.map((line) => end - visibleWidth(line));
  // Graphemes can merge with the draft's last one and change width, and one row too wide crashes pi.
  if (gaps.some((gap) => gap < 0)) return undefined;
  const painted = lines.map((line, at) => line + " ".repeat(gaps[at] as number) + border);
  return { rows: rows.toSpliced(index, 1, ...painted), length: text.length };
}

/** What the editor draws left of the draft on the cursor's row, with a prompt sign blanked. */
function leftEdge(beforeCursor: string, draft: string, paddingX: number): string {
  const edge = LEFT_EDGE.exec(beforeCursor)?.[0] ?? "";
  if (edge === "") return "";
  const shown = plainText(beforeCursor);
  // The draft may itself begin with spaces or such signs.
  let columns = Math.min(paddingX, shown.length);
  while (columns < visibleWidth(edge) && !draft.endsWith(shown.slice(columns))) columns++;
  return truncateToWidth(edge, columns, "").replace(/[>❯›]/g, " ");
}

/** Breaks between words where it can. The first line has `room` columns, the others `columns`. */
function wrap(cells: string[], room: number, columns: number, maxLines: number): string[][] {
  const lines: string[][] = [];
  for (let start = 0; start < cells.length && lines.length < maxLines; ) {
    let end = start;
    for (let free = lines.length === 0 ? room : columns; end < cells.length; end++) {
      free -= visibleWidth(cells[end] as string);
      if (free < 0) break;
    }
    const space = end < cells.length && end > start ? cells.lastIndexOf(" ", end - 1) : -1;
    if (space > start) end = space + 1;
    lines.push(cells.slice(start, end));
    start = end;
  }
  return lines;
}
