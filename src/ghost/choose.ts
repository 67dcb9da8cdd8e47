import { UNSPACED } from "../history/tokens.ts";

export interface Ghost {
  text: string;
  /** The index of the model candidate that the ghost finishes; undefined for a local completion. */
  candidate: number | undefined;
}

/** pi's own handling: a command or shell line, or an `@` mention that is still being typed. */
const OWNED_BY_PI = /^\s*[/!]|(?:^|[\s"'=])@(?:"[^"]*|\S*)$/;

/** The one choice of ghost, for the editor and the evaluation alike. */
export function ghostFor(
  draft: string,
  candidates: string[],
  selected: number,
  complete: (draft: string) => string | undefined,
): Ghost | undefined {
  for (const candidate of [selected, ...candidates.keys()]) {
    const text = candidates[candidate];
    if (text !== undefined && text.length > draft.length && text.startsWith(draft)) {
      return { text: text.slice(draft.length), candidate };
    }
  }
  const text = OWNED_BY_PI.test(draft) ? undefined : complete(draft);
  return text ? { text, candidate: undefined } : undefined;
}

/** The ghost's first word with the space before it. In scripts without spaces, the first dictionary word. */
export function nextWord(ghost: string): string {
  const word = /^\s*\S*/.exec(ghost)?.[0] ?? "";
  if (!UNSPACED.test(word)) return word;
  for (const { segment, index, isWordLike } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(word)) {
    if (isWordLike) return word.slice(0, index + segment.length);
  }
  return word;
}
