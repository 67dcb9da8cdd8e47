import type { Config } from "../../config/schema.ts";
import type { SessionEvent } from "../../events.ts";
import type { SeenGhost } from "../../proposal.ts";
import type { Costs } from "../choice.ts";
import { costsOf, type Observations, STRANGER, type TypingProfile, updated } from "./profile.ts";

/** Characters that come closer together than this were not typed so: a slow link or an input method held them back. */
const BURST_MS = 15;
/** More characters at once were pasted or recalled. */
const MAX_BURST = 12;
const PAUSE_MS = 2000;
/** A key that accepts again within this time is being held. */
const HELD_MS = 100;
const MAX_OBSERVATIONS = 500;

/** Learns how one person types from the editor's events. It reads no file and no clock, so a replay can drive it. */
export class Typist {
  profile = STRANGER;
  private readonly eagerness: () => Config["completion"]["eagerness"];
  private seen = nothingSeen();
  private draft = "";
  /** When the draft last changed. */
  private changedAt = Number.NEGATIVE_INFINITY;
  /** The characters that came last, together, and the time that they took. */
  private burst = { characters: 0, ms: 0 };
  /** The completion that is on screen: where it began, and the draft with all of it. */
  private ghost: { start: number; whole: string; isTaken: boolean } | undefined;
  private isAccepting = false;

  constructor(eagerness: Typist["eagerness"] = () => "normal") {
    this.eagerness = eagerness;
  }

  costs(): Costs {
    return costsOf(this.profile, this.eagerness(), this.seen.wrong);
  }

  /** `at` is in milliseconds. When the event sent a prompt, returns what that did to the profile, to be done to a stored one. */
  take(event: SessionEvent, at: number): ((profile: TypingProfile) => TypingProfile) | undefined {
    if (event.type === "frame_painted") this.painted(event.ghost);
    else if (event.type === "ghost_accepted") this.accepted(event.text, at - this.changedAt);
    else if (event.type === "draft_changed") this.changed(event.draft, at);
    else if (event.type === "draft_sent") return this.sent(event.isCommand);
    // Time spent in the list is not the cost of an accept.
    else if (event.type === "more_requested") this.changedAt = Number.NEGATIVE_INFINITY;
    return undefined;
  }

  private painted(ghost: SeenGhost | undefined): void {
    const whole = ghost?.source === "local" ? ghost.draft + ghost.text : undefined;
    if (whole !== this.ghost?.whole)
      this.ghost = whole ? { start: this.draft.length, whole, isTaken: false } : undefined;
  }

  private accepted(text: string, gap: number): void {
    this.isAccepting = true;
    if (gap >= HELD_MS && gap < PAUSE_MS) this.seen.acceptTimes.push(gap);
    if (!this.ghost) return;
    this.ghost.isTaken = true;
    this.seen.right.push({ length: text.length, outcome: "taken" });
  }

  private changed(draft: string, at: number): void {
    const { draft: before, ghost, isAccepting } = this;
    const gap = at - this.changedAt;
    const added = !isAccepting && draft.startsWith(before) ? draft.slice(before.length) : "";
    [this.draft, this.changedAt, this.isAccepting] = [draft, draft ? at : Number.NEGATIVE_INFINITY, false];
    if (gap >= BURST_MS) this.endBurst();
    // A letter that comes again may be a held key.
    if (added && !before.endsWith(added)) this.burst.characters += [...added.slice(0, 4 * MAX_BURST)].length;
    this.burst.ms += gap;

    if (!ghost || (draft.length > before.length && draft !== ghost.whole && ghost.whole.startsWith(draft))) return;
    this.ghost = undefined;
    if (!added || added.length > MAX_BURST) return;
    if (!draft.startsWith(ghost.whole)) this.seen.wrong++;
    // Over a slow link they may have typed it before they saw it.
    else if (!ghost.isTaken && gap >= BURST_MS)
      this.seen.right.push({ length: ghost.whole.length - ghost.start, outcome: "typedThrough" });
  }

  private endBurst(): void {
    const { characters, ms } = this.burst;
    const isTyped = characters > 0 && characters <= MAX_BURST && ms >= BURST_MS && ms / characters < PAUSE_MS;
    if (isTyped && this.seen.keyTimes.length < MAX_OBSERVATIONS) this.seen.keyTimes.push(ms / characters);
    this.burst = { characters: 0, ms: 0 };
  }

  private sent(isCommand: boolean): ReturnType<Typist["take"]> {
    this.endBurst();
    const [seen, eagerness] = [{ ...this.seen, characters: this.draft.length }, this.eagerness()];
    [this.draft, this.changedAt, this.ghost] = ["", Number.NEGATIVE_INFINITY, undefined];
    if (isCommand || seen.characters === 0) return undefined;
    const update = (profile: TypingProfile): TypingProfile => updated(profile, seen, eagerness);
    [this.profile, this.seen] = [update(this.profile), nothingSeen()];
    return update;
  }
}

function nothingSeen(): Observations {
  return { keyTimes: [], acceptTimes: [], right: [], wrong: 0, characters: 0 };
}
