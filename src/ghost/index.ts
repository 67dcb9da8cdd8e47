import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { Completion } from "../completion/index.ts";
import { canBeFinished } from "../conversation/commands.ts";
import { digestOf } from "../conversation/digest.ts";
import type { Feature } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { type Ghost, isHeldBack, type Proposal } from "../proposal.ts";
import { questionsOf } from "../safety/lists.ts";
import { redact } from "../safety/secrets.ts";
import type { Timer } from "../store/scheduler.ts";
import type { Suggestion } from "../suggestion/index.ts";
import { nextWord, withCaseRepaired } from "./accept.ts";
import { OfferGate } from "./gate.ts";
import { GonePaths } from "./gone-paths.ts";
import { Publisher } from "./publisher.ts";
import { passagesOf, quoteIn, quotesContinuing, quotesMatching } from "./quotes.ts";
import {
  type Choices,
  type GhostAction,
  type GhostState,
  type KeyPress,
  onRepeat,
  reduce,
  rowCount,
  seenAfter,
} from "./state.ts";

/** A longer draft is a document, and reading it on every frame would be felt. It gets only what was asked for. */
const MAX_DRAFT_CHARS = 4000;
const MAX_CHOICES = 50;
/** About the time from deciding on a key to pressing it. */
const GAP_MS = 300;

export interface GhostSources {
  suggestion: Pick<Suggestion, "proposals" | "asked">;
  completion: Pick<Completion, "proposals" | "spelling" | "lastReply" | "wasTyped" | "pathsNamed">;
}

/** Puts what the sources propose through the gate, keeps the editor's ghost steady, and tells what became of it. */
export class Ghosts implements Feature {
  private readonly context: FeatureContext;
  private readonly sources: GhostSources;
  private readonly gate: OfferGate;
  private readonly publisher: Publisher;
  private readonly gap: Timer;
  private readonly hasOtherSuggester: boolean;
  private readonly spelling = (text: string): string | undefined => this.sources.completion.spelling(text);
  private state: GhostState = {};
  private quotable: { reply: string; passages: string[] } | undefined;

  constructor(context: FeatureContext, sources: GhostSources) {
    const { host, project, journal, tasks } = context;
    this.context = context;
    this.sources = sources;
    const stored = journal.ledger().offers.flatMap(({ candidates }) => candidates);
    this.gate = new OfferGate(
      {
        project,
        paths: new GonePaths(host.cwd, (name) => sources.completion.pathsNamed(name)),
        wasTyped: (start) => sources.completion.wasTyped(start),
        reply: () => sources.completion.lastReply,
        spelling: this.spelling,
      },
      stored.filter(({ isFlagged }) => isFlagged).map(({ text }) => text),
    );
    this.publisher = new Publisher(context, () => this.offered(""));
    this.hasOtherSuggester = host.hasOtherSuggester();
    this.gap = tasks.timer(() => {
      this.on({ type: "gap", isGap: false });
      host.repaint();
    });
  }

  on(action: GhostAction): void {
    const { type } = action;
    this.state = reduce(this.state, action);
    if (type !== "painted" && type !== "frame_painted" && type !== "reply_streamed") this.gate.outdate();
    if (type === "turn_completed") this.mentionQuoting();
    if (type === "draft_sent") this.gate.startPrompt();
    if (type === "offer_changed" || type === "settings_changed" || type === "text_forgotten") {
      this.context.host.repaint();
      this.publisher.publishSoon();
    }
  }

  stop(): void {
    this.publisher.withdraw();
  }

  /** The whole prompts that may follow a draft, with those that are held back at the end. */
  suggestions(draft: string): Ghost[] {
    return this.admit(draft, []);
  }

  /** Those of them that need no Down. The first is the ghost. */
  offered(draft: string): Ghost[] {
    return this.suggestions(draft).filter((ghost) => !isHeldBack(ghost));
  }

  /** The ghost to draw. One that would replace another under the user's finger waits for a gap. */
  after(draft: string): Ghost | undefined {
    const ghost = this.wantedAfter(draft);
    return this.replaces(draft, ghost) ? undefined : ghost;
  }

  private replaces(draft: string, ghost: Ghost | undefined): boolean {
    const showing = this.seenAfter(draft);
    return ghost !== undefined && showing !== undefined && ghost.id !== showing.id;
  }

  private wantedAfter(draft: string): Ghost | undefined {
    if (this.state.isGap || this.isAwaited(draft) || this.state.isAwaitingTurn) return undefined;
    const { choices } = this.state;
    const chosen = this.again(draft, choices?.ghosts[choices.index]);
    if (chosen || this.choices(draft)) return chosen;
    const showing = this.seenAfter(draft);
    const [best] = this.offered(draft);
    // A late answer may fill an empty place, but replaces a completion only if it was asked for.
    const stays = showing?.source === "local" && best?.source !== "asked" && this.isCompleting(draft);
    return (stays && this.again(draft, showing)) || best || this.completionAfter(draft);
  }

  /** The answer will take this place, so nothing is put there that a finger could be on its way to accept. */
  private isAwaited(draft: string): boolean {
    const asked = this.sources.suggestion.asked();
    return asked.status === "waiting" && asked.draft === draft;
  }

  /** A few words on a request that is awaited, or came to nothing. */
  note(draft: string): string | undefined {
    const { status, note, draft: sent } = this.sources.suggestion.asked();
    if (!this.isOpen() || !draft.startsWith(sent)) return undefined;
    return status === "waiting" ? "asking…" : note;
  }

  /** Called for every frame, with as much of the ghost as was drawn. */
  painted(ghost: Ghost | undefined, draft = ""): void {
    if (!ghost && this.seenAfter(draft) && this.replaces(draft, this.wantedAfter(draft))) {
      // A key that was meant for the old ghost then finds none, and not one that nobody has read.
      this.on({ type: "gap", isGap: true });
      this.gap.start(GAP_MS);
    }
    this.on({ type: "painted", ghost });
    this.context.emit({ type: "frame_painted", ghost });
  }

  seenAfter(draft: string): Ghost | undefined {
    return seenAfter(this.state, draft);
  }

  /** Called for every key. See `onRepeat` for the result. */
  press(key: KeyPress): ReturnType<typeof onRepeat> {
    this.on({ type: "key_pressed", key });
    return onRepeat(this.state, key);
  }

  /** Returns the text to add, and the draft that must result: the case of what was typed may need repair. */
  accept(ghost: Ghost, key: KeyPress & { via: AcceptedVia }): { text: string; draft: string } {
    const text = key.via === "word" ? nextWord(ghost.text) : ghost.text;
    const joined =
      ghost.author === "predictor" ? withCaseRepaired(ghost.draft, text, this.spelling) : ghost.draft + text;
    // What is said of a quote goes on the next line.
    const draft = ghost.author === "agent" && text === ghost.text ? `${joined}\n` : joined;
    this.on({ type: "accepted", ghost, text, draft, key });
    this.context.emit({ type: "ghost_accepted", ghost, text, via: key.via });
    return { text, draft };
  }

  /** The list that Down has opened for this draft, with its marks as they are now. */
  choices(draft: string): Choices | undefined {
    const { choices } = this.state;
    if (!choices?.isOpen || choices.draft !== draft || !this.isOpen()) return undefined;
    const admitted = this.admit(choices.ghosts[0]?.draft ?? draft, choices.ghosts);
    const ghosts = choices.ghosts.flatMap(({ prompt }) => admitted.find((each) => each.prompt === prompt) ?? []);
    return ghosts.length === choices.ghosts.length ? { ...choices, ghosts } : undefined;
  }

  /** Down: opens the list, or goes to its next row. False when there is nothing to list. */
  next(draft: string): boolean {
    const open = this.choices(draft);
    if (open) return this.choose({ ...open, index: (open.index + 1) % rowCount(open) });
    if (!this.isOpen() || this.state.isRecalled || this.isAwaited(draft)) return false;
    const quote = quoteIn(draft);
    const showing = quote ? undefined : this.seenAfter(draft) && this.after(draft);
    this.context.emit({ type: "more_requested" });
    const all = quote ? this.admit(quote.start, quotesMatching(draft, this.passages())) : this.allAfter(draft);
    const ghosts = [...(showing ? [showing] : []), ...all.filter(({ prompt }) => prompt !== showing?.prompt)];
    // In a command, Down must keep its usual job.
    const canAsk = !quote && canBeFinished(draft) && !draft.trimStart().startsWith("/");
    // The row that costs money is never chosen for the user, unless it is the only one.
    const index = showing && ghosts.length > 1 ? 1 : 0;
    const list = { draft, ghosts: ghosts.slice(0, MAX_CHOICES), canAsk, index, isOpen: true, hadGhost: !!showing };
    return rowCount(list) > 0 && this.choose(list);
  }

  /** Esc: the ghost from before Down comes back. If there was none, the chosen row stays as the ghost. */
  close(choices: Choices): true {
    return this.choose(choices.hadGhost ? undefined : { ...choices, isOpen: false });
  }

  private allAfter(draft: string): Ghost[] {
    const completions = this.isCompleting(draft) ? this.sources.completion.proposals(draft, { isList: true }) : [];
    return this.admit(draft, [...(this.state.hidden ?? []), ...completions]);
  }

  /** The agent may repeat a secret of the user's with no label, which only the conversation tells. */
  private passages(): string[] {
    const reply = this.sources.completion.lastReply;
    if (this.quotable?.reply !== reply) {
      const known = digestOf(this.context.host.branch().messages).secrets;
      this.quotable = { reply, passages: passagesOf(reply).filter((each) => redact(each, { known }) === each) };
    }
    return this.quotable.passages;
  }

  /** Quoting is named once, after a reply that has several questions. */
  private mentionQuoting(): void {
    const { host, settings } = this.context;
    const isUseful = host.hasEditor && this.isOpen() && questionsOf(this.sources.completion.lastReply).length > 1;
    const key = isUseful && host.listKey();
    if (key && settings.remembered.firstTime("quote"))
      host.notify(`suggester: to answer one part of a reply, type > and press ${key}.`);
  }

  /** Up: goes back, as far as how things stood before Down. False from there on. */
  previous(draft: string): boolean {
    const open = this.choices(draft);
    if (!open) return false;
    if (open.index > 0) return this.choose({ ...open, index: open.index - 1 });
    this.choose(undefined);
    return !open.hadGhost;
  }

  dismiss(draft: string): void {
    const ghost = this.seenAfter(draft);
    // An answer to the ask key is kept nowhere else.
    if (ghost) this.on({ type: "hidden", ghosts: [ghost, ...this.offered(draft)] });
    if (ghost || this.note(draft)) this.context.emit({ type: "ghost_dismissed", ghost });
  }

  /** The suggestions go through the gate with every other proposal, since one of them may mark the same text. */
  private admit(draft: string, others: readonly Proposal[]): Ghost[] {
    if (!this.context.settings.current().enabled || this.hasOtherSuggester) return [];
    const proposals = [...others, ...this.sources.suggestion.proposals(draft)];
    const isDocument = draft.length > MAX_DRAFT_CHARS;
    return this.gate.admit(draft, isDocument ? proposals.filter(({ source }) => source === "asked") : proposals);
  }

  /** A ghost that was on offer before, if it still may be after this draft. */
  private again(draft: string, ghost: Ghost | undefined): Ghost | undefined {
    if (!ghost || !draft.startsWith(ghost.draft)) return undefined;
    const found = this.admit(draft, [ghost]).find(({ prompt }) => prompt === ghost.prompt);
    return found && { ...found, source: ghost.source };
  }

  private completionAfter(draft: string): Ghost | undefined {
    if (this.state.dismissedAt !== undefined) return undefined;
    const quotes = quoteIn(draft) ? quotesContinuing(draft, this.passages()) : [];
    const completions = this.isCompleting(draft) ? this.sources.completion.proposals(draft) : [];
    return this.admit(draft, [...quotes, ...completions]).find((ghost) => !isHeldBack(ghost));
  }

  private choose(choices: Choices | undefined): true {
    this.on({ type: "chosen", choices });
    return true;
  }

  private isCompleting(draft: string): boolean {
    return this.isOpen() && this.context.settings.current().completion.enabled && draft.length <= MAX_DRAFT_CHARS;
  }

  private isOpen(): boolean {
    return !this.state.isAwaitingTurn && this.context.settings.current().enabled && !this.hasOtherSuggester;
  }
}
