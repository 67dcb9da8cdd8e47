import { oneLine } from "../safety/text.ts";

const ASCII = /^[ -~]*$/;
/** Capitals lose these: the dot that lower-casing leaves of İ, and the accents of Greek. */
const LOST_IN_CAPITALS = /(?<=i)\u0307|(?<=\p{sc=Greek})\p{M}+/gu;
/** What people often do not type. Other marks, such as those of が, й and กิ, make another letter. */
const OPTIONAL_MARKS =
  /(?<=[\p{sc=Latin}\p{sc=Arabic}\p{sc=Hebrew}])\p{M}+|(?<=е)\u0308|\u0640|\p{Join_Control}|\p{Variation_Selector}/gu;
/** Unicode gives these no base letter. */
const PLAIN_LETTERS: Record<string, string> = { ł: "l", ø: "o", đ: "d", ħ: "h", æ: "ae", œ: "oe" };

/**
 * One spelling for what people take to be the same text, whatever its case, width, ligatures, quotes or dashes.
 * Hashes of the result are stored, so a change here needs a new version of the rows in `forgotten.ts`.
 */
function fold(text: string): string {
  if (ASCII.test(text)) return text.toLowerCase();
  return (
    text
      .replace(/[‘’‚‛ʼ´]/g, "'")
      .replace(/[“”„‟«»]/g, '"')
      .normalize("NFKD")
      .replace(/[‐‒–—−]/g, "-")
      // There and back, ẞ and ß become ss, and ı becomes i.
      .toLowerCase()
      .toUpperCase()
      .toLowerCase()
      .replaceAll("ς", "σ")
      .replace(LOST_IN_CAPITALS, "")
      .normalize()
  );
}

/**
 * Folded text is searched both as it is and like this. So `ano` finds `año`, but `año` does not find `another`, and
 * two prompts that differ by an accent stay two.
 */
function unaccented(folded: string): string {
  if (ASCII.test(folded)) return folded;
  return folded
    .normalize("NFD")
    .replace(OPTIONAL_MARKS, "")
    .replace(/[łøđħæœ]/g, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .normalize();
}

/** The text as searching and forgetting compare it. Spacing does not count either. */
export function searchable(text: string): string {
  return fold(oneLine(text));
}

/** The spellings by which a text is found: it holds whatever `searchable` text is in one of them. */
export function spellings(text: string): string[] {
  const line = searchable(text);
  return [line, unaccented(line)];
}
