import { visibleWidth } from "@mariozechner/pi-tui";
import { GAP, graphemes, oneLine } from "../safety/text.ts";
import { spellings } from "../store/searchable.ts";

/** A prompt on one line of at most `width` columns, with the `words` of a search marked and the first of them in view. */
export function matchingLine(prompt: string, words: string[], width: number, mark: (text: string) => string): string {
  const parts = graphemes(oneLine(prompt));
  const marked = matchesIn(parts, words);
  const columns = [0];
  for (const part of parts) columns.push((columns.at(-1) ?? 0) + visibleWidth(part));
  // A gap at either end takes a column.
  const fits = (from: number, to: number): boolean =>
    (columns[to] ?? 0) - (columns[from] ?? 0) + Number(from > 0) + Number(to < parts.length) <= width;
  let to = marked.findIndex((isMarked, at) => isMarked && !marked[at + 1]) + 1;
  let from = fits(0, to) ? 0 : marked.indexOf(true);
  for (to = from; to < parts.length && fits(from, to + 1); ) to++;
  while (from > 0 && fits(from - 1, to)) from--;
  const shown = parts.slice(from, to).map((part, at) => (marked[from + at] ? mark(part) : part));
  return (from > 0 && to > from ? GAP : "") + shown.join("") + (to < parts.length ? GAP : "");
}

/** Says of each grapheme whether it is in a match. Folding changes lengths, so it is done a grapheme at a time. */
function matchesIn(parts: string[], words: string[]): boolean[] {
  const marked = parts.map(() => false);
  const spelled = words.length > 0 ? parts.map((part) => (part === " " ? [part, part] : spellings(part))) : [];
  for (const way of [0, 1]) {
    const text = spelled.map((each) => each[way]).join("");
    const partAt = spelled.flatMap((each, at) => Array<number>(each[way]?.length ?? 0).fill(at));
    for (const word of words)
      for (let at = text.indexOf(word); at >= 0; at = text.indexOf(word, at + word.length))
        marked.fill(true, partAt[at], (partAt[at + word.length - 1] ?? 0) + 1);
  }
  return marked;
}
