import { statSync } from "node:fs";
import { sliceChecked } from "../safety/checked.ts";
import type { Pause } from "../store/async.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { AutomatedMessages } from "./automated.ts";
import { readExchanges } from "./exchanges.ts";
import { addPrompt, type Index, type IndexedFile } from "./index-file.ts";
import { ConversationFilter, endOf, type PastPrompt, REPLY_LENGTH } from "./learnable.ts";
import { keysIn } from "./rare-words.ts";
import { readSessionHeader } from "./session-file.ts";
import { type AgentName, importedPrompts, type SourceFile } from "./sources.ts";
import type { Withheld } from "./withheld.ts";
import type { Worktrees } from "./worktrees.ts";

/** The history's one limit, which bounds the heap, the index and a start. The newest prompts that fit are kept. */
const MAX_SIZE = 2_400_000;
/** What counts towards it besides each character. A word counts once, as the predictor keeps an entry for each. */
const SIZE = { prompt: 50, word: 30 };
/** Completion learns from this many replies whole. Habits need only the ends of replies, but from further back. */
export const WHOLE_REPLIES = 400;
const REPLIES_WITH_ENDS = 5000;
const REPLY_END = 300;

export interface Reading {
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
    const read = (): Promise<IndexedFile> =>
      found.source === "pi"
        ? readSession(found, replyLengthAt(count), reading)
        : readImported(found.source, found, index, reading);
    const file = isSame ? before : await unlessUnreadable(read);
    if (!file) continue;
    files.push(file);
    count += file.prompts.length;
    if (isSame) continue;
    hasChanged = true;
    for (const prompt of file.prompts) untrimmed += SIZE.prompt + prompt.text.length + prompt.reply.length;
    if (untrimmed < MAX_SIZE) continue;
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

/** Fills the record of one of pi's sessions with its prompts, if its project is in scope. */
async function readSession(into: IndexedFile, replyLength: number, reading: Reading): Promise<IndexedFile> {
  const { forgotten, withheld, automated, worktrees, pause } = reading;
  const cwd = (await readSessionHeader(into.file))?.cwd;
  if (!cwd) return into;
  const project = worktrees.projectOf(cwd, into.modified);
  if (!reading.wants(project)) return { ...into, skipped: [project] };
  const wasTyped = await automated.testFor(cwd);
  for (const prompt of (await readExchanges(into.file, { withheld, wasTyped, replyLength, pause })).prompts) {
    addPrompt(into, prompt, forgotten);
    await pause();
  }
  return { ...into, project };
}

/** Fills the record of another agent's history with its prompts that are in scope and may still fit. */
async function readImported(agent: AgentName, into: IndexedFile, index: Index, reading: Reading): Promise<IndexedFile> {
  const before = index.files.find(({ file }) => file === into.file);
  // Filtering is the slow part, and a prompt that it left unchanged needs no second pass.
  const passed = new Map(before?.prompts.map((prompt) => [`${prompt.time} ${prompt.text}`, prompt]));
  // Each session has its own filter, because a later prompt may repeat a secret with no label.
  const filters = new Map<string, ConversationFilter>();
  const skipped = new Set<string>();
  for await (const { text, time, session, cwd } of importedPrompts(agent, into.file, reading.pause)) {
    if (time < index.since) continue;
    const stored = passed.get(`${time} ${text}`);
    const project = stored?.project ?? reading.worktrees.projectOf(cwd, time);
    if (!reading.wants(project)) skipped.add(project);
    else if (stored) into.prompts.push({ ...stored, session, project });
    else {
      const filter = filters.get(session) ?? new ConversationFilter();
      filters.set(session, filter);
      addPrompt(into, { ...filter.exchange(text, "", time, 0), session, project }, reading.forgotten);
    }
  }
  return { ...into, skipped: [...skipped] };
}

/** Drops the prompts that are past the limit, and shortens older replies. Resolves to the time of the last that fits, or 0 if all do. */
async function trim(files: IndexedFile[], pause: Pause): Promise<number> {
  const prompts = newestFirst(files.toReversed().flatMap((file) => file.prompts));
  const [pieces, words] = [new Set<string>(), new Set<string>()];
  let [kept, size] = [0, 0];
  for (const prompt of prompts) {
    const { text, reply } = prompt;
    for (const piece of (kept < WHOLE_REPLIES ? `${text} ${reply}` : text).split(/\s+/)) {
      if (!pieces.has(piece)) for (const word of keysIn(piece)) words.add(word);
      pieces.add(piece);
    }
    size += SIZE.prompt + text.length;
    if (size + words.size * SIZE.word > MAX_SIZE) break;
    const length = replyLengthAt(kept++);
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
