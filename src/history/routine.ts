import { GAP } from "../safety/text.ts";
import { keyOf } from "./habits.ts";
import type { PastPrompt } from "./learnable.ts";
import type { Origin } from "./rare-words.ts";

/** From this probability on, a prompt is offered unasked. */
export const LIKELY_ROUTINE = 1 / 3;
const WINDOW = 1500;
const MAX_LENGTH = 300;
/** Each time that a moment comes round, the earlier times count this much less. */
const DECAY = 0.85;
/** As if the moment had also been followed so many times by something else. */
const DOUBT = 1.5;
/** The mean of a prompt's shares understates how often it follows. tools/tune/routine.ts checks the result. */
const SCALE = 1.7;
const MAX_PROBABILITY = 0.9;
const REPLY_END = 400;
const STEP = /\b(?:commit|push|review|merge|test|plan|implement|fix|pr|release|deploy)(?=s?\b)/g;
/** What the end of a reply reports. The first that fits counts. */
const OUTCOMES = {
  pullRequest: /\b(?:pr|pull request)\b.{0,30}\b(?:created|opened|open|ready)\b|\/pull\/\d/,
  pushed: /\bpushed\b/,
  committed: /\bcommitted\b|\bcommit\b.{0,12}\b[\da-f]{7}\b/,
  passed: /\b(?:tests?|checks?|suite)\b.{0,30}\b(?:pass|green)|\d+ pass/,
  asked: /[?？]\W{0,3}$/,
};

/** Where a conversation stands when its next prompt is due. */
export interface Moment {
  /** Undefined in a new session. */
  prompt: string | undefined;
  reply: string;
}

export interface Likely {
  text: string;
  probability: number;
  /** It has been sent in this project. */
  isOwn: boolean;
}

interface Sent {
  text: string;
  key: string;
  project: string;
  cues: string[];
}

/** What a person sends after what. It reads no file and no clock. */
export class Routine {
  private readonly sent: Sent[] = [];
  private readonly lastBySession = new Map<string, string>();

  /** Call in time order. */
  add({ text, reply }: PastPrompt, { project, session }: Origin): void {
    // A reply shows that something came before, though it was not learned.
    const prompt = this.lastBySession.get(session) ?? (reply ? "" : undefined);
    this.lastBySession.set(session, text);
    if (this.sent.push({ text, key: keyOf(text), project, cues: cuesOf({ prompt, reply }, project) }) > 2 * WINDOW)
      this.sent.splice(0, WINDOW);
  }

  /** The prompts that have been sent more than once, the likeliest at this moment first, and then the commonest. */
  after(moment: Moment, project: string): Likely[] {
    const recent = this.sent.slice(-WINDOW).reverse();
    const found = new Map<string, Likely & { count: number }>();
    for (const { key, text, project: sentIn } of recent) {
      const known = found.get(key) ?? { text, probability: 0, count: 0, isOwn: false };
      found.set(key, { ...known, count: known.count + 1, isOwn: known.isOwn || sentIn === project });
    }
    // A cue that is new counts too, as one that nothing has followed.
    const lists = cuesOf(moment, project).map((cue) => recent.filter(({ cues }) => cues.includes(cue)));
    for (const [key, share] of lists.flatMap(sharesIn)) {
      const known = found.get(key);
      if (known) known.probability = Math.min(MAX_PROBABILITY, known.probability + (SCALE * share) / lists.length);
    }
    return [...found.values()]
      .filter(
        ({ text, count }) => count > 1 && text.length <= MAX_LENGTH && !text.includes(GAP) && !/[\n\t]/.test(text),
      )
      .sort((a, b) => b.probability - a.probability || b.count - a.count);
  }
}

/** The ways in which one moment can be like another. */
function cuesOf({ prompt, reply }: Moment, project: string): string[] {
  if (prompt === undefined) return ["any", "first", `first in ${project}`];
  const end = reply.slice(-REPLY_END).toLowerCase();
  const outcome = Object.entries(OUTCOMES).find(([, pattern]) => pattern.test(end))?.[0];
  const stepsIn = (text: string): string => [...new Set(text.toLowerCase().match(STEP))].join();
  return [
    "any",
    `prompt ${keyOf(prompt)}`,
    `prompt ${keyOf(prompt)}, ${outcome}`,
    `asked for ${stepsIn(prompt.slice(0, 80))}, ${outcome}`,
    `spoke of ${stepsIn(end.slice(-120))}, ${outcome}`,
    `ended in ${end
      .slice(-60)
      .match(/\p{L}+/gu)
      ?.slice(-3)}`,
  ];
}

/** Each prompt's share of a list, newest first. */
function sharesIn(list: Sent[]): [key: string, share: number][] {
  const weights = new Map<string, number>();
  let total = DOUBT;
  for (const [age, { key }] of list.entries()) {
    weights.set(key, (weights.get(key) ?? 0) + DECAY ** age);
    total += DECAY ** age;
  }
  return [...weights].map(([key, weight]) => [key, weight / total]);
}
