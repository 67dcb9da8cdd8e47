import type { Candidate, Risk } from "../machines/suggestion-types.ts";
import type { CheckedText } from "./safety/checked.ts";

/** How a ghost was paid for. Savings are stored under these names. */
export const GHOST_SOURCES = ["suggestion", "asked", "free", "local"] as const;

export type GhostSourceName = (typeof GHOST_SOURCES)[number];

/**
 * Who wrote a text. `user`: an earlier prompt or `!` line, word for word. `routine`: the usual first prompt.
 * `failure`: we did, after a `!` line failed. `predictor`: local completion put it together.
 * `agent`: a passage of its reply, to quote.
 */
export type Author = "model" | "user" | "routine" | "failure" | "extension" | "predictor" | "agent";

/** An everyday step is only named, so that `careful` is still read. */
export type Mark = "careful" | "push" | "pull request" | "push, pull request";

/** What a source would like to offer. Only the gate, in ghost/gate.ts, decides. */
export interface Proposal extends Partial<Omit<Candidate, "text">> {
  /** The whole prompt, with the draft that it continues. */
  prompt: string;
  source: GhostSourceName;
  author: Author;
  /** Where the user typed it, if that is known. */
  project?: string;
  isUnlikely?: boolean;
  /** Esc has hidden it. */
  isDismissed?: boolean;
  /** Only on one that has been through the gate before. */
  id?: number;
}

/** A proposal that the gate has admitted, as it is drawn after a draft. */
export interface Ghost extends Proposal {
  /** It stays the same while the ghost is typed along, or taken word by word. */
  id: number;
  draft: string;
  text: CheckedText;
  risk: Risk;
  mark: Mark | undefined;
}

/** What is counted and learned of a ghost. */
export type SeenGhost = Pick<Ghost, "id" | "source" | "draft"> & { text: string };

export function propose({ text, ...candidate }: Candidate, source: GhostSourceName, author: Author): Proposal {
  return { ...candidate, prompt: text, source, author };
}

/** Whether it is only in Down's list, and is not the ghost until it is chosen there. */
export function isHeldBack({ isUnlikely, isDismissed }: Proposal): boolean {
  return isUnlikely === true || isDismissed === true;
}
