import { lstat, rmdir } from "node:fs/promises";
import { openRotatingFile } from "../store/rotating-file.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { PRUNED_SPEND } from "./earlier-spend.ts";
import { JOURNAL_VERSION } from "./records.ts";
import { restore } from "./restore.ts";
import { type Journals, listSegments, SESSIONS, sessionFolder } from "./segments.ts";

const MAX_JOURNAL_BYTES = 32 * 1024 * 1024;
/** A segment written this recently may have a live writer. */
const IN_USE_MS = 10 * 60_000;

export interface StoredSegment {
  session: string;
  name: string;
  bytes: number;
  modified: number;
}

/** Every segment of the project, the least recently written first. */
export async function storedSegments(folder: StateFolder): Promise<StoredSegment[]> {
  const found: StoredSegment[] = [];
  for (const { name: session } of (await folder.list(SESSIONS)).filter((entry) => entry.isDirectory())) {
    for (const name of await listSegments(folder, session)) {
      const stats = await lstat(folder.path(`${sessionFolder(session)}/${name}`)).catch(() => undefined);
      if (stats) found.push({ session, name, bytes: stats.size, modified: stats.mtimeMs });
    }
  }
  return found.sort((a, b) => a.modified - b.modified);
}

/** Deletes the oldest segments until the project's journals fit. A session's usage totals outlive its last one. */
export async function pruneJournals(journals: Journals, maxBytes = MAX_JOURNAL_BYTES): Promise<void> {
  const { folder, texts } = journals;
  const segments = await storedSegments(folder);
  let total = segments.reduce((sum, { bytes }) => sum + bytes, 0);
  for (const { session, name, bytes, modified } of segments) {
    if (total <= maxBytes) return;
    const path = `${sessionFolder(session)}/${name}`;
    const siblings = await listSegments(folder, session);
    const isLast = name === siblings.at(-1);
    // The newest segment holds the session's state, so it goes only when it is alone and at rest.
    if (isLast && (siblings.length > 1 || Date.now() - modified < IN_USE_MS)) continue;
    if (!(await folder.start(path, 16)).startsWith(`{"v":${JOURNAL_VERSION},`)) continue;
    if (isLast) await keepSpend(journals, session);
    await texts.remove({ session, name });
    await folder.remove(path);
    if (isLast) await rmdir(folder.path(sessionFolder(session))).catch(() => undefined);
    total -= bytes;
  }
}

/** Saves a session's usage totals, before its journal goes. */
async function keepSpend(journals: Journals, session: string): Promise<void> {
  const spend = (await restore(journals, session))?.ledger.spend;
  if (!spend || spend.suggester.calls + spend.seeder.calls === 0) return;
  const file = openRotatingFile(journals.folder, PRUNED_SPEND);
  file.append({ v: 1, session, spend });
  await file.flush();
}
