import type { Notify } from "../../config/notices.ts";
import type { Remembered } from "../../config/remembered.ts";
import type { Config } from "../../config/schema.ts";
import type { TypingEvent } from "../../ghost/index.ts";
import { messageOf } from "../../safety/text.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { ModelFolder } from "./folder.ts";
import { ModelScores } from "./model-scores.ts";
import { ModelProcess } from "./process.ts";

const IDLE_MS = 5 * 60_000;
/** After so many failures in a session the model is not started again. */
const MAX_FAILURES = 3;
const MENTION = { afterAccepted: 50, counter: "completionsAccepted", id: "local-model" };

export interface LocalModelDeps {
  userFolder: StateFolder;
  config(): Config;
  remembered: Remembered;
  notify: Notify;
  repaint(): void;
}

/** Runs the language model in the background, and fills `scores` with what the predictor will want. Nothing waits for it. */
export class LocalModel {
  readonly scores = new ModelScores(() => this.wake());
  private readonly deps: LocalModelDeps;
  private process: ModelProcess | undefined;
  private isWorking = false;
  private isStopped = false;
  private idleTimer: NodeJS.Timeout | undefined;
  /** The turn in which the model was missing or failed. It is tried again in the next. */
  private skippedContext: string | undefined;
  /** The turn in which it was last started. */
  private startContext: string | undefined;
  private failures: string[] = [];
  private settings: string;

  constructor(deps: LocalModelDeps) {
    this.deps = deps;
    this.settings = this.currentSettings();
  }

  folder(): ModelFolder {
    return new ModelFolder(this.deps.userFolder, this.deps.config().completion.localModelFile);
  }

  /** One line for `status`. */
  activity(): string {
    if (!this.isWanted()) return "Not running, because completion is off.";
    if (this.process) return "Running.";
    const failure = this.failures.at(-1);
    if (!failure) return "Not running. It starts when you type.";
    return `Not running: ${failure}.${this.failures.length < MAX_FAILURES ? " It starts again after the next reply." : ""}`;
  }

  settingsChanged(): void {
    if (this.settings !== this.currentSettings()) this.restart();
    this.settings = this.currentSettings();
  }

  /** Call when the files or the settings have changed. */
  restart(): void {
    this.unload();
    this.scores.clear();
    this.skippedContext = undefined;
    this.failures = [];
    this.wake();
  }

  /** Counts toward the one mention of the model. */
  readonly observe = (event: TypingEvent): void => {
    if (event.type === "accepted" && event.source === "local")
      this.deps.remembered.increment(MENTION.counter, MENTION.afterAccepted);
  };

  /** Call between turns, so that the notice does not move the editor under the user's hands. */
  async mentionOnce(): Promise<void> {
    const { remembered, notify } = this.deps;
    if (
      !this.isWanted() ||
      remembered.count(MENTION.counter) < MENTION.afterAccepted ||
      !remembered.firstTime(MENTION.id)
    )
      return;
    const { paths, problem } = await this.folder().find();
    if (paths || problem || this.isStopped) return;
    notify(
      "suggester: completion saves more keys with a small language model that runs on this machine. To see what it needs: /suggester local-model install",
    );
  }

  unload(): void {
    clearTimeout(this.idleTimer);
    this.process?.stop();
    this.process = undefined;
  }

  stop(): void {
    this.isStopped = true;
    this.unload();
  }

  private isWanted(): boolean {
    const { enabled, completion } = this.deps.config();
    return enabled && completion.enabled && !this.isStopped;
  }

  private currentSettings(): string {
    return `${this.isWanted()} ${this.deps.config().completion.localModelFile}`;
  }

  private canWork(): boolean {
    const { context } = this.scores;
    return context !== "" && context !== this.skippedContext && this.failures.length < MAX_FAILURES && this.isWanted();
  }

  /** Called on a key's path, so the work starts after the frame. */
  private wake(): void {
    if (this.isWorking || !this.canWork()) return;
    this.isWorking = true;
    setImmediate(async () => {
      clearTimeout(this.idleTimer);
      while (this.canWork()) {
        try {
          if (!(await this.scoreNext())) break;
        } catch (error) {
          this.failed(messageOf(error));
        }
      }
      this.isWorking = false;
      if (this.process) this.idleTimer = setTimeout(() => this.unload(), IDLE_MS).unref();
    });
  }

  /** False when nothing is left to score. */
  private async scoreNext(): Promise<boolean> {
    const { context } = this.scores;
    const text = this.scores.next();
    if (text === undefined) return false;
    const { process } = this;
    if (!process) return this.load();
    const pieces = await process.score(context + text).catch((error: unknown) => {
      // Unloading it is no failure.
      if (process === this.process) throw error;
    });
    if (pieces && process === this.process && context === this.scores.context) {
      this.scores.add(text, pieces);
      this.deps.repaint();
    }
    return true;
  }

  private async load(): Promise<boolean> {
    this.startContext = this.scores.context;
    const { paths, problem } = await this.folder().find();
    if (problem) throw new Error(problem);
    if (!paths) this.skippedContext = this.scores.context;
    else if (this.canWork()) this.process = new ModelProcess(paths);
    return true;
  }

  private failed(reason: string): void {
    this.unload();
    // A process that died while idle is only missed in a later turn, which should not lose the model for that.
    this.skippedContext = this.startContext;
    if (this.failures.push(reason) > 1 || this.isStopped) return;
    this.deps.notify(
      `suggester: completing without the local model: ${reason}. See /suggester local-model status.`,
      "warning",
    );
  }
}
