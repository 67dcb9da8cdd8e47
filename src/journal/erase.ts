import { rmdir } from "node:fs/promises";
import type { Pace } from "../store/async.ts";
import { parseObject } from "../store/ndjson.ts";
import { openProject, type Project } from "../store/project.ts";
import { dropRows, partsOf } from "../store/rotating-file.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { EVENT_LOG } from "./event-log.ts";
import { keepSpend } from "./prune.ts";
import { SESSIONS, sessionFolder } from "./segments.ts";
import { deletedSessions, type TrackedSession, untrack } from "./tracked-sessions.ts";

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

/**
 * Erases the journal, log lines and ratings of each session whose file is gone. Resolves to those files.
 * `movedTo` names the places where a missing one may be now.
 */
export async function eraseDeletedSessions(
  project: Project,
  movedTo: (file: string) => string[],
  pace: Pace,
): Promise<string[]> {
  const deletedByRoot = new Map<string, TrackedSession[]>();
  for (const session of await deletedSessions(project, movedTo, pace))
    deletedByRoot.set(session.root, [...(deletedByRoot.get(session.root) ?? []), session]);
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
  await untrack(project, erased, pace);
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
