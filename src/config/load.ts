import { messageOf } from "../safety/text.ts";
import type { Project } from "../store/project.ts";
import { StateFolder } from "../store/state-folder.ts";
import { filesOf, readDocument, type Scope, type SettingsFile } from "./files.ts";
import { ENABLED } from "./keys.ts";
import { DEFAULT_VARIANT, emptyReading, type Reading, readLayers } from "./layers.ts";

/** All that the files said at one moment. */
export interface LoadedFiles extends Record<Scope, Reading> {
  files: Record<Scope, SettingsFile>;
  /** The path of a config that is not applied, but whose off switch counts. */
  offSwitchPath?: string;
}

export function nothingLoaded(project: Project): LoadedFiles {
  return { files: filesOf(project), user: emptyReading(), project: emptyReading(), variant: emptyReading() };
}

/** Never rejects. A file that cannot be read keeps its last values, so that an error does not undo the off switch. */
export async function loadFiles(project: Project, last: LoadedFiles): Promise<LoadedFiles> {
  const files = filesOf(project);
  const load = (scope: Scope): Promise<Reading> =>
    read(files[scope], scope).catch((error: unknown) => ({
      ...last[scope],
      problems: [`${files[scope].label} cannot be read: ${messageOf(error)}`],
    }));
  const [user, variant] = await Promise.all([load("user"), load("variant")]);
  // In the home folder the project's file is the user's.
  if (project.isHome) return { files, user, project: last.project, variant };
  const shared = await load("project");
  const offSwitchPath = switchIn(shared) === undefined ? await findOffSwitch(project, files.project) : undefined;
  return { files, user, project: shared, variant, offSwitchPath };
}

/** Looks behind links, and in a worktree's main checkout. Nothing else of such a file is used or quoted. */
async function findOffSwitch({ root, mainRoot }: Project, file: SettingsFile): Promise<string | undefined> {
  for (const base of new Set([root, mainRoot])) {
    const folder = new StateFolder(base, { followLinks: true });
    if (switchIn(await read({ ...file, folder }, "project").catch(emptyReading)) === false)
      return folder.path(file.name);
  }
  return undefined;
}

async function read(file: SettingsFile, scope: Scope): Promise<Reading> {
  return readLayers(await readDocument(file), file.label, scope);
}

function switchIn({ layers }: Reading): unknown {
  return layers.get(DEFAULT_VARIANT)?.get(ENABLED);
}
