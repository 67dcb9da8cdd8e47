import { EDGE, type Position, positionAfter } from "../history/tokens.ts";
import { sum } from "../safety/numbers.ts";
import { GAP } from "../safety/text.ts";

/** A token that could come next. */
export interface NextWord {
  /** The token in lower case. */
  key: string;
  spelling: string;
  isSpaced: boolean;
  probability: number;
  /** The repository has it, so it is a name, or the start of one, even if it looks like a word. */
  isListed?: boolean;
}

/** The tokens that could come at a position, likeliest first. `text` is all that stands before the cursor there. */
type Predict = (position: Position, text: string) => NextWord[];

/** One way to go on from a draft. */
export interface Phrase {
  text: string;
  /** Where it may be cut, in order, each with the chance that the user is going to type all up to there. */
  cuts: { end: number; chance: number }[];
  /** The chance that the next key agrees with it, that the next two do, and so on. */
  agreement: number[];
  /** Whether all that it does is finish a name that the user has begun. */
  isName: boolean;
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
/** Where two parts of an identifier, path or branch meet. */
const NAME_JOINT = /[\p{L}\d][-./][\p{L}\d]|_|[\p{Ll}\d]\p{Lu}|\p{Lu}{2}\p{Ll}{2}/u;

/** The tokens that could come next, and the chance that the draft has come as far as their position. */
interface Opening {
  position: Position;
  words: NextWord[];
  chance: number;
}

/** A phrase for each of the likeliest first words. */
export function phrasesAfter(draft: string, predict: Predict, reach: Reach): Phrase[] {
  return openingsOf(draft, predict, reach)
    .flatMap((opening) => opening.words.map((word) => ({ opening, word })))
    .filter(({ opening, word }) => pieceOf(word, opening.position) && chanceOf(opening, word) >= reach.minFirst)
    .sort((a, b) => b.opening.chance * b.word.probability - a.opening.chance * a.word.probability)
    .slice(0, reach.words)
    .map(({ opening, word }) => phraseFrom(draft, opening, word, predict, reach));
}

/** A phrase ends with a name: what followed it elsewhere says little about this sentence. */
function isName({ spelling, isListed }: NextWord): boolean {
  return isListed === true || NAME_JOINT.test(spelling);
}

function chanceOf(opening: Opening, { key }: NextWord): number {
  return opening.chance * shareOf(opening.words, key);
}

/** The word that is being typed and, if that may be finished already, the next. */
function openingsOf(draft: string, predict: Predict, { minChance }: Reach): Opening[] {
  let position = positionAfter(draft);
  let words = predict(position, draft);
  const lastPart = /[-./_]([^-./_]+)$/.exec(position.typed)?.[1];
  if (words.length === 0 && lastPart) {
    // An unknown compound may still end in a known word.
    position = { ...position, typed: lastPart };
    words = predict(position, draft);
  }
  const opening = { position, words, chance: 1 };
  const finished = words.find((word) => word.key === position.typed.toLowerCase() && !isName(word));
  return finished && finished.probability >= minChance
    ? [opening, openingAfter(opening, finished, draft, predict)]
    : [opening];
}

function openingAfter({ position, chance }: Opening, word: NextWord, text: string, predict: Predict): Opening {
  const next = { context: [...position.context, word.key], typed: "", isSpaced: undefined };
  return { position: next, words: predict(next, text), chance: chance * word.probability };
}

/** The word, and the likeliest token after each. */
function phraseFrom(
  draft: string,
  first: Opening,
  firstWord: NextWord,
  predict: Predict,
  { minChance }: Reach,
): Phrase {
  const phrase: Phrase = {
    text: "",
    cuts: [],
    agreement: agreementOf(first, firstWord, pieceOf(firstWord, first.position) ?? ""),
    isName: first.position.typed !== "" && isName(firstWord),
  };
  for (let [opening, word]: [Opening, NextWord | undefined] = [first, firstWord]; word; [word] = opening.words) {
    const piece = pieceOf(word, opening.position);
    if (!piece) break;
    phrase.text += piece;
    phrase.cuts.push({ end: phrase.text.length, chance: chanceOf(opening, word) });
    if (isName(word) || phrase.cuts.length === MAX_TOKENS || opening.chance * word.probability < minChance) break;
    opening = openingAfter(opening, word, draft + phrase.text, predict);
  }
  return phrase;
}

function agreementOf({ words, chance }: Opening, { key }: NextWord, piece: string): number[] {
  const unknown = 1 - shareOf(words, "");
  return [1, 2, 3].map((keys) => {
    const start = key.slice(0, Math.max(0, key.length - piece.length + keys));
    const letters = keys - Number(piece[0] === " ");
    return chance * (shareOf(words, start) + unknown * SAME_LETTER ** letters);
  });
}

/** What the word adds to the text, in the case that the user began it in. */
export function pieceOf(
  { key, spelling, isSpaced }: NextWord,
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
function shareOf(words: NextWord[], start: string): number {
  return sum(words, ({ key, probability }) => (key.startsWith(start) ? probability : 0));
}
