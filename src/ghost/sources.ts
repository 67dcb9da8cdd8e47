import type { Completion } from "../completion/index.ts";
import type { Settings } from "../config/settings.ts";
import type { Ghost, GhostSourceName } from "../events.ts";
import type { CandidateList, Suggestion } from "../suggestion/index.ts";
import type { GhostState } from "./state.ts";

export interface GhostFeatures {
  suggestion: Pick<Suggestion, "suggested" | "answerTo" | "asked" | "freeOffer" | "allFree" | "markedTexts">;
  completion: Pick<Completion, "complete" | "alternatives" | "spelling" | "lastReply">;
}

export type Continuation = Pick<Ghost, "text" | "candidate" | "cycles">;

/** Somewhere that ghosts come from. A source that answers late returns nothing now, and asks for a repaint later. */
export interface GhostSource {
  name: GhostSourceName;
  /** Called on every frame, so it must not wait. */
  after(draft: string, state: GhostState): Continuation | undefined;
  /** All that it has for this draft, the likeliest first, for Down. */
  all(draft: string): Continuation[];
}

/** The first that answers wins. */
export function ghostSources({ suggestion, completion }: GhostFeatures, settings: Settings): GhostSource[] {
  const isLocalOn = (): boolean => settings.current().completion.enabled;
  return [
    candidateSource("asked", () => {
      const { status, draft, candidates } = suggestion.asked();
      return status === "ready" ? listOf(candidates, draft) : undefined;
    }),
    candidateSource("free", () => listOf(suggestion.freeOffer("before"))),
    candidateSource("suggestion", (draft) => suggestion.answerTo(draft) ?? suggestion.suggested()),
    candidateSource("free", () => listOf(suggestion.freeOffer("after"))),
    { ...candidateSource("free", () => listOf(suggestion.allFree())), after: () => undefined },
    {
      name: "local",
      after(draft, { dismissedAt }) {
        const text = isLocalOn() && dismissedAt === undefined && completion.complete(draft)?.trimEnd();
        return text ? { text } : undefined;
      },
      all: (draft) =>
        (isLocalOn() ? completion.alternatives(draft) : []).map((whole) => ({ text: whole.slice(draft.length) })),
    },
  ];
}

function listOf(candidates: CandidateList["candidates"], draft = ""): CandidateList {
  return { id: candidates.map(({ text }) => text).join("\n"), draft, candidates };
}

/** Finishes a draft with whole prompts. */
function candidateSource(name: GhostSourceName, listFor: (draft: string) => CandidateList | undefined): GhostSource {
  const all = (draft: string): Continuation[] => {
    const { id = "", candidates = [], draft: sent } = listFor(draft) ?? {};
    return candidates.flatMap(({ text: prompt, kind, risk, isUnlikely }, index) => {
      const text = finishCandidate(draft, [prompt]);
      const candidate = { kind, risk, isUnlikely, offer: id, index, of: candidates.length };
      return text ? { text, candidate, cycles: draft === sent } : [];
    });
  };
  return { name, all, after: (draft) => all(draft)[0] };
}

/** The rest of the first of the model's whole prompts that the draft begins. */
export function finishCandidate(draft: string, prompts: readonly string[]): string | undefined {
  return prompts.map((prompt) => (prompt.startsWith(draft) ? prompt.slice(draft.length).trimEnd() : "")).find(Boolean);
}
