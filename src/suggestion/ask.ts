import type { SnapshotFrom } from "xstate";
import { type AskEvent, type AskFacts, type AskMachine, askChart } from "../../machines/ask.ts";
import { reasonToWait } from "../../machines/suggestion-rules.ts";
import type { Candidate, SkipReason, SuggestionContext } from "../../machines/suggestion-types.ts";
import { isCommand } from "../conversation/commands.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { hasSeenMasking } from "../conversation/visible-branch.ts";
import { handle } from "../events.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import { briefReason } from "../model/reasons.ts";
import { redact } from "../safety/secrets.ts";
import { waitAtMost } from "../store/async.ts";
import type { ExplainedCall } from "./explanation.ts";
import { addedPart, countWords, rejoin } from "./rejoin.ts";
import type { RequestContext } from "./send.ts";
import { sendRequest } from "./send.ts";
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
  /** Whole prompts, each of which begins with `draft`. One that the user has left and met again begins with their words. */
  candidates: readonly Candidate[];
}

/** Runs the ask chart. The draft and the candidates stay here, in memory: the chart knows them only by position. */
export class Ask {
  private readonly deps: RequestContext;
  private readonly turn: () => SuggestionContext;
  private readonly offered: () => Pick<Candidate, "text">[];
  private readonly runner: Runner<AskMachine>;
  /** The draft that was asked about. */
  private draft = "";
  /** The draft as it is now. pi's own `getEditorText` would expand the marker of a large paste. */
  private typed = "";
  private reply: { candidates: Candidate[]; abstained?: boolean; call?: ExplainedCall } = { candidates: [] };
  /** What earlier asks offered for this draft, so that asking again gives other ideas. */
  private seen: string[] = [];
  private shellRun: ShellRun | undefined;

  /** `turn` is the state of the suggestion chart, and `offered` all that an empty editor would offer. */
  constructor(deps: RequestContext, turn: Ask["turn"], offered: Ask["offered"]) {
    this.offered = offered;
    this.deps = deps;
    this.turn = turn;
    this.runner = startRunner({
      chart: askChart,
      recorder: deps.journal,
      perform: (_job, signal) => this.perform(signal),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
    const isWanted = deps.settings.current().suggestion.onSessionStart && deps.host.branch().promptIds.length === 0;
    this.send({ type: "STARTED", isWanted, ...this.facts() });
  }

  get view(): AskView {
    const { value, context } = this.snapshot();
    const { draft } = this;
    if (typeof value === "object" || (value === "waiting" && context.offered.length > 0)) {
      const candidates = context.offered.flatMap((at) => this.reply.candidates[at] ?? []);
      return { status: "ready", draft, candidates: candidates.map((each) => this.rejoined(each)) };
    }
    if (context.trigger !== "key") return { status: "idle", draft, candidates: [] };
    const failure = value === "failed" && context.skipReason ? briefReason(context.skipReason) : undefined;
    return { status: value, note: value === "empty" ? "no suggestion" : failure, draft, candidates: [] };
  }

  readonly on = handle({
    ask_pressed: ({ draft }) => this.request(draft),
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

  /** The user pressed the ask key. No reply could finish a shell line or a blank draft. */
  private request(draft: string): void {
    if (/^\s*!|^\s+$/.test(draft)) return;
    // A request that nobody asked for has left the `!` line out.
    const isRepeat = draft === this.draft && (!this.shellRun || this.snapshot().context.trigger === "key");
    this.offerDraft(draft, { type: "KEY_PRESSED", isRepeat, ...this.facts() });
  }

  /** Asks unless an answer is on its way, or one that the draft still follows. */
  private paused(typed: string): void {
    const { settings, host, history } = this.deps;
    const { value, context } = this.snapshot();
    if (!settings.current().suggestion.askWhileTyping || typed.length > MAX_UNASKED_DRAFT_CHARS) return;
    if (context.asksLeft === 0 || (value === "waiting" && context.trigger !== "session_start")) return;
    const draft = finishedWords(typed);
    const offered = [...this.offered(), ...this.view.candidates];
    const isWanted =
      draft.trim() !== this.draft.trim() &&
      !isCommand(draft, host.commands) &&
      !offered.some(({ text }) => `${text} `.startsWith(draft)) &&
      redact(draft, { asked: this.deps.completion.lastReply }) === draft &&
      !hasSeenMasking(host.branch(), history);
    this.offerDraft(draft, { type: "TYPING_PAUSED", isWanted, words: countWords(draft), ...this.facts() }, typed);
  }

  private conversationChanged(): void {
    this.shellRun = undefined;
    this.send({ type: "CONVERSATION_CHANGED" });
  }

  private rejoined(candidate: Candidate): Candidate {
    return { ...candidate, text: (this.draft && rejoin(this.typed, this.draft, candidate.text)) || candidate.text };
  }

  /** Once a draft is cleared or sent, its completions must not bring it back as a ghost. */
  private edited(draft: string): void {
    this.typed = draft;
    if (this.view.note || (draft === "" && this.draft !== "")) this.send({ type: "DISMISSED" });
    if (draft === "") this.draft = "";
  }

  snapshot(): SnapshotFrom<AskMachine> {
    return this.runner.snapshot();
  }

  private send(event: AskEvent): void {
    this.runner.send(event);
  }

  stop(): void {
    this.runner.stop();
  }

  /** The draft is kept only if the chart takes the event. */
  private offerDraft(draft: string, event: AskEvent, typed = draft): void {
    if (!this.snapshot().can(event)) return;
    const offered = draft === this.draft ? [...this.seen, ...this.view.candidates.map(({ text }) => text)] : [];
    this.seen = offered;
    this.draft = draft;
    this.typed = typed;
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

  private async perform(signal: AbortSignal): Promise<AskEvent | undefined> {
    try {
      return await this.ask(signal);
    } catch (error) {
      if (signal.aborted) return undefined;
      this.deps.journal.defect(error);
      return { type: "FAILED", at: Date.now(), failure: "internal" };
    }
  }

  private async ask(signal: AbortSignal): Promise<AskEvent> {
    const { host, gateway, history, seed, settings } = this.deps;
    const { draft } = this;
    this.reply = { candidates: [] };
    const branch = host.branch();
    await Promise.all([
      seed.loaded,
      // Nobody is waiting for this request, and at start-up git is still being read.
      this.snapshot().context.trigger === "session_start" && waitAtMost(GIT_WAIT_MS, this.deps.repository.loaded),
    ]);
    signal.throwIfAborted();
    const config = settings.current();
    const { trigger } = this.snapshot().context;
    const turnOffer = draft === "" ? (this.turn().offer?.candidates ?? []) : [];
    const { call, ...answer } = await sendRequest(this.deps, {
      config,
      branch,
      draft,
      alreadyOffered: [...turnOffer.map(({ text }) => text), ...this.seen],
      shellRun:
        trigger === "key" && !host.mayMaskShellLine() && !hasSeenMasking(branch, history) ? this.shellRun : undefined,
      callModel: gateway.callFor("ask"),
      signal,
      mayRepeat: trigger === "pause",
      onCandidates: (candidates) =>
        this.deps.tasks.run(() => signal.aborted || this.send({ type: "STREAMED", ...this.take({ candidates }) })),
    });
    signal.throwIfAborted();
    if (answer.failure) {
      this.reply = { candidates: [], call };
      const { failure } = answer;
      return {
        type: "FAILED",
        at: Date.now(),
        failure: failure === "tool_call" || failure === "reconstruction" ? "internal" : failure,
      };
    }
    return { type: "REPLIED", ...this.take({ ...answer, call }) };
  }

  /** Keeps a reply, and returns what the chart may know of it. */
  private take(reply: Ask["reply"]): Omit<Extract<AskEvent, { type: "REPLIED" }>, "type"> {
    this.reply = { ...reply, candidates: reply.candidates.filter(({ kind }) => kind !== "correction") };
    const mayRejoin = this.snapshot().context.trigger === "pause" && this.typed.startsWith(this.draft);
    const replies = this.reply.candidates.map(({ text, risk, p, precedent }) => ({
      risk,
      p,
      precedent,
      fits: mayRejoin || rejoin(this.typed, this.draft, text) !== undefined,
    }));
    return { replies, minConfidence: this.deps.settings.current().suggestion.minConfidence };
  }

  private changed({ value, context }: SnapshotFrom<AskMachine>, event: AskEvent): void {
    const isResult = event.type === "REPLIED" || event.type === "FAILED";
    if (isResult || (event.type === "KEY_PRESSED" && value === "failed")) {
      const skipReason = value === "idle" ? "typed_on" : value === "empty" ? this.whyEmpty() : context.skipReason;
      this.deps.explanations.add({
        at: Date.now(),
        leaf: this.deps.host.branch().leaf,
        trigger: context.trigger,
        draft: this.draft,
        calls: isResult && this.reply.call ? [this.reply.call] : [],
        offered: typeof value === "object" ? context.offered.flatMap((at) => this.reply.candidates[at] ?? []) : [],
        heldBack: [],
        skipReason,
        fallback: null,
        minConfidence: event.type === "REPLIED" && context.trigger !== "key" ? event.minConfidence : 0,
      });
    }
    if (event.type === "REPLIED" && this.draft !== "") {
      const harmless = this.reply.candidates.filter(({ risk }) => risk !== "destructive");
      this.deps.emit({ type: "guesses_arrived", texts: harmless.map(({ text }) => addedPart(this.draft, text)) });
    }
    if (value === "idle") this.seen = [];
    if (event.type !== "SHOWN") this.deps.emit({ type: "offer_changed" });
  }

  /** Null where there were candidates, since each has its own verdict. */
  private whyEmpty(): SkipReason | null {
    if (this.reply.candidates.length > 0) return null;
    return this.reply.abstained ? "abstained" : "filtered";
  }
}
