import type { Settings } from "./config/settings.ts";
import type { Emit } from "./events.ts";
import type { Host } from "./host.ts";
import type { Journal } from "./journal/journal.ts";
import type { Project } from "./store/project.ts";
import type { Scheduler } from "./store/scheduler.ts";

/** What every feature is given. */
export interface FeatureContext {
  host: Host;
  project: Project;
  settings: Settings;
  journal: Journal;
  tasks: Scheduler;
  emit: Emit;
}
