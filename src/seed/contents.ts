// The contents of files, as the seeder may have them. Secrets are masked in the whole file before any part is
// cut out or searched, because what marks a value as a secret may be on another line.
import { createHash } from "node:crypto";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { redact } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";
import { inWorker } from "../store/worker.ts";
import { readBytes, type TextFile } from "./repository.ts";
import type { Hit, Search } from "./worker-tasks.ts";

const MAX_FILE_BYTES = 16 * 2 ** 20;
/** Masking more than this would stall pi, so a worker does it. */
const MAX_INLINE_BYTES = 65_536;
/** Changes are judged on this much of a file's start. */
const SNAPSHOT_BYTES = 65_536;
const FOOTER_BYTES = 80;
const SEARCH_TIMEOUT_MS = 5000;
const PATHS_PER_BATCH = 5000;

/** A file as it was at one moment. */
export interface Snapshot {
  hash: string;
  /** Its start, plain and masked. */
  text: string;
}

export async function readMasked(file: TextFile, signal: AbortSignal): Promise<{ text: Buffer; snapshot: Snapshot }> {
  const bytes = await readWhole(file);
  const text = await mask(bytes, signal);
  return { text, snapshot: { hash: hashOf(bytes), text: startOf(text) } };
}

/** The text from byte `offset`, in at most `maxBytes` with the line that says how to go on. */
export function pageOf(text: Buffer, offset: number, maxBytes: number): string {
  if (offset >= text.length) return `[The file has ${text.length} bytes.]`;
  const start = characterStart(text, offset);
  if (text.length - start <= maxBytes) return text.toString("utf8", start);
  const end = characterStart(text, start + maxBytes - FOOTER_BYTES);
  return `${text.toString("utf8", start, end)}\n[${text.length} bytes in all. Continue with offset ${end}.]`;
}

/** `known` has the texts of earlier snapshots by hash, which spares masking an unchanged file. */
export async function snapshotOf(bytes: Buffer, signal: AbortSignal, known?: Map<string, string>): Promise<Snapshot> {
  const hash = hashOf(bytes);
  return { hash, text: known?.get(hash) ?? startOf(await mask(bytes, signal)) };
}

export function hashOf(content: Buffer | string): string {
  return `sha256:${createHash("sha256").update(content).digest("hex")}`;
}

/** Hits, shallow paths first. A search that outlasts its time is ended, and gives what it has. */
export async function search(
  { paths, ...rest }: Search & { paths: string[] },
  signal: AbortSignal,
): Promise<{ hits: Hit[]; timedOut: boolean }> {
  // A few long strings cross to the worker many times faster than an array of paths.
  const batches: string[] = [];
  for (let at = 0; at < paths.length; at += PATHS_PER_BATCH) {
    batches.push(paths.slice(at, at + PATHS_PER_BATCH).join("\0"));
    await yieldToEventLoop();
  }
  const task = { module: "seed" as const, name: "hits", input: { ...rest, batches } };
  const { results, wasEnded } = await inWorker<Hit>(task, signal, SEARCH_TIMEOUT_MS);
  return { hits: results, timedOut: wasEnded };
}

export function readWhole(file: TextFile): Promise<Buffer> {
  return readBytes(file, 0, Math.min(file.size, MAX_FILE_BYTES));
}

async function mask(bytes: Buffer, signal: AbortSignal): Promise<Buffer> {
  if (bytes.length <= MAX_INLINE_BYTES) return Buffer.from(redact(plainText(bytes.toString())));
  const [masked] = (await inWorker<Uint8Array>({ module: "seed", name: "masked", input: bytes }, signal)).results;
  if (!masked) throw new Error("the file could not be checked for secrets");
  return Buffer.from(masked.buffer, masked.byteOffset, masked.length);
}

function startOf(text: Buffer): string {
  return text.toString("utf8", 0, characterStart(text, SNAPSHOT_BYTES));
}

function characterStart(bytes: Buffer, position: number): number {
  let start = position;
  while (((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}
