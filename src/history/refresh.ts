import { statSync } from "node:fs";
import { sliceChecked } from "../safety/checked.ts";
import type { Pause } from "../store/async.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { AutomatedMessages } from "./automated.ts";
import { readExchanges } from "./exchanges.ts";
import { addPrompt, type Index, type IndexedFile } from "./index-file.ts";
import { endOf, type PastPrompt, REPLY_LENGTH } from "./learnable.ts";
import { readSessionHeader } from "./session-file.ts";
import { importedPrompts, type SourceFile } from "./sources.ts";
import type { Withheld } from "./withheld.ts";
import type { Worktrees } from "./worktrees.ts";

/** The history's one limit, which bounds the heap, the index and a start. The newest prompts that fit are kept. */
export const MAX_BYTES = 2_000_000;
/** A prompt counts for this much besides its text. */
export const BYTES_PER_PROMPT = 50;
/** Completion learns from this many replies whole. Habits need only the ends of replies, but from further back. */
export const WHOLE_REPLIES = 400;

interface Reading {
  forgotten: Forgotten;
  withheld: Withheld;
  automated: AutomatedMessages;
  worktrees: Worktrees;
  /** Whether a project's prompts are in scope. */
  wants(project: string): boolean;
  pause: Pause;
}

/** Brings an index up to date. A file whose size or time has changed is read again whole. True when any had. */
export async function refreshIndex(index: Index, sources: SourceFile[], reading: Reading): Promise<boolean> {
  const known = new Map(index.files.map((each) => [each.file, each]));
  const files: IndexedFile[] = [];
  let [count, untrimmed, hasChanged] = [0, 0, false];
  for (const found of await newestFiles(sources, reading.pause)) {
    const before = known.get(found.file);
    if (found.modified < index.since && !before?.prompts.length) continue;
    const isSame =
      before?.size === found.size && before.modified === found.modified && !before.skipped?.some(reading.wants);
    const file = isSame
      ? before
      : await unlessUnreadable(() => readFile(found, index.since, replyLengthAt(count), reading));
    if (!file) continue;
    files.push(file);
    count += file.prompts.length;
    if (isSame) continue;
    hasChanged = true;
    for (const prompt of file.prompts) untrimmed += bytesOf(prompt);
    if (untrimmed < MAX_BYTES / 2) continue;
    // Once the limit is reached, the older files need not be opened.
    index.since = Math.max(index.since, await trim(files, reading.pause));
    untrimmed = 0;
  }
  if (!hasChanged && files.length === index.files.length) return false;
  // After deletions all fits again, and the next start looks further back.
  index.since = (await trim(files, reading.pause)) || (files.length < known.size ? 0 : index.since);
  index.files = files.filter((file) => file.prompts.length > 0 || file.modified >= index.since);
  return true;
}

/** Undefined when the system refuses a file, which was just deleted or is not ours to read. */
export async function unlessUnreadable<Value>(read: () => Promise<Value> | Value): Promise<Value | undefined> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof Error && "syscall" in error) return undefined;
    throw error;
  }
}

async function newestFiles(sources: SourceFile[], pause: Pause): Promise<IndexedFile[]> {
  const found: IndexedFile[] = [];
  for (const source of sources) {
    await pause();
    // A trip through the thread pool would cost several times the call itself, for each of thousands.
    const stats = await unlessUnreadable(() => statSync(source.file));
    if (stats?.isFile()) found.push({ ...source, size: stats.size, modified: stats.mtimeMs, prompts: [] });
  }
  return found.sort((a, b) => b.modified - a.modified || (a.file < b.file ? -1 : 1));
}

/** Fills a file's record with its prompts that are in scope, and not older than `since`. */
async function readFile(into: IndexedFile, since: number, replyLength: number, reading: Reading): Promise<IndexedFile> {
  const { forgotten, withheld, automated, worktrees, pause } = reading;
  const wants = (cwd: string, time: number): boolean => {
    const project = worktrees.projectOf(cwd, time);
    if (reading.wants(project)) return true;
    if (!into.skipped?.includes(project)) into.skipped = [...(into.skipped ?? []), project];
    return false;
  };
  const add = (prompt: PastPrompt, project: string): void => {
    if (!prompt.text || prompt.time < since) return;
    into.project ??= project;
    addPrompt(into, project === into.project ? prompt : { ...prompt, project }, forgotten);
  };
  if (into.source !== "pi") {
    const found = importedPrompts(into.source, into.file, (cwd, time) => time >= since && wants(cwd, time), pause);
    for await (const { cwd, ...prompt } of found) add(prompt, worktrees.projectOf(cwd, prompt.time));
    return into;
  }
  const cwd = (await readSessionHeader(into.file))?.cwd;
  if (!cwd || !wants(cwd, into.modified)) return into;
  const wasTyped = await automated.testFor(cwd);
  for (const { message, ...prompt } of (await readExchanges(into.file, withheld, replyLength, pause)).prompts) {
    if (wasTyped(message)) add(prompt, worktrees.projectOf(cwd, into.modified));
    await pause();
  }
  return into;
}

/** Drops the prompts that are past the limit, and shortens older replies. Resolves to the time of the last that fits, or 0 if all do. */
async function trim(files: IndexedFile[], pause: Pause): Promise<number> {
  const prompts = newestFirst(files.map((file) => file.prompts));
  let [kept, bytes] = [0, 0];
  for (const prompt of prompts) {
    bytes += bytesOf(prompt);
    if (bytes > MAX_BYTES) break;
    const { reply } = prompt;
    const length = replyLengthAt(kept++);
    if (reply && reply.length > length) prompt.reply = sliceChecked(reply, reply.length - endOf(reply, length).length);
    await pause();
  }
  const dropped = new Set(prompts.slice(kept));
  for (const file of files) file.prompts = file.prompts.filter((prompt) => !dropped.has(prompt));
  return dropped.size > 0 ? (prompts[kept - 1]?.time ?? 0) : 0;
}

/** Each list is in time order already, and putting the lists in order first leaves the sort little to do. */
export function newestFirst<Prompt extends PastPrompt>(lists: Prompt[][]): Prompt[] {
  const inOrder = lists.toSorted((a, b) => (a[0]?.time ?? 0) - (b[0]?.time ?? 0)).flat();
  return inOrder.sort((a, b) => a.time - b.time).reverse();
}

/** How much is kept of the reply before a prompt that has so many newer ones. */
function replyLengthAt(newer: number): number {
  if (newer < WHOLE_REPLIES) return REPLY_LENGTH;
  return newer < 5000 ? 300 : 0;
}

function bytesOf({ text }: PastPrompt): number {
  return BYTES_PER_PROMPT + Buffer.byteLength(text);
}
