import type { AcceptedVia } from "../../machines/suggestion-types.ts";
import type { Feature, Ghost, GhostSourceName } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { isDestructive, proposalOf, repeatsMarked } from "../safety/risk.ts";
import { plainText } from "../safety/text.ts";
import type { Timer } from "../store/scheduler.ts";
import { nextWord, withCaseRepaired } from "./accept.ts";
import type { Continuation, GhostFeatures, GhostSource } from "./sources.ts";
import { ghostSources } from "./sources.ts";
import type { Choices, GhostAction, GhostState, KeyPress } from "./state.ts";
import { chosenAfter, onRepeat, reduce, restAfter, seenAfter } from "./state.ts";

/** A longer draft is a document, and reading it on every frame would be felt. It gets only what was asked for. */
const MAX_DRAFT_CHARS = 4000;
const CONTEXT_CHARS = 200;
const MAX_CHOICES = 20;
/** About the time from deciding on a key to pressing it. */
const GAP_MS = 300;

/** Chooses the ghost after a draft from a list of sources, and tells the session what became of it. */
export class Ghosts implements Feature {
  private readonly context: FeatureContext;
  private readonly features: GhostFeatures;
  private readonly sources: GhostSource[];
  private readonly gap: Timer;
  private readonly hasOtherSuggester: boolean;
  private state: GhostState = {};
  /** The agent's last message, and what it offers to do. */
  private agent = { reply: "", proposal: "" };

  constructor(context: FeatureContext, features: GhostFeatures) {
    this.context = context;
    this.features = features;
    this.sources = ghostSources(features, context.settings);
    this.hasOtherSuggester = context.host.hasOtherSuggester();
    this.gap = context.tasks.timer(() => {
      this.on({ type: "gap", isGap: false });
      context.host.repaint();
    });
  }

  on(action: GhostAction): void {
    this.state = reduce(this.state, action);
    if (action.type === "settings_changed" || action.type === "text_forgotten") this.context.host.repaint();
  }

  stop(): void {}

  /** The ghost to draw. */
  after(draft: string): Ghost | undefined {
    const asked = this.features.suggestion.asked();
    // The answer will take this place, so nothing is put there that a finger could be on its way to accept.
    const isReserved = this.state.isGap || (asked.status === "waiting" && asked.draft === draft);
    if (isReserved || !this.isOpen()) return undefined;
    const chosen = chosenAfter(this.state, draft);
    if (chosen) return chosen;
    const showing = this.seenAfter(draft);
    const stays = showing?.source === "local" && this.context.settings.current().completion.enabled;
    for (const { name, after } of this.sources) {
      if (draft.length > MAX_DRAFT_CHARS && name !== "asked") continue;
      // A late answer may fill an empty place, but replaces a ghost only if it was asked for.
      if (stays && name !== "asked" && this.isShowable(draft, showing.text)) return showing;
      const found = after(draft, this.state);
      if (!found || !this.isShowable(draft, found.text)) continue;
      // A long ghost may have been drawn in part.
      if (showing && (showing.source !== name || !found.text.startsWith(showing.text))) return this.leaveGap();
      return this.ghostOf(name, draft, found);
    }
    return undefined;
  }

  /** A few words on a request that is awaited, or came to nothing. */
  note(draft: string): string | undefined {
    const { status, note, draft: sent } = this.features.suggestion.asked();
    if (!this.isOpen() || !draft.startsWith(sent)) return undefined;
    return status === "waiting" ? "asking…" : note;
  }

  /** Called for every frame, with as much of the ghost as was drawn. */
  painted(ghost: Ghost | undefined): void {
    const before = this.state.painted;
    const isNew = ghost !== undefined && (ghost.draft !== before?.draft || ghost.text !== before.text);
    this.context.emit({ type: "frame_painted", ghost, isNew });
  }

  seenAfter(draft: string): Ghost | undefined {
    return seenAfter(this.state, draft);
  }

  /** Called for every key. See `onRepeat` for the result. */
  press(key: KeyPress): ReturnType<typeof onRepeat> {
    this.on({ type: "key_pressed", key });
    return onRepeat(this.state, key);
  }

  /** Returns the text to add, and the draft that must result: its case may need repair. */
  accept(ghost: Ghost, key: KeyPress & { via: AcceptedVia }): { text: string; draft: string } {
    const text = key.via === "word" ? nextWord(ghost.text) : ghost.text;
    const spelling = (start: string): string | undefined => this.features.completion.spelling(start);
    const draft = ghost.candidate ? ghost.draft + text : withCaseRepaired(ghost.draft, text, spelling);
    this.on({ type: "accepted", ghost, text, draft, key });
    this.context.emit({ type: "ghost_accepted", ghost, text, via: key.via });
    return { text, draft };
  }

  /** The list that Down has opened for this draft. */
  choices(draft: string): Choices | undefined {
    const { choices } = this.state;
    return choices?.isOpen && choices.ghosts[0]?.draft === draft && this.isOpen() ? choices : undefined;
  }

  /** Down: opens the list of all that continues the draft, or goes to its next entry. False when there is no other. */
  next(draft: string): boolean {
    if (!this.isOpen() || this.state.isRecalled || draft.length > MAX_DRAFT_CHARS) return false;
    const open = this.choices(draft);
    if (open) return this.choose({ ...open, index: (open.index + 1) % open.ghosts.length });

    const showing = this.seenAfter(draft) && this.after(draft);
    this.context.emit({ type: "more_requested" });
    const hidden = this.state.hidden?.flatMap((ghost) => restAfter(ghost, draft) ?? []) ?? [];
    const all = this.allAfter(draft, this.sources);
    // The source's own entry counts the candidates that have just been revealed.
    const first = (showing ? [showing] : hidden).map((ghost) => all.find(({ text }) => text === ghost.text) ?? ghost);
    const ghosts = [...first, ...hidden, ...all]
      .filter((ghost, at, list) => list.findIndex(({ text }) => text === ghost.text) === at)
      .slice(0, MAX_CHOICES);
    const index = showing ? 1 : 0;
    return index < ghosts.length && this.choose({ ghosts, index, isOpen: true, hadGhost: showing !== undefined });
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
    const asked = this.sources.filter(({ name }) => name === "asked");
    if (ghost) this.on({ type: "hidden", ghosts: [ghost, ...this.allAfter(draft, asked)] });
    if (ghost || this.note(draft)) this.context.emit({ type: "ghost_dismissed", ghost });
  }

  private choose(choices: Choices | undefined): true {
    this.on({ type: "chosen", choices });
    return true;
  }

  private allAfter(draft: string, sources: GhostSource[]): Ghost[] {
    return sources
      .flatMap(({ name, all }) => all(draft).map((found) => this.ghostOf(name, draft, found)))
      .filter(({ text }) => text !== "" && this.isShowable(draft, text));
  }

  private ghostOf(source: GhostSourceName, draft: string, found: Continuation): Ghost {
    return { ...found, draft, source, isRisky: this.isRisky(draft, found) };
  }

  /** A key that was meant for the old ghost then finds none, and not one that nobody has read. */
  private leaveGap(): undefined {
    this.on({ type: "gap", isGap: true });
    this.gap.start(GAP_MS);
  }

  /** What comes back from a journal or a session file is no more trusted than what comes from a model. */
  private isShowable(draft: string, text: string): boolean {
    const isPlain = plainText(text) === text && !/[\n\t]/.test(text);
    return isPlain && this.context.project.forgotten.mask(draft.slice(-CONTEXT_CHARS) + text).endsWith(text);
  }

  private isRisky(draft: string, { candidate, text }: Continuation): boolean {
    // The model's own lines are judged afresh: a "yes" that was risky once need not be now.
    if (candidate && candidate.kind !== "continue") return candidate.risk === "destructive";
    if (repeatsMarked(draft + text, this.features.suggestion.markedTexts())) return true;
    if (candidate) return candidate.risk === "destructive";
    const reply = this.features.completion.lastReply;
    if (reply !== this.agent.reply) this.agent = { reply, proposal: proposalOf(reply) };
    return isDestructive(draft.slice(-CONTEXT_CHARS) + text, this.agent.proposal);
  }

  private isOpen(): boolean {
    return !this.state.isPassedOver && this.context.settings.current().enabled && !this.hasOtherSuggester;
  }
}
