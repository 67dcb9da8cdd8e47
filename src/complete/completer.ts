import type { Project } from "../base/project.ts";
import type { TurnContext } from "./turn-context.ts";

export { type TurnContext, turnContextOf } from "./turn-context.ts";

export interface Habits {
  repeated: string[];
  afterSimilar: { reply: string; prompt: string }[];
}

export interface Completer {
  /** Reads the history in the background. Never rejects. */
  load(): Promise<void>;
  /** Call after each turn, resume and branch change. */
  setTurn(context: TurnContext): void;
  /** The model's candidates, as evidence. */
  setCandidates(texts: string[]): void;
  /** A prompt just sent. */
  learn(prompt: string): void;
  /** The ghost after the draft, which may be empty. The same draft gets the same answer. */
  complete(draft: string): string | undefined;
  /** From this project's prompts only, so fit to send to a provider. */
  habits(reply: string): Habits;
  stop(): Promise<void>;
}

export interface CompleterDeps {
  project: Project;
  /** pi's sessions root, which has a folder for each project. */
  sessionsDir: string;
  currentSessionFile: string | undefined;
  scope(): "all" | "project";
  defect(error: unknown): void;
}

export function createCompleter(_deps: CompleterDeps): Completer {
  let prompts: string[] = [];
  return {
    load: async () => {},
    setTurn: (context) => {
      prompts = [...context.prompts];
    },
    setCandidates: () => {},
    learn: (prompt) => void prompts.push(prompt),
    complete: (draft) =>
      draft ? prompts.findLast((prompt) => prompt.startsWith(draft))?.slice(draft.length) : undefined,
    habits: () => ({ repeated: [], afterSimilar: [] }),
    stop: async () => {},
  };
}
