import { existsSync } from "node:fs";
import { readdir, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Pace } from "../store/async.ts";
import { type Fields, readNdjson } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import { dropRows } from "../store/rotating-file.ts";
import { codeOf } from "../store/state-folder.ts";
import { SESSIONS } from "./segments.ts";

/** In the user's folder, so that a start in any project or profile notices a deletion, and a clone cannot fake one. */
const TRACKED = "journaled-sessions.ndjson";
const MAX_BYTES = 32 * 1024 * 1024;

export interface TrackedSession {
  id: string;
  /** pi's session file. */
  file: string;
  /** The root of the project that has its journal. */
  root: string;
  /** The mount points of both. What is on a drive that is not mounted only looks deleted. */
  mounts: string[];
}

/**
 * Notes where the sessions that have a journal here are kept, so that their deletion can be noticed. It looks beside
 * the present session, which finds the journals of earlier releases too. True once the present one is noted.
 */
export async function trackSessions(project: Project, sessionId: string, sessionFile: string): Promise<boolean> {
  const [{ root }, folder] = [project, dirname(resolve(sessionFile))];
  const journals = new Set((await project.folder.list(SESSIONS)).map(({ name }) => name));
  if (journals.size === 0) return false;
  const tracked = new Set((await readTracked(project)).filter((each) => each.root === root).map(({ id }) => id));
  const names: string[] = await readdir(folder).catch(() => []);
  const mounts = await mountPointsOf(folder, root);
  const added = names.flatMap((name) => {
    const id = name === basename(sessionFile) ? sessionId : /_(.+)\.jsonl$/.exec(name)?.[1];
    const isNew = id !== undefined && journals.has(id) && !tracked.has(id);
    return isNew ? { id, file: join(folder, name), root, mounts } : [];
  });
  await track(project, added);
  return journals.has(sessionId) && names.includes(basename(sessionFile));
}

/** The roots of the projects that are known to have journals. */
export async function journaledRoots(project: Project): Promise<string[]> {
  return (await readTracked(project)).map(({ root }) => root);
}

/** The sessions whose files are gone. One that is found at a place that `movedTo` names is tracked there instead. */
export async function deletedSessions(
  project: Project,
  movedTo: (file: string) => string[],
  pace: Pace,
): Promise<TrackedSession[]> {
  const listings = new Map<string, Set<string> | undefined>();
  const deleted: TrackedSession[] = [];
  const moved = new Map<TrackedSession, TrackedSession>();
  for (const session of await readTracked(project, pace)) {
    await pace();
    const folder = dirname(session.file);
    if (!listings.has(folder)) listings.set(folder, await namesIn(folder));
    if (listings.get(folder)?.has(basename(session.file)) !== false) continue;
    const file = movedTo(session.file).find((path) => path !== session.file && existsSync(path));
    if (file) moved.set(session, { ...session, file, mounts: await mountPointsOf(dirname(file), session.root) });
    else if (String(await mountPointsOf(...session.mounts)) === String(session.mounts)) deleted.push(session);
  }
  await track(project, [...moved.values()]);
  await untrack(project, [...moved.keys()], pace);
  return deleted;
}

export async function untrack({ userFolder }: Project, sessions: TrackedSession[], pace: Pace): Promise<void> {
  const keyOf = ({ file, root }: Fields | TrackedSession): string => `${file}\0${root}`;
  const keys = new Set(sessions.map(keyOf));
  if (keys.size > 0) await dropRows(userFolder, TRACKED, (row) => keys.has(keyOf(row)), pace);
}

async function track({ userFolder }: Project, sessions: TrackedSession[]): Promise<void> {
  const lines = sessions.map((session) => `${JSON.stringify({ v: 1, ...session })}\n`);
  if (lines.length > 0) await userFolder.append(TRACKED, lines.join(""));
}

async function readTracked({ userFolder }: Project, pace?: Pace): Promise<TrackedSession[]> {
  const sessions: TrackedSession[] = [];
  const take = ({ v, id, file, root, mounts }: Fields): void => {
    const isValid = v === 1 && typeof id === "string" && typeof file === "string" && typeof root === "string";
    if (isValid && isAbsolute(file) && isAbsolute(root))
      sessions.push({ id, file, root, mounts: Array.isArray(mounts) ? mounts.map(String) : [] });
  };
  await readNdjson((await userFolder.read(TRACKED, MAX_BYTES)) ?? Buffer.alloc(0), take, pace);
  return sessions;
}

/** Undefined when the folder is there, but cannot be read. */
function namesIn(folder: string): Promise<Set<string> | undefined> {
  return readdir(folder).then(
    (names) => new Set(names),
    (error: unknown) => (codeOf(error) === "ENOENT" ? new Set() : undefined),
  );
}

/** Of the folders that exist. */
async function mountPointsOf(...folders: string[]): Promise<string[]> {
  const found = await Promise.allSettled(folders.map(async (folder) => mountPointOf(await realpath(folder))));
  return found.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
}

async function mountPointOf(folder: string): Promise<string> {
  const parent = dirname(folder);
  return parent === folder || (await stat(parent)).dev !== (await stat(folder)).dev ? folder : mountPointOf(parent);
}
