import type { EventOfType, SessionEvent } from "../../events.ts";
import type { GhostSourceName, SeenGhost } from "../../proposal.ts";
import { commonStart } from "../../safety/text.ts";
import { type GhostCounts, NO_GHOSTS, type Tally } from "../../tally.ts";
import type { Observations } from "./profile.ts";

/** One key inserts at most an emoji. More than that was pasted or recalled. */
const MAX_KEY_UNITS = 2;
/** Characters that come closer together than `ms` were held back by a slow link or an input method, if they are few. */
const BURST = { ms: 15, characters: 12 };
const PAUSE_MS = 2000;
/** A key that accepts again within this time is being held. */
const HELD_MS = 100;
const NEVER = Number.NEGATIVE_INFINITY;

/** How a character got into the draft. All that one key accepted share one object. */
type Origin = "typed" | "pasted" | { source: GhostSourceName };

/** What was seen while a prompt was written: `tally` is for the savings, and the rest for the typing profile. */
export type TrackedPrompt = Observations & { tally: Tally };

/** Follows the draft through the editor's events. It reads no file and no clock, so a replay can drive it. */
export class DraftTracker {
  /** The draft as it is now. pi's own `getEditorText` would expand the marker of a large paste. */
  draft = "";
  /** The draft, if every change to it came from a typed key or an accepted ghost. Otherwise it is empty. */
  typed = "";
  /** What has been seen in this draft. The tally also covers the drafts that were abandoned since the last prompt. */
  seen = nothingSeen();
  /** The origin of each code unit of the draft. */
  private origins: Origin[] = [];
  private changedAt = NEVER;
  /** The characters that came last, together, and the time that they took. */
  private burst = { characters: 0, ms: 0 };
  /** The ghost on screen, with its length when it appeared. */
  private ghost: (SeenGhost & { length: number }) | undefined;
  private accepting: Origin | undefined;
  /** What has been counted of each ghost, by its id. */
  private readonly counted = new Set<string>();

  /** `at` is in milliseconds. Returns what was seen if the event sent a prompt. */
  take(event: SessionEvent, at: number): TrackedPrompt | undefined {
    if (event.type === "frame_painted") this.painted(event.ghost);
    else if (event.type === "ghost_accepted") this.accepted(event, at - this.changedAt);
    else if (event.type === "draft_changed") this.changed(event, at);
    else if (event.type === "draft_sent") return this.sent(event);
    // Another extension may have set the draft, of which no event tells.
    else if (event.type === "ask_pressed" || event.type === "typing_paused") this.edit(event.draft);
    // Time spent in the list is not the cost of an accept.
    else if (event.type === "more_requested") this.changedAt = NEVER;
    return undefined;
  }

  private painted(ghost: SeenGhost | undefined): void {
    const first = this.ghost?.id === ghost?.id ? this.ghost : undefined;
    this.ghost = ghost && { ...ghost, length: first?.length ?? ghost.text.length };
    if (ghost) this.countOnce(ghost, "shown");
  }

  private accepted({ ghost, text }: EventOfType<"ghost_accepted">, gap: number): void {
    this.edit(ghost.draft);
    this.accepting = { source: ghost.source };
    this.countOnce(ghost, "accepted");
    if (gap >= HELD_MS && gap < PAUSE_MS) this.seen.acceptTimes.push(gap);
    if (ghost.source === "local") this.seen.right.push({ length: text.length, outcome: "taken" });
  }

  private changed({ draft, isTyped }: EventOfType<"draft_changed">, at: number): void {
    const { draft: before, ghost, accepting } = this;
    const gap = at - this.changedAt;
    // An accept may repair the case of what was typed, which keeps its origin.
    if (accepting) this.draft = draft.slice(0, before.length);
    const inserted = this.edit(draft, accepting);
    [this.typed, this.changedAt, this.accepting] = [isTyped ? draft : "", draft ? at : NEVER, undefined];
    const added =
      !accepting && inserted <= BURST.characters && draft.startsWith(before) ? draft.slice(before.length) : "";
    if (gap >= BURST.ms) this.endBurst();
    // A letter that comes again may be a held key.
    if (!before.endsWith(added)) this.burst.characters += [...added].length;
    this.burst.ms += gap;
    if (!draft) this.abandon();

    if (!ghost) return;
    if (ghost.draft === before && added && inserted <= MAX_KEY_UNITS) this.countOnce(ghost, "typedOver");
    const whole = ghost.draft + ghost.text;
    if (draft.length > before.length && draft !== whole && whole.startsWith(draft)) return;
    this.ghost = undefined;
    if (!added || ghost.source !== "local") return;
    if (!draft.startsWith(whole)) this.seen.wrong++;
    // Over a slow link they may have typed it before they saw it.
    else if (gap >= BURST.ms && !this.counted.has(`${ghost.id} accepted`))
      this.seen.right.push({ length: ghost.length, outcome: "typedThrough" });
  }

  /** Takes the change for one splice, and returns how much that inserted. */
  private edit(draft: string, origin?: Origin): number {
    const { draft: before, origins } = this;
    const shorter = Math.min(before.length, draft.length);
    const start = commonStart(before, draft);
    let end = 0;
    while (end < shorter - start && before.at(-1 - end) === draft.at(-1 - end)) end++;
    const length = draft.length - start - end;
    const inserted = Array<Origin>(length).fill(origin ?? (length > MAX_KEY_UNITS ? "pasted" : "typed"));
    [this.draft, this.origins] = [draft, origins.slice(0, start).concat(inserted, origins.slice(before.length - end))];
    return length;
  }

  /** A draft that never became a prompt teaches nothing. */
  private abandon(): void {
    this.endBurst();
    this.seen = { ...nothingSeen(), tally: this.seen.tally };
  }

  private endBurst(): void {
    const { characters, ms } = this.burst;
    if (characters > 0 && characters <= BURST.characters && ms >= BURST.ms && ms / characters < PAUSE_MS)
      this.seen.keyTimes.push(ms / characters);
    this.burst = { characters: 0, ms: 0 };
  }

  private sent({ draft, isCommand }: EventOfType<"draft_sent">): TrackedPrompt | undefined {
    this.endBurst();
    this.edit(draft);
    const prompt = draft.trim();
    const all = this.origins.slice(draft.indexOf(prompt));
    const origins = Array.from(prompt.matchAll(/./gsu), ({ index }) => all[index] ?? "pasted");
    const accepted = origins.filter((origin) => typeof origin !== "string");
    [this.draft, this.typed, this.origins, this.changedAt, this.ghost] = ["", "", [], NEVER, undefined];
    this.counted.clear();
    if (accepted.length === 0 && (prompt === "" || isCommand)) return void this.abandon();

    for (const { source } of accepted) this.countsOf(source).characters++;
    for (const { source } of new Set(accepted)) this.countsOf(source).keys++;
    const { seen } = this;
    seen.tally.characters = origins.filter((origin) => origin !== "pasted").length;
    this.seen = nothingSeen();
    return { ...seen, characters: draft.length };
  }

  private countOnce({ id, source }: SeenGhost, what: keyof GhostCounts): void {
    if (!this.counted.has(`${id} ${what}`)) this.countsOf(source)[what]++;
    this.counted.add(`${id} ${what}`);
  }

  private countsOf(source: GhostSourceName): GhostCounts {
    this.seen.tally.ghosts[source] ??= { ...NO_GHOSTS };
    return this.seen.tally.ghosts[source];
  }
}

function nothingSeen(): TrackedPrompt {
  const tally = { prompts: 1, characters: 0, ghosts: {}, spend: {} };
  return { keyTimes: [], acceptTimes: [], right: [], wrong: 0, characters: 0, tally };
}
