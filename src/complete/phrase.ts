import { GAP } from "../history/learnable.ts";
import { EDGE, isWord, type Position, positionAfter, UNSPACED } from "../history/tokens.ts";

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

export const P = { mode: 0, maxGain: 8, tail: 0.6, attached: 0.85, space: 0.5, rho: 0.3, bonus: 0, pow: 1 };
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
  for (const { piece, best, guesses } of likeliestPath(draft, predict)) {
    if (ghost) {
      tail *= best.probability;
      const isAttached = !best.isSpaced && !UNSPACED.test(best.key);
      if (piece === undefined || tail < P.tail || (isAttached && best.probability < P.attached)) {
        const spaceFollows = 1 - sumOf(guesses, (guess) => !guess.isSpaced) >= P.space;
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
      if (
        P.mode === 0
          ? chance * share * keysGained(piece) ** P.pow < (1 - chance * share) * wrongGhostCost
          : !isWorthShowing(piece, best, guesses, chance, wrongGhostCost)
      )
        return "";
      tail = best.probability / share;
    }
    ghost += piece;
    last = best.key;
    if (best.isPartial) break;
  }
  return ghost;
}

function isWorthShowing(piece: string, best: Guess, guesses: Guess[], chance: number, cost: number): boolean {
  const right = chance * sumOf(guesses, (guess) => guess.key.startsWith(best.key));
  const unknown = 1 - sumOf(guesses, () => true);
  const length = Math.min(piece.length, P.maxGain);
  const value = (wait: number): number => {
    const start = best.key.slice(0, Math.max(0, best.key.length - piece.length + wait));
    const shown =
      wait === 0 ? 1 : chance * (sumOf(guesses, (guess) => guess.key.startsWith(start)) + unknown * P.rho ** wait);
    return right * (length - wait * P.pow + P.bonus) - cost * (shown - right);
  };
  const now = value(0);
  for (let wait = 1; wait < length; wait++) if (value(wait) > now) return false;
  return now > 0;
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

/** A character of a script without spaces takes several keys to enter. */
function keysGained(piece: string): number {
  return UNSPACED.test(piece) ? P.maxGain : Math.min(piece.length + P.bonus, P.maxGain);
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
