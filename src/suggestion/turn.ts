import { randomBytes } from "node:crypto";
import type { SnapshotFrom } from "xstate";
import { type SuggestionJob, type SuggestionMachine, suggestionChart } from "../../machines/suggestion.ts";
import type {
  Candidate,
  SkipReason,
  StoredOffer,
  SuggestionContext,
  SuggestionEvent,
} from "../../machines/suggestion-types.ts";
import { commandName } from "../conversation/commands.ts";
import { handle } from "../events.ts";
import { explainReason, isLasting } from "../model/reasons.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import { type FinishedTurn, factsOf, gatherTurn } from "./facts.ts";
import { Requester } from "./requester.ts";
import { RunLog } from "./run-log.ts";
import type { RequestContext } from "./send.ts";
import { compareWithOffer } from "./steering.ts";

export type SuggestionSnapshot = SnapshotFrom<SuggestionMachine>;

/** Runs the suggestion chart for one session. The numbered steps are one turn, from its end to the painted ghost. */
export class TurnSuggester extends Requester<SuggestionMachine, SuggestionJob> {
  readonly runs: RunLog;
  private readonly noticed = new Set<SkipReason>();
  private turn: FinishedTurn | undefined;
  /** As typed: the session holds it only after templates and skills have been expanded. */
  private lastPrompt: string | undefined;

  constructor(deps: RequestContext) {
    super(deps, suggestionChart);
    this.runs = new RunLog(deps.project.folder);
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
      if (this.candidates().some(({ text }) => this.deps.project.forgotten.isIn(text)))
        this.send({ type: "FORGOTTEN" });
    },
  });

  /** Those on offer, then those that are held back. */
  candidates(): Candidate[] {
    const { offer, heldBack } = this.snapshot().context;
    return [...(offer?.candidates ?? []), ...heldBack];
  }

  /** 1. The agent has stopped. The chart goes to `eligible`, whose job is `settle`. */
  private turnEnded(): void {
    this.steer();
    this.send({ type: "TURN_ENDED", run: randomBytes(6).toString("base64url") });
  }

  /** 2. Waits until pi will neither retry nor compact, and measures the turn. The chart skips it or picks a request. */
  private async settle(signal: AbortSignal): Promise<SuggestionEvent> {
    const { host, seed, settings } = this.deps;
    this.calls.length = 0;
    await seed.loaded;
    const obstacle = await host.settle(signal);
    signal.throwIfAborted();
    this.turn = gatherTurn(this.deps, settings.current());
    this.runs.begin(this.snapshot().context.attempt.run, settings.variantName(), this.turn);
    return { type: "SETTLED", turn: factsOf(this.turn, obstacle) };
  }

  /** 3. Asks the model, through the gateway. The chart chooses what is offered, or falls back to `compact`. */
  private async generate({ kind, checkCourse }: SuggestionJob, signal: AbortSignal): Promise<SuggestionEvent> {
    if (!this.turn) throw new Error("a request was started before its turn had settled");
    const purpose = kind === "transcript" ? kind : this.calls.length > 0 ? "fallback" : "compact";
    const answering = this.request({ ...this.turn, purpose, isTranscript: kind === "transcript", checkCourse, signal });
    this.runs.charge(answering);
    const { call: _, ...answer } = await answering;
    return answer.failure ? { type: "FAILED", ...answer } : { type: "REPLIED", ...answer };
  }

  /** 4. Stores the offer, so that it comes back with its branch, and has the editor draw it. */
  private finish(context: SuggestionContext, event: SuggestionEvent): void {
    const { offer, heldBack, skipReason, attempt } = context;
    this.storeOffer(context);
    this.deps.host.repaint();
    this.runs.end(context, event.type === "FAILED" ? "failed" : "answered");
    this.explain({
      leaf: attempt.turn?.leaf,
      trigger: attempt.run.endsWith("+") ? "compaction" : "turn",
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

  /** What was offered at this point of the conversation before. It costs no request. */
  private storedOffer(): StoredOffer {
    const { leaf, compactedSinceLeaf, messages } = this.deps.host.branch();
    const kept = this.deps.journal.ledger().offers.find((offer) => offer.leaf === leaf);
    if (!kept || messages.at(-1)?.role === "bashExecution") return {};
    const { dismissed, ...offer } = kept;
    const candidates = kept.candidates
      .filter(({ text }) => text && !this.deps.project.forgotten.isIn(text))
      .filter(({ kind }) => kind !== "compaction" || !compactedSinceLeaf);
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

  override stop(): void {
    this.steer();
    super.stop();
    this.runs.end(this.snapshot().context, "cancelled");
  }

  protected perform(job: SuggestionJob, signal: AbortSignal): Promise<SuggestionEvent> {
    return job.kind === "settle" ? this.settle(signal) : this.generate(job, signal);
  }

  protected crashed(error: unknown): SuggestionEvent {
    return { type: "FAILED", failure: "internal", detail: excerpt(messageOf(error), 160) };
  }

  protected changed(snapshot: SuggestionSnapshot, event: SuggestionEvent): void {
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

  /** Tells the other features and the user of a result, once its ghost is on its way to the screen. */
  private announce(context: SuggestionContext, event: SuggestionEvent): void {
    const { attempt, skipReason } = context;
    const { emit, tasks } = this.deps;
    if (event.type === "REPLIED") {
      // Local completion cannot tell that a line was copied from a tool's output, and would show it unmarked.
      const harmless = this.candidates().filter(({ kind, risk }) => kind === "prediction" && risk !== "destructive");
      emit({ type: "candidates_arrived", texts: harmless.map(({ text }) => text) });
    }
    if (event.type === "SETTLED" && attempt.turn?.obstacle !== "busy" && !attempt.turn?.resume)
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
    const candidates = offer.candidates.map(({ precedent: _, ...stored }) => stored);
    this.deps.journal.note("suggestion", "offer", { ...offer, candidates });
  }

  /** By now the prompt has an entry id, which keeps its steering on its own branch. */
  private steer(): void {
    const { uncompared } = this.snapshot().context;
    const prompt = this.lastPrompt;
    this.lastPrompt = undefined;
    if (!uncompared || prompt === undefined) return;
    const { host, journal, settings, history } = this.deps;
    const { offer } = uncompared;
    const branch = host.branch();
    const { comparison, steering } = compareWithOffer(prompt, uncompared, branch, settings.current().steering);
    const { suggested: _, typed: __, ...withoutText } = steering;
    // Over RPC a program may have written the prompt.
    const mayStore = host.hasEditor && !history.wasLastPromptOff(branch);
    journal.note("suggestion", "steering", mayStore ? steering : withoutText);
    this.runs.steered(offer.run, offer.seen, comparison);
    this.send({ type: "STEERED", accepted: comparison.outcome !== "changed_course", seen: offer.seen });
  }
}
