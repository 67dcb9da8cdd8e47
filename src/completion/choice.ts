import { UNSPACED } from "../history/tokens.ts";
import type { Phrase } from "./phrase.ts";

/** What ghosts cost a person, in the time of one of their keys. */
export interface Costs {
  /** The cost of reading a ghost and pressing the key that takes it. */
  accept: number;
  /** The cost of a glance at a wrong ghost. */
  wrong: number;
  /** The person types through any ghost that is shorter than this. */
  minLength: number;
}

/** Later words count for less, since another ghost might have offered them. */
const LATER_WORDS = 0.8;
/** In a script without spaces, a word has about this many characters. */
const UNSPACED_WORD = 2;

/** The start of a phrase that should save the most time. Empty if none would save any. */
export function chooseGhost(phrases: Phrase[], costs: Costs): string {
  let best = { ghost: "", saving: 0 };
  for (const phrase of phrases) {
    const cut = bestCut(phrase, costs);
    if (cut.saving > best.saving && !isTooSoon(phrase, costs)) best = cut;
  }
  return best.ghost;
}

/** A right ghost is taken with one key. Of any other, the right words are taken one by one, and the rest is wrong. */
function bestCut({ text, cuts }: Phrase, costs: Costs): { ghost: string; saving: number } {
  const first = cuts[0]?.end ?? 0;
  const isUnspaced = UNSPACED.test(text);
  let best = { end: 0, saving: 0 };
  // These are of the whole words so far. `chance` is that all are right, and `saving` what they save if the next is
  // wrong. `earlier` is the expected saving from the cases in which one of them was wrong.
  let words = { count: 0, end: 0, chance: 1, saving: -costs.wrong, earlier: 0 };
  for (const { end, chance } of cuts) {
    const keys = first + (end - first) * LATER_WORDS;
    const earlier = words.earlier + (words.chance - chance) * words.saving;
    const saving = earlier + chance * (keys - costs.accept);
    if (saving > best.saving && end >= costs.minLength) best = { end, saving };
    if (text[end] === " " || (isUnspaced && end - words.end >= UNSPACED_WORD)) {
      const count = words.count + 1;
      words = { count, end, chance, saving: keys - count * costs.accept - costs.wrong, earlier };
    }
  }
  return { ghost: text.slice(0, best.end), saving: best.saving };
}

/** Whether waiting one to three more keys should cost less than showing a ghost that may be wrong. */
function isTooSoon({ cuts, agreement }: Phrase, { wrong }: Costs): boolean {
  return agreement.some((agrees, waited) => (cuts[0]?.chance ?? 0) * (waited + 1) < (1 - agrees) * wrong);
}
