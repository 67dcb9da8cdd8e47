import type { AcceptedVia, Candidate } from "../../machines/suggestion-types.ts";
import { UNSPACED } from "../history/tokens.ts";

const COMMAND_OR_SHELL_LINE = /^\s*[/!]/;
const OPEN_MENTION = /(?:^|[\s"'=])@(?:"[^"]*|\S*)$/;

export type SourceName = "asked" | "suggestion" | "local";

export interface Completion {
  /** What follows the draft. */
  text: string;
  /** The model's candidate that the text finishes, and its place among the others. */
  candidate?: Pick<Candidate, "kind" | "risk"> & { offer: string; index: number; of: number; isHeldBack: boolean };
  /** Whether Down goes on to the next candidate. */
  cycles?: boolean;
}

/** Somewhere that ghosts come from. A source that answers late returns nothing now, and asks for a repaint later. */
export interface GhostSource {
  readonly name: SourceName;
  /** Called on every frame, so it must not wait. */
  after(draft: string): Completion | undefined;
  /** Called on every frame, with whether the ghost on screen is this source's. */
  painted?(isShown: boolean): void;
  accepted?(via: AcceptedVia): void;
  /** Goes on to the next completion of this draft. False when there is no other. */
  cycle?(draft: string): boolean;
}

/** One reply of the model: whole prompts, the likeliest first. */
interface Reply {
  id: string;
  /** The draft that was sent with the request. */
  draft: string;
  candidates: readonly Candidate[];
}

interface ReplyFeed {
  reply(): Reply | undefined;
  /** Adds to the reply the candidates that were held back as unlikely, if there are any. */
  reveal?(): void;
  painted(isShown: boolean): void;
  accepted(via: AcceptedVia): void;
}

/** Finishes a draft with one of the model's candidates. */
export class CandidateSource implements GhostSource {
  readonly name: SourceName;
  private readonly feed: ReplyFeed;
  private cycled: { id: string; index: number; heldBackFrom: number } | undefined;

  constructor(name: SourceName, feed: ReplyFeed) {
    this.name = name;
    this.feed = feed;
  }

  after(draft: string): Completion | undefined {
    const reply = this.feed.reply();
    if (!reply) return undefined;
    const cycled = this.cycled?.id === reply.id ? this.cycled : undefined;
    const list = reply.candidates;
    const prompts = list.map(({ text }) => text);
    const found = finishCandidate(draft, prompts, cycled?.index);
    if (!found) return undefined;
    const { text, index } = found;
    const { kind, risk } = list[index] as Candidate;
    const place = {
      offer: reply.id,
      index,
      of: list.length,
      isHeldBack: index >= (cycled?.heldBackFrom ?? list.length),
    };
    return { text, candidate: { kind, risk, ...place }, cycles: draft === reply.draft };
  }

  painted(isShown: boolean): void {
    this.feed.painted(isShown);
  }

  accepted(via: AcceptedVia): void {
    this.feed.accepted(via);
  }

  cycle(draft: string): boolean {
    const before = this.feed.reply();
    if (draft !== (before?.draft ?? "")) return false;
    const next = (this.after(draft)?.candidate?.index ?? -1) + 1;
    const shown = before?.candidates.length ?? 0;
    if (next === shown) this.feed.reveal?.();
    const reply = this.feed.reply();
    if (!reply || (next === 1 && reply.candidates.length === 1)) return false;
    const heldBackFrom = this.cycled?.id === reply.id ? this.cycled.heldBackFrom : shown;
    this.cycled = { id: reply.id, index: next % reply.candidates.length, heldBackFrom };
    return true;
  }
}

/** The first of the model's whole prompts that the draft begins, trying the selected one first. */
export function finishCandidate(
  draft: string,
  prompts: readonly string[],
  selected = 0,
): { text: string; index: number } | undefined {
  for (const index of [selected, ...prompts.keys()]) {
    const prompt = prompts[index];
    const text = prompt?.startsWith(draft) && visiblePart(prompt.slice(draft.length));
    if (text) return { text, index };
  }
  return undefined;
}

/** A source that completes on this machine, and leaves to pi what pi completes. */
export function localSource(name: SourceName, complete: (draft: string) => string | undefined): GhostSource {
  return {
    name,
    after(draft) {
      if (COMMAND_OR_SHELL_LINE.test(draft) || endsInMention(draft)) return undefined;
      const text = visiblePart(complete(draft) ?? "");
      return text ? { text } : undefined;
    },
  };
}

/** Whether an `@` mention is still being typed. */
export function endsInMention(draft: string): boolean {
  return OPEN_MENTION.test(draft);
}

/** A ghost never ends in whitespace: nobody can see it, so no key may take it. */
export function visiblePart(ghost: string): string {
  return ghost.trimEnd();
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
