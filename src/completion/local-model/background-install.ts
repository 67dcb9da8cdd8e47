import { dirname, resolve } from "node:path";
import type { FeatureContext } from "../../feature.ts";
import { sessionFoldersIn } from "../../history/sources.ts";
import { messageOf } from "../../safety/text.ts";
import { startInBackground } from "../../store/child.ts";
import { packageFile } from "../../store/package.ts";
import type { Timer } from "../../store/scheduler.ts";
import { HEARTBEAT_MS, type ModelFolder } from "./folder.ts";

const PROGRAM = packageFile("src/cli/bin.mjs");

/** Runs the install in a process of its own, which takes no time from the editor and outlives pi, and shows its progress. */
export class BackgroundInstall {
  /** What an install that is under way is doing. */
  progress: string | undefined;
  /** Why the last one failed, which may have been after its pi had quit. */
  failure: string | undefined;
  private readonly context: FeatureContext;
  private readonly folder: () => ModelFolder;
  private readonly poll: Timer;

  /** It also follows an install that an earlier session began. */
  constructor(context: FeatureContext, folder: () => ModelFolder) {
    this.context = context;
    this.folder = folder;
    this.poll = context.tasks.timer(() => this.check());
    this.poll.start(HEARTBEAT_MS);
  }

  async start(): Promise<void> {
    const folder = this.folder();
    if ((await folder.progress())?.hasFailed !== false) {
      this.progress = "Starting the install";
      try {
        await folder.setProgress(this.progress);
        const args = [PROGRAM, "local-model", "install", "--yes"];
        // It starts at home, since Windows cannot delete a working folder. So a relative path would mislead it.
        const cwd = this.context.project.home;
        const env = { ...process.env };
        env.PI_CODING_AGENT_DIR &&= resolve(dirname(sessionFoldersIn(env).standard));
        await startInBackground(args, cwd, env);
      } catch (error) {
        await folder.setProgress(`Cannot start Node: ${messageOf(error)}`, true);
      }
    }
    await this.check();
  }

  async check(): Promise<void> {
    const { host, tasks, emit } = this.context;
    const [folder, before] = [this.folder(), this.progress];
    const progress = await folder.progress();
    const isInstalled = before && !progress && (await folder.find()).paths;
    if (tasks.signal.aborted) return;
    this.progress = progress?.hasFailed ? undefined : progress?.text;
    this.failure = progress?.hasFailed
      ? `${progress.text.replace(/\.$/, "")}. To try again: /suggester local-model install`
      : undefined;
    if (this.progress || before) host.setStatus(this.progress && `suggester: ${this.progress}`);
    if (this.progress) return this.poll.start(HEARTBEAT_MS);
    if (!before) return;
    emit({ type: "local_model_changed" });
    if (isInstalled) host.notify("suggester: the local model is installed.");
    else if (this.failure && !(await folder.isBeingRemoved())) host.notify(`suggester: ${this.failure}`, "warning");
  }
}
