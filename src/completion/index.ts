import type { Config } from "../config/schema.ts";
import type { SentPrompt } from "../conversation/messages.ts";
import { typedText } from "../conversation/messages.ts";
import { eraseForgotten } from "../history/erase.ts";
import type { Habits } from "../history/habits.ts";
import { learnablePrompt } from "../history/learnable.ts";
import { importOffer } from "../history/sources.ts";
import type { Withheld } from "../history/withheld.ts";
import type { Host } from "../host.ts";
import type { SessionCore } from "../session/core.ts";
import { createPause } from "../store/async.ts";
import type { DeferredTasks } from "../store/scheduler.ts";
import { Completer } from "./completer.ts";
import { LocalModel } from "./local-model/local-model.ts";
import { NamesLoader } from "./names/names-loader.ts";
import { WRONG_GHOST_COSTS } from "./phrase.ts";
import { RunningTurn } from "./running-turn.ts";

/** Wires completion while typing, and what it learns from, for one session. */
export class LocalCompletion {
  readonly completer: Completer;
  readonly localModel: LocalModel;
  readonly runningTurn: RunningTurn;
  private readonly names: NamesLoader;
  private readonly lifetime = new AbortController();
  private readonly host: Host;
  private readonly core: SessionCore;
  private readonly tasks: DeferredTasks;

  constructor(host: Host, core: SessionCore, tasks: DeferredTasks) {
    const { project, settings } = core;
    const { defect } = core.journal;
    const { repaint, notify, sessionsDir, sessionFile, launch } = host;
    const config = (): Config => settings.current();
    this.host = host;
    this.core = core;
    this.tasks = tasks;
    this.localModel = new LocalModel({
      userFolder: project.userFolder,
      config,
      remembered: settings.remembered,
      notify,
      repaint,
    });
    this.names = new NamesLoader(project, repaint);
    this.completer = new Completer({
      project,
      sessionsDir,
      sessionFile,
      launch,
      config: () => config().completion,
      predictor: {
        wrongGhostCost: () => WRONG_GHOST_COSTS[config().completion.eagerness],
        names: this.names.names,
        scores: this.localModel.scores,
      },
      defect,
    });
    this.runningTurn = new RunningTurn({
      completer: this.completer,
      messages: () => host.branch().messages,
      repaint,
      defect,
    });
  }

  get withheld(): Withheld {
    return this.completer.history.withheld;
  }

  start(): void {
    this.tasks.add(() => this.readBranch());
    this.tasks.add(() => this.loadHistory());
    this.tasks.add(() => this.cleanUp());
    this.tasks.add(() => this.loadNames());
    this.tasks.add(() => this.offerImport());
  }

  promptSent({ message, isTyped, isOff }: SentPrompt): void {
    const { automated, withheld } = this.completer.history;
    const origin = { provider: this.host.provider(), sentAt: message.timestamp };
    if (!isTyped) automated.timestamps.add(message.timestamp);
    withheld.set(message.timestamp, isOff ? "off" : undefined);
    if (!isTyped || isOff) return;
    this.tasks.add(async () => {
      const text = typedText(message);
      await this.core.project.forgotten.retyped(learnablePrompt(text));
      if (this.isOn()) this.completer.learn(text, origin);
    });
  }

  turnEnded(): void {
    this.runningTurn.end();
    this.tasks.add(() => this.readBranch());
    this.tasks.add(() => this.loadNames());
    this.tasks.add(() => this.localModel.mentionOnce());
  }

  readBranch(): void {
    this.completer.setTurn(this.host.branch().messages);
  }

  settingsChanged(): void {
    this.localModel.settingsChanged();
    this.loadNames();
    this.loadHistory();
  }

  habits(reply: string, provider: string): Habits {
    return this.isOn() ? this.completer.habits(reply, provider) : { repeated: [], afterSimilar: [] };
  }

  quotable(text: string): string {
    return this.completer.quotable(text);
  }

  async lastSession(provider: string): ReturnType<Completer["lastSession"]> {
    // A first prompt may be asked for before the deferred load has begun.
    this.loadHistory();
    return this.isOn() ? this.completer.lastSession(provider) : undefined;
  }

  stop(): Promise<void> {
    this.lifetime.abort();
    this.localModel.stop();
    this.names.stop();
    this.runningTurn.end();
    return this.completer.stop();
  }

  /** It is due even when completion is off. The next start does again what is aborted. */
  private async cleanUp(): Promise<void> {
    const { project } = this.core;
    const { signal } = this.lifetime;
    await eraseForgotten(project, createPause(signal)).catch(
      (error) => signal.aborted || project.userFolder.report(error),
    );
    await this.completer.history.cleanUp();
  }

  private isOn(): boolean {
    const { enabled, completion } = this.core.settings.current();
    return enabled && completion.enabled;
  }

  private loadNames(): void {
    if (this.isOn()) void this.names.refresh();
  }

  private loadHistory(): void {
    if (this.isOn()) void this.completer.load();
  }

  private async offerImport(): Promise<void> {
    const { settings, project } = this.core;
    const offer = this.isOn() && (await importOffer(settings, project.home, this.host.launch.env));
    if (offer) this.host.notify(offer);
  }
}
