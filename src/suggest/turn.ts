import { randomBytes } from "node:crypto";
import type { AssistantMessage } from "@mariozechner/pi-ai";
import type { SnapshotFrom } from "xstate";
import { type SuggestionJob, type SuggestionMachine, suggestionChart } from "../../machines/suggestion.ts";
import type { AcceptedVia, Obstacle, Offer, SuggestionEvent } from "../../machines/suggestion-types.ts";
import type { CallModel } from "../config/model-call.ts";
import type { Settings } from "../config/settings.ts";
import { type Recorder, type Runner, startRunner } from "../journal/runner.ts";
import { excerpt } from "../safety/secrets.ts";
import { messageOf } from "../safety/text.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { Asker, type Sources } from "./asker.ts";
import { factsOf, type Turn } from "./facts.ts";
import { RunLog } from "./run-log.ts";
import { classify } from "./steering.ts";

export type SuggestionSnapshot = SnapshotFrom<SuggestionMachine>;

export interface SuggestingDeps extends Sources {
  folder: StateFolder;
  recorder: Recorder;
  settings: Pick<Settings, "current" | "variantName">;
  callModel: CallModel;
  /** Resolves once pi will neither retry nor compact, with what stands in a ghost's way, if anything. */
  settle(signal: AbortSignal): Promise<Obstacle | undefined>;
  onChange(snapshot: SuggestionSnapshot, event: SuggestionEvent): void;
}

/** Runs the suggestion chart for one session: performs its jobs, and writes down offers and steering. */
export class SuggestionService {
  readonly asker: Asker;
  readonly runs: RunLog;
  private readonly deps: SuggestingDeps;
  private readonly runner: Runner<SuggestionMachine>;
  private turn: Turn | undefined;
  /** A prompt that is on its way to the agent. It is classified later, off the Enter key's path. */
  private sent: { text: string; offer: Offer; via: AcceptedVia | null } | undefined;

  constructor(deps: SuggestingDeps) {
    this.deps = deps;
    this.asker = new Asker(deps);
    this.runs = new RunLog(deps.folder);
    this.runner = startRunner({
      chart: suggestionChart,
      recorder: deps.recorder,
      perform: (job, signal) => this.perform(job, signal),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
  }

  snapshot(): SuggestionSnapshot {
    return this.runner.snapshot();
  }

  send(event: SuggestionEvent): void {
    this.runner.send(event);
  }

  /** Brings back the current branch's offer, with no request. */
  openBranch(restarted = false): void {
    const { leaf, compactedSinceLeaf } = this.deps.branch();
    const kept = this.deps.ledger().offers.find((offer) => offer.leaf === leaf);
    const candidates = kept?.candidates.filter(({ kind }) => kind !== "compaction" || !compactedSinceLeaf) ?? [];
    const offer =
      kept && candidates.length > 0 ? { run: kept.run, leaf: kept.leaf, seen: kept.seen, candidates } : undefined;
    this.send({ type: "BRANCH_OPENED", offer, dismissed: kept?.dismissed, restarted });
  }

  turnEnded(): void {
    this.steer();
    this.send({ type: "TURN_ENDED", run: randomBytes(6).toString("base64url") });
  }

  compacted(): void {
    if (this.snapshot().can({ type: "COMPACTED" })) this.send({ type: "COMPACTED" });
    else if (this.snapshot().context.silence === "compacting") this.openBranch();
  }

  /** The conversation's cached prefix has ended: compaction, another branch, another model. */
  prefixChanged(): void {
    this.asker.capture.drop();
    this.runs.prefixChanged();
  }

  prompted(text: string): void {
    this.steer();
    const { offer, via } = this.snapshot().context;
    if (offer) this.sent = { text, offer, via };
    this.send({ type: "PROMPTED" });
  }

  responded({ usage, timestamp }: AssistantMessage): void {
    this.steer();
    this.runs.responded(usage, timestamp);
  }

  /** Classifies the prompt that was sent, which by now has an entry id to anchor to. */
  steer(): void {
    if (!this.sent) return;
    const { text, offer, via } = this.sent;
    this.sent = undefined;
    const [lead, ...others] = offer.candidates;
    if (!lead) return;
    const verdict = classify(text, [lead, ...others], via, this.deps.settings.current().steering.acceptedThreshold);
    const { seen } = offer;
    const accepted = verdict.outcome !== "changed_course";
    const passedOver = seen && !accepted && lead.kind !== "continue" && lead.kind !== "compaction";
    this.deps.recorder.note("suggestion", "steering", {
      anchor: this.deps.branch().promptIds.at(-1) ?? offer.leaf,
      outcome: verdict.outcome,
      seen,
      via: verdict.via,
      ...(passedOver && { suggested: excerpt(lead.text, 60), typed: excerpt(text, 80) }),
    });
    this.runs.steered(offer.run, seen, verdict);
    this.send({ type: "STEERED", accepted, seen });
  }

  async stop(): Promise<void> {
    this.runner.stop();
    this.runs.end(this.snapshot().context, "cancelled");
    await this.runs.flush();
  }

  private async perform(
    { kind, checkCourse }: SuggestionJob,
    signal: AbortSignal,
  ): Promise<SuggestionEvent | undefined> {
    try {
      if (kind === "settle") return await this.settle(signal);
      const callModel = this.runs.charged(this.deps.callModel);
      return this.turn && (await this.asker.ask(this.turn, { kind, checkCourse, callModel, signal }));
    } catch (error) {
      if (signal.aborted) return undefined;
      this.deps.recorder.defect(error);
      if (kind === "settle") return { type: "BRANCH_OPENED" };
      return { type: "FAILED", failure: "reconstruction", detail: excerpt(messageOf(error), 160) };
    }
  }

  private async settle(signal: AbortSignal): Promise<SuggestionEvent> {
    const obstacle = await this.deps.settle(signal);
    signal.throwIfAborted();
    const { settings } = this.deps;
    this.turn = this.asker.turn(settings.current());
    const facts = factsOf(this.turn, this.turn.branch.leaf ? obstacle : "busy");
    this.runs.begin(this.snapshot().context.run, settings.variantName(), this.turn);
    return { type: "SETTLED", turn: facts };
  }

  private changed(snapshot: SuggestionSnapshot, event: SuggestionEvent): void {
    const { context } = snapshot;
    const isResult = event.type === "SETTLED" || event.type === "REPLIED" || event.type === "FAILED";
    if (isResult && context.offer) {
      const candidates = context.offer.candidates.map(({ text, kind, risk }) => ({ text, kind, risk }));
      this.deps.recorder.note("suggestion", "offer", { ...context.offer, candidates });
    }
    if (!snapshot.matches("generating")) {
      this.runs.end(context, event.type === "FAILED" ? "failed" : isResult ? "answered" : "cancelled");
      this.turn = undefined;
    }
    this.deps.onChange(snapshot, event);
  }
}
