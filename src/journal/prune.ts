import { lstat, rmdir } from "node:fs/promises";
import { sum } from "../safety/numbers.ts";
import { Log, type LogFile } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { type Spend, spendSchema, totalSpend } from "./ledger.ts";
import { JOURNAL_VERSION } from "./records.ts";
import { restore } from "./restore.ts";
import { type Journals, listSegments, SESSIONS, sessionFolder } from "./segments.ts";

/** It has a row for each session whose journal was pruned. */
const PRUNED_SPEND: LogFile = { name: "pruned-usage.ndjson", partBytes: 2 ** 20, maxBytes: 8 * 2 ** 20 };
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
  let total = sum(segments, ({ bytes }) => bytes);
  for (const { session, name, bytes, modified } of segments) {
    if (total <= maxBytes) return;
    const path = `${sessionFolder(session)}/${name}`;
    const siblings = await listSegments(folder, session);
    const isLast = name === siblings.at(-1);
    // The newest segment holds the session's state, so it goes only when it is alone and at rest.
    if (isLast && (siblings.length > 1 || Date.now() - modified < IN_USE_MS)) continue;
    // What we cannot read as ours is not ours to delete.
    if (!(await folder.start(path, 16)).startsWith(`{"v":${JOURNAL_VERSION},`)) continue;
    const spend = isLast && (await restore(journals, session))?.ledger.spend;
    if (spend && totalSpend(spend).calls > 0) await new Log(folder, PRUNED_SPEND).append([{ v: 1, session, spend }]);
    await texts.remove({ session, name });
    await folder.remove(path);
    if (isLast) await rmdir(folder.path(sessionFolder(session))).catch(() => undefined);
    total -= bytes;
  }
}

/** What a session had spent when its journal was pruned. */
export async function prunedSpend(folder: StateFolder, session: string): Promise<Spend | undefined> {
  const rows = await new Log(folder, PRUNED_SPEND).rows();
  return spendSchema.safeParse(rows.findLast((row) => row.v === 1 && row.session === session)?.spend).data;
}
