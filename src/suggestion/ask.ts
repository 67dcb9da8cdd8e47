import type { SnapshotFrom } from "xstate";
import { type AskEvent, type AskFacts, type AskMachine, askChart } from "../../machines/ask.ts";
import { reasonToWait } from "../../machines/suggestion-rules.ts";
import type { Candidate, SkipReason } from "../../machines/suggestion-types.ts";
import type { Settings } from "../config/settings.ts";
import type { Journal } from "../journal/journal.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import { briefly } from "../model/reasons.ts";
import { redact } from "../safety/secrets.ts";
import { waitAtMost } from "../store/async.ts";
import type { ExplainedCall, Explanations } from "./explanation.ts";
import { predict, type Question, type Sources } from "./send.ts";
import type { SuggestionService } from "./turn.ts";

const GIT_WAIT_MS = 2000;
const COMMAND_OR_SHELL = /^\s*[/!]/;
/** A longer draft is a paste or a document, which nobody wants sent at a pause. */
const MAX_UNASKED_DRAFT_CHARS = 400;

export interface AskDeps extends Sources {
  host: Sources["host"] & { repaint(): void };
  repository: Sources["repository"] & { loaded: Promise<void> };
  history: Sources["history"] & { lastSession(provider: string): Promise<Question["lastSession"]> };
  journal: Journal;
  settings: Pick<Settings, "current">;
  suggestions: Pick<SuggestionService, "snapshot">;
  explanations: Explanations;
}

/** What the editor shows of an ask. A request that nobody asked for is silent until it has a ghost. */
export interface AskView {
  status: "idle" | "waiting" | "ready" | "empty" | "failed";
  note?: string;
  /** The draft that was asked about. */
  draft: string;
  /** Whole prompts, each of which begins with `draft`. */
  candidates: readonly Candidate[];
}

/** Runs the ask chart. The draft and the candidates stay here, in memory: the chart knows them only by position. */
export class AskService {
  private readonly deps: AskDeps;
  private readonly runner: Runner<AskMachine>;
  /** The draft that was asked about. */
  private draft = "";
  /** The draft as it is now. pi's own `getEditorText` would expand the marker of a large paste. */
  private typed = "";
  private reply: { candidates: Candidate[]; abstained?: boolean; call?: ExplainedCall } = { candidates: [] };
  /** What earlier asks offered for this draft, so that asking again gives other ideas. */
  private seen: string[] = [];

  constructor(deps: AskDeps) {
    this.deps = deps;
    this.runner = startRunner({
      chart: askChart,
      recorder: deps.journal,
      perform: (_job, signal) => this.perform(signal),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
  }

  get view(): AskView {
    const { value, context } = this.snapshot();
    const { draft } = this;
    if (typeof value === "object") {
      return { status: "ready", draft, candidates: context.offered.flatMap((at) => this.reply.candidates[at] ?? []) };
    }
    if (context.trigger !== "key") return { status: "idle", draft, candidates: [] };
    const failure = value === "failed" && context.skipReason ? briefly(context.skipReason) : undefined;
    return { status: value, note: value === "empty" ? "no suggestion" : failure, draft, candidates: [] };
  }

  /** The session has opened. */
  start(): void {
    const { host, settings } = this.deps;
    const isWanted = settings.current().suggestion.onSessionStart && host.branch().promptIds.length === 0;
    this.send({ type: "STARTED", isWanted, ...this.facts() });
  }

  /** The user pressed the ask key. No reply could finish a shell line or a blank draft. */
  request(draft: string): void {
    if (/^\s*!|^\s+$/.test(draft)) return;
    this.offerDraft(draft, { type: "KEY_PRESSED", isRepeat: draft === this.draft, ...this.facts() });
  }

  /** The user has stopped typing for a moment. */
  paused(draft: string): void {
    const { settings, suggestions } = this.deps;
    if (!settings.current().suggestion.askWhileTyping || draft.length > MAX_UNASKED_DRAFT_CHARS) return;
    const offered = [...(suggestions.snapshot().context.offer?.candidates ?? []), ...this.view.candidates];
    const isWanted =
      !COMMAND_OR_SHELL.test(draft) && !offered.some(({ text }) => text.startsWith(draft)) && redact(draft) === draft;
    const segments = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(draft)];
    const words = segments.filter(({ isWordLike }) => isWordLike).length;
    this.offerDraft(draft, { type: "TYPING_PAUSED", isWanted, words, ...this.facts() });
  }

  /** Once a draft is cleared or sent, its completions must not bring it back as a ghost. */
  edited(draft: string): void {
    this.typed = draft;
    if (draft === "" && this.draft !== "") this.dismiss();
  }

  shown(): void {
    this.send({ type: "SHOWN" });
  }

  accepted(): void {
    this.send({ type: "ACCEPTED" });
  }

  dismiss(): void {
    this.send({ type: "DISMISSED" });
  }

  snapshot(): SnapshotFrom<AskMachine> {
    return this.runner.snapshot();
  }

  send(event: AskEvent): void {
    this.runner.send(event);
  }

  stop(): void {
    this.runner.stop();
  }

  /** The draft is kept only if the chart takes the event. */
  private offerDraft(draft: string, event: AskEvent): void {
    if (!this.snapshot().can(event)) return;
    const offered = draft === this.draft ? [...this.seen, ...this.view.candidates.map(({ text }) => text)] : [];
    this.seen = offered;
    this.draft = draft;
    this.typed = draft;
    this.send(event);
  }

  private facts(): AskFacts {
    const { pacing } = this.deps.suggestions.snapshot().context;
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
    const { host, gateway, history, seed, settings, suggestions } = this.deps;
    const { draft } = this;
    this.reply = { candidates: [] };
    const branch = host.branch();
    const access = gateway.access("suggester");
    const [lastSession] = await Promise.all([
      branch.promptIds.length === 0 && !access.blockedBy ? history.lastSession(access.model.provider) : undefined,
      seed.loaded,
      // Nobody is waiting for this request, and at start-up git is still being read.
      this.snapshot().context.trigger === "session_start" && waitAtMost(GIT_WAIT_MS, this.deps.repository.loaded),
    ]);
    signal.throwIfAborted();
    const config = settings.current();
    const turnOffer = draft === "" ? (suggestions.snapshot().context.offer?.candidates ?? []) : [];
    const { event, call } = await predict(this.deps, {
      config,
      branch,
      draft,
      alreadyOffered: [...turnOffer.map(({ text }) => text), ...this.seen],
      lastSession,
      callModel: gateway.callFor("ask"),
      signal,
    });
    signal.throwIfAborted();
    if (event.type === "FAILED") {
      this.reply = { candidates: [], call };
      const { failure } = event;
      return {
        type: "FAILED",
        at: Date.now(),
        failure: failure === "tool_call" || failure === "reconstruction" ? "internal" : failure,
      };
    }
    const candidates = event.candidates.filter(({ kind }) => kind !== "correction");
    this.reply = { candidates, abstained: event.abstained, call };
    const replies = candidates.map(({ text, risk, p, precedent }) => ({
      risk,
      p,
      precedent,
      fits: text.length > this.typed.length && text.startsWith(this.typed),
    }));
    return { type: "REPLIED", replies, minConfidence: config.suggestion.minConfidence };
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
        offered: this.view.candidates,
        heldBack: [],
        skipReason,
        fallback: null,
        minConfidence: event.type === "REPLIED" && context.trigger !== "key" ? event.minConfidence : 0,
      });
    }
    if (value === "idle") this.seen = [];
    if (event.type !== "SHOWN" && event.type !== "PROMPTED") this.deps.host.repaint();
  }

  /** Null where there were candidates, since each has its own verdict. */
  private whyEmpty(): SkipReason | null {
    if (this.reply.candidates.length > 0) return null;
    return this.reply.abstained ? "abstained" : "filtered";
  }
}
