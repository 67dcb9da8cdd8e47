import { finishCandidate, localSource, nextWord } from "../../ghost/sources.ts";

const MAX_SCORED_CODE_POINTS = 300;
const MIN_GHOST_CODE_POINTS = 2;

export interface Tally {
  prompts: number;
  characters: number;
  keys: number;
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
  const local = localSource("local", complete);
  let lastWrong: string | undefined;
  for (let draft = ""; draft.length < prompt.length; ) {
    const ghost = (finishCandidate(draft, candidates) ?? local.after(draft))?.text;
    const fits = (text: string): boolean => counts(text) && prompt.startsWith(text, draft.length);
    let key: Keystroke;
    if (ghost && fits(ghost)) {
      key = { draft, ghost, action: "accept", text: ghost, isWrong: false };
    } else if (ghost && fits(nextWord(ghost))) {
      key = { draft, ghost, action: "acceptWord", text: nextWord(ghost), isWrong: false };
    } else {
      const [text = ""] = prompt.slice(draft.length, draft.length + 2);
      const wrong = ghost && counts(ghost) ? draft + ghost : undefined;
      key = { draft, ghost, action: "type", text, isWrong: wrong !== undefined && wrong !== lastWrong };
      lastWrong = wrong;
    }
    yield key;
    draft += key.text;
  }
}

/** Types one prompt. A prompt too long to have been typed tallies nothing. */
export function tallyTyping(prompt: string, complete: Complete, candidates: string[] = []): Tally {
  const characters = prompt.length > MAX_SCORED_CODE_POINTS * 2 ? Number.POSITIVE_INFINITY : [...prompt].length;
  if (characters > MAX_SCORED_CODE_POINTS) return sumTallies([]);
  const keys = [...keystrokes(prompt, complete, candidates)];
  return { prompts: 1, characters, keys: keys.length, wrongGhosts: keys.filter((key) => key.isWrong).length };
}

export function sumTallies(tallies: Tally[]): Tally {
  const sum = (field: keyof Tally): number => tallies.reduce((total, tally) => total + tally[field], 0);
  return { prompts: sum("prompts"), characters: sum("characters"), keys: sum("keys"), wrongGhosts: sum("wrongGhosts") };
}

export function scoreOf({ prompts, characters, keys, wrongGhosts }: Tally): TypingScore {
  if (prompts === 0) return { prompts, saved: 0, wrongGhostsPerPrompt: 0 };
  return { prompts, saved: 1 - keys / characters, wrongGhostsPerPrompt: wrongGhosts / prompts };
}

function counts(ghost: string): boolean {
  return [...ghost.slice(0, MIN_GHOST_CODE_POINTS * 2)].length >= MIN_GHOST_CODE_POINTS;
}
