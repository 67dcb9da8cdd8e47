import { learnablePrompt, learnableReply } from "./learnable.ts";
import type { TurnContext } from "./turn-context.ts";

export interface PastPrompt {
  time: number;
  text: string;
  reply: string;
}

export function pastPrompt(prompt: string, reply: string, time: number): PastPrompt {
  return { time, text: learnablePrompt(prompt), reply: learnableReply(reply, 300) };
}

export class Predictor {
  project = "";
  private readonly prompts: string[] = [];
  learn(prompt: PastPrompt, _project: string): void {
    this.prompts.push(prompt.text);
  }
  setTurn(_context: TurnContext): void {}
  setCandidates(_texts: string[]): void {}
  complete(draft: string): string | undefined {
    return draft ? this.prompts.findLast((prompt) => prompt.startsWith(draft))?.slice(draft.length) : undefined;
  }
  habits(_reply: string): { repeated: string[]; afterSimilar: { reply: string; prompt: string }[] } {
    return { repeated: [], afterSimilar: [] };
  }
}
