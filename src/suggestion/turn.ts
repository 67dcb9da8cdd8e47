import { randomBytes } from "node:crypto";
import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { SnapshotFrom } from "xstate";
import { type SuggestionJob, type SuggestionMachine, suggestionChart } from "../../machines/suggestion.ts";
import type { StoredOffer, SuggestionContext, SuggestionEvent, TurnFacts } from "../../machines/suggestion-types.ts";
import type { Settings } from "../config/settings.ts";
import type { Journal } from "../journal/journal.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import { NO_USAGE } from "../journal/usage.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { ExplainedCall, Explanations } from "./explanation.ts";
import { type FinishedTurn, factsOf, gatherTurn } from "./facts.ts";
import { RunLog } from "./run-log.ts";
import { predict, type Sources } from "./send.ts";
import { compareWithOffer } from "./steering.ts";

export type SuggestionSnapshot = SnapshotFrom<SuggestionMachine>;

export interface SuggestionDeps extends Sources {
  host: Sources["host"] & {
    /** Resolves once pi will neither retry nor compact, with what stands in a ghost's way, if anything. */
    settle(signal: AbortSignal): Promise<TurnFacts["obstacle"]>;
    repaint(): void;
  };
  journal: Journal;
  folder: StateFolder;
  settings: Pick<Settings, "current" | "variantName">;
  explanations: Explanations;
  /** Told of each result, once its ghost is on its way to the screen. */
  onResult(context: SuggestionContext, event: SuggestionEvent): void;
}

/** Runs the suggestion chart for one session. The numbered steps are one turn, from its end to the painted ghost. */
export class SuggestionService {
  readonly runs: RunLog;
  private readonly deps: SuggestionDeps;
  private readonly runner: Runner<SuggestionMachine>;
  private turn: FinishedTurn | undefined;
  private calls: ExplainedCall[] = [];
  /** As typed: the session holds it only after templates and skills have been expanded. */
  private lastPrompt: string | undefined;

  constructor(deps: SuggestionDeps) {
    this.deps = deps;
    this.runs = new RunLog(deps.folder);
    this.runner = startRunner({
      chart: suggestionChart,
      recorder: deps.journal,
      perform: (job, signal) => this.perform(job, signal),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
  }

  /** 1. The agent has stopped. The chart goes to `eligible`, whose job is `settle`. */
  turnEnded(): void {
    this.steer();
    this.send({ type: "TURN_ENDED", run: randomBytes(6).toString("base64url") });
  }

  /** 2. Waits until pi will neither retry nor compact, and measures the turn. The chart skips it or picks a request. */
  private async settle(signal: AbortSignal): Promise<SuggestionEvent> {
    const { host, seed, settings } = this.deps;
    this.calls = [];
    await seed.loaded;
    const obstacle = await host.settle(signal);
    signal.throwIfAborted();
    this.turn = gatherTurn(this.deps, settings.current());
    this.runs.begin(this.snapshot().context.attempt.run, settings.variantName(), this.turn);
    return { type: "SETTLED", turn: factsOf(this.turn, obstacle) };
  }

  /** 3. Asks the model, through the gateway. The chart chooses what is offered, or falls back to `compact`. */
  private async request({ kind, checkCourse }: SuggestionJob, signal: AbortSignal): Promise<SuggestionEvent> {
    if (!this.turn) throw new Error("a request was started before its turn had settled");
    const { config, branch, conversation } = this.turn;
    if (kind === "transcript" && !conversation) return { type: "FAILED", failure: "reconstruction" };
    const { calls } = this;
    const purpose = kind === "transcript" ? kind : calls.length > 0 ? "fallback" : "compact";
    const prediction = predict(this.deps, {
      config,
      branch,
      conversation: kind === "transcript" ? conversation : undefined,
      checkCourse,
      callModel: this.deps.gateway.callFor(purpose),
      signal,
    });
    this.runs.charge(
      prediction.then(
        ({ call }) => call?.usage ?? NO_USAGE,
        () => NO_USAGE,
      ),
    );
    const { event, call } = await prediction;
    if (call) calls.push(call);
    return event;
  }

  /** 4. Stores the offer, so that it comes back with its branch, and has the editor draw it. */
  private finish(context: SuggestionContext, event: SuggestionEvent): void {
    const { offer, heldBack, skipReason, attempt } = context;
    this.storeOffer(context);
    this.deps.host.repaint();
    this.runs.end(context, event.type === "FAILED" ? "failed" : "answered");
    this.deps.explanations.add({
      at: Date.now(),
      leaf: attempt.turn?.leaf,
      trigger: attempt.run.endsWith("+") ? "compaction" : "turn",
      calls: this.calls.splice(0),
      offered: offer?.candidates ?? [],
      heldBack,
      skipReason,
      fallback: attempt.fallback,
      minConfidence: attempt.turn?.minConfidence ?? 0,
    });
  }

  /** 5. The editor has drawn a frame: ghost/ghosts.ts chose its ghost, and pi/editor/paint.ts drew it. */
  painted(hasSuggestion: boolean): void {
    const snapshot = this.snapshot();
    const { offer } = snapshot.context;
    if (!offer || hasSuggestion === snapshot.matches({ offered: "rendered" })) return;
    this.send(hasSuggestion ? { type: "SHOWN", leaf: offer.leaf } : { type: "HIDDEN" });
  }

  snapshot(): SuggestionSnapshot {
    return this.runner.snapshot();
  }

  send(event: SuggestionEvent): void {
    this.runner.send(event);
  }

  /** What was offered at this point of the conversation before. It costs no request. */
  storedOffer(): StoredOffer {
    const { leaf, compactedSinceLeaf } = this.deps.host.branch();
    const kept = this.deps.journal.ledger().offers.find((offer) => offer.leaf === leaf);
    if (!kept) return {};
    const { dismissed, ...offer } = kept;
    const candidates = kept.candidates.filter(
      ({ text, kind }) => text && !this.deps.forgotten.isIn(text) && (kind !== "compaction" || !compactedSinceLeaf),
    );
    return { offer: candidates.length > 0 ? { ...offer, candidates } : undefined, dismissed };
  }

  /** What this session has offered as risky. */
  markedTexts(): string[] {
    const candidates = this.deps.journal.ledger().offers.flatMap((offer) => offer.candidates);
    return candidates.filter(({ risk }) => risk === "destructive").map(({ text }) => text);
  }

  /** The prompt is compared with the offer later, off the Enter key's path. */
  prompted(text: string): void {
    this.steer();
    this.lastPrompt = text;
    this.send({ type: "PROMPTED" });
  }

  commandSent(text: string): void {
    this.lastPrompt = text;
    this.send({ type: "COMMAND_SENT" });
    this.steer();
  }

  responded({ usage, timestamp }: AssistantMessage): void {
    this.steer();
    this.runs.responded(usage, timestamp);
  }

  async stop(): Promise<void> {
    this.steer();
    this.runner.stop();
    this.runs.end(this.snapshot().context, "cancelled");
    await this.runs.flush();
  }

  private async perform(job: SuggestionJob, signal: AbortSignal): Promise<SuggestionEvent | undefined> {
    try {
      return await (job.kind === "settle" ? this.settle(signal) : this.request(job, signal));
    } catch (error) {
      if (signal.aborted) return undefined;
      this.deps.journal.defect(error);
      return { type: "FAILED", failure: "internal", detail: excerpt(messageOf(error), 160) };
    }
  }

  private changed(snapshot: SuggestionSnapshot, event: SuggestionEvent): void {
    const { context } = snapshot;
    const { type } = event;
    const isResult = type === "SETTLED" || type === "REPLIED" || type === "FAILED";
    if (!snapshot.matches("generating")) {
      if (isResult) this.finish(context, event);
      else this.runs.end(context, "cancelled");
      this.turn = undefined;
    }
    if (type === "REVEALED") this.storeOffer(context);
    if (isResult) this.deps.onResult(context, event);
    else if (type !== "SHOWN" && type !== "HIDDEN" && type !== "PROMPTED") this.deps.host.repaint();
  }

  private storeOffer({ offer }: SuggestionContext): void {
    if (!offer) return;
    const candidates = offer.candidates.map(({ text, kind, risk }) => ({ text, kind, risk }));
    this.deps.journal.note("suggestion", "offer", { ...offer, candidates });
  }

  /** By now the prompt has an entry id, which keeps its steering on its own branch. */
  private steer(): void {
    const { uncompared } = this.snapshot().context;
    const prompt = this.lastPrompt;
    this.lastPrompt = undefined;
    if (!uncompared || prompt === undefined) return;
    const { host, journal, settings } = this.deps;
    const { offer } = uncompared;
    const { comparison, steering } = compareWithOffer(prompt, uncompared, host.branch(), settings.current().steering);
    journal.note("suggestion", "steering", steering);
    this.runs.steered(offer.run, offer.seen, comparison);
    this.send({ type: "STEERED", accepted: comparison.outcome !== "changed_course", seen: offer.seen });
  }
}
