import { WRONG_GHOST_COSTS } from "../complete/predictor.ts";
import type { Config } from "../config/schema.ts";
import { Completer } from "../ghost/completer.ts";
import { LocalModel } from "../ghost/local-model/local-model.ts";
import { NamesLoader } from "../ghost/names-loader.ts";
import { RunningTurn } from "../ghost/running-turn.ts";
import type { Habits } from "../history/habits.ts";
import { importOffer } from "../history/sources.ts";
import type { SessionCore } from "./core.ts";
import type { DeferredTasks } from "./deferred-tasks.ts";
import type { Host } from "./host.ts";

/** Wires completion while typing, and what it learns from, for one session. */
export class LocalCompletion {
  readonly completer: Completer;
  readonly localModel: LocalModel;
  readonly runningTurn: RunningTurn;
  private readonly names: NamesLoader;
  private readonly host: Host;
  private readonly core: SessionCore;
  private readonly tasks: DeferredTasks;

  constructor(
    host: Host,
    core: SessionCore,
    tasks: DeferredTasks,
    onForgotten: (holds: (text: string) => boolean) => Promise<void>,
  ) {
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
      memory: settings.memory,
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
      onForgotten,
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

  start(): void {
    this.tasks.add(() => this.readBranch());
    this.tasks.add(() => this.completer.history.cleanUp());
    this.tasks.add(() => this.loadHistory());
    this.tasks.add(() => this.loadNames());
    this.tasks.add(() => this.offerImport());
  }

  prompted(text: string): void {
    this.tasks.add(() => this.isOn() && this.completer.learn(text));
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

  habits(reply: string): Habits {
    return this.isOn() ? this.completer.habits(reply) : { repeated: [], afterSimilar: [] };
  }

  quotable(text: string): string {
    return this.completer.quotable(text);
  }

  async lastSession(): ReturnType<Completer["lastSession"]> {
    // A first prompt may be asked for before the deferred load has begun.
    this.loadHistory();
    return this.isOn() ? this.completer.lastSession() : undefined;
  }

  stop(): Promise<void> {
    this.localModel.stop();
    this.names.stop();
    this.runningTurn.end();
    return this.completer.stop();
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
