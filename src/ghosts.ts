import { wantsHint } from "../machines/suggestion-rules.ts";
import type { AcceptedVia } from "../machines/suggestion-types.ts";
import { plainText } from "./base/text.ts";
import type { Completer } from "./complete/completer.ts";
import { ghostFor, nextWord } from "./complete/ghost.ts";
import type { Config } from "./config/schema.ts";
import { riskOf } from "./suggest/risk.ts";
import type { Suggesting } from "./suggest/suggesting.ts";

/** A longer draft is a document, and reading it on every frame would be felt. */
const MAX_DRAFT_CHARS = 4000;
const RISK_CONTEXT_CHARS = 200;

export interface Ghost {
  text: string;
  firstWord: string;
  /** Its place among the offer's candidates. Absent for a local completion. */
  place?: { index: number; of: number };
  isRisky: boolean;
  wantsHint: boolean;
}

export interface GhostDeps {
  suggesting: Suggesting;
  completer: Completer;
  config(): Config;
  hasRival: boolean;
}

/** What the editor shows after a draft, and where its keys report to. */
export class Ghosts {
  private readonly deps: GhostDeps;
  private cycled = { run: "", index: 0 };

  constructor(deps: GhostDeps) {
    this.deps = deps;
  }

  acceptKeys(): readonly string[] {
    return this.deps.config().suggestion.ghostAcceptKeys;
  }

  offerId(): string | undefined {
    return this.deps.suggesting.snapshot().context.offer?.run;
  }

  after(draft: string): Ghost | undefined {
    const { context } = this.deps.suggesting.snapshot();
    if (!this.deps.config().enabled || this.deps.hasRival || context.dismissed || draft.length > MAX_DRAFT_CHARS)
      return undefined;
    const candidates = context.offer?.candidates ?? [];
    const texts = candidates.map(({ text }) => text);
    const ghost = ghostFor(draft, texts, this.selected(), (typed) => this.completeLocally(typed));
    // What comes back from a journal or a session file is no more trusted than what comes from a model.
    if (!ghost || plainText(ghost.text) !== ghost.text || /[\n\t]/.test(ghost.text)) return undefined;
    const { text, candidate: index } = ghost;
    const risk = index === undefined ? riskOf(draft.slice(-RISK_CONTEXT_CHARS) + text) : candidates[index]?.risk;
    return {
      text,
      firstWord: nextWord(text),
      place: index === undefined ? undefined : { index, of: candidates.length },
      isRisky: risk === "destructive",
      wantsHint: wantsHint(context),
    };
  }

  /** Called for every frame; only a flip reaches the chart. */
  painted(ghost: Ghost | undefined): void {
    const { suggesting } = this.deps;
    const snapshot = suggesting.snapshot();
    const { offer } = snapshot.context;
    const isShown = ghost?.place !== undefined;
    if (!offer || isShown === snapshot.matches({ offered: "rendered" })) return;
    suggesting.send(isShown ? { type: "SHOWN", leaf: offer.leaf } : { type: "HIDDEN" });
  }

  accepted(ghost: Ghost, via: AcceptedVia): void {
    if (ghost.place) this.deps.suggesting.send({ type: "ACCEPTED", via });
  }

  cycle(): void {
    const { offer } = this.deps.suggesting.snapshot().context;
    if (offer) this.cycled = { run: offer.run, index: (this.selected() + 1) % offer.candidates.length };
  }

  dismiss(): void {
    const { suggesting } = this.deps;
    suggesting.send({ type: "DISMISSED", leaf: suggesting.snapshot().context.offer?.leaf });
  }

  private selected(): number {
    return this.deps.suggesting.snapshot().context.offer?.run === this.cycled.run ? this.cycled.index : 0;
  }

  private completeLocally(draft: string): string | undefined {
    return this.deps.config().completion.enabled ? this.deps.completer.complete(draft) : undefined;
  }
}
