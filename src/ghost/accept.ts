import { UNSPACED } from "../history/tokens.ts";

const WORD_END = /[\p{L}\p{N}_./-]*$/u;
const WORD_START = /^[\p{L}\p{N}_]*(?:[./-][\p{L}\p{N}_]+)*/u;
/** Unlike an ordinary word, whose case is the user's choice. */
const IDENTIFIER_OR_PATH = /[_./]|\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}{2}/u;

/** The ghost's first word with the space before it. In scripts without spaces, the first dictionary word. */
export function nextWord(ghost: string): string {
  const word = /^\s*\S*/.exec(ghost)?.[0] ?? "";
  if (!UNSPACED.test(word)) return word;
  for (const { segment, index, isWordLike } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(word)) {
    if (isWordLike) return word.slice(0, index + segment.length);
  }
  return word;
}

/** The draft and the accepted text, with an identifier or path that spans them in the case that it is known in. */
export function withCaseRepaired(
  draft: string,
  accepted: string,
  spelling: (text: string) => string | undefined,
): string {
  const rest = WORD_START.exec(accepted)?.[0] ?? "";
  const upToWordEnd = draft + rest;
  const known = rest && WORD_END.exec(draft.slice(-1))?.[0] ? spelling(upToWordEnd) : undefined;
  if (!known || !IDENTIFIER_OR_PATH.test(known)) return draft + accepted;
  const isSameWord = upToWordEnd.slice(-known.length).toLowerCase() === known.toLowerCase();
  return isSameWord ? upToWordEnd.slice(0, -known.length) + known + accepted.slice(rest.length) : draft + accepted;
}
