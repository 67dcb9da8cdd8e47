import { excerpt } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";

type Listing = { paths: string[] } | { problem: string };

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
  const rows = lines.map(
    (line) =>
      ROW.exec(line)?.[1]
        ?.split(CELL_BORDER)
        .map((cell) => cell.trim()) ?? [],
  );
  const paths = rows.flatMap((cells) => cells.find((cell) => ABSOLUTE_PATH.test(cell)) ?? []);
  if (paths.length > 0) return { paths };
  if (lines.some((line) => /^No (?:repositories|projects) indexed/i.test(line))) return { paths: [] };
  return { problem: problemIn(output) };
}

/** One short, redacted line on why a command gave no answer. */
export function problemIn(output: string): string {
  if (/could not set lock/i.test(output)) return "another cgc process has locked the database";
  const line = linesOf(output).findLast((each) => /error/i.test(each));
  return line ? excerpt(line, 120) : "cgc's output was not understood";
}

function linesOf(output: string): string[] {
  // Spaces go first: a wide terminal pads every line with them.
  return output.split("\n").map((line) => plainText(line.trim()).trim());
}
