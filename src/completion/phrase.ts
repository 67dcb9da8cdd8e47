import { EDGE, type Position, positionAfter, UNSPACED } from "../history/tokens.ts";
import { GAP } from "../safety/text.ts";

export interface Guess {
  key: string;
  spelling: string;
  isSpaced: boolean;
  probability: number;
  /** Only the start of a name, such as a folder, so nothing may be added to it. */
  isPartial?: boolean;
}

/** The tokens that could come at a position, likeliest first. `text` is all that stands before the cursor there. */
type Predict = (position: Position, text: string) => Guess[];

/** How a ghost's first word is judged. */
export interface Policy {
  /** What a wrong ghost costs, in keys. */
  wrongGhostCost: number;
  /** Also hold a ghost back when a letter or two more would make it a better bet. */
  mayWait: boolean;
}

/** What a wrong ghost costs, in keys, by `completion.eagerness`: without the language model, and with it. */
export const WRONG_GHOST_COSTS = {
  quiet: { counts: 10, model: 5.5 },
  normal: { counts: 3.5, model: 2.5 },
  eager: { counts: 1.75, model: 1 },
};

/** A long word gains less than its length, because a ghost held back now can still be shown a key later. */
const MAX_GAIN = 8;
/** A word that no source knows has the ghost's next letter about this often. */
const SAME_LETTER = 0.3;
/** Later words join while they are together this likely: a bad one forces the rest to be taken word by word. */
const MIN_TAIL = 0.6;
/** Punctuation cannot be accepted apart from its word, so a wrong mark spoils the word. */
const MIN_ATTACHED = 0.85;
const MAX_TOKENS = 12;
const STOPS = new Set([EDGE, GAP, "\n", "@"]);

/** One token along the likeliest path. */
interface Step {
  /** What it adds to the text. Undefined where a ghost must end. */
  piece: string | undefined;
  best: Guess;
  guesses: Guess[];
}

/** The ghost after a draft: the likeliest tokens, as many as are worth showing. Empty when none is. */
export function phraseAfter(draft: string, predict: Predict, policy: Policy): string {
  // On an empty editor a ghost reads as advice, which is the model's job.
  if (!/\S/.test(draft)) return "";
  let ghost = "";
  let [chance, tail] = [1, 1];
  for (const { piece, best, guesses } of likeliestPath(draft, predict)) {
    if (ghost) {
      tail *= best.probability;
      const isAttached = !best.isSpaced && !UNSPACED.test(best.key);
      if (piece === undefined || tail < MIN_TAIL || (isAttached && best.probability < MIN_ATTACHED)) break;
    } else if (piece === undefined) {
      return "";
    } else if (piece === "") {
      // The word is finished already, so the ghost starts with the next.
      chance = best.probability;
    } else {
      if (!isWorthShowing(piece, best, guesses, chance, policy)) return "";
      tail = best.probability / shareOf(guesses, best.key);
    }
    ghost += piece;
    if (best.isPartial) break;
  }
  return ghost;
}

/** A phrase for each of the likeliest first words, however unlikely. */
export function phrasesAfter(draft: string, predict: Predict, count: number): string[] {
  return predict(positionAfter(draft), draft)
    .slice(0, count)
    .map((first) =>
      phraseAfter(
        draft,
        (position, text) =>
          text === draft &&
          position.isSpaced === positionAfter(draft).isSpaced &&
          position.typed === positionAfter(draft).typed
            ? [first]
            : predict(position, text),
        {
          wrongGhostCost: 0,
          mayWait: false,
        },
      ),
    );
}

/** By the keys that the word is expected to save, less the expected cost of its being wrong. */
function isWorthShowing(piece: string, { key }: Guess, guesses: Guess[], chance: number, policy: Policy): boolean {
  // A character of a script without spaces takes several keys to enter.
  const gain = UNSPACED.test(piece) ? MAX_GAIN : Math.min(piece.length, MAX_GAIN);
  const right = chance * shareOf(guesses, key);
  const now = right * gain - (1 - right) * policy.wrongGhostCost;
  const unknown = 1 - shareOf(guesses, "");
  for (let letters = 1; policy.mayWait && letters < gain; letters++) {
    // By then it is shown only to those whose word still agrees with it.
    const start = key.slice(0, Math.max(0, key.length - piece.length + letters));
    const shown = chance * (shareOf(guesses, start) + unknown * SAME_LETTER ** letters);
    if (right * (gain - letters) - (shown - right) * policy.wrongGhostCost > now) return false;
  }
  return now >= 0;
}

function* likeliestPath(draft: string, predict: Predict): Generator<Step> {
  let text = draft;
  let position = positionAfter(draft);
  let guesses = predict(position, text);
  const lastPart = /[-./_]([^-./_]+)$/.exec(position.typed)?.[1];
  if (guesses.length === 0 && lastPart) {
    // An unknown compound may still end in a known word.
    position = { ...position, typed: lastPart };
    guesses = predict(position, text);
  }
  for (let tokens = 0, [best] = guesses; best; tokens++, [best] = guesses) {
    const piece = STOPS.has(best.key) || tokens === MAX_TOKENS ? undefined : pieceOf(best, position);
    yield { piece, best, guesses };
    text += piece;
    position = { context: [...position.context, best.key], typed: "", isSpaced: undefined };
    guesses = predict(position, text);
  }
}

/** What the guess adds to the text, in the case that the user began it in. */
function pieceOf({ spelling, isSpaced }: Guess, { typed, isSpaced: hasSpace }: Position): string | undefined {
  if (!typed) return isSpaced && !hasSpace ? ` ${spelling}` : spelling;
  const [start, rest] = [spelling.slice(0, typed.length), spelling.slice(typed.length)];
  if (start === typed) return rest;
  if (start.toLowerCase() !== typed.toLowerCase()) return undefined;
  if (typed.length > 1 && typed === typed.toUpperCase()) return rest.toUpperCase();
  return start === start.toUpperCase() && /^\p{Lu}{2}/u.test(spelling) ? rest.toLowerCase() : rest;
}

/** The probability of the words that begin so: "test" is also right for someone who goes on to "tests". */
function shareOf(guesses: Guess[], start: string): number {
  return guesses.reduce((sum, { key, probability }) => sum + (key.startsWith(start) ? probability : 0), 0);
}
