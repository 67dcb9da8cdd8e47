import { GAP } from "./learnable.ts";
import { UNSPACED_SCRIPTS } from "./tokens.ts";

/** What stands between spaces. In scripts without spaces, only the stretches of other characters count. */
const WORD = new RegExp(String.raw`[^\s${GAP}${UNSPACED_SCRIPTS}]+`, "gu");
const PART = /[\p{L}\p{N}\p{M}]+/gu;
/** The usual case, which needs none of the slow Unicode patterns. */
const PLAIN_WORD = /^([a-zA-Z]+)[,.?!:]?$/;
const CODE_LIKE = /^(?=.*\d)(?=.*\p{L}).{6}/u;
const ENDING = /(?:['’]s|s|es|d|ed|ing|ly|er)$/;
const MIN_LENGTH = 3;

interface Origin {
  session: string;
  project: string;
}

/** Where a word is about to appear. */
export interface Audience extends Origin {
  /** Whether the present conversation or repository has this lower-case word anyway. */
  holds(word: string): boolean;
}

/**
 * The second line of defence, for secrets that no pattern knows: an uncommon word that was typed in just one session
 * is not completed in other projects, and not quoted to a provider from other sessions.
 */
export class RareWords {
  private readonly common: ReadonlySet<string>;
  /** Null for a common word, and once a second session has typed it. */
  private readonly origins = new Map<string, Origin | null>();

  /** `common` is the everyday vocabulary, in lower case. */
  constructor(common: ReadonlySet<string>) {
    this.common = common;
  }

  add(prompt: string, origin: Origin): void {
    for (const piece of prompt.split(" ")) {
      // Most words have been settled long ago.
      if (this.origins.get(piece) === null) continue;
      for (const key of keysIn(piece)) {
        const known = this.origins.get(key);
        if (known === undefined) this.origins.set(key, this.isCommon(key) ? null : origin);
        else if (known && known.session !== origin.session) this.origins.set(key, null);
      }
    }
  }

  /**
   * Text from an earlier session, fit for a request: each rare word is a gap. So is a word of letters and digits that
   * no learned prompt has, which a reply may repeat from a paste or a shell line.
   */
  mask(text: string, audience: Audience): string {
    const isHidden = (key: string): boolean =>
      this.origins.has(key)
        ? this.rareOrigin(key, audience) !== undefined
        : CODE_LIKE.test(key) && !audience.holds(key);
    return text.replace(WORD, (word) => (keysIn(word).some(isHidden) ? GAP : word));
  }

  /** The ghost, up to the first rare word of another project. */
  cut(draft: string, ghost: string, audience: Audience): string {
    const typed = /\S*$/.exec(draft.slice(-100))?.[0] ?? "";
    for (const { 0: word, index } of (typed + ghost).matchAll(WORD)) {
      for (const { key, end } of keysOf(word)) {
        const origin = index + end > typed.length ? this.rareOrigin(key, audience) : undefined;
        if (origin && origin.project !== audience.project) return ghost.slice(0, Math.max(0, index - typed.length));
      }
    }
    return ghost;
  }

  private rareOrigin(key: string, audience: Audience): Origin | undefined {
    const origin = this.origins.get(key);
    return origin && origin.session !== audience.session && !audience.holds(key) ? origin : undefined;
  }

  private isCommon(key: string): boolean {
    const stem = key.replace(ENDING, "");
    return key.length < MIN_LENGTH || [key, stem, `${stem}e`].some((form) => this.common.has(form));
  }
}

/** All that `RareWords` could store of a text. */
export function keysIn(text: string): string[] {
  const plain = PLAIN_WORD.exec(text)?.[1];
  if (plain) return [plain.toLowerCase()];
  return (text.match(WORD) ?? []).flatMap(keysOf).map(({ key }) => key);
}

/** A word's runs of letters and digits, and each two neighbours joined: `Summer!Time` is rare, though its parts are not. */
function keysOf(word: string): { key: string; end: number }[] {
  const keys: { key: string; end: number }[] = [];
  let previous: number | undefined;
  for (const { 0: part, index } of word.matchAll(PART)) {
    const end = index + part.length;
    keys.push({ key: part.toLowerCase(), end });
    if (previous !== undefined) keys.push({ key: word.slice(previous, end).toLowerCase(), end });
    previous = index;
  }
  return keys;
}
