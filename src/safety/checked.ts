// The only file that may make a `CheckedText`, which seed/schema.ts puts into a whole seed. Whatever shows, sends or stores text requires one.
import { redact, type SecretContext } from "./secrets.ts";
import { plainText } from "./text.ts";

/** How much of what precedes a text is checked with it. */
const BEFORE_CHARS = 2000;

declare const checked: unique symbol;

/** Plain text that holds no secret and nothing that the user has asked to forget. */
export type CheckedText = string & { readonly [checked]: true };

declare const quotable: unique symbol;

/** What was said in a session, less all that a request's provider and project may not have. A request is built from no other. */
export type Quotable<Said> = Said & { readonly [quotable]: true };

/** What the user has asked to forget. */
interface Forgetting {
  mask(text: string): string;
}

export interface CheckOptions extends SecretContext {
  /** What the text continues, such as the draft. It is not judged, but a secret or a phrase may begin in it. */
  before?: string;
}

/** The text as it is, or undefined if any of it would have to be taken out. */
export function check(text: string, forgotten: Forgetting, options: CheckOptions = {}): CheckedText | undefined {
  const whole = (options.before ?? "").slice(-BEFORE_CHARS) + text;
  const passes =
    plainText(text) === text && forgotten.mask(whole).endsWith(text) && redact(whole, options).endsWith(text);
  return passes ? (text as CheckedText) : undefined;
}

/** The text with a mask for each secret, and a gap for each word that is forgotten. */
export function clean(text: string, forgotten: Forgetting): CheckedText {
  return forgotten.mask(redact(plainText(text))) as CheckedText;
}

/** A part of a checked text needs no second check. */
export function sliceChecked(text: CheckedText, start: number, end?: number): CheckedText {
  // In V8 a slice keeps the whole string alive, and a copy does not.
  return structuredClone(text.slice(start, end)) as CheckedText;
}
