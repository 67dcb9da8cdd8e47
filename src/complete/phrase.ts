import { GAP } from "../history/learnable.ts";
import { EDGE, isWord, type Position, positionAfter, UNSPACED } from "../history/tokens.ts";

export interface Guess {
  key: string;
  spelling: string;
  isSpaced: boolean;
  probability: number;
}

/** The tokens that could come at a position, likeliest first. */
type Predict = (position: Position) => Guess[];

/** A ghost is shown when its first word's length, times the odds that it is right, reaches this. */
export const WRONG_GHOST_COST = 5;
/** A long word gains less than its length, because a ghost held back now can still be shown a key later. */
const MAX_GAIN = 8;
/** Later words join while they are together this likely: a bad one forces the rest to be taken word by word. */
const MIN_TAIL = 0.6;
/** Punctuation cannot be accepted apart from its word, so a wrong mark spoils the word. */
const MIN_ATTACHED = 0.85;
const MIN_SPACE = 0.5;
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
export function phraseAfter(draft: string, predict: Predict, wrongGhostCost: number): string {
  // On an empty editor a ghost reads as advice, which is the model's job.
  if (!/\S/.test(draft)) return "";
  let ghost = "";
  let [chance, tail] = [1, 1];
  let last = "";
  for (const { piece, best, guesses } of likeliestPath(positionAfter(draft), predict)) {
    if (ghost) {
      tail *= best.probability;
      const isAttached = !best.isSpaced && !UNSPACED.test(best.key);
      if (piece === undefined || tail < MIN_TAIL || (isAttached && best.probability < MIN_ATTACHED)) {
        const spaceFollows = 1 - sumOf(guesses, (guess) => !guess.isSpaced) >= MIN_SPACE;
        return spaceFollows && isWord(last) && !UNSPACED.test(draft.slice(-40) + ghost) ? `${ghost} ` : ghost;
      }
    } else if (piece === undefined) {
      return "";
    } else if (piece === "") {
      // The word is finished already, so the ghost starts with the next.
      chance = best.probability;
    } else {
      // "test" is also right for someone who goes on to "tests".
      const share = sumOf(guesses, (guess) => guess.key.startsWith(best.key));
      chance *= share;
      if (chance * keysGained(piece) < (1 - chance) * wrongGhostCost) return "";
      tail = best.probability / share;
    }
    ghost += piece;
    last = best.key;
  }
  return ghost;
}

function* likeliestPath(start: Position, predict: Predict): Generator<Step> {
  let position = start;
  let guesses = predict(position);
  const lastPart = /[-./_]([^-./_]+)$/.exec(position.typed)?.[1];
  if (guesses.length === 0 && lastPart) {
    // An unknown compound may still end in a known word.
    position = { ...position, typed: lastPart };
    guesses = predict(position);
  }
  for (let tokens = 0, [best] = guesses; best; tokens++, [best] = guesses) {
    const piece = STOPS.has(best.key) || tokens === MAX_TOKENS ? undefined : pieceOf(best, position);
    yield { piece, best, guesses };
    position = { context: [...position.context, best.key], typed: "", isSpaced: undefined };
    guesses = predict(position);
  }
}

/** A character of a script without spaces takes several keys to enter. */
function keysGained(piece: string): number {
  return UNSPACED.test(piece) ? MAX_GAIN : Math.min(piece.length, MAX_GAIN);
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

function sumOf(guesses: Guess[], matches: (guess: Guess) => boolean): number {
  return guesses.reduce((sum, guess) => sum + (matches(guess) ? guess.probability : 0), 0);
}
