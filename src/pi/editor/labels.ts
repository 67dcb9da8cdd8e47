import type { Remembered } from "../../config/remembered.ts";
import type { Config } from "../../config/schema.ts";
import type { Ghost } from "../../proposal.ts";

const HINTS = { perSession: 3, ever: 9, untilAccepted: 3 };

export interface LabelOptions {
  setting: Config["suggestion"]["ghostLabels"];
  /** Whether the terminal can draw a ghost differently from typed text. */
  hasStyles: boolean;
  /** The accept key's name, when this ghost is to carry the hint. */
  hintKey?: string;
  /** The name of the key that opens the list. */
  listKey?: string;
  /** How many suggestions follow this draft, if the ghost is the first of them. */
  count?: number;
  /** What became of an ask. It takes the place of the ghost's name. */
  note?: string;
}

/** What may follow a ghost, longest first. The last is "" for a ghost that needs no label. */
export function labelsFor(
  ghost: Ghost,
  { setting, hasStyles, hintKey, listKey, count = 0, note }: LabelOptions,
): string[] {
  // A captured pane loses the faint text too, and there the model's words must not pass for the user's.
  const isNamed = setting === "always" || (setting === "auto" && (ghost.source !== "local" || !hasStyles));
  const name = note ?? (ghost.kind === "correction" ? "course correction" : isNamed && nameOf(ghost));
  const hasOthers = count > 1 && !note;
  const counted = name && hasOthers ? `${name} 1/${count}` : name;
  const caution = ghost.mark;
  const hint = setting !== "never" && hintKey && `${hintKey} accepts`;
  const labels = [
    [counted, caution, hint, hint && hasOthers && listKey && `${listKey} for more`],
    [counted, caution, hint],
    [counted, caution],
    [name, caution],
  ].map((parts) => parts.filter((part) => part).join(" · "));
  return labels.map((label) => label && `‹${label}›`);
}

function nameOf({ source, author, isUnlikely }: Ghost): string {
  if (author === "agent") return "quote";
  if (source === "local") return "completion";
  return isUnlikely ? "unlikely" : "suggested";
}

/** Which ghosts name the accept key. The model's and local ones are counted apart, since local ones come so fast. */
export class Hints {
  private readonly remembered: Remembered;
  private readonly session = { suggestionHints: { count: 0, last: 0 }, completionHints: { count: 0, last: 0 } };

  constructor(remembered: Remembered) {
    this.remembered = remembered;
  }

  isDue(ghost: Ghost): boolean {
    if (this.remembered.count("ghostsAccepted") >= HINTS.untilAccepted) return false;
    const [kind, id] = identify(ghost);
    const { count, last } = this.session[kind];
    return id === last || (count < HINTS.perSession && this.remembered.count(kind) < HINTS.ever);
  }

  shown(ghost: Ghost): void {
    const [kind, id] = identify(ghost);
    if (id === this.session[kind].last) return;
    this.session[kind] = { count: this.session[kind].count + 1, last: id };
    this.remembered.increment(kind, HINTS.ever);
  }

  accepted(): void {
    this.remembered.increment("ghostsAccepted", HINTS.untilAccepted);
  }
}

function identify({ source, id }: Ghost): [kind: "suggestionHints" | "completionHints", id: number] {
  return [source === "local" ? "completionHints" : "suggestionHints", id];
}
