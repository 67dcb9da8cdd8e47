import wrapAnsi from "wrap-ansi";

/** Styles for a view. Colour only repeats what the words say, so that a plain terminal loses nothing. */
export type Paint = Record<"bold" | "dim" | "accent" | "good" | "warn" | "bad", (text: string) => string>;

/** Lines laid out for a width. The caller wraps any that are still too long. */
export type View = (width: number, paint: Paint) => string[];

const same = (text: string): string => text;

export const NO_PAINT: Paint = { bold: same, dim: same, accent: same, good: same, warn: same, bad: same };

/** Below this, a value goes under its label and not beside it. */
const MIN_VALUE_COLUMNS = 34;

export function wrapWords(text: string, width: number): string[] {
  // Wrapping is slow, and a trace has thousands of lines that need none.
  if (text.length <= width && /^[!-~][ -~→]*$/.test(text)) return [text];
  return wrapAnsi(text, Math.max(1, width), { hard: true }).split("\n");
}

/** Labels and their plain-text values in two columns. A row with no value is left out. */
export function labelled(all: [label: string, value: string][], width: number, paint: Paint): string[] {
  const rows = all.filter(([, value]) => value !== "");
  const column = Math.max(...rows.map(([label]) => label.length)) + 2;
  if (width - column < MIN_VALUE_COLUMNS) {
    return rows.flatMap(([label, value]) => [
      paint.accent(label),
      ...wrapWords(value, width - 2).map((line) => `  ${line}`),
    ]);
  }
  return rows.flatMap(([label, value]) =>
    wrapWords(value, width - column).map(
      (line, index) => paint.accent((index === 0 ? label : "").padEnd(column)) + line,
    ),
  );
}

/** Plain text wrapped to a width, with every line indented. */
export function indented(text: string, indent: number, width: number): string[] {
  return wrapWords(text, width - indent).map((line) => " ".repeat(indent) + line);
}

/** Lines under a title, or nothing when there are none. */
export function section(title: string, lines: string[], paint: Paint): string[] {
  return lines.length > 0 ? ["", paint.bold(title), ...lines] : [];
}

/** The first row holds the headings. Columns that do not fit the width continue below, beside the first one again. */
export function table(rows: string[][], width: number, paint: Paint): string[] {
  const sizes = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  const cell = (row: string[], column: number): string => (row[column] ?? "").padEnd(sizes[column] ?? 0);
  const lineOf = (row: string[], columns: number[]): string => columns.map((column) => cell(row, column)).join("  ");
  const blocks: number[][] = [];
  for (let column = 1; column < sizes.length; column++) {
    const last = blocks.at(-1);
    if (last && lineOf([], [...last, column]).length <= width) last.push(column);
    else blocks.push([0, column]);
  }
  return blocks.flatMap((columns, index) => {
    const [headings = "", ...lines] = rows.map((row) => lineOf(row, columns).trimEnd());
    return [...(index > 0 ? [""] : []), paint.accent(headings), ...lines];
  });
}
