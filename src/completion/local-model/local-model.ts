import type { Feature, SessionEvent } from "../../events.ts";
import type { FeatureContext } from "../../feature.ts";
import { isCompleting } from "../../history/index.ts";
import { messageOf } from "../../safety/text.ts";
import type { Timer } from "../../store/scheduler.ts";
import { ModelFolder } from "./folder.ts";
import { ModelScores } from "./model-scores.ts";
import { ModelProcess } from "./process.ts";

const IDLE_MS = 5 * 60_000;
/** After so many failures in a session the model is not started again. */
const MAX_FAILURES = 3;
const MENTION = { afterAccepted: 50, counter: "completionsAccepted", id: "local-model" };

/** `context` names a turn. A model that is missing or has failed is tried again in the next. */
type State =
  | { kind: "idle" }
  | { kind: "running"; process: ModelProcess; context: string }
  | { kind: "unavailable"; context: string };

/** Runs the language model in the background, and fills `scores` with what the predictor will want. Nothing waits for it. */
export class LocalModel implements Feature {
  readonly scores = new ModelScores(() => this.worker.start(0));
  private readonly context: FeatureContext;
  private readonly worker: Timer;
  private readonly idleTimer: Timer;
  private state: State = { kind: "idle" };
  private working: Promise<void> | undefined;
  private failures: string[] = [];
  private settings: string;

  constructor(context: FeatureContext) {
    this.context = context;
    this.settings = this.currentSettings();
    this.idleTimer = context.tasks.timer(() => this.stop());
    this.worker = context.tasks.timer(() => {
      this.working ??= this.work().finally(() => {
        this.working = undefined;
      });
      return this.working;
    });
  }

  on(event: SessionEvent): void {
    const { settings, tasks } = this.context;
    if (event.type === "ghost_accepted" && event.ghost.source === "local")
      settings.remembered.increment(MENTION.counter, MENTION.afterAccepted);
    // Between turns, so that the notice does not move the editor under the user's hands.
    if (event.type === "turn_ended") tasks.soon(() => this.mentionOnce());
    if (event.type === "settings_changed" && this.settings !== this.currentSettings()) this.restart();
  }

  folder(): ModelFolder {
    const { project, settings } = this.context;
    return new ModelFolder(project.userFolder, settings.current().completion.localModelFile);
  }

  /** One line for `status`. */
  activity(): string {
    if (!this.isWanted()) return "Not running, because completion is off.";
    if (this.state.kind === "running") return "Running.";
    const failure = this.failures.at(-1);
    if (!failure) return "Not running. It starts when you type.";
    return `Not running: ${failure}.${this.failures.length < MAX_FAILURES ? " It starts again after the next reply." : ""}`;
  }

  /** Call when the files or the settings have changed. */
  restart(): void {
    this.stop();
    this.scores.clear();
    [this.failures, this.settings] = [[], this.currentSettings()];
    this.worker.start(0);
  }

  stop(): void {
    this.idleTimer.cancel();
    if (this.state.kind === "running") this.state.process.stop();
    this.state = { kind: "idle" };
  }

  private async mentionOnce(): Promise<void> {
    const { remembered } = this.context.settings;
    const isDue = this.isWanted() && remembered.count(MENTION.counter) >= MENTION.afterAccepted;
    if (!isDue || !remembered.firstTime(MENTION.id)) return;
    const { paths, problem } = await this.folder().find();
    if (paths || problem || !this.isWanted()) return;
    this.context.host.notify(
      "suggester: completion saves more keys with a small language model that runs on this machine. To see what it needs: /suggester local-model install",
    );
  }

  private isWanted(): boolean {
    return isCompleting(this.context.settings.current()) && !this.context.tasks.signal.aborted;
  }

  private currentSettings(): string {
    return `${this.isWanted()} ${this.context.settings.current().completion.localModelFile}`;
  }

  private canWork(): boolean {
    const { context } = this.scores;
    const isSkipped = this.state.kind === "unavailable" && this.state.context === context;
    return context !== "" && !isSkipped && this.failures.length < MAX_FAILURES && this.isWanted();
  }

  private async work(): Promise<void> {
    this.idleTimer.cancel();
    for (let text = this.nextText(); text !== undefined; text = this.nextText()) {
      const { state } = this;
      // A process that died while idle is only missed in a later turn, which should not lose the model for that.
      const { context } = state.kind === "running" ? state : this.scores;
      await (state.kind === "running" ? this.score(state.process, text) : this.start()).catch((error: unknown) => {
        // Stopping it is no failure.
        if (state === this.state) this.failed(messageOf(error), context);
      });
    }
    if (this.state.kind === "running") this.idleTimer.start(IDLE_MS);
  }

  private nextText(): string | undefined {
    return this.canWork() ? this.scores.next() : undefined;
  }

  private async score(process: ModelProcess, text: string): Promise<void> {
    const { state } = this;
    const { context } = this.scores;
    const pieces = await process.score(context + text);
    if (state !== this.state || context !== this.scores.context) return;
    this.scores.add(text, pieces);
    this.context.host.repaint();
  }

  private async start(): Promise<void> {
    const { context } = this.scores;
    const { paths, problem } = await this.folder().find();
    if (problem) throw new Error(problem);
    if (!paths) this.state = { kind: "unavailable", context };
    else if (this.canWork()) this.state = { kind: "running", process: new ModelProcess(paths), context };
  }

  private failed(reason: string, context: string): void {
    this.stop();
    this.state = { kind: "unavailable", context };
    if (this.failures.push(reason) > 1 || !this.isWanted()) return;
    const message = `suggester: completing without the local model: ${reason}. See /suggester local-model status.`;
    this.context.host.notify(message, "warning");
  }
}
