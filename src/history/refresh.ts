import { createHash } from "node:crypto";
import { type Stats, statSync } from "node:fs";
import { open } from "node:fs/promises";
import type { Pause } from "../store/async.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { codeOf } from "../store/state-folder.ts";
import { addPrompt, type Index, type IndexedFile } from "./index-file.ts";
import { type Cutoffs, LIMITS, replyLengthAt, trim } from "./limits.ts";
import type { Collector, HistorySource } from "./sources.ts";

const MARK_BYTES = 512;
/** How much may be read beyond the limits before the next trim. */
const SLACK_CHARS = 2_000_000;
const CHARS_PER_RECORD = 100;

export interface RefreshRequest {
  sources: readonly HistorySource[];
  forgotten: Forgotten;
  projectOf(cwd: string, time: number): string;
  wants(project: string): boolean;
  pause: Pause;
}

interface FoundFile {
  file: string;
  source: HistorySource;
  size: number;
  modified: number;
}

/** Brings an index up to date with its sources, reading only new bytes. True when it changed. */
export async function refreshIndex(index: Index, request: RefreshRequest): Promise<boolean> {
  const { pause } = request;
  const known = new Map(index.files.map((each) => [each.file, each]));
  const files: IndexedFile[] = [];
  let cutoffs: Cutoffs = { prompts: index.since, replies: 0, wholeReplies: 0 };
  let [untrimmed, hasChanged] = [0, false];

  function collectorFor(into: IndexedFile): Collector {
    return {
      pause,
      replyLength: (time) => replyLengthAt(time, cutoffs),
      wants(cwd) {
        const project = request.projectOf(cwd, into.modified);
        if (request.wants(project)) return true;
        if (!into.skipped?.includes(project)) into.skipped = [...(into.skipped ?? []), project];
        return false;
      },
      async add(prompt, cwd) {
        if (!prompt.text || prompt.time < cutoffs.prompts) return;
        const project = request.projectOf(cwd, into.modified);
        into.project ??= project;
        addPrompt(into, project === into.project ? prompt : { ...prompt, project }, request.forgotten);
        untrimmed += CHARS_PER_RECORD + prompt.text.length + prompt.reply.length;
        if (untrimmed > SLACK_CHARS) await trimFiles();
      },
    };
  }

  async function trimFiles(): Promise<boolean> {
    const { isHalfEmpty, ...next } = await trim(files, pause);
    cutoffs = { ...next, prompts: Math.max(cutoffs.prompts, next.prompts) };
    untrimmed = 0;
    return isHalfEmpty;
  }

  // Newest first, so that once the limits are reached the older files need not be opened.
  for (const found of await findFiles(request)) {
    await pause();
    const before = known.get(found.file);
    if (found.modified < cutoffs.prompts && !before?.prompts.length) continue;
    const isComplete = before !== undefined && !before.skipped?.some(request.wants);
    if (isComplete && before.size === found.size && before.modified === found.modified) {
      files.push(before);
      continue;
    }
    hasChanged = true;
    try {
      const file = await resumePoint(found, isComplete ? before : undefined);
      files.push(file);
      file.offset = await found.source.read(found.file, file.offset, collectorFor(file));
    } catch (error) {
      await pause();
      // A file that the system refuses was just deleted, or is not ours to read.
      if (codeOf(error) === undefined) throw error;
      if (files.at(-1)?.file === found.file) files.pop();
    }
  }
  if (!hasChanged && files.length === index.files.length) return false;
  // After many deletions, the next start looks further back again.
  index.since = (await trimFiles()) ? 0 : cutoffs.prompts;
  index.files = files.filter((file) => file.prompts.length > 0 || file.modified >= index.since);
  return true;
}

async function findFiles({ sources, pause }: RefreshRequest): Promise<FoundFile[]> {
  const found: FoundFile[] = [];
  for (const source of sources) {
    for (const file of await source.files(pause)) {
      const stats = statOf(file);
      if (stats?.isFile()) found.push({ file, source, size: stats.size, modified: stats.mtimeMs });
      await pause();
    }
  }
  return found.sort((a, b) => b.modified - a.modified || (a.file < b.file ? -1 : 1)).slice(0, LIMITS.files);
}

/** Synchronous, because a trip through the thread pool costs several times the call itself, for each of thousands. */
function statOf(file: string): Stats | undefined {
  try {
    return statSync(file);
  } catch {
    return undefined;
  }
}

/** A record of the file as it is now, with what was read before if it has only grown. */
async function resumePoint({ file, source, size, modified }: FoundFile, before?: IndexedFile): Promise<IndexedFile> {
  const hasGrown =
    before && before.offset > 0 && before.size < size && before.mark === (await markOf(file, before.size));
  const now = { file, source: source.name, size, modified, mark: await markOf(file, size) };
  return hasGrown ? { ...before, ...now } : { ...now, offset: 0, prompts: [] };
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
