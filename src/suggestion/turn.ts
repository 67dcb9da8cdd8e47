import { randomBytes } from "node:crypto";
import type { SnapshotFrom } from "xstate";
import { type SuggestionJob, type SuggestionMachine, suggestionChart } from "../../machines/suggestion.ts";
import type { SkipReason, StoredOffer, SuggestionContext, SuggestionEvent } from "../../machines/suggestion-types.ts";
import { commandName } from "../conversation/commands.ts";
import { handle } from "../events.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import { NO_USAGE } from "../journal/usage.ts";
import { explainReason, isLasting } from "../model/reasons.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import type { ExplainedCall } from "./explanation.ts";
import { type FinishedTurn, factsOf, gatherTurn } from "./facts.ts";
import { RunLog } from "./run-log.ts";
import type { RequestContext } from "./send.ts";
import { sendRequest } from "./send.ts";
import { compareWithOffer } from "./steering.ts";

export type SuggestionSnapshot = SnapshotFrom<SuggestionMachine>;

/** Runs the suggestion chart for one session. The numbered steps are one turn, from its end to the painted ghost. */
export class Turn {
  readonly runs: RunLog;
  private readonly deps: RequestContext;
  private readonly runner: Runner<SuggestionMachine>;
  private readonly noticed = new Set<SkipReason>();
  private turn: FinishedTurn | undefined;
  private calls: ExplainedCall[] = [];
  /** As typed: the session holds it only after templates and skills have been expanded. */
  private lastPrompt: string | undefined;

  constructor(deps: RequestContext) {
    this.deps = deps;
    this.runs = new RunLog(deps.project.folder);
    this.runner = startRunner({
      chart: suggestionChart,
      recorder: deps.journal,
      perform: (job, signal) => this.perform(job, signal),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
    this.followSwitch();
    this.send({ type: "BRANCH_OPENED", ...this.storedOffer(), restarted: true });
    if (deps.host.hasOtherSuggester()) this.noticeOnce("rival");
  }

  readonly on = handle({
    turn_ended: () => this.turnEnded(),
    frame_painted: ({ ghost }) => this.painted(ghost?.source === "suggestion"),
    ghost_accepted: ({ ghost, via }) => ghost.source === "suggestion" && this.send({ type: "ACCEPTED", via }),
    ghost_dismissed: ({ ghost }) =>
      ghost && this.send({ type: "DISMISSED", leaf: this.snapshot().context.offer?.leaf }),
    shell_started: () => this.send({ type: "SHELL_STARTED" }),
    more_requested: () => this.send({ type: "REVEALED" }),
    prompt_entered: ({ text }) => this.prompted(text),
    command_sent: ({ text }) => this.commandSent(text),
    compacting: () => this.send({ type: "COMPACTING" }),
    compacted: () => this.send({ type: "COMPACTED", ...this.storedOffer() }),
    branch_changed: () => this.send({ type: "BRANCH_OPENED", ...this.storedOffer() }),
    model_changed: () => this.send({ type: "SETTINGS_CHANGED" }),
    retry_requested: () => this.send({ type: "RETRY_REQUESTED" }),
    settings_changed: () => {
      this.followSwitch();
      this.send({ type: "SETTINGS_CHANGED" });
    },
    agent_started: () => {
      if (this.deps.settings.current().enabled) this.deps.journal.keep();
      this.send({ type: "AGENT_STARTED" });
    },
    agent_replied: ({ message }) => {
      this.steer();
      this.runs.responded(message.usage, message.timestamp);
    },
    // A request that is on its way goes on, since its reply is checked when it arrives.
    text_forgotten: () => {
      const { offer, heldBack } = this.snapshot().context;
      const texts = [...(offer?.candidates ?? []), ...heldBack].map(({ text }) => text);
      if (texts.some((text) => this.deps.project.forgotten.isIn(text))) this.send({ type: "FORGOTTEN" });
    },
  });

  /** 1. The agent has stopped. The chart goes to `eligible`, whose job is `settle`. */
  private turnEnded(): void {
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
    const answering = sendRequest(this.deps, {
      config,
      branch,
      conversation: kind === "transcript" ? conversation : undefined,
      checkCourse,
      callModel: this.deps.gateway.callFor(purpose),
      signal,
    });
    this.runs.charge(
      answering.then(
        ({ call }) => call?.usage ?? NO_USAGE,
        () => NO_USAGE,
      ),
    );
    const { call, ...answer } = await answering;
    if (call) calls.push(call);
    return answer.failure ? { type: "FAILED", ...answer } : { type: "REPLIED", ...answer };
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

  /** 5. The editor has drawn a frame: ghost/ chose its ghost, and pi/editor/paint.ts drew it. */
  private painted(hasSuggestion: boolean): void {
    const snapshot = this.snapshot();
    const { offer } = snapshot.context;
    if (!offer || hasSuggestion === snapshot.matches({ offered: "rendered" })) return;
    this.send(hasSuggestion ? { type: "SHOWN", leaf: offer.leaf } : { type: "HIDDEN" });
  }

  snapshot(): SuggestionSnapshot {
    return this.runner.snapshot();
  }

  private send(event: SuggestionEvent): void {
    this.runner.send(event);
  }

  /** What was offered at this point of the conversation before. It costs no request. */
  private storedOffer(): StoredOffer {
    const { leaf, compactedSinceLeaf, messages } = this.deps.host.branch();
    const kept = this.deps.journal.ledger().offers.find((offer) => offer.leaf === leaf);
    if (!kept || messages.at(-1)?.role === "bashExecution") return {};
    const { dismissed, ...offer } = kept;
    const candidates = kept.candidates.filter(
      ({ text, kind }) =>
        text && !this.deps.project.forgotten.isIn(text) && (kind !== "compaction" || !compactedSinceLeaf),
    );
    return { offer: candidates.length > 0 ? { ...offer, candidates } : undefined, dismissed };
  }

  /** The prompt is compared with the offer later, off the Enter key's path. */
  private prompted(text: string): void {
    this.steer();
    this.lastPrompt = text;
    this.send({ type: "PROMPTED" });
  }

  private commandSent(text: string): void {
    const offered = this.snapshot().context.offer?.candidates ?? [];
    if (!offered.some((candidate) => commandName(candidate.text) === commandName(text))) return;
    this.lastPrompt = text;
    this.send({ type: "COMMAND_SENT" });
    this.steer();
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
    if (isResult) this.announce(context, event);
    if (type !== "SHOWN" && type !== "HIDDEN") this.deps.emit({ type: "offer_changed" });
  }

  /** Once a result's ghost is on its way to the screen. */
  private announce(
    { attempt: { turn }, offer, heldBack, skipReason }: SuggestionContext,
    event: SuggestionEvent,
  ): void {
    const { emit, tasks } = this.deps;
    if (event.type === "REPLIED") {
      // Local completion cannot tell that a line was copied from a tool's output, and would show it unmarked.
      const guesses = [...(offer?.candidates ?? []), ...heldBack].filter(
        ({ kind, risk }) => kind === "prediction" && risk !== "destructive",
      );
      emit({ type: "guesses_arrived", texts: guesses.map(({ text }) => text) });
    }
    if (event.type === "SETTLED" && turn?.obstacle !== "busy" && !turn?.resume)
      tasks.soon(() => emit({ type: "turn_completed" }));
    if (skipReason) this.noticeOnce(skipReason);
  }

  private noticeOnce(reason: SkipReason): void {
    if (!isLasting(reason) || this.noticed.has(reason)) return;
    this.noticed.add(reason);
    this.deps.host.notify(`suggester: ${explainReason(reason)}.`, "warning");
  }

  private followSwitch(): void {
    if (!this.deps.settings.current().enabled) this.send({ type: "SWITCHED_OFF" });
    else if (this.snapshot().matches("off")) this.send({ type: "SWITCHED_ON", ...this.storedOffer() });
  }

  private storeOffer({ offer }: SuggestionContext): void {
    if (!offer) return;
    const candidates = offer.candidates.map(({ text, kind, risk, p, isFlagged }) => ({
      text,
      kind,
      risk,
      p,
      isFlagged,
    }));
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
