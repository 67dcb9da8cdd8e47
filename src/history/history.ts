import { createHash } from "node:crypto";
import { open, readdir, stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { REPLY_WINDOW } from "../complete/predictor.ts";
import type { Pace } from "../store/async.ts";
import type { StateFolder } from "../store/state-folder.ts";
import {
  type FolderIndex,
  type IndexedSession,
  indexNameOf,
  readIndex,
  removeIndexesBut,
  writeIndex,
} from "./index-file.ts";
import type { PastPrompt } from "./learnable.ts";
import { scanSession } from "./session-file.ts";

/** The newest prompts up to these limits are used, which bounds the heap. */
const MAX_HISTORY = { prompts: 50_000, characters: 5_000_000 };
const MARK_BYTES = 512;

export interface HistoryRequest {
  sessionsDir: string;
  currentSessionFile: string | undefined;
  store: StateFolder;
  /** Whether to learn from sessions that were started in a folder. */
  wanted(cwd: string): boolean;
  isOwn(cwd: string): boolean;
  pace: Pace;
}

export interface HistoryEntry {
  prompt: PastPrompt;
  cwd: string;
  file: string;
}

/** The user's prompts in time order, read through the index, which it brings up to date. */
export async function readHistory(request: HistoryRequest): Promise<HistoryEntry[]> {
  const { store, pace } = request;
  const folders = await sessionFolders(request);
  const current = request.currentSessionFile && resolve(request.currentSessionFile);
  const entries: HistoryEntry[] = [];
  const [own, others] = [newestReplies(), newestReplies()];
  for (const folder of folders) {
    for (const [name, { cwd, prompts }] of await refreshIndex(folder, request)) {
      await pace();
      if (!cwd || !request.wanted(cwd)) continue;
      const file = join(folder, name);
      for (const prompt of prompts) entries.push({ prompt, cwd, file });
      (request.isOwn(cwd) ? own : others).add(prompts);
    }
  }
  await orReport(removeIndexesBut(store, folders.map(indexNameOf), pace), request);
  await pace();
  entries.sort((a, b) => a.prompt.time - b.prompt.time);
  const kept: HistoryEntry[] = [];
  let characters = 0;
  for (const entry of entries.reverse()) {
    await pace();
    const { time, text } = entry.prompt;
    const newer = kept.at(-1);
    // A fork copies its parent's entries.
    if (time > 0 && newer?.prompt.time === time && newer.prompt.text === text && newer.file !== entry.file) {
      if (entry.file === current) kept[kept.length - 1] = entry;
      continue;
    }
    characters += text.length;
    if (kept.push(entry) === MAX_HISTORY.prompts || characters > MAX_HISTORY.characters) break;
  }
  return kept.reverse();
}

async function sessionFolders({ sessionsDir, currentSessionFile }: HistoryRequest): Promise<string[]> {
  const children = await readdir(sessionsDir, { withFileTypes: true }).catch(() => []);
  const folders = children.filter((child) => !child.isFile()).map((child) => join(sessionsDir, child.name));
  if (currentSessionFile) folders.push(dirname(currentSessionFile));
  return [...new Set([sessionsDir, ...folders].map((folder) => resolve(folder)))];
}

async function refreshIndex(folder: string, request: HistoryRequest): Promise<FolderIndex> {
  const { store, pace } = request;
  const indexName = indexNameOf(folder);
  const stored = await orReport(readIndex(store, indexName, pace), request);
  const known: FolderIndex = stored instanceof Map ? stored : new Map();
  const index: FolderIndex = new Map();
  const replies = newestReplies();
  let hasChanged = !(stored instanceof Map);
  for (const name of await readdir(folder).catch(() => [])) {
    if (!name.endsWith(".jsonl")) continue;
    // A session that cannot be read is one that was just deleted, or is not ours to read.
    const session = await refreshSession(join(folder, name), known.get(name), request).catch(() => undefined);
    await pace();
    if (!session) continue;
    hasChanged ||= session !== known.get(name);
    index.set(name, session);
    replies.add(session.prompts);
  }
  replies.trim();
  if (stored !== "newer" && (hasChanged || index.size !== known.size)) {
    await orReport(writeIndex(store, indexName, index, pace), request);
  }
  return index;
}

async function refreshSession(
  path: string,
  known: IndexedSession | undefined,
  { wanted, pace }: HistoryRequest,
): Promise<IndexedSession | undefined> {
  const stats = await stat(path);
  if (!stats.isFile()) return undefined;
  const { size, mtimeMs: modified } = stats;
  const isWanted = (cwd: string): boolean => cwd !== "" && wanted(cwd);
  const wasPassedOver = known?.offset === 0 && known.cwd !== undefined && isWanted(known.cwd);
  if (known?.size === size && known.modified === modified && !wasPassedOver) return known;
  const hasGrown = known && known.offset > 0 && known.size < size && known.mark === (await markOf(path, known.size));
  const mark = await markOf(path, size);
  const scan = await scanSession(path, hasGrown ? known : { cwd: undefined, offset: 0, prompts: [] }, isWanted, pace);
  return { ...scan, size, modified, mark };
}

async function markOf(path: string, size: number): Promise<string> {
  const file = await open(path, "r");
  try {
    const length = Math.min(size, MARK_BYTES);
    const ends = Buffer.alloc(length * 2);
    await file.read(ends, 0, length, 0);
    await file.read(ends, length, length, size - length);
    return createHash("sha256").update(ends).digest("hex").slice(0, 16);
  } finally {
    await file.close();
  }
}

/** Empties the replies of all but the newest prompts that it is given, as they come, since replies are most of the bytes. */
function newestReplies(): { add(prompts: PastPrompt[]): void; trim(): void } {
  const held: PastPrompt[] = [];
  const trim = (): void => {
    for (const prompt of held.sort((a, b) => b.time - a.time).splice(REPLY_WINDOW)) prompt.reply = "";
  };
  const add = (prompts: PastPrompt[]): void => {
    for (const prompt of prompts) if (prompt.reply) held.push(prompt);
    if (held.length > REPLY_WINDOW * 2) trim();
  };
  return { add, trim };
}

/** The index only saves time, so a storage fault is reported and the work goes on. */
async function orReport<Value>(work: Promise<Value>, { store, pace }: HistoryRequest): Promise<Value | undefined> {
  try {
    return await work;
  } catch (error) {
    // This throws instead when the error was only the load being called off.
    await pace();
    store.report(error);
    return undefined;
  }
}
