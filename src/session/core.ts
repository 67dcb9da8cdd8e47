import { openSettings, type Settings } from "../config/settings.ts";
import { Gate } from "../guidance/index.ts";
import type { Host } from "../host.ts";
import { type Journal, openJournal } from "../journal/journal.ts";
import { openProject, type Project } from "../store/project.ts";

/** The part of a session that runs in every pi mode: settings, the journal and the readiness gate. */
export interface SessionCore {
  project: Project;
  settings: Settings;
  journal: Journal;
  gate: Gate;
  /** The latest trouble with our files, if there was any. */
  storageProblem(): string | undefined;
  stop(): Promise<void>;
}

/** With `onSettingsChange`, the config files are watched. */
export async function openCore(host: Host, onSettingsChange?: () => void): Promise<SessionCore> {
  let latest: string | undefined;
  const project = openProject(host.cwd, {
    home: host.home,
    onError(problem) {
      if (latest === undefined) host.notify(`suggester: ${problem}. Suggestions go on.`, "warning");
      latest = problem;
    },
  });
  const parentId = await host.parentId();
  await project.forgotten.refresh().catch((error: unknown) => project.userFolder.report(error));
  const settings = await openSettings({
    project,
    notify: host.notify,
    onChange: () => onSettingsChange?.(),
    launchSwitch: host.launchSwitch,
    watch: onSettingsChange !== undefined,
  });
  const journal = await openJournal({
    folder: project.folder,
    texts: project.texts,
    sessionId: host.sessionId,
    parentId,
    hasEntry: host.hasEntry,
    isPrivate: host.sessionFile === undefined,
    logLevel: () => settings.current().logging.level,
  });
  const gate = new Gate({ project, recorder: journal, config: () => settings.current(), toolNames: host.toolNames });
  return {
    project,
    settings,
    journal,
    gate,
    storageProblem: () => latest,
    async stop() {
      gate.stop();
      await Promise.all([settings.stop(), journal.close()]);
    },
  };
}
