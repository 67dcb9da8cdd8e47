import { pieceOf } from "../../src/completion/phrase.ts";
import { EDGE, isWord, positionAfter, tokenize } from "../../src/history/tokens.ts";

/** So that one prolific person does not decide for everyone. */
const [STRETCH, STRETCHES] = [250, 3];

/** A person as they are, and as a newcomer from a few later dates, since most histories are short. */
export function stretchesOf(person) {
  const count = Math.max(1, Math.min(STRETCHES, Math.floor(person.turns.length / (2 * STRETCH))));
  return Array.from({ length: count }, (_, n) => {
    const start = Math.floor((n * person.turns.length) / count);
    return { ...person, turns: person.turns.slice(start, start + STRETCH * (n === 0 ? 3 : 1)) };
  });
}

/** Each position at which a prompt's tokens are predicted, with the `text` before it and a test of a guess. */
export function* positionsIn(prompt) {
  let end = 0;
  for (const token of [...tokenize(prompt), { text: EDGE }]) {
    const key = token.text.toLowerCase();
    const start = key === EDGE ? end : prompt.indexOf(token.text, end);
    const stop = key === EDGE ? end : start + token.text.length;
    const place = (at, position) => ({
      text: prompt.slice(0, at),
      position,
      key,
      isRight: (guess) => guess.key === key && [undefined, prompt.slice(at, stop)].includes(pieceOf(guess, position)),
    });
    // As a ghost's later token, before any space is typed.
    const { context, typed } = positionAfter(prompt.slice(0, end));
    if (end > 0)
      yield place(end, {
        context: typed ? [...context, typed.toLowerCase()] : context,
        typed: "",
        isSpaced: undefined,
      });
    for (let at = start > end ? start : start + 1; at <= (isWord(key) ? stop : start); at++)
      yield place(at, positionAfter(prompt.slice(0, at)));
    end = stop;
  }
}
