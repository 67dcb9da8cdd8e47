import { EDGE, type Position, positionAfter } from "../history/tokens.ts";
import { GAP } from "../safety/text.ts";
import type { Repeated } from "./predictor/earlier-prompts.ts";
import { scoresOf } from "./predictor/network.ts";
import { NETWORKS } from "./predictor/weights.ts";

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

/** One way to go on from a draft. */
export interface Phrase {
  text: string;
  /** Where it may be cut, in order, each with the chance that the user is going to type all up to there. */
  cuts: { end: number; chance: number }[];
  /** The chance that the next key agrees with it, that the next two do, and so on. */
  agreement: number[];
  /** It is the rest of an earlier prompt. */
  isWholePrompt?: boolean;
}

/** How many first words are tried, how likely each must be, and how likely a phrase must be to go on. */
export interface Reach {
  words: number;
  minFirst: number;
  minChance: number;
}

/** A word that no source knows has the phrase's next letter about this often. */
const SAME_LETTER = 0.3;
const MAX_TOKENS = 10;
const STOPS = new Set([EDGE, GAP, "\n", "@"]);

/** The tokens that could come next, and the chance that the draft has come as far as their position. */
interface Opening {
  position: Position;
  guesses: Guess[];
  chance: number;
}

/** A phrase for each of the likeliest first words, and one for the earlier prompt that the draft begins. */
export function phrasesAfter(draft: string, predict: Predict, repeated: Iterable<Repeated>, reach: Reach): Phrase[] {
  const openings = openingsOf(draft, predict, reach);
  const firsts = openings
    .flatMap((opening) =>
      opening.guesses.map((guess) => ({
        opening,
        guess,
        piece: pieceOf(guess, opening.position),
        chance: opening.chance * shareOf(opening.guesses, guess.key),
      })),
    )
    .filter(({ piece }) => piece)
    .sort((a, b) => b.opening.chance * b.guess.probability - a.opening.chance * a.guess.probability);
  const phrases = firsts
    .filter(({ chance }) => chance >= reach.minFirst)
    .slice(0, reach.words)
    .map(({ opening, guess }) => phraseFrom(draft, opening, guess, predict, reach));
  const whole: Phrase = { text: "", cuts: [], agreement: [], isWholePrompt: true };
  let chance = 0;
  for (const { piece, features } of repeated) {
    const goesOn = 1 / (1 + Math.exp(-(scoresOf([], [features], NETWORKS.repeat)[0] ?? 0)));
    if (whole.text) chance *= goesOn;
    else {
      const first = firsts.find((each) => each.piece?.toLowerCase() === piece.toLowerCase());
      if (!first) break;
      // The blend knows what the letters of a word tell, but not that the whole draft matches.
      chance = Math.max(first.opening.chance * first.guess.probability, draft.endsWith(" ") ? goesOn : 0);
      whole.agreement = agreementOf(first.opening, first.guess, piece);
    }
    whole.text += piece;
    whole.cuts.push({ end: whole.text.length, chance });
  }
  return whole.text ? [...phrases, whole] : phrases;
}

/** The word that is being typed and, if that may be finished already, the next. */
function openingsOf(draft: string, predict: Predict, { minChance }: Reach): Opening[] {
  let position = positionAfter(draft);
  let guesses = predict(position, draft);
  const lastPart = /[-./_]([^-./_]+)$/.exec(position.typed)?.[1];
  if (guesses.length === 0 && lastPart) {
    // An unknown compound may still end in a known word.
    position = { ...position, typed: lastPart };
    guesses = predict(position, draft);
  }
  const opening = { position, guesses, chance: 1 };
  const finished = guesses.find(({ key, isPartial }) => key === position.typed.toLowerCase() && !isPartial);
  return finished && finished.probability >= minChance
    ? [opening, openingAfter(opening, finished, draft, predict)]
    : [opening];
}

function openingAfter({ position, chance }: Opening, guess: Guess, text: string, predict: Predict): Opening {
  const next = { context: [...position.context, guess.key], typed: "", isSpaced: undefined };
  return { position: next, guesses: predict(next, text), chance: chance * guess.probability };
}

/** The guess, and the likeliest token after each. */
function phraseFrom(draft: string, first: Opening, firstGuess: Guess, predict: Predict, { minChance }: Reach): Phrase {
  const phrase: Phrase = {
    text: "",
    cuts: [],
    agreement: agreementOf(first, firstGuess, pieceOf(firstGuess, first.position) ?? ""),
  };
  for (let [opening, guess]: [Opening, Guess | undefined] = [first, firstGuess]; guess; [guess] = opening.guesses) {
    const piece = pieceOf(guess, opening.position);
    if (!piece) break;
    phrase.text += piece;
    phrase.cuts.push({ end: phrase.text.length, chance: opening.chance * shareOf(opening.guesses, guess.key) });
    if (guess.isPartial || phrase.cuts.length === MAX_TOKENS || opening.chance * guess.probability < minChance) break;
    opening = openingAfter(opening, guess, draft + phrase.text, predict);
  }
  return phrase;
}

function agreementOf({ guesses, chance }: Opening, { key }: Guess, piece: string): number[] {
  const unknown = 1 - shareOf(guesses, "");
  return [1, 2, 3].map((keys) => {
    const start = key.slice(0, Math.max(0, key.length - piece.length + keys));
    const letters = keys - Number(piece[0] === " ");
    return chance * (shareOf(guesses, start) + unknown * SAME_LETTER ** letters);
  });
}

/** What the guess adds to the text, in the case that the user began it in. */
export function pieceOf(
  { key, spelling, isSpaced }: Guess,
  { typed, isSpaced: hasSpace }: Position,
): string | undefined {
  if (STOPS.has(key)) return undefined;
  if (!typed) return isSpaced && !hasSpace ? ` ${spelling}` : spelling;
  const [start, rest] = [spelling.slice(0, typed.length), spelling.slice(typed.length)];
  if (start === typed) return rest;
  if (start.toLowerCase() !== typed.toLowerCase()) return undefined;
  // A file has one right case, and accepting repairs only the part that was typed.
  if (/\w[./]\w/.test(spelling)) return rest;
  if (typed.length > 1 && typed === typed.toUpperCase()) return rest.toUpperCase();
  return start === start.toUpperCase() && /^\p{Lu}{2}/u.test(spelling) ? rest.toLowerCase() : rest;
}

/** The probability of the words that begin so: "test" is also right for someone who goes on to "tests". */
function shareOf(guesses: Guess[], start: string): number {
  return guesses.reduce((sum, { key, probability }) => sum + (key.startsWith(start) ? probability : 0), 0);
}
