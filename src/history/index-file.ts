import { createHash, subtle } from "node:crypto";
import { existsSync } from "node:fs";
import type { CheckedText } from "../safety/checked.ts";
import type { Pause } from "../store/async.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { parseObject, readNdjson } from "../store/ndjson.ts";
import { realPath } from "../store/paths.ts";
import type { Project } from "../store/project.ts";
import { codeOf, type StateFolder } from "../store/state-folder.ts";
import type { PastPrompt } from "./learnable.ts";
import type { SourceFile } from "./sources.ts";

const VERSION = 3;
const FOLDER = "completion";
const INDEX_OR_COPY = /^[\da-f]{16}\.ndjson(?:\.\d+)?$/;
const MAX_BYTES = 64 * 1024 * 1024;
const HEADER_BYTES = 8192;

interface IndexedPrompt extends PastPrompt {
  text: CheckedText;
  reply: CheckedText | "";
  /** The main root of an imported prompt's project. It is empty when unknown. */
  project?: string;
}

export interface IndexedFile extends SourceFile {
  /** The main root of a session's project. */
  project?: string;
  /** The projects whose prompts were left out, under `completion.scope: "project"`. */
  skipped?: string[];
  /** One of its prompts was forgotten. No later reply is kept, since it may repeat that prompt's words. */
  hasForgotten?: boolean;
  size: number;
  modified: number;
  prompts: IndexedPrompt[];
}

/** One profile's newest prompts. It holds nothing of its own, so whatever is wrong with it, it is built again. */
export interface Index {
  /** The release whose filters it has passed. */
  release: string;
  /** The profile's folder. */
  sessions: string;
  /** Prompts from before this time did not fit. */
  since: number;
  /** The revision of the list of forgotten text that has been applied. */
  forgotten: string;
  files: IndexedFile[];
}

export function indexNameOf(sessionsFolder: string): string {
  return `${FOLDER}/${createHash("sha256").update(sessionsFolder).digest("hex").slice(0, 16)}.ndjson`;
}

/**
 * The file is a header, then each file followed by its prompts, then a checksum of all that.
 * Undefined when it is missing, damaged or in an older format.
 */
export async function readIndex(store: StateFolder, name: string, pause: Pause): Promise<Index | "newer" | undefined> {
  const version = Number((await readHeader(store, name))?.v);
  if (version > VERSION) return "newer";
  const bytes = version === VERSION ? await store.read(name, MAX_BYTES) : undefined;
  if (!bytes) return undefined;
  const body = bytes.subarray(0, Math.max(0, bytes.lastIndexOf('{"sha256":')));
  if (!bytes.subarray(body.length).equals(await checksumLine(body))) return undefined;
  let index: Index | undefined;
  // The checksum vouches for the shapes.
  await readNdjson(
    body,
    (row) => {
      if (!index) index = { ...(row as unknown as Index), files: [] };
      else if ("file" in row) index.files.push(Object.assign(row as unknown as IndexedFile, { prompts: [] }));
      else index.files.at(-1)?.prompts.push(row as unknown as IndexedPrompt);
    },
    pause,
  );
  return index;
}

/** Stores an index without what is forgotten, even while it is being written. */
export async function saveIndex(
  { userFolder, forgotten }: Project,
  name: string,
  index: Index,
  pause: Pause,
): Promise<void> {
  do {
    await applyForgotten(index, forgotten, pause);
    await writeIndex(userFolder, name, index, pause);
    await forgotten.refresh();
  } while (index.forgotten !== forgotten.revision);
}

async function writeIndex(store: StateFolder, name: string, index: Index, pause: Pause): Promise<void> {
  const { files, ...header } = index;
  if (files.length === 0) return store.remove(name);
  const lines = [Buffer.from(`${JSON.stringify({ v: VERSION, ...header })}\n`)];
  for (const row of files.flatMap(({ prompts, ...file }) => [file, ...prompts])) {
    lines.push(Buffer.from(`${JSON.stringify(row)}\n`));
    await pause();
  }
  const body = Buffer.concat(lines);
  await store.write(name, Buffer.concat([body, await checksumLine(body)])).catch((error: unknown) => {
    // Another pi has removed our temporary file. The next start writes the index again.
    if (codeOf(error) !== "ENOENT") throw error;
  });
}

/** Gives every profile's index to `edit`, and stores those for which it returns true. */
export async function editIndexes(
  project: Project,
  pause: Pause,
  edit: (index: Index) => Promise<boolean> | boolean,
): Promise<void> {
  const store = project.userFolder;
  for (const name of await removeStaleIndexes(store)) {
    const index = await readIndex(store, name, pause);
    if (index === undefined) await store.remove(name);
    else if (index !== "newer" && (await edit(index))) await saveIndex(project, name, index, pause);
  }
}

/** Adds a prompt to its file, less what is forgotten. */
export function addPrompt(file: IndexedFile, prompt: PastPrompt & { project?: string }, forgotten: Forgotten): void {
  if (!prompt.text) return;
  if (forgotten.isIn(prompt.text, prompt.time)) {
    file.hasForgotten = true;
    return;
  }
  // The reply was written some time after the prompt before it.
  const repliedAt = file.prompts.at(-1)?.time ?? 0;
  const text = forgotten.check(prompt.text);
  const reply = file.hasForgotten ? undefined : forgotten.check(forgotten.mask(prompt.reply, repliedAt));
  if (text) file.prompts.push({ ...prompt, text, reply: reply ?? "" });
}

/** Takes out what has been forgotten since the index was written. True when anything had been. */
export async function applyForgotten(index: Index, forgotten: Forgotten, pause: Pause): Promise<boolean> {
  if (index.forgotten === forgotten.revision) return false;
  index.forgotten = forgotten.revision;
  for (const file of index.files) {
    for (const prompt of file.prompts.splice(0)) {
      // Most prompts are untouched, and need no second search for secrets.
      if (file.hasForgotten || forgotten.isIn(prompt.text, 0) || forgotten.isIn(prompt.reply, 0))
        addPrompt(file, prompt, forgotten);
      else file.prompts.push(prompt);
      await pause();
    }
  }
  return true;
}

/**
 * Removes the indexes that weaker filters wrote, those of profiles that are gone or now spelt otherwise, and the
 * temporary files that a kill leaves. Resolves to the names of the rest.
 */
export async function removeStaleIndexes(store: StateFolder): Promise<string[]> {
  const kept: string[] = [];
  for (const entry of await store.list(FOLDER)) {
    if (!INDEX_OR_COPY.test(entry.name)) continue;
    const name = `${FOLDER}/${entry.name}`;
    const { v, sessions } = (name.endsWith(".ndjson") && (await readHeader(store, name))) || {};
    const isInUse = typeof sessions === "string" && existsSync(sessions) && realPath(sessions) === sessions;
    if (Number(v) > VERSION || (v === VERSION && isInUse)) kept.push(name);
    else await store.remove(name);
  }
  return kept;
}

async function readHeader(store: StateFolder, name: string) {
  return parseObject((await store.start(name, HEADER_BYTES)).split("\n", 1)[0] ?? "");
}

async function checksumLine(body: Buffer): Promise<Buffer> {
  return Buffer.from(`{"sha256":"${Buffer.from(await subtle.digest("SHA-256", body)).toString("hex")}"}\n`);
}
