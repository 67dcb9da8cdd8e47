// biome-ignore-all lint/suspicious/noControlCharactersInRegex: this file exists to remove them

const STRING_SEQUENCES = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)?/g;
const OTHER_SEQUENCES = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?|\x1b[ -/]*[0-~]?/g;
// Joiners (U+200C, U+200D) stay, because emoji and Persian need them. Tag characters can hide a whole sentence.
const INVISIBLE =
  /[\x00-\x08\x0b-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}\p{Cs}]/gu;
/** Stands where text was taken out. Nothing is predicted across it. */
export const GAP = "…";

const graphemeSegmenter = new Intl.Segmenter(undefined, { granularity: "grapheme" });

/** Untrusted text with nothing left that a terminal would obey or hide. Newlines and tabs stay. */
export function plainText(text: string): string {
  return text
    .replace(/\r\n?|[\u2028\u2029]/g, "\n")
    .replace(STRING_SEQUENCES, "")
    .replace(OTHER_SEQUENCES, "")
    .replace(INVISIBLE, "");
}

export function oneLine(text: string): string {
  return plainText(text).replace(/\s+/g, " ").trim();
}

export function graphemes(text: string): string[] {
  return Array.from(graphemeSegmenter.segment(text), (part) => part.segment);
}

/** The start of the text, at most `max` UTF-16 units, cut between graphemes. */
export function head(text: string, max: number): string {
  if (text.length <= max) return text;
  if (max <= 0) return "";
  return text.slice(0, graphemeSegmenter.segment(text.slice(0, max + 2)).containing(max)?.index ?? 0);
}

/** Like `head`, with an ellipsis where something was cut. */
export function clip(text: string, max: number): string {
  return text.length <= max || max <= 0 ? head(text, max) : `${head(text, max - 1)}…`;
}

/** The end of the text, at most `max` UTF-16 units, with an ellipsis where something was cut. */
export function clipStart(text: string, max: number): string {
  if (text.length <= max) return text;
  return max <= 0 ? "" : `…${text.slice(text.length - max + 1).replace(/^[\p{Cs}\p{M}\u200d]+/u, "")}`;
}

export function messageOf(error: unknown): string {
  return clip(oneLine(error instanceof Error ? error.message : String(error)), 300);
}

/** One pattern from several, so that each can have a line and a comment. It ignores case only if one of them does. */
export function anyOf(...patterns: RegExp[]): RegExp {
  const flags = patterns.some(({ ignoreCase }) => ignoreCase) ? "i" : "";
  return new RegExp(patterns.map(({ source }) => source).join("|"), flags);
}

/** For how many code units two texts begin alike. */
export function commonStart(a: string, b: string): number {
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  return at;
}
