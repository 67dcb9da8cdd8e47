import type { SnapshotFrom } from "xstate";
import { type AskEvent, type AskFacts, type AskJob, type AskMachine, askChart } from "../../machines/ask.ts";
import { isTranscriptFailure, reasonToWait } from "../../machines/suggestion-rules.ts";
import type { Candidate, SuggestionContext } from "../../machines/suggestion-types.ts";
import { canBeFinished, isCommand } from "../conversation/commands.ts";
import { digestOf } from "../conversation/digest.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { handle } from "../events.ts";
import { briefReason } from "../model/reasons.ts";
import { asksForSecret } from "../safety/secret-labels.ts";
import { redact } from "../safety/secrets.ts";
import { waitAtMost } from "../store/async.ts";
import { addedPart, countWords, rejoin } from "./rejoin.ts";
import { Requester } from "./requester.ts";
import type { RequestContext } from "./send.ts";
import { finishedWords } from "./typed-draft.ts";

const GIT_WAIT_MS = 2000;
/** A longer draft is a paste or a document, which nobody wants sent at a pause. */
const MAX_UNASKED_DRAFT_CHARS = 400;

/** What the editor shows of an ask. A request that nobody asked for is silent until it has a ghost. */
export interface AskView {
  status: "idle" | "waiting" | "ready" | "empty" | "failed";
  note?: string;
  /** The draft that was asked about. */
  draft: string;
  /** Whole prompts. If the user typed something else and then rejoined one, it begins with what they typed. */
  candidates: readonly Candidate[];
}

/** Runs the ask chart. The draft and the candidates stay here, in memory: the chart knows them only by position. */
export class Ask extends Requester<AskMachine, AskJob> {
  private readonly turn: () => SuggestionContext;
  private readonly offered: () => Pick<Candidate, "text">[];
  /** The draft that was asked about. */
  private draft = "";
  private candidates: Candidate[] = [];
  /** What earlier asks offered for this draft, so that asking again gives other ideas. */
  private seen: string[] = [];
  private shellRun: ShellRun | undefined;

  /** `turn` is the state of the suggestion chart, and `offered` all that an empty editor would offer. */
  constructor(deps: RequestContext, turn: Ask["turn"], offered: Ask["offered"]) {
    super(deps, askChart);
    this.turn = turn;
    this.offered = offered;
    const isWanted = deps.settings.current().suggestion.onSessionStart && deps.host.branch().promptIds.length === 0;
    this.send({ type: "STARTED", isWanted, ...this.facts() });
  }

  private get typed(): string {
    return this.deps.completion.typist.tracker.draft;
  }

  get view(): AskView {
    const { value, context } = this.snapshot();
    const { draft } = this;
    if (typeof value === "object" || (value === "waiting" && context.offered.length > 0)) {
      const rejoined = ({ text }: Candidate): string => (draft && rejoin(this.typed, draft, text)) || text;
      return { status: "ready", draft, candidates: this.chosen().map((each) => ({ ...each, text: rejoined(each) })) };
    }
    if (context.trigger !== "key") return { status: "idle", draft, candidates: [] };
    const failure = value === "failed" && context.skipReason ? briefReason(context.skipReason) : undefined;
    return { status: value, note: value === "empty" ? "no suggestion" : failure, draft, candidates: [] };
  }

  readonly on = handle({
    ask_pressed: ({ draft }) => this.pressed(draft),
    typing_paused: ({ draft }) => this.paused(draft),
    draft_changed: ({ draft }) => this.edited(draft),
    draft_sent: () => this.edited(""),
    frame_painted: ({ ghost }) => ghost?.source === "asked" && this.send({ type: "SHOWN" }),
    ghost_accepted: ({ ghost }) => ghost.source === "asked" && this.send({ type: "ACCEPTED" }),
    ghost_dismissed: () => this.send({ type: "DISMISSED" }),
    prompt_entered: () => this.send({ type: "PROMPTED" }),
    turn_ended: () => this.conversationChanged(),
    branch_changed: () => this.conversationChanged(),
    shell_started: () => this.conversationChanged(),
    shell_ended: ({ run, isOff }) => {
      this.shellRun = run.excludeFromContext || isOff ? undefined : run;
    },
    retry_requested: () => this.send({ type: "RETRY_REQUESTED" }),
    model_changed: () => {
      this.send({ type: "DISMISSED" });
      this.send({ type: "SETTINGS_CHANGED" });
    },
    settings_changed: () => {
      if (!this.deps.settings.current().enabled) this.send({ type: "SWITCHED_OFF" });
      this.send({ type: "SETTINGS_CHANGED" });
    },
    text_forgotten: () => {
      const { forgotten } = this.deps.project;
      if (this.view.candidates.some(({ text }) => forgotten.isIn(text))) this.send({ type: "DISMISSED" });
    },
  });

  private pressed(draft: string): void {
    if (!canBeFinished(draft)) return;
    // A request that nobody asked for has left the `!` line out.
    const isRepeat = draft === this.draft && (!this.shellRun || this.snapshot().context.trigger === "key");
    this.offerDraft(draft, { type: "KEY_PRESSED", isRepeat, isEmpty: draft === "", ...this.facts() });
  }

  /** Asks unless an answer for a draft is on its way, or the draft still follows one. */
  private paused(typed: string): void {
    const { settings, host, history } = this.deps;
    if (!settings.current().suggestion.askWhileTyping || typed.length > MAX_UNASKED_DRAFT_CHARS) return;
    const { value, context } = this.snapshot();
    if (context.asksLeft === 0 || (value === "waiting" && this.draft !== "")) return;
    const draft = finishedWords(typed);
    const offered = [...this.offered(), ...this.view.candidates];
    const isWanted =
      draft.trim() !== this.draft.trim() &&
      !isCommand(draft, host.commands) &&
      !offered.some(({ text }) => `${text} `.startsWith(draft)) &&
      redact(draft, { asked: this.deps.completion.lastReply }) === draft &&
      !asksForSecret(this.deps.completion.lastReply) &&
      !history.masking.isSeen();
    this.offerDraft(draft, { type: "TYPING_PAUSED", isWanted, words: countWords(draft), ...this.facts() });
  }

  private conversationChanged(): void {
    this.shellRun = undefined;
    this.send({ type: "CONVERSATION_CHANGED" });
  }

  /** The candidates that the chart offers. */
  private chosen(): Candidate[] {
    return this.snapshot().context.offered.flatMap((at) => this.candidates[at] ?? []);
  }

  /** Once a draft is cleared or sent, its completions must not bring it back as a ghost. */
  private edited(draft: string): void {
    if (this.view.note || (draft === "" && this.draft !== "")) this.send({ type: "DISMISSED" });
    if (draft === "") this.draft = "";
  }

  /** The draft is kept only if the chart takes the event. */
  private offerDraft(draft: string, event: AskEvent): void {
    if (!this.snapshot().can(event)) return;
    this.seen = draft === this.draft ? [...this.seen, ...this.view.candidates.map(({ text }) => text)] : [];
    this.draft = draft;
    this.send(event);
  }

  private facts(): AskFacts {
    const { pacing } = this.turn();
    return {
      at: Date.now(),
      blockedBy: this.deps.gateway.access("suggester").blockedBy,
      waitReason: reasonToWait(pacing),
      lastFailure: pacing.lastFailure ?? undefined,
    };
  }

  protected async perform({ trigger: cause }: AskJob, signal: AbortSignal): Promise<AskEvent> {
    const { host, history, seed, settings, repository, tasks } = this.deps;
    const { draft } = this;
    const branch = host.branch();
    // Nobody is waiting for a request at start-up, when git is still being read.
    await Promise.all([seed.loaded, cause === "session_start" && waitAtMost(GIT_WAIT_MS, repository.refresh())]);
    signal.throwIfAborted();
    const { trigger } = this.snapshot().context;
    const turnOffer = draft === "" ? (this.turn().offer?.candidates ?? []) : [];
    const maySendShellRun = trigger === "key" && !history.masking.isPossible() && !history.masking.isSeen();
    const answer = await this.request({
      purpose: "ask",
      config: settings.current(),
      branch,
      digest: digestOf(branch.messages),
      draft,
      alreadyOffered: [...turnOffer.map(({ text }) => text), ...this.seen],
      shellRun: maySendShellRun ? this.shellRun : undefined,
      signal,
      mayRepeat: trigger === "pause",
      onCandidates: (lines) => tasks.run(() => signal.aborted || this.send({ type: "STREAMED", ...this.take(lines) })),
    });
    signal.throwIfAborted();
    const { failure } = answer;
    if (failure) return isTranscriptFailure(failure) ? this.crashed() : { type: "FAILED", at: Date.now(), failure };
    return { type: "REPLIED", ...this.take(answer.candidates), abstained: answer.abstained };
  }

  protected crashed(): AskEvent {
    return { type: "FAILED", at: Date.now(), failure: "internal" };
  }

  /** Keeps a reply's candidates, and returns what the chart may know of them. */
  private take(candidates: Candidate[]): Omit<Extract<AskEvent, { type: "STREAMED" }>, "type"> {
    this.candidates = candidates.filter(({ kind }) => kind !== "correction");
    const mayRejoin = this.snapshot().context.trigger === "pause" && this.typed.startsWith(this.draft);
    const fits = (text: string): boolean => mayRejoin || rejoin(this.typed, this.draft, text) !== undefined;
    const replies = this.candidates.map(({ text, risk, p, precedent }) => ({ risk, p, precedent, fits: fits(text) }));
    return { replies, minConfidence: this.deps.settings.current().suggestion.minConfidence };
  }

  protected changed({ value, context }: SnapshotFrom<AskMachine>, event: AskEvent): void {
    const { type } = event;
    if (type === "REPLIED" || type === "FAILED" || (type === "KEY_PRESSED" && value === "failed")) {
      this.explain({
        leaf: this.deps.host.branch().leaf,
        trigger: context.trigger,
        draft: this.draft,
        offered: typeof value === "object" ? this.chosen() : [],
        heldBack: [],
        skipReason: value === "idle" ? "typed_on" : context.skipReason,
        minConfidence: type === "REPLIED" && context.trigger !== "key" ? event.minConfidence : 0,
      });
    }
    if (type === "REPLIED" && this.draft !== "") {
      const harmless = this.candidates.filter(({ risk }) => risk !== "destructive");
      this.deps.emit({ type: "candidates_arrived", texts: harmless.map(({ text }) => addedPart(this.draft, text)) });
    }
    if (value === "idle") this.seen = [];
    if (type !== "SHOWN") this.deps.emit({ type: "offer_changed" });
  }
}
