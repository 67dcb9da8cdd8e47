import { wantsHint } from "../../machines/suggestion-rules.ts";
import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import { riskOf } from "../safety/risk.ts";
import { plainText } from "../safety/text.ts";
import type { SuggestionService } from "../suggest/turn.ts";
import { ghostFor, nextWord } from "./choose.ts";
import type { Completer } from "./completer.ts";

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
  suggestions: SuggestionService;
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
    return this.deps.suggestions.snapshot().context.offer?.run;
  }

  after(draft: string): Ghost | undefined {
    const { context } = this.deps.suggestions.snapshot();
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
    const { suggestions } = this.deps;
    const snapshot = suggestions.snapshot();
    const { offer } = snapshot.context;
    const isShown = ghost?.place !== undefined;
    if (!offer || isShown === snapshot.matches({ offered: "rendered" })) return;
    suggestions.send(isShown ? { type: "SHOWN", leaf: offer.leaf } : { type: "HIDDEN" });
  }

  accepted(ghost: Ghost, via: AcceptedVia): void {
    if (ghost.place) this.deps.suggestions.send({ type: "ACCEPTED", via });
  }

  cycle(): void {
    const { offer } = this.deps.suggestions.snapshot().context;
    if (offer) this.cycled = { run: offer.run, index: (this.selected() + 1) % offer.candidates.length };
  }

  dismiss(): void {
    const { suggestions } = this.deps;
    suggestions.send({ type: "DISMISSED", leaf: suggestions.snapshot().context.offer?.leaf });
  }

  private selected(): number {
    return this.deps.suggestions.snapshot().context.offer?.run === this.cycled.run ? this.cycled.index : 0;
  }

  private completeLocally(draft: string): string | undefined {
    return this.deps.config().completion.enabled ? this.deps.completer.complete(draft) : undefined;
  }
}
