import { visibleWidth } from "@mariozechner/pi-tui";
import { GAP, graphemes, oneLine } from "../safety/text.ts";
import { spellings } from "../store/searchable.ts";

/** The first and the last grapheme of a match. */
type Match = [first: number, last: number];

/**
 * A prompt on one line of at most `width` columns, with the `words` of a search marked. It shows the start of the
 * prompt if that has every word, and otherwise what lies around each.
 */
export function matchingLine(prompt: string, words: string[], width: number, mark: (text: string) => string): string {
  const parts = graphemes(oneLine(prompt));
  const matches = matchesIn(parts, words);
  const firsts = matches.flatMap((each) => each.slice(0, 1));
  let shown = fitting(parts, width, (at) => at);
  if (firsts.some(([, last]) => !shown.has(last))) {
    shown = fitting(parts, width, (at) =>
      Math.min(...firsts.map(([first, last]) => Math.max(first - at, at - last, 0))),
    );
  }
  const all = matches.flat();
  const line = parts.map((part, at) => {
    if (!shown.has(at)) return at === 0 || shown.has(at - 1) ? GAP : "";
    return all.some(([first, last]) => first <= at && at <= last) ? mark(part) : part;
  });
  return line.join("");
}

/** For each word, where it occurs. Folding changes lengths, so it is done a grapheme at a time. */
function matchesIn(parts: string[], words: string[]): Match[][] {
  const spelled = words.length > 0 ? parts.map((part) => (part === " " ? [part, part] : spellings(part))) : [];
  const lines = [0, 1].map((way) => ({
    text: spelled.map((each) => each[way]).join(""),
    partAt: spelled.flatMap((each, at) => Array<number>(each[way]?.length ?? 0).fill(at)),
  }));
  return words.map((word) =>
    lines.flatMap(({ text, partAt }) => {
      const found: Match[] = [];
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length))
        found.push([partAt[at] ?? 0, partAt[at + word.length - 1] ?? 0]);
      return found;
    }),
  );
}

/** The nearest graphemes that fit, with a column for each gap that they leave. */
function fitting(parts: string[], width: number, distance: (at: number) => number): Set<number> {
  const shown = new Set<number>();
  const isHidden = (at: number): boolean => at in parts && !shown.has(at);
  const distances = parts.map((_part, at) => distance(at));
  let used = 1;
  for (const at of [...parts.keys()].sort((a, b) => (distances[a] ?? 0) - (distances[b] ?? 0))) {
    used += visibleWidth(parts[at] ?? "") + Number(isHidden(at - 1)) + Number(isHidden(at + 1)) - 1;
    if (used > width) break;
    shown.add(at);
  }
  return shown;
}
