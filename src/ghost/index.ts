import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { Completer } from "../completion/completer.ts";
import type { Config } from "../config/schema.ts";
import { UNSPACED } from "../history/tokens.ts";
import { isDestructive, proposalOf, repeatsMarked } from "../safety/risk.ts";
import { plainText } from "../safety/text.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { AskService } from "../suggestion/ask.ts";
import type { SuggestionService } from "../suggestion/turn.ts";
import { CandidateSource, type Completion, type GhostSource, localSource, type SourceName } from "./sources.ts";

/** A longer draft is a document, and reading it on every frame would be felt. It gets only what was asked for. */
const MAX_DRAFT_CHARS = 4000;
const RISK_CONTEXT_CHARS = 200;
/** About the time from deciding on a key to pressing it. */
const GAP_MS = 300;

export interface Ghost extends Completion {
  /** The draft that it follows. */
  draft: string;
  source: SourceName;
  isRisky: boolean;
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
  asks: AskService;
  completer: Completer;
  config(): Config;
  repaint(): void;
  forgotten: Pick<Forgotten, "mask">;
  hasOtherSuggester: boolean;
}

/** Chooses the ghost after a draft from a list of sources, and tells them what became of it. */
export class Ghosts {
  private readonly deps: GhostDeps;
  /** The first that answers wins. */
  private readonly sources: GhostSource[];
  private readonly listeners: ((event: TypingEvent) => void)[] = [];
  /** The last frame's ghost. */
  private lastPainted: Ghost | undefined;
  /** What a key may accept: that ghost, or what is left of it after a word. */
  private seen: Ghost | undefined;
  /** The draft at the last Esc, while its word is still being typed. */
  private dismissedAt: string | undefined;
  /** Runs while the place of a ghost is kept empty, before an asked-for one takes it. */
  private gap: NodeJS.Timeout | undefined;
  /** The turn that a prompt was sent in. Until pi tells of the prompt, its offer must not flash up and count as seen. */
  private passedOver: string | undefined;
  /** The agent's last message, and what it offers to do. */
  private agent = { reply: "", proposal: "" };
  /** The marked answers to the ask key, which are stored nowhere. */
  private readonly markedAsks = new Set<string>();

  constructor(deps: GhostDeps) {
    this.deps = deps;
    this.sources = [
      askedSource(deps.asks),
      suggestionSource(deps.suggestions),
      localSource("local", (draft) => (this.completesLocally() ? deps.completer.complete(draft) : undefined)),
    ];
  }

  observe(listener: (event: TypingEvent) => void): void {
    this.listeners.push(listener);
  }

  /** The ghost to draw. */
  after(draft: string): Ghost | undefined {
    const { view } = this.deps.asks;
    // The answer will take this place, so nothing is put there that a finger could be on its way to accept.
    const isReserved = this.gap !== undefined || (view.status === "waiting" && view.draft === draft);
    if (isReserved || !this.isOpen()) return undefined;
    const showing = this.seenAfter(draft);
    for (const source of this.sources) {
      if (draft.length > MAX_DRAFT_CHARS && source.name !== "asked") continue;
      // A late answer may fill an empty place, but replaces a ghost only if it was asked for.
      const stays = showing?.source === "local" && source.name !== "asked" && this.completesLocally();
      if (stays && !this.isForgotten(draft, showing.text)) return showing;
      const found = source.after(draft);
      // What comes back from a journal or a session file is no more trusted than what comes from a model.
      if (!found || plainText(found.text) !== found.text || /[\n\t]/.test(found.text)) continue;
      if (this.isForgotten(draft, found.text)) continue;
      if (source.name === "asked" && showing && showing.source !== "asked") return this.leaveGap();
      return { ...found, draft, source: source.name, isRisky: this.isRisky(draft, found) };
    }
    return undefined;
  }

  /** A few words on a request that is awaited, or came to nothing. */
  note(draft: string): string | undefined {
    const { status, note, draft: sent } = this.deps.asks.view;
    if (!this.isOpen() || !draft.startsWith(sent)) return undefined;
    return status === "waiting" ? "asking…" : note;
  }

  /** Called for every frame, with as much of the ghost as was drawn. */
  painted(ghost: Ghost | undefined): void {
    const before = this.lastPainted;
    [this.lastPainted, this.seen] = [ghost, ghost];
    if (ghost?.source === "asked" && ghost.isRisky) this.markedAsks.add(ghost.draft + ghost.text);
    for (const source of this.sources) source.painted?.(source.name === ghost?.source);
    if (ghost && (ghost.draft !== before?.draft || ghost.text !== before.text)) {
      this.report({ type: "painted", source: ghost.source, draft: ghost.draft, text: ghost.text });
    }
  }

  /** The ghost that is on screen for this very draft. No key accepts any other. */
  seenAfter(draft: string): Ghost | undefined {
    return this.seen?.draft === draft ? this.seen : undefined;
  }

  /** `text` is all or the start of the ghost, and `draft` the result. */
  accepted(ghost: Ghost, { text, via, draft }: { text: string; via: AcceptedVia; draft: string }): void {
    const rest = ghost.text.slice(text.length);
    this.seen = rest.trim() ? { ...ghost, draft, text: rest, cycles: false } : undefined;
    this.sources.find(({ name }) => name === ghost.source)?.accepted?.(via);
    this.report({ type: "accepted", source: ghost.source, at: ghost.draft.length, text });
  }

  /** How the last word of the text is usually written. */
  spelling(text: string): string | undefined {
    return this.deps.completer.spelling(text);
  }

  /** False when the draft has no other candidate. */
  cycle(draft: string): boolean {
    const showing = this.seenAfter(draft)?.source;
    const sources = this.sources.filter(({ name }) => name === (showing ?? name));
    if (!this.isOpen() || !sources.some((source) => source.cycle?.(draft))) return false;
    this.seen = undefined;
    return true;
  }

  dismiss(draft: string): void {
    const { suggestions, completer } = this.deps;
    const showing = this.seenAfter(draft);
    if (showing || this.note(draft)) this.deps.asks.dismiss();
    if (!showing) return;
    [this.seen, this.dismissedAt] = [undefined, draft];
    suggestions.send({ type: "DISMISSED", leaf: suggestions.snapshot().context.offer?.leaf });
    // Or the suggestion would come back as a local completion.
    completer.setCandidates([]);
  }

  ask(draft: string): void {
    [this.seen, this.passedOver] = [undefined, undefined];
    this.deps.asks.request(draft);
  }

  paused(draft: string): void {
    this.deps.asks.paused(draft);
  }

  changed(draft: string): void {
    this.passedOver = undefined;
    if (this.deps.asks.view.note) this.deps.asks.dismiss();
    if (this.dismissedAt !== undefined && !isSameWord(this.dismissedAt, draft)) this.dismissedAt = undefined;
    this.report({ type: "changed", draft });
  }

  sent(draft: string): void {
    [this.seen, this.dismissedAt] = [undefined, undefined];
    if (/^\s*[^\s!/]/.test(draft)) this.passedOver = this.turnId();
    this.report({ type: "sent", draft });
  }

  /** A key that was meant for the old ghost then finds none, and not one that nobody has read. */
  private leaveGap(): undefined {
    this.gap = setTimeout(() => {
      this.gap = undefined;
      this.deps.repaint();
    }, GAP_MS).unref();
  }

  private isForgotten(draft: string, ghost: string): boolean {
    return !this.deps.forgotten.mask(draft.slice(-RISK_CONTEXT_CHARS) + ghost).endsWith(ghost);
  }

  private isRisky(draft: string, { candidate, text }: Completion): boolean {
    // The model's own lines are judged afresh: a "yes" that was risky once need not be now.
    if (candidate && candidate.kind !== "continue") return candidate.risk === "destructive";
    if (repeatsMarked(draft + text, [...this.deps.suggestions.markedTexts(), ...this.markedAsks])) return true;
    if (candidate) return candidate.risk === "destructive";
    const reply = this.deps.completer.lastReply;
    if (reply !== this.agent.reply) this.agent = { reply, proposal: proposalOf(reply) };
    return isDestructive(draft.slice(-RISK_CONTEXT_CHARS) + text, this.agent.proposal);
  }

  private isOpen(): boolean {
    if (this.passedOver === this.turnId()) return false;
    return this.deps.config().enabled && !this.deps.hasOtherSuggester;
  }

  private completesLocally(): boolean {
    return this.deps.config().completion.enabled && this.dismissedAt === undefined;
  }

  private turnId(): string {
    return this.deps.suggestions.snapshot().context.attempt.run;
  }

  private report(event: TypingEvent): void {
    for (const listener of this.listeners) listener(event);
  }
}

function suggestionSource(suggestions: SuggestionService): GhostSource {
  return new CandidateSource("suggestion", {
    reply() {
      const { offer, dismissed } = suggestions.snapshot().context;
      return offer && !dismissed ? { ...offer, id: offer.run, draft: "" } : undefined;
    },
    reveal: () => !suggestions.snapshot().context.dismissed && suggestions.send({ type: "REVEALED" }),
    painted: (isShown) => suggestions.painted(isShown),
    accepted: (via) => suggestions.send({ type: "ACCEPTED", via }),
  });
}

function askedSource(asks: AskService): GhostSource {
  return new CandidateSource("asked", {
    reply() {
      const { status, draft, candidates } = asks.view;
      return status === "ready" ? { id: candidates.map(({ text }) => text).join("\n"), draft, candidates } : undefined;
    },
    painted: (isShown) => isShown && asks.shown(),
    accepted: () => asks.accepted(),
  });
}

/** Whether both drafts end inside one word. In a script without spaces, each character counts as a word. */
function isSameWord(one: string, other: string): boolean {
  const [start, otherStart] = [one, other].map((draft) => draft.search(/(?<!\S)\S+$/));
  return start !== -1 && start === otherStart && !UNSPACED.test(other.slice(-2));
}
