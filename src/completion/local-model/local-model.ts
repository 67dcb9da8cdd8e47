import { type Feature, handle } from "../../events.ts";
import type { FeatureContext } from "../../feature.ts";
import { isCompleting } from "../../history/index.ts";
import { messageOf } from "../../safety/text.ts";
import type { Timer } from "../../store/scheduler.ts";
import { BackgroundInstall } from "./background-install.ts";
import { LostConnection, ModelConnection } from "./connection.ts";
import { ModelFolder } from "./folder.ts";
import { ModelScores } from "./model-scores.ts";

const IDLE_MS = 5 * 60_000;
/** From so many failures in a session on, each is followed by a rest. */
const MAX_FAILURES = 3;
const REST_MINUTES = 10;

/** Runs the language model in the background, and fills `scores` with what the predictor will want. Nothing waits for it. */
export class LocalModel implements Feature {
  readonly scores = new ModelScores();
  private readonly install: BackgroundInstall;
  private readonly context: FeatureContext;
  private readonly worker: Timer;
  private readonly idleTimer: Timer;
  /** `turn` is the context that the model read when it started. */
  private running: { connection: ModelConnection; turn: string } | undefined;
  /** The context in which the model was missing or failed. It is tried again in the next turn. */
  private skippedTurn = "";
  private working: Promise<void> | undefined;
  private failures: string[] = [];
  private restsUntil = 0;
  private settings: string;
  private hasTyped = false;

  constructor(context: FeatureContext) {
    this.context = context;
    this.settings = this.currentSettings();
    this.install = new BackgroundInstall(context, () => this.folder());
    this.idleTimer = context.tasks.timer(() => this.stop());
    this.worker = context.tasks.timer(() => {
      this.working ??= this.work().finally(() => {
        this.working = undefined;
      });
      return this.working;
    });
  }

  readonly on = handle({
    // The frame's completion has left in `scores` what it lacked.
    frame_painted: () => {
      this.hasTyped ||= this.scores.draft !== "";
      if (this.hasTyped && this.scores.context !== this.skippedTurn) this.worker.start(0);
    },
    settings_changed: () => this.settings !== this.currentSettings() && this.restart(),
    local_model_requested: () => this.context.tasks.run(() => this.install.start()),
    local_model_changed: () => {
      this.restart();
      this.context.tasks.soon(() => this.install.check());
    },
  });

  folder(): ModelFolder {
    const { project, settings } = this.context;
    return new ModelFolder(project, settings.current().completion.localModelFile);
  }

  /** One line for `status`. */
  activity(): string {
    if (!this.isWanted()) return "Not running, because completion is off.";
    if (this.running) return "Running.";
    const failure = this.failures.at(-1);
    if (!failure) return "Not running. It starts when you type.";
    const minutes = Math.ceil((this.restsUntil - Date.now()) / 60_000);
    return `Not running: ${failure}. It starts again after ${minutes > 0 ? `a reply, in ${minutes} min` : "the next reply"}.`;
  }

  /** What status should mention, if anything. */
  trouble(): string | undefined {
    return this.install.progress ?? (this.running ? undefined : (this.install.failure ?? this.failures.at(-1)));
  }

  private restart(): void {
    this.stop();
    this.scores.clear();
    [this.failures, this.restsUntil, this.settings] = [[], 0, this.currentSettings()];
    this.worker.start(0);
  }

  stop(): void {
    this.idleTimer.cancel();
    this.running?.connection.stop();
    [this.running, this.skippedTurn] = [undefined, ""];
  }

  private isWanted(): boolean {
    return isCompleting(this.context.settings.current()) && !this.context.tasks.signal.aborted;
  }

  private currentSettings(): string {
    return `${this.isWanted()} ${this.context.settings.current().completion.localModelFile}`;
  }

  /** The text to score next, if the model should be working. */
  private nextText(): string | undefined {
    const { context } = this.scores;
    const isReady = this.hasTyped && context !== "" && context !== this.skippedTurn;
    return isReady && Date.now() >= this.restsUntil && this.isWanted() ? this.scores.next() : undefined;
  }

  private async work(): Promise<void> {
    this.idleTimer.cancel();
    for (let text = this.nextText(); text !== undefined; text = this.nextText()) {
      const { running } = this;
      const { context } = this.scores;
      try {
        const pieces = running ? await running.connection.score(context + text) : await this.start(context);
        if (!pieces || running !== this.running || context !== this.scores.context) continue;
        this.scores.add(text, pieces);
        this.context.host.repaint();
      } catch (error) {
        // Stopping it is no failure. A process that died while idle counts against the turn in which it started.
        if (running === this.running) this.failed(error, running?.turn ?? context);
      }
    }
    if (this.running) this.idleTimer.start(IDLE_MS);
  }

  private async start(turn: string): Promise<undefined> {
    const { paths, problem } = await this.folder().find();
    if (problem && !this.install.progress) throw new Error(problem);
    if (!paths) this.skippedTurn = turn;
    else if (this.isWanted()) this.running = { connection: new ModelConnection(paths, { isShared: true }), turn };
  }

  private failed(error: unknown, turn: string): void {
    this.stop();
    this.skippedTurn = turn;
    const reason = messageOf(error);
    const times = this.failures.push(reason);
    if (times >= MAX_FAILURES) this.restsUntil = Date.now() + REST_MINUTES * 60_000;
    // A server also ends when the model is removed or replaced, so that is told only if it keeps happening.
    if (times !== (error instanceof LostConnection ? MAX_FAILURES : 1) || !this.isWanted()) return;
    const message = `suggester: completing without the local model: ${reason}. See /suggester local-model status.`;
    this.context.host.notify(message, "warning");
  }
}
