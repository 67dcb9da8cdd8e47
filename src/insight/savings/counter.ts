import type { SessionEvent } from "../../events.ts";
import type { GhostSourceName, SeenGhost } from "../../proposal.ts";
import { type GhostCounts, NO_GHOSTS, type Tally } from "./tally.ts";

/** One key inserts at most an emoji. More than that was pasted or recalled. */
const MAX_TYPED_UNITS = 2;

/** One key put a ghost's text at offset `at`, the end of the draft. */
interface Acceptance {
  source: GhostSourceName;
  at: number;
}

/** A stretch of the draft, and how it got there. */
interface Span {
  length: number;
  origin: "typed" | "pasted" | Acceptance;
}

/** The ghost that was last on screen, and what has been counted of it. */
type ShownGhost = SeenGhost & { counted: Set<keyof GhostCounts> };

/** Follows the editor's events, and counts what the ghosts saved in each prompt. */
export class TypingCounter {
  private draft = "";
  private spans: Span[] = [];
  private accepting: Acceptance | undefined;
  private ghost: ShownGhost | undefined;
  private ghosts: Tally["ghosts"] = {};

  /** Returns a tally when the event sent a prompt. Ghosts over abandoned drafts are counted in the next one. */
  take(event: SessionEvent): Tally | undefined {
    switch (event.type) {
      case "frame_painted":
        return event.ghost && void this.painted(event.ghost);
      case "ghost_accepted":
        this.accepting = { source: event.ghost.source, at: event.ghost.draft.length };
        return void this.countGhostOnce("accepted");
      case "draft_changed":
        return void this.changed(event.draft);
      case "draft_sent":
        return this.sent(event.draft, event.isCommand);
    }
  }

  private painted(ghost: SeenGhost): void {
    this.ghost = { ...ghost, counted: this.ghost?.id === ghost.id ? this.ghost.counted : new Set() };
    this.countGhostOnce("shown");
  }

  private changed(draft: string): void {
    const { accepting, draft: before } = this;
    this.accepting = undefined;
    if (draft === before) return;
    const { start, removed, inserted } = accepting
      ? { start: accepting.at, removed: before.length - accepting.at, inserted: draft.length - accepting.at }
      : difference(before, draft);
    const origin = accepting ?? (inserted > MAX_TYPED_UNITS ? "pasted" : "typed");
    if (this.ghost?.draft !== before) this.ghost = undefined;
    else if (origin === "typed" && inserted > 0) this.countGhostOnce("typedOver");
    this.spans = joinSpans([
      ...sliceSpans(this.spans, 0, start),
      { length: inserted, origin },
      ...sliceSpans(this.spans, start + removed, before.length),
    ]);
    this.draft = draft;
  }

  private sent(text: string, isCommand: boolean): Tally | undefined {
    if (text.trim() !== this.draft.trim()) this.changed(text);
    const prompt = this.draft.trim();
    const start = this.draft.length - this.draft.trimStart().length;
    const spans = sliceSpans(this.spans, start, start + prompt.length);
    [this.draft, this.spans, this.ghost] = ["", [], undefined];
    const acceptances = new Set(spans.flatMap(({ origin }) => (typeof origin === "string" ? [] : origin)));
    if (acceptances.size === 0 && (prompt === "" || isCommand)) return undefined;

    let [characters, offset] = [0, 0];
    for (const { length, origin } of spans) {
      offset += length;
      if (origin === "pasted") continue;
      const codePoints = [...prompt.slice(offset - length, offset)].length;
      characters += codePoints;
      if (origin !== "typed") this.countsOf(origin.source).characters += codePoints;
    }
    for (const { source } of acceptances) this.countsOf(source).keys++;
    const { ghosts } = this;
    this.ghosts = {};
    return { prompts: 1, characters, ghosts, spend: {} };
  }

  private countGhostOnce(what: keyof GhostCounts): void {
    if (!this.ghost || this.ghost.counted.has(what)) return;
    this.ghost.counted.add(what);
    this.countsOf(this.ghost.source)[what]++;
  }

  private countsOf(source: GhostSourceName): GhostCounts {
    this.ghosts[source] ??= { ...NO_GHOSTS };
    return this.ghosts[source];
  }
}

export function isCounted(event: SessionEvent): boolean {
  return event.type === "frame_painted"
    ? event.isNew
    : ["ghost_accepted", "draft_changed", "draft_sent"].includes(event.type);
}

/** The one splice that turns `before` into `after`. */
function difference(before: string, after: string): { start: number; removed: number; inserted: number } {
  const shorter = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < shorter && before[start] === after[start]) start++;
  while (end < shorter - start && before.at(-1 - end) === after.at(-1 - end)) end++;
  return { start, removed: before.length - start - end, inserted: after.length - start - end };
}

function sliceSpans(spans: Span[], from: number, to: number): Span[] {
  let end = 0;
  return spans.flatMap(({ length, origin }) => {
    end += length;
    const kept = Math.min(end, to) - Math.max(end - length, from);
    return kept > 0 ? { length: kept, origin } : [];
  });
}

/** Joins neighbours of one origin, so that the list does not grow with every key. */
function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const span of spans) {
    const last = joined.at(-1);
    if (last?.origin === span.origin) last.length += span.length;
    else if (span.length > 0) joined.push(span);
  }
  return joined;
}
