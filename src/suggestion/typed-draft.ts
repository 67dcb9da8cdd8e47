// What a request that nobody asked for may hold of a draft: words that were typed, and finished.

import { UNSPACED_SCRIPTS } from "../history/tokens.ts";
import { commonStart } from "../safety/text.ts";

/** The scripts that are written without spaces, and their marks. */
const UNSPACED = `${UNSPACED_SCRIPTS}，？！`;
/** Letters, with the marks of a sentence between or after them. */
const PLAIN_TOKEN = /^(?:[\p{L}\p{M}]['’、。，？！]?)+[,.:?]?$/u;
/** An input method delivers a word of these scripts at once. Anything longer is taken for a paste. */
const COMPOSED_WORD = new RegExp(String.raw`^[${UNSPACED}\p{sc=Hangul}]{1,6} ?$`, "u");
const ENDS_A_WORD = new RegExp(String.raw`[\s${UNSPACED}]$`, "u");
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

/** One key's change to the draft. */
interface DraftChange {
  before: string;
  after: string;
  /** The character that the key stands for, if it is one. */
  character: string | undefined;
  /** The key deletes text, or it accepted a ghost. */
  isOwnEdit: boolean;
  /** All that the terminal delivered with the key, if that was more than one character of text. */
  burst: string | undefined;
}

/**
 * Whether the draft still counts as typed: every change since it was empty came from a typed key or an accepted ghost.
 * `typed` is the draft when it last did. Text that came between two keys shows as a `before` that differs from it.
 */
export function isStillTyped(typed: string, { before, after, character, isOwnEdit, burst }: DraftChange): boolean {
  const isKnown = before === "" || before === typed;
  const isPasted = burst !== undefined && !COMPOSED_WORD.test(burst);
  return isKnown && !isPasted && (isOwnEdit || (!!character && isInserted(character, before, after)));
}

/** The draft without its unfinished last word. Empty if it holds a number, or a token with symbols. */
export function finishedWords(draft: string): string {
  if (!draft.match(/\S+/g)?.every((token) => PLAIN_TOKEN.test(token))) return "";
  const ends = [...WORDS.segment(draft)].map(
    ({ index, segment, isWordLike }) => index + (isWordLike ? 0 : segment.length),
  );
  return ends.map((end) => draft.slice(0, end)).findLast((start) => ENDS_A_WORD.test(start)) ?? "";
}

function isInserted(character: string, before: string, after: string): boolean {
  const at = commonStart(before, after);
  return after === before.slice(0, at) + character + before.slice(at);
}
