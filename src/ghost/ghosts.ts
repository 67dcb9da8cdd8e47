import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import { riskOf } from "../safety/risk.ts";
import { plainText } from "../safety/text.ts";
import type { SuggestionService } from "../suggest/turn.ts";
import type { Completer } from "./completer.ts";
import { type Completion, finishCandidate, type GhostSource, localSource, type SourceName } from "./sources.ts";

/** A longer draft is a document, and reading it on every frame would be felt. */
const MAX_DRAFT_CHARS = 4000;
const RISK_CONTEXT_CHARS = 200;

export interface Ghost extends Completion {
  /** The draft that it follows. */
  draft: string;
  source: SourceName;
  isRisky: boolean;
  wantsHint: boolean;
}

/** What happens in the editor. Listeners run on the key's path, so they must be quick. */
export type TypingEvent =
  /** A ghost is on screen that was not in the frame before. One that is typed along comes again, shorter. */
  | { type: "painted"; source: SourceName; draft: string; text: string }
  /** One key put `text` at offset `at`, the end of the draft. A `changed` event follows. */
  | { type: "accepted"; source: SourceName; at: number; text: string }
  | { type: "changed"; draft: string }
  /** The draft was submitted, as a prompt or a command. No `changed` event reports the emptied editor. */
  | { type: "sent"; draft: string };

export interface GhostDeps {
  suggestions: SuggestionService;
  completer: Completer;
  /** Asked before the completer. */
  localModel?: { complete(draft: string): string | undefined };
  config(): Config;
  hasRival: boolean;
  lastReply?(): string;
}

/** Chooses the ghost after a draft from a list of sources, and tells them what became of it. */
export class Ghosts {
  private readonly deps: GhostDeps;
  /** The first that answers wins. */
  private readonly sources: GhostSource[];
  private readonly listeners: ((event: TypingEvent) => void)[] = [];
  private onScreen: Ghost | undefined;
  private cycled = { run: "", index: 0 };

  constructor(deps: GhostDeps) {
    const { completer, localModel, config } = deps;
    const completes = (): boolean => config().completion.enabled;
    this.deps = deps;
    this.sources = [
      this.suggestionSource(),
      localSource("localModel", (draft) => (completes() ? localModel?.complete(draft) : undefined)),
      localSource("local", (draft) => (completes() ? completer.complete(draft) : undefined)),
    ];
  }

  observe(listener: (event: TypingEvent) => void): void {
    this.listeners.push(listener);
  }

  report(event: TypingEvent): void {
    for (const listener of this.listeners) listener(event);
  }

  acceptKeys(): readonly string[] {
    return this.deps.config().suggestion.ghostAcceptKeys;
  }

  offerId(): string | undefined {
    return this.deps.suggestions.snapshot().context.offer?.run;
  }

  after(draft: string): Ghost | undefined {
    const { context } = this.deps.suggestions.snapshot();
    const { enabled, completion } = this.deps.config();
    if (!enabled || this.deps.hasRival || context.dismissed || draft.length > MAX_DRAFT_CHARS) return undefined;
    // A late answer may fill an empty place, but never replaces a ghost that a finger is about to accept.
    if (this.onScreen?.draft === draft && !this.onScreen.candidate && completion.enabled) return this.onScreen;
    for (const source of this.sources) {
      const found = source.after(draft);
      // What comes back from a journal or a session file is no more trusted than what comes from a model.
      if (!found || plainText(found.text) !== found.text || /[\n\t]/.test(found.text)) continue;
      const risk = found.candidate?.risk ?? riskOf(draft.slice(-RISK_CONTEXT_CHARS) + found.text);
      return { ...found, draft, source: source.name, isRisky: risk === "destructive", wantsHint: true };
    }
    return undefined;
  }

  /** Called for every frame. */
  painted(ghost: Ghost | undefined): void {
    const before = this.onScreen;
    this.onScreen = ghost;
    for (const source of this.sources) source.painted?.(source.name === ghost?.source ? ghost : undefined);
    if (ghost && (ghost.draft !== before?.draft || ghost.text !== before.text)) {
      this.report({ type: "painted", source: ghost.source, draft: ghost.draft, text: ghost.text });
    }
  }

  accepted(ghost: Ghost, text: string, via: AcceptedVia): void {
    this.sources.find(({ name }) => name === ghost.source)?.accepted?.(ghost, via);
    this.report({ type: "accepted", source: ghost.source, at: ghost.draft.length, text });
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
    return this.offerId() === this.cycled.run ? this.cycled.index : 0;
  }

  private suggestionSource(): GhostSource {
    const { suggestions } = this.deps;
    return {
      name: "suggestion",
      after: (draft) => {
        const candidates = suggestions.snapshot().context.offer?.candidates ?? [];
        const texts = candidates.map(({ text }) => text);
        const found = finishCandidate(draft, texts, this.selected());
        const candidate = found && candidates[found.index];
        return candidate && { text: found.text, candidate: { ...candidate, index: found.index, of: texts.length } };
      },
      painted(completion) {
        const snapshot = suggestions.snapshot();
        const { offer } = snapshot.context;
        if (!offer || (completion !== undefined) === snapshot.matches({ offered: "rendered" })) return;
        suggestions.send(completion ? { type: "SHOWN", leaf: offer.leaf } : { type: "HIDDEN" });
      },
      accepted: (_completion, via) => suggestions.send({ type: "ACCEPTED", via }),
    };
  }
}
