import type { AcceptedVia, Candidate } from "../../machines/suggestion-types.ts";
import { UNSPACED } from "../history/tokens.ts";

/** A command or shell line, or an `@` mention that is still being typed: pi completes these itself. */
const OWNED_BY_PI = /^\s*[/!]|(?:^|[\s"'=])@(?:"[^"]*|\S*)$/;

export type SourceName = "asked" | "suggestion" | "localModel" | "local";

export interface Completion {
  /** What follows the draft. */
  text: string;
  /** The model's candidate that the text finishes, and its place among the others. */
  candidate?: Pick<Candidate, "kind" | "risk"> & { index: number; of: number };
}

/** Somewhere that ghosts come from. A source that answers late returns nothing now, and asks for a repaint later. */
export interface GhostSource {
  readonly name: SourceName;
  /** Called on every frame, so it must not wait. */
  after(draft: string): Completion | undefined;
  /** Called on every frame, with this source's completion if that is the one on screen. */
  painted?(completion: Completion | undefined): void;
  accepted?(completion: Completion, via: AcceptedVia): void;
}

/** The first of the model's whole prompts that the draft begins, trying the selected one first. */
export function finishCandidate(
  draft: string,
  prompts: readonly string[],
  selected = 0,
): { text: string; index: number } | undefined {
  for (const index of [selected, ...prompts.keys()]) {
    const prompt = prompts[index];
    if (prompt !== undefined && prompt.length > draft.length && prompt.startsWith(draft)) {
      return { text: prompt.slice(draft.length), index };
    }
  }
  return undefined;
}

/** A source that completes on this machine, and leaves to pi what pi completes. */
export function localSource(name: SourceName, complete: (draft: string) => string | undefined): GhostSource {
  return {
    name,
    after(draft) {
      const text = OWNED_BY_PI.test(draft) ? undefined : complete(draft);
      return text ? { text } : undefined;
    },
  };
}

/** The ghost's first word with the space before it. In scripts without spaces, the first dictionary word. */
export function nextWord(ghost: string): string {
  const word = /^\s*\S*/.exec(ghost)?.[0] ?? "";
  if (!UNSPACED.test(word)) return word;
  for (const { segment, index, isWordLike } of new Intl.Segmenter(undefined, { granularity: "word" }).segment(word)) {
    if (isWordLike) return word.slice(0, index + segment.length);
  }
  return word;
}
