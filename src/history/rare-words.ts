import { isOrdinary } from "../safety/ordinary-words.ts";
import { GAP } from "../safety/text.ts";
import { UNSPACED, UNSPACED_SCRIPTS } from "./tokens.ts";

/** What stands between spaces. In scripts without spaces, one character. */
const WORD = new RegExp(String.raw`[^\s${GAP}${UNSPACED_SCRIPTS}]+|[${UNSPACED_SCRIPTS}]`, "gu");
const PART = /[\p{L}\p{N}\p{M}]+/gu;
/** The usual case, which needs none of the slow Unicode patterns. */
const PLAIN_WORD = /^([a-zA-Z]+)[,.?!:]?$/;
const CODE_LIKE = /^(?=.*\d)(?=.*\p{L}).{6}/u;
const SPELLED = /^[\p{L}\p{M}\p{N}'’-]+$/u;
const NOT_LATIN = /(?!\p{sc=Latin})\p{L}/u;
const LATIN_WORD = /\p{sc=Latin}{3,}/gu;
/** Fewer uncommon words than this in a prompt are taken for names, not for another language. */
const MIN_FOREIGN_WORDS = 3;

export interface Origin {
  session: string;
  project: string;
  /** Its source does not say where it was typed, so it may be of any project. */
  isUnplaced?: boolean;
}

/** Where a word is about to appear. */
export interface Audience extends Origin {
  /** Whether the present conversation or repository has this lower-case word anyway. */
  hasWord(word: string): boolean;
}

/**
 * The one rule for what may leave its session, which catches the names and passwords that no pattern knows: an
 * uncommon word is completed or quoted elsewhere only in a project where two sessions have typed it.
 * Our list of common words is English, so other languages learn theirs from the prompts that name no project.
 */
export class RareWords {
  /** The uncommon words of all projects, each with the last session that had it. */
  private readonly known = new Map<string, string>();
  /** By project and word: the one session that has typed it, or null after a second. */
  private readonly typed = new Map<string, Map<string, string | null>>();
  /** The same for the words of other languages in prompts that name no project. They count only for the screen. */
  private readonly foreign = new Map<string, string | null>();

  /** What only the agent has said, in `reply`, never becomes common. */
  add(prompt: string, reply: string, { project, session, isUnplaced }: Origin): void {
    for (const key of isUnplaced ? foreignKeysIn(prompt) : []) count(this.foreign, key, session);
    const sessions = this.typed.get(project) ?? new Map<string, string | null>();
    this.typed.set(project, sessions);
    for (const piece of prompt.split(" ")) {
      // Most words have been settled long ago.
      if (sessions.get(piece) === null) continue;
      for (const key of uncommonKeysIn(piece)) {
        this.known.set(key, session);
        count(sessions, key, session);
      }
    }
    for (const key of reply.split(" ").flatMap(uncommonKeysIn)) this.known.set(key, session);
  }

  /** Each rare word becomes a gap. So does one of letters and digits that was never learned, as from a paste. */
  mask(text: string, audience: Audience): string {
    const isHidden = (key: string): boolean =>
      this.known.has(key) ? this.isRare(key, audience) : CODE_LIKE.test(key) && !audience.hasWord(key);
    return text
      .replace(WORD, (word, at: number) => (keysAt(text, word, at).some(({ key }) => isHidden(key)) ? GAP : word))
      .replace(/…+/g, GAP);
  }

  /** The ghost, up to its first rare word. */
  cut(draft: string, ghost: string, audience: Audience): string {
    const typed = /\S*$/.exec(draft.slice(-100))?.[0] ?? "";
    const text = typed + ghost;
    for (const { 0: word, index } of text.matchAll(WORD)) {
      const isRare = keysAt(text, word, index).some(
        ({ key, end }) => end > typed.length && this.foreign.get(key) !== null && this.isRare(key, audience),
      );
      if (isRare) return ghost.slice(0, Math.max(0, index - typed.length)).trimEnd();
    }
    return ghost;
  }

  private isRare(key: string, audience: Audience): boolean {
    const typedIn = this.typed.get(audience.project)?.get(key);
    const isOfThisSession = typedIn === audience.session || this.known.get(key) === audience.session;
    return this.known.has(key) && typedIn !== null && !isOfThisSession && !audience.hasWord(key);
  }
}

/** All that `RareWords` could store of a text. */
export function keysIn(text: string): string[] {
  const plain = PLAIN_WORD.exec(text)?.[1];
  if (plain) return [plain.toLowerCase()];
  return [...text.matchAll(WORD)].flatMap(({ 0: word, index }) => keysAt(text, word, index)).map(({ key }) => key);
}

function count(sessions: Map<string, string | null>, key: string, session: string): void {
  sessions.set(key, !sessions.has(key) || sessions.get(key) === session ? session : null);
}

/** A prompt's words in other scripts, and those in Latin letters too when most of them are not English. */
function foreignKeysIn(prompt: string): string[] {
  const latin = prompt.toLowerCase().match(LATIN_WORD) ?? [];
  const uncommon = latin.filter((word) => !isOrdinary(word)).length;
  const isForeign = uncommon >= MIN_FOREIGN_WORDS && uncommon > latin.length / 2;
  return uncommonKeysIn(prompt).filter(
    (key) => SPELLED.test(key) && !CODE_LIKE.test(key) && (isForeign || NOT_LATIN.test(key)),
  );
}

function uncommonKeysIn(text: string): string[] {
  return keysIn(text).filter((key) => !isOrdinary(key) || (key.length > 1 && UNSPACED.test(key)));
}

/**
 * A word's runs of letters and digits, and each two neighbours joined: `Summer!Time` is rare, though its parts are not.
 * In a script without spaces, the character together with the next.
 */
function keysAt(text: string, word: string, at: number): { key: string; end: number }[] {
  if (UNSPACED.test(word)) {
    const [, next = ""] = text.slice(at, at + 4);
    return /^\p{L}{2}$/u.test(word + next) && UNSPACED.test(next) ? [{ key: word + next, end: at + 2 }] : [];
  }
  const keys: { key: string; end: number }[] = [];
  let previous: number | undefined;
  for (const { 0: part, index } of word.matchAll(PART)) {
    const end = index + part.length;
    keys.push({ key: part.toLowerCase(), end: at + end });
    if (previous !== undefined) keys.push({ key: word.slice(previous, end).toLowerCase(), end: at + end });
    previous = index;
  }
  return keys;
}
