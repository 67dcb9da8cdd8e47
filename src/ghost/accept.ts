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

/**
 * The draft and the accepted text. Where they join in an identifier or path, the part that was typed gets the case that
 * the name is known in, if the accepted part has that case already. What was drawn is never changed.
 */
export function withCaseRepaired(
  draft: string,
  accepted: string,
  spelling: (text: string) => string | undefined,
): string {
  const rest = WORD_START.exec(accepted)?.[0] ?? "";
  const known = rest && WORD_END.exec(draft.slice(-1))?.[0] ? spelling(draft + rest) : undefined;
  if (!known?.endsWith(rest) || !IDENTIFIER_OR_PATH.test(known)) return draft + accepted;
  const start = known.slice(0, -rest.length);
  const at = draft.length - start.length;
  return (draft.slice(at).toLowerCase() === start.toLowerCase() ? draft.slice(0, at) + start : draft) + accepted;
}
