import type { Candidate } from "../../machines/suggestion-types.ts";
import type { Completion } from "../completion/index.ts";
import type { Settings } from "../config/settings.ts";
import type { Ghost, GhostSourceName } from "../events.ts";
import type { CandidateList, Suggestion } from "../suggestion/index.ts";
import type { GhostState } from "./state.ts";

export interface GhostFeatures {
  suggestion: Pick<Suggestion, "suggested" | "asked" | "markedTexts">;
  completion: Pick<Completion, "complete" | "spelling" | "lastReply">;
}

export type Continuation = Pick<Ghost, "text" | "candidate" | "cycles">;

/** Somewhere that ghosts come from. A source that answers late returns nothing now, and asks for a repaint later. */
export interface GhostSource {
  name: GhostSourceName;
  /** Called on every frame, so it must not wait. */
  after(draft: string, state: GhostState): Continuation | undefined;
  /** The whole prompts that Down goes through. */
  list?(): CandidateList | undefined;
}

/** The first that answers wins. */
export function ghostSources({ suggestion, completion }: GhostFeatures, settings: Settings): GhostSource[] {
  return [
    candidateSource("asked", () => {
      const { status, draft, candidates } = suggestion.asked();
      return status === "ready" ? { id: candidates.map(({ text }) => text).join("\n"), draft, candidates } : undefined;
    }),
    candidateSource("suggestion", () => suggestion.suggested()),
    {
      name: "local",
      after(draft, { dismissedAt }) {
        const text =
          settings.current().completion.enabled && dismissedAt === undefined && completion.complete(draft)?.trimEnd();
        return text ? { text } : undefined;
      },
    },
  ];
}

/** Finishes a draft with one of the model's candidates. */
function candidateSource(name: GhostSourceName, list: () => CandidateList | undefined): GhostSource {
  return {
    name,
    list,
    after(draft, { selection }) {
      const { id = "", candidates = [], draft: sent } = list() ?? {};
      const selected = selection?.offer === id ? selection : undefined;
      const prompts = candidates.map(({ text }) => text);
      const found = finishCandidate(draft, prompts, selected?.index);
      if (!found) return undefined;
      const { text, index } = found;
      const { kind, risk } = candidates[index] as Candidate;
      const isUnlikely = index >= (selected?.unlikelyFrom ?? candidates.length);
      return {
        text,
        candidate: { kind, risk, offer: id, index, of: candidates.length, isUnlikely },
        cycles: draft === sent,
      };
    },
  };
}

/** The first of the model's whole prompts that the draft begins, trying the selected one first. */
export function finishCandidate(
  draft: string,
  prompts: readonly string[],
  selected = 0,
): { text: string; index: number } | undefined {
  for (const index of [selected, ...prompts.keys()]) {
    const prompt = prompts[index];
    const text = prompt?.startsWith(draft) && prompt.slice(draft.length).trimEnd();
    if (text) return { text, index };
  }
  return undefined;
}
