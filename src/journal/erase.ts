import { readdir, rmdir } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import type { Pace } from "../store/async.ts";
import { type Fields, parseObject, readNdjson } from "../store/ndjson.ts";
import { openProject, type Project } from "../store/project.ts";
import { partsOf } from "../store/rotating-file.ts";
import { codeOf, type StateFolder } from "../store/state-folder.ts";
import { EVENT_LOG } from "./event-log.ts";
import { keepSpend } from "./prune.ts";
import { SESSIONS, sessionFolder } from "./segments.ts";

/** In the user's folder, so that a start in any project or profile notices a deletion, and a clone cannot fake one. */
const TRACKED = "journaled-sessions.ndjson";
const RATINGS = "ab-results.ndjson";
const MAX_BYTES = 32 * 1024 * 1024;
/** Segments, and those that were set aside as damaged. */
const JOURNAL_FILE = /^\d{6,9}\.ndjson/;
const STRING = /"(?:[^"\\\n]|\\.)*"/g;
/** The fields that hold a prompt, a suggestion or a provider's message: one string, or a list of them. */
const TEXT_FIELD = new RegExp(
  String.raw`"(?:text|typed|suggested|guesses|detail|suggestion[AB])":(${STRING.source}|\[(?:${STRING.source} *,?)+)`,
  "g",
);

interface TrackedSession {
  id: string;
  /** pi's session file. */
  file: string;
  /** The root of the project that has its journal. */
  root: string;
}

/**
 * Notes where the sessions that have a journal here are kept, so that their deletion can be noticed. It looks beside
 * the present session, which finds the journals of earlier releases too. True once the present one is noted.
 */
export async function trackSessions(project: Project, sessionId: string, sessionFile: string): Promise<boolean> {
  const folder = dirname(resolve(sessionFile));
  const journals = new Set((await project.folder.list(SESSIONS)).map(({ name }) => name));
  if (journals.size === 0) return false;
  const tracked = new Set((await readTracked(project)).filter(({ root }) => root === project.root).map(({ id }) => id));
  const names: string[] = await readdir(folder).catch(() => []);
  const lines = names.flatMap((name) => {
    const id = name === basename(sessionFile) ? sessionId : /_(.+)\.jsonl$/.exec(name)?.[1];
    const isNew = id !== undefined && journals.has(id) && !tracked.has(id);
    return isNew ? trackedLine({ id, file: join(folder, name), root: project.root }) : [];
  });
  if (lines.length > 0) await project.userFolder.append(TRACKED, lines.join(""));
  return journals.has(sessionId) && names.includes(basename(sessionFile));
}

/** The roots of the projects that are known to have journals. */
export async function journaledRoots(project: Project): Promise<string[]> {
  return (await readTracked(project)).map(({ root }) => root);
}

/** Erases the journal, log lines and ratings of each session whose file is gone. Resolves to those files. */
export async function eraseDeletedSessions(project: Project, pace: Pace): Promise<string[]> {
  const deletedByRoot = new Map<string, TrackedSession[]>();
  const listings = new Map<string, Set<string> | undefined>();
  for (const session of await readTracked(project, pace)) {
    const folder = dirname(session.file);
    if (!listings.has(folder)) listings.set(folder, await namesIn(folder));
    if (listings.get(folder)?.has(basename(session.file)) === false)
      deletedByRoot.set(session.root, [...(deletedByRoot.get(session.root) ?? []), session]);
    await pace();
  }
  const erased: TrackedSession[] = [];
  for (const [root, sessions] of deletedByRoot) {
    await pace();
    // One that fails stays tracked, and is tried again at the next start.
    await eraseSessions(
      stateFolderAt(root, project),
      sessions.map(({ id }) => id),
      pace,
    ).then(
      () => erased.push(...sessions),
      (error: unknown) => project.userFolder.report(error),
    );
  }
  const lines = new Set(erased.map(trackedLine));
  if (lines.size > 0) await dropRows(project.userFolder, TRACKED, (row) => lines.has(`${JSON.stringify(row)}\n`), pace);
  return erased.map(({ file }) => file);
}

/** Another project's files. Where it is gone, or its `.pi` is a link, we have written nothing, and find nothing. */
export function stateFolderAt(root: string, { home }: Project): StateFolder {
  return openProject(root, { home, onError: () => undefined }).folder;
}

/**
 * Empties each stored text that `holds` picks, in a project's journals, logs and ratings. The bytes are overwritten in
 * place, because checkpoints count them and another pi may be appending.
 */
export async function blankText(folder: StateFolder, holds: (text: string) => boolean, pace: Pace): Promise<void> {
  const names = [...(await partsOf(folder, EVENT_LOG.name)), RATINGS];
  for (const entry of await folder.list(SESSIONS)) {
    if (entry.isDirectory()) names.push(...(await journalFiles(folder, entry.name)));
  }
  for (const name of names) {
    // In Latin-1 an index is a byte offset.
    const text = (await folder.read(name, MAX_BYTES))?.toString("latin1") ?? "";
    const blanks: [offset: number, text: string][] = [];
    for (const { 0: field, 1: values = "", index } of text.matchAll(TEXT_FIELD)) {
      for (const { 0: value, index: at } of values.matchAll(STRING)) {
        const stored = parseObject(Buffer.from(`{"value":${value}}`, "latin1"))?.value;
        if (stored && holds(String(stored)))
          blanks.push([index + field.length - values.length + at, '""'.padEnd(value.length)]);
      }
      await pace();
    }
    if (blanks.length > 0) await folder.overwrite(name, blanks);
  }
}

async function eraseSessions(folder: StateFolder, ids: string[], pace: Pace): Promise<void> {
  // The log has only the end of an id. Ratings by release 0.1.0 have none, but name a turn of the journal.
  const sessions = new Set<unknown>(ids.flatMap((id) => [id, id.slice(-8)]));
  const turns = new Set<unknown>();
  for (const id of ids) {
    for (const name of await journalFiles(folder, id)) {
      for (const [, leaf] of String(await folder.read(name, MAX_BYTES)).matchAll(/"leaf":"([^"]+)"/g)) turns.add(leaf);
    }
  }
  for (const part of await partsOf(folder, EVENT_LOG.name))
    await dropRows(folder, part, (row) => sessions.has(row.session), pace);
  await dropRows(folder, RATINGS, (row) => (row.session ? sessions.has(row.session) : turns.has(row.turnId)), pace);
  for (const id of ids) {
    await keepSpend(folder, id);
    const names = await journalFiles(folder, id);
    for (const name of names) await folder.remove(name);
    if (names.length > 0) await rmdir(folder.path(sessionFolder(id))).catch(() => undefined);
  }
}

async function journalFiles(folder: StateFolder, id: string): Promise<string[]> {
  const entries = await folder.list(sessionFolder(id));
  return entries
    .filter((entry) => entry.isFile() && JOURNAL_FILE.test(entry.name))
    .map(({ name }) => `${sessionFolder(id)}/${name}`);
}

/** Every other line stays as it is, damaged or not. */
async function dropRows(
  folder: StateFolder,
  name: string,
  isDropped: (row: Fields) => boolean,
  pace: Pace,
): Promise<void> {
  const bytes = await folder.read(name, MAX_BYTES);
  const lines = bytes?.toString().split(/(?<=\n)/) ?? [];
  const kept: string[] = [];
  for (const line of lines) {
    if (!isDropped(parseObject(line) ?? {})) kept.push(line);
    await pace();
  }
  if (kept.length === lines.length) return;
  const appendedMeanwhile = (await folder.read(name, MAX_BYTES))?.subarray(bytes?.length) ?? "";
  await folder.write(name, kept.join("") + appendedMeanwhile);
}

/** Undefined when the folder is there, but cannot be read. */
function namesIn(folder: string): Promise<Set<string> | undefined> {
  return readdir(folder).then(
    (names) => new Set(names),
    (error: unknown) => (codeOf(error) === "ENOENT" ? new Set() : undefined),
  );
}

async function readTracked({ userFolder }: Project, pace?: Pace): Promise<TrackedSession[]> {
  const sessions: TrackedSession[] = [];
  const take = ({ v, id, file, root }: Fields): void => {
    const isValid = v === 1 && typeof id === "string" && typeof file === "string" && typeof root === "string";
    if (isValid && isAbsolute(file) && isAbsolute(root)) sessions.push({ id, file, root });
  };
  await readNdjson((await userFolder.read(TRACKED, MAX_BYTES)) ?? Buffer.alloc(0), take, pace);
  return sessions;
}

function trackedLine(session: TrackedSession): string {
  return `${JSON.stringify({ v: 1, ...session })}\n`;
}
