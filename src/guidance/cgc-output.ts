import { excerpt } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";

export type Listing = { paths: string[] } | { problem: string };

const ROW = /^[│┃|](.*)[│┃|]$/;
const CELL_BORDER = / [│┃|] /;
const ABSOLUTE_PATH = /^(?:\/|[A-Za-z]:[\\/]|\\\\)/;

/** Undefined for another program of that name, such as the Cg compiler. */
export function parseVersion(output: string): string | undefined {
  return /CodeGraphContext(?: version)?:? v?(\d{1,4}(?:\.\d{1,4}){1,2})/i.exec(plainText(output))?.[1];
}

/** Only a table or the words for an empty one count as an answer: `cgc list` can print an error and exit 0. */
export function parseList(output: string): Listing {
  const lines = linesOf(output);
  const rows = lines.flatMap((line) => ROW.exec(line)?.[1] ?? []);
  const paths = rows.flatMap((row) => pathIn(row) ?? []);
  if (paths.length > 0) return { paths };
  if (lines.some((line) => /^No (?:repositories|projects) indexed/i.test(line))) return { paths: [] };
  return { problem: problemIn(output) };
}

/** Whether `cgc stats <path>` knew the path. Undefined when it says neither. */
export function parseStats(output: string): boolean | undefined {
  const lines = linesOf(output);
  if (lines.some((line) => /^[│|] Files /.test(line))) return true;
  return lines.some((line) => line.startsWith("Repository not found")) ? false : undefined;
}

/** One short, redacted line on why a command gave no answer. */
export function problemIn(output: string): string {
  if (/could not set lock/i.test(output)) return "another cgc process has locked the database";
  const line = linesOf(output).findLast((each) => /error/i.test(each));
  return line ? excerpt(line, 120) : "cgc's output was not understood";
}

/** cgc reads `[name]` and `:name:` in a path as markup, so its table would not show this path as it is. */
export function isMangledInTable(path: string): boolean {
  return /\[.*\]|:\S*:|[│┃|]|\s$/.test(path) || plainText(path) !== path || /[\n\t]/.test(path);
}

function pathIn(row: string): string | undefined {
  return row
    .split(CELL_BORDER)
    .map((cell) => cell.trim())
    .find((cell) => ABSOLUTE_PATH.test(cell));
}

function linesOf(output: string): string[] {
  // Spaces go first: a wide terminal pads every line with them.
  return output.split("\n").map((line) => plainText(line.trim()).trim());
}
