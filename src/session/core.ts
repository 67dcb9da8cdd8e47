import { openSettings } from "../config/settings.ts";
import type { Feature, SessionEvent } from "../events.ts";
import type { FeatureContext } from "../feature.ts";
import { Guidance } from "../guidance/index.ts";
import type { Host } from "../host.ts";
import { openJournal } from "../journal/journal.ts";
import { openProject } from "../store/project.ts";
import { Scheduler } from "../store/scheduler.ts";

/** What a session has in every pi mode. */
export interface SessionCore extends FeatureContext {
  guidance: Guidance;
  /** Adds features to those that events are delivered to. */
  add(...features: Feature[]): void;
  /** The latest trouble with our files, if there was any. */
  storageProblem(): string | undefined;
  stop(): Promise<void>;
}

/** With `watch`, changes that other processes make to our files become events. */
export async function openCore(host: Host, { watch }: { watch: boolean }): Promise<SessionCore> {
  const features: Feature[] = [];
  const mailbox: SessionEvent[] = [];
  let storageProblem: string | undefined;

  /** Never throws. An event that is emitted during another's delivery waits for it, so all features see one order. */
  function emit(event: SessionEvent): void {
    if (features.length === 0 || mailbox.push(event) > 1) return;
    for (const next of mailbox) {
      for (const feature of features) {
        try {
          feature.on(next);
        } catch (error) {
          journal.defect(error);
        }
      }
    }
    mailbox.length = 0;
  }

  const project = openProject(host.cwd, {
    home: host.home,
    onError(problem) {
      if (storageProblem === undefined) host.notify(`suggester: ${problem}. Suggestions go on.`, "warning");
      storageProblem = problem;
    },
  });
  const parentId = await host.parentId();
  await project.forgotten.refresh().catch(project.userFolder.report);
  const settings = await openSettings({
    project,
    notify: host.notify,
    onChange: () => emit({ type: "settings_changed" }),
    launchSwitch: host.launchSwitch,
    watch,
  });
  const journal = await openJournal({
    ...project,
    sessionId: host.sessionId,
    parentId,
    hasEntry: host.hasEntry,
    isPrivate: host.sessionFile === undefined,
    logLevel: () => settings.current().logging.level,
  });
  const stopWatching = watch ? project.forgotten.watch(() => emit({ type: "text_forgotten" })) : undefined;
  const context = { host, project, settings, journal, tasks: new Scheduler(journal.defect), emit };
  const guidance = new Guidance(context);
  features.push(guidance);

  return {
    ...context,
    guidance,
    add: (...added) => void features.push(...added),
    storageProblem: () => storageProblem,
    async stop() {
      context.tasks.stop();
      stopWatching?.();
      await Promise.allSettled(features.splice(0).map(async (feature) => feature.stop()));
      await Promise.all([settings.stop(), journal.close()]);
    },
  };
}
