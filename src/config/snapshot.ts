import { realpath } from "node:fs/promises";
import { relative } from "node:path";
import { messageOf } from "../safety/text.ts";
import type { Project } from "../store/project.ts";
import { StateFolder } from "../store/state-folder.ts";
import { type Document, filesOf, readDocument, type SettingsFile } from "./files.ts";
import { type ConfigFile, DEFAULT_VARIANT, type Fault, readConfig, readVariants, type VariantsFile } from "./layers.ts";
import { type Memory, recall } from "./memory.ts";

/** All that the files said at one moment. */
export interface Snapshot {
  user: ConfigFile;
  project: ConfigFile;
  variants: VariantsFile;
  memory: Memory;
  /** Said once for good, where a fault is said once a session. */
  remarks: Fault[];
}

export function emptySnapshot(): Snapshot {
  const config: ConfigFile = { layer: new Map(), displayKeys: [], faults: [] };
  const variants = { active: DEFAULT_VARIANT, layers: new Map([[DEFAULT_VARIANT, new Map()]]), faults: [] };
  return { user: config, project: config, variants, memory: { confirmed: [], told: [] }, remarks: [] };
}

/** Never rejects. A file that cannot be read keeps its last values, so that a fault does not undo the off switch. */
export async function takeSnapshot(project: Project, last: Snapshot): Promise<Snapshot> {
  const files = filesOf(project);
  const [user, shared, variants, memory, stranded] = await Promise.all([
    load(files.user, last.user, (document, label) => readConfig(document, label, "user")),
    // In the home folder the project's file is the user's.
    project.isHome
      ? last.project
      : load(files.project, last.project, (document, label) => readConfig(document, label, "project")),
    load(files.variant, last.variants, readVariants),
    recall(project).catch((error: unknown) => {
      project.userFolder.report(error);
      return last.memory;
    }),
    strandedConfig(project).catch(() => []),
  ]);
  const remarks = [...displayRemark(files.user, user), ...displayRemark(files.project, shared), ...stranded];
  return { user, project: shared, variants, memory, remarks };
}

async function load<T extends { faults: Fault[] }>(
  file: SettingsFile,
  last: T,
  read: (document: Document, label: string) => T,
): Promise<T> {
  try {
    return read(await readDocument(file), file.label);
  } catch (error) {
    const message = `${file.label} cannot be read: ${messageOf(error)}`;
    return { ...last, faults: [{ id: message, message }] };
  }
}

function displayRemark(file: SettingsFile, { displayKeys }: ConfigFile): Fault[] {
  if (displayKeys.length === 0) return [];
  const message = `${file.label}: suggestions appear only as ghost text, so this has no effect: ${displayKeys.join(", ")}.`;
  return [{ id: `display ${file.folder.path(file.name)}`, message }];
}

/** pi-prompt-suggester kept its files where pi started; ours are at the repository's root. */
async function strandedConfig(project: Project): Promise<Fault[]> {
  const start = await realpath(project.cwd);
  if (start === project.root) return [];
  const folder = new StateFolder(start);
  const sizes = await Promise.all([folder.size("config.json"), folder.size("variants.json")]);
  if (sizes.every((size) => size === undefined)) return [];
  const place = relative(project.root, folder.path());
  const message = `The config in ${place} is not read. Move it to .pi/suggester at the repository's root.`;
  return [{ id: `subfolder ${start}`, message }];
}
