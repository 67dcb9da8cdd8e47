import { distance } from "fastest-levenshtein";
import { isOrdinary } from "../../safety/ordinary-words.ts";
import type { IndexedTexts } from "./mixture.ts";

/** The right word has been used at least this many times as often. */
const TIMES_AS_COMMON = 3;

/** Whether the user alone has written this lower-case word, and it is one slip from a much commoner one. */
export function isMisspelling(key: string, sources: IndexedTexts[]): boolean {
  if (!/^\p{Ll}{3,}$/u.test(key) || isOrdinary(key)) return false;
  const usesIn = (...kinds: string[]): number[] =>
    sources.filter(({ kind }) => kinds.includes(kind)).map(({ index }) => index.countOf(key));
  const uses = Math.max(...usesIn("history", "session"));
  if (uses === 0 || Math.max(...usesIn("reply", "pastReplies")) >= uses) return false;
  return sources.some(({ kind, index }) => {
    // A built-in word is common, though it is listed once.
    const least = kind === "words" && uses < TIMES_AS_COMMON ? 1 : uses * TIMES_AS_COMMON;
    return index.commonLike(key, least).some((word) => isSlip(key, word));
  });
}

/** One letter added, dropped or changed, or two swapped. Another last letter is taken for another form of the word. */
function isSlip(typed: string, word: string): boolean {
  const shared = Math.max(typed.length, word.length) - 1;
  if (Math.abs(typed.length - word.length) > 1 || typed.slice(0, shared) === word.slice(0, shared)) return false;
  let at = 0;
  while (typed[at] === word[at]) at++;
  const swapped = typed.slice(0, at) + typed.charAt(at + 1) + typed.charAt(at) + typed.slice(at + 2);
  // Among short words, such as abbreviations, nearly every one is a letter from another.
  return swapped === word || (word.length > 4 && distance(typed, word) === 1);
}
