import { GAP } from "../safety/text.ts";
import { keyOf } from "./habits.ts";
import type { PastPrompt } from "./learnable.ts";
import type { Origin } from "./rare-words.ts";

const MIN_PROBABILITY = 1 / 3;
const MAX_LENGTH = 300;
const MAX_SESSIONS = 50;
/** Each session counts this much less than the one after it. */
const DECAY = 0.85;
/** It is as if this many more sessions had opened with something else. */
const DOUBT = 1.5;

export interface UsualPrompt {
  text: string;
  probability: number;
}

/** The prompts with which each project's sessions have opened. It reads no file and no clock. */
export class FirstPrompts {
  private readonly sessions = new Set<string>();
  private readonly byProject = new Map<string, string[]>();

  /** Call in time order. */
  add({ text, reply }: PastPrompt, { project, session }: Origin): void {
    if (this.sessions.has(session)) return;
    this.sessions.add(session);
    // A reply shows that another prompt came first, though it was not learned.
    if (!reply) this.byProject.set(project, [text, ...(this.byProject.get(project) ?? [])].slice(0, MAX_SESSIONS));
  }

  /** The prompt that is likely to open the project's next session, if it has opened at least two. */
  usual(project: string): UsualPrompt | undefined {
    const groups = new Map<string, { text: string; count: number; weight: number }>();
    let total = DOUBT;
    for (const [age, text] of (this.byProject.get(project) ?? []).entries()) {
      const group = groups.get(keyOf(text)) ?? { text, count: 0, weight: 0 };
      groups.set(keyOf(text), { text: group.text, count: group.count + 1, weight: group.weight + DECAY ** age });
      total += DECAY ** age;
    }
    const [best] = [...groups.values()].sort((a, b) => b.weight - a.weight);
    if (!best || best.count < 2 || best.weight / total < MIN_PROBABILITY) return undefined;
    const isWholeLine = best.text.length <= MAX_LENGTH && !best.text.includes(GAP) && !/[\n\t]/.test(best.text);
    return isWholeLine ? { text: best.text, probability: best.weight / total } : undefined;
  }
}
