import { CURSOR_MARKER, truncateToWidth, visibleWidth } from "@mariozechner/pi-tui";
import type { Ghost } from "../../ghost/ghosts.ts";
import { graphemes } from "../../safety/text.ts";

const ESCAPES = String.raw`(?:\x1b\[[\d;]*m|\x1b_[^\x07]*\x07)*`;
/** After the marker: the blank cell under the cursor in whatever codes draw it, then the row's padding. */
const CURSOR_CELL = new RegExp(`^(${ESCAPES}) (${ESCAPES})( *)`);
const MAX_EXTRA_ROWS = 12;
const MIN_WRAP_COLUMNS = 8;
const PLAIN = "\x1b[22;23m";
const FAINT_ITALIC = "\x1b[2;3m";
const FAINT = "\x1b[2m";

export interface GhostLook {
  text: string;
  /** Words after the ghost, longest first. The first that fits is used. */
  labels: string[];
  tint(text: string): string;
}

/** Faint text is lost on some terminals and in a captured pane, so a ghost always has a label in plain characters. */
export function labelsFor(ghost: Ghost, draft: string, keyName: string | undefined): string[] {
  const { candidate: place, isRisky, wantsHint } = ghost;
  const hint = wantsHint && keyName ? `${keyName} accepts` : undefined;
  const counter = place && place.of > 1 ? ` ${place.index + 1}/${place.of}` : "";
  const name = draft === "" ? `suggested${counter}` : undefined;
  const caution = isRisky ? "careful" : undefined;
  const more = draft === "" && counter && hint ? "Down for more" : undefined;
  const long = [
    [name, caution, hint, more],
    [name, caution, hint],
    [caution, hint],
    [name, caution],
  ]
    .map((parts) => parts.filter((part) => part).join(" · "))
    .filter((label) => label !== "");
  return [...long.map((label) => `  ‹${label}›`), isRisky ? " ‹!›" : " ‹?›"];
}

/**
 * The editor's rows with the ghost drawn from the cursor on, wrapping where it must, so that all that a key
 * would accept can be read. Undefined when the rows show no cursor at the end of a line.
 */
export function paintGhost(rows: string[], width: number, look: GhostLook): string[] | undefined {
  const index = rows.findIndex((row) => row.includes(CURSOR_MARKER));
  const row = rows[index];
  if (row === undefined) return undefined;
  const split = row.indexOf(CURSOR_MARKER) + CURSOR_MARKER.length;
  const [cell, open, close, padding = ""] = CURSOR_CELL.exec(row.slice(split)) ?? [];
  if (cell === undefined) return undefined;

  const [before, after] = [row.slice(0, split), row.slice(split + cell.length)];
  const room = Math.min(1 + padding.length, width - visibleWidth(before) - visibleWidth(after));
  const [first = [], ...others] = wrap(graphemes(look.text), room, width);
  if (room < 1 || (first.length === 0 && others.length === 0)) return undefined;
  const ghostly = (text: string): string => text && `${FAINT_ITALIC}${look.tint(text)}${PLAIN}`;
  const lines = [
    `${open}${ghostly(first[0] ?? " ")}${close}${ghostly(first.slice(1).join(""))}`,
    ...others.map((line) => ghostly(line.join(""))),
  ];

  const left = (lines.length === 1 ? room : width) - visibleWidth(lines.at(-1) as string);
  const label = look.labels.find((each) => visibleWidth(each) <= left);
  const ownRow = look.labels.at(-1)?.trim();
  if (label) lines[lines.length - 1] += `${FAINT}${label}${PLAIN}`;
  else if (ownRow) lines.push(`${FAINT}${ownRow}${PLAIN}`);

  const [head = "", ...tail] = lines;
  const cursorRow = `${before}${head}${" ".repeat(Math.max(0, room - visibleWidth(head)))}${after}`;
  // Graphemes can merge with the draft's last one and change width, and one row too wide crashes pi.
  if (visibleWidth(cursorRow) > width) return undefined;
  return rows.toSpliced(index, 1, cursorRow, ...tail.map((line) => truncateToWidth(line, width, "", true)));
}

/** Breaks between words where it can. The first line has `room` columns, the others `width`. */
function wrap(cells: string[], room: number, width: number): string[][] {
  const lines: string[][] = [];
  const maxLines = width < MIN_WRAP_COLUMNS ? 1 : 1 + MAX_EXTRA_ROWS;
  for (let start = 0; start < cells.length && lines.length < maxLines; ) {
    let end = start;
    for (let free = lines.length === 0 ? room : width; end < cells.length; end++) {
      free -= visibleWidth(cells[end] as string);
      if (free < 0) break;
    }
    const space = end < cells.length && cells[end] !== " " ? cells.lastIndexOf(" ", end) : -1;
    if (space > start) end = space + 1;
    lines.push(cells.slice(start, end));
    start = end;
  }
  return lines;
}
