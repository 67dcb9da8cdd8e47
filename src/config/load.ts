import { realpath } from "node:fs/promises";
import { relative } from "node:path";
import { messageOf } from "../safety/text.ts";
import type { Project } from "../store/project.ts";
import { StateFolder } from "../store/state-folder.ts";
import { type Document, filesOf, readDocument, type Scope, type SettingsFile } from "./files.ts";
import { ENABLED } from "./keys.ts";
import {
  type ConfigFile,
  DEFAULT_VARIANT,
  fileProblem,
  type Problem,
  readConfig,
  readVariants,
  type VariantsFile,
} from "./layers.ts";

/** All that the files said at one moment. */
export interface LoadedFiles {
  files: Record<Scope, SettingsFile>;
  user: ConfigFile;
  project: ConfigFile;
  variants: VariantsFile;
  /** A config that is not applied, but whose off switch counts. */
  offSwitchPath?: string;
  /** Shown once ever, where a problem is shown once a session. */
  oneTimeNotices: Problem[];
}

export function nothingLoaded(project: Project): LoadedFiles {
  const config: ConfigFile = { layer: new Map(), displayKeys: [], problems: [] };
  const variants = { active: DEFAULT_VARIANT, layers: new Map([[DEFAULT_VARIANT, new Map()]]), problems: [] };
  return { files: filesOf(project), user: config, project: config, variants, oneTimeNotices: [] };
}

/** Never rejects. A file that cannot be read keeps its last values, so that an error does not undo the off switch. */
export async function loadFiles(project: Project, last: LoadedFiles): Promise<LoadedFiles> {
  const files = filesOf(project);
  const [user, shared, variants, misplaced] = await Promise.all([
    load(files.user, last.user, (document, label) => readConfig(document, label, "user")),
    // In the home folder the project's file is the user's.
    project.isHome
      ? last.project
      : load(files.project, last.project, (document, label) => readConfig(document, label, "project")),
    load(files.variant, last.variants, readVariants),
    subfolderNotice(project).catch(() => []),
  ]);
  const oneTimeNotices = [...displayNotice(files.user, user), ...displayNotice(files.project, shared), ...misplaced];
  const offSwitchPath = shared.layer.has(ENABLED) ? undefined : await findOffSwitch(project, files.project);
  return { files, user, project: shared, variants, offSwitchPath, oneTimeNotices };
}

/** Looks behind links, and in a worktree's main checkout. Nothing else of such a file is used or quoted. */
async function findOffSwitch({ root, mainRoot, isHome }: Project, file: SettingsFile): Promise<string | undefined> {
  for (const base of isHome ? [] : new Set([root, mainRoot])) {
    const folder = new StateFolder(base, { followLinks: true });
    const document = await readDocument({ ...file, folder }).catch(() => undefined);
    if (document && readConfig(document, "", "project").layer.get(ENABLED) === false) return folder.path(file.name);
  }
  return undefined;
}

async function load<T extends { problems: Problem[] }>(
  file: SettingsFile,
  last: T,
  read: (document: Document, label: string) => T,
): Promise<T> {
  try {
    return read(await readDocument(file), file.label);
  } catch (error) {
    return { ...last, problems: [fileProblem(`${file.label} cannot be read: ${messageOf(error)}`)] };
  }
}

function displayNotice(file: SettingsFile, { displayKeys }: ConfigFile): Problem[] {
  if (displayKeys.length === 0) return [];
  const message = `${file.label}: suggestions appear only as ghost text, so this has no effect: ${displayKeys.join(", ")}.`;
  return [{ id: `display ${file.folder.path(file.name)}`, message }];
}

/** pi-prompt-suggester kept its files where pi started; ours are at the repository's root. */
async function subfolderNotice(project: Project): Promise<Problem[]> {
  const start = await realpath(project.cwd);
  if (start === project.root) return [];
  const folder = new StateFolder(start);
  const sizes = await Promise.all([folder.size("config.json"), folder.size("variants.json")]);
  if (sizes.every((size) => size === undefined)) return [];
  const place = relative(project.root, folder.path());
  const message = `The config in ${place} is not read. Move it to .pi/suggester at the repository's root.`;
  return [{ id: `subfolder ${start}`, message }];
}
