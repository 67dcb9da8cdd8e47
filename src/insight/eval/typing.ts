import { nextWord } from "../../ghost/accept.ts";
import { addFields } from "../../safety/numbers.ts";

const MAX_SCORED_CODE_POINTS = 300;
const MIN_GHOST_CODE_POINTS = 2;

export interface KeyCounts {
  prompts: number;
  characters: number;
  keys: number;
  /** Of the keys, those that took a ghost or a word of one. */
  accepts: number;
  wrongGhosts: number;
}

export interface TypingScore {
  prompts: number;
  /** The fraction of keystrokes saved. */
  saved: number;
  wrongGhostsPerPrompt: number;
}

export interface Keystroke {
  draft: string;
  ghost: string | undefined;
  action: "accept" | "acceptWord" | "type";
  /** What the key adds to the draft. */
  text: string;
  isWrong: boolean;
}

type Complete = (draft: string) => string | undefined;

/** The keys of a typist who takes every ghost, or first word of one, that is right. */
export function* keystrokes(prompt: string, complete: Complete, candidates: string[] = []): Generator<Keystroke> {
  let lastWrong: string | undefined;
  for (let draft = ""; draft.length < prompt.length; ) {
    const ghost = finishCandidate(draft, candidates) ?? complete(draft);
    const fits = (text: string): boolean => isLongEnough(text) && prompt.startsWith(text, draft.length);
    let key: Keystroke;
    if (ghost && fits(ghost)) {
      key = { draft, ghost, action: "accept", text: ghost, isWrong: false };
    } else if (ghost && fits(nextWord(ghost))) {
      key = { draft, ghost, action: "acceptWord", text: nextWord(ghost), isWrong: false };
    } else {
      const [text = ""] = prompt.slice(draft.length, draft.length + 2);
      const wrong = ghost && isLongEnough(ghost) ? draft + ghost : undefined;
      key = { draft, ghost, action: "type", text, isWrong: wrong !== undefined && wrong !== lastWrong };
      lastWrong = wrong;
    }
    yield key;
    draft += key.text;
  }
}

/** A longer prompt is taken to be pasted, and is not scored. */
export function isScored(prompt: string): boolean {
  return prompt.length <= MAX_SCORED_CODE_POINTS * 2 && [...prompt].length <= MAX_SCORED_CODE_POINTS;
}

export function countTyping(prompt: string, complete: Complete, candidates: string[] = []): KeyCounts {
  return isScored(prompt) ? countsOf(prompt, [...keystrokes(prompt, complete, candidates)]) : sumCounts([]);
}

export function countsOf(prompt: string, keys: Keystroke[]): KeyCounts {
  const wrongGhosts = keys.filter((key) => key.isWrong).length;
  const accepts = keys.filter((key) => key.action !== "type").length;
  return { prompts: 1, characters: [...prompt].length, keys: keys.length, accepts, wrongGhosts };
}

export function sumCounts(counts: KeyCounts[]): KeyCounts {
  return counts.reduce(addFields, { prompts: 0, characters: 0, keys: 0, accepts: 0, wrongGhosts: 0 });
}

export function scoreOf({ prompts, characters, keys, wrongGhosts }: KeyCounts): TypingScore {
  if (prompts === 0) return { prompts, saved: 0, wrongGhostsPerPrompt: 0 };
  return { prompts, saved: 1 - keys / characters, wrongGhostsPerPrompt: wrongGhosts / prompts };
}

function isLongEnough(ghost: string): boolean {
  return [...ghost.slice(0, MIN_GHOST_CODE_POINTS * 2)].length >= MIN_GHOST_CODE_POINTS;
}

/** The rest of the first of the model's whole prompts that the draft begins. */
export function finishCandidate(draft: string, prompts: readonly string[]): string | undefined {
  return prompts.map((prompt) => (prompt.startsWith(draft) ? prompt.slice(draft.length).trimEnd() : "")).find(Boolean);
}
