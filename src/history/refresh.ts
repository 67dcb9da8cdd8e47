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
import { UNSPACED } from "./tokens.ts";
import type { Withheld } from "./withheld.ts";
import type { Worktrees } from "./worktrees.ts";

/** The history's one limit, which bounds the heap, the index and a start. The newest prompts that fit are kept. */
export const MAX_SIZE = 2_000_000;
/** A prompt counts for this much besides its characters. */
export const SIZE_PER_PROMPT = 50;
/** Completion learns from this many replies whole. Habits need only the ends of replies, but from further back. */
export const WHOLE_REPLIES = 400;
const REPLIES_WITH_ENDS = 5000;
const REPLY_END = 300;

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
    for (const prompt of file.prompts) untrimmed += sizeOf(prompt);
    if (untrimmed < MAX_SIZE / 2) continue;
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
  for (const prompt of (await readExchanges(into.file, { withheld, wasTyped, replyLength, pause })).prompts) {
    add(prompt, worktrees.projectOf(cwd, into.modified));
    await pause();
  }
  return into;
}

/** Drops the prompts that are past the limit, and shortens older replies. Resolves to the time of the last that fits, or 0 if all do. */
async function trim(files: IndexedFile[], pause: Pause): Promise<number> {
  const prompts = newestFirst(files.toReversed().flatMap((file) => file.prompts));
  let [kept, size] = [0, 0];
  for (const prompt of prompts) {
    size += sizeOf(prompt);
    if (size > MAX_SIZE) break;
    const { reply } = prompt;
    const length = Math.min(replyLengthAt(kept++), UNSPACED.test(reply) ? REPLY_END : REPLY_LENGTH);
    if (reply && reply.length > length) prompt.reply = sliceChecked(reply, reply.length - endOf(reply, length).length);
    await pause();
  }
  const dropped = new Set(prompts.slice(kept));
  for (const file of files) file.prompts = file.prompts.filter((prompt) => !dropped.has(prompt));
  return dropped.size > 0 ? (prompts[kept - 1]?.time ?? 0) : 0;
}

/** Of prompts with the same time, the later in the list counts as the newer. */
export function newestFirst<Prompt extends PastPrompt>(prompts: Prompt[]): Prompt[] {
  return prompts.sort((a, b) => a.time - b.time).reverse();
}

/** How much is kept of the reply before a prompt that has so many newer ones. */
function replyLengthAt(newer: number): number {
  if (newer < WHOLE_REPLIES) return REPLY_LENGTH;
  return newer < REPLIES_WITH_ENDS ? REPLY_END : 0;
}

/** In a script without spaces each character is learned as a word, and takes as much memory as one. */
function sizeOf({ text }: PastPrompt): number {
  return SIZE_PER_PROMPT + text.length * (UNSPACED.test(text) ? 12 : 1);
}
