import type { SessionEvent } from "../../events.ts";
import type { Costs } from "../choice.ts";
import { DraftTracker, type TrackedPrompt } from "./draft-tracker.ts";
import { costsOf, DEFAULT_PROFILE, type Eagerness, updated } from "./profile.ts";

/** Learns how one person types, and says what a ghost costs them. */
export class Typist {
  profile = DEFAULT_PROFILE;
  readonly tracker = new DraftTracker();
  readonly eagerness: () => Eagerness;

  constructor(eagerness: () => Eagerness = () => "normal") {
    this.eagerness = eagerness;
  }

  costs(): Costs {
    return costsOf(this.profile, this.eagerness(), this.tracker.seen.wrong);
  }

  /** `at` is in milliseconds. If the event sent a prompt, it learns from that, and returns what was seen. */
  take(event: SessionEvent, at: number): TrackedPrompt | undefined {
    const seen = this.tracker.take(event, at);
    if (seen) this.profile = updated(this.profile, seen, this.eagerness());
    return seen;
  }
}
