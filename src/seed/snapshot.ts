import { createHash } from "node:crypto";
import { clean } from "./page.ts";
import { readBytes, type TextFile } from "./repository.ts";

/** Changes are judged on this much of a file's start. */
const TEXT_BYTES = 65_536;
const CHUNK_BYTES = 2 ** 20;
const MAX_HASHED_BYTES = 16 * CHUNK_BYTES;

/** A file as it was at one moment. */
export interface Snapshot {
  hash: string;
  /** Its start, plain and redacted. */
  text: string;
}

export async function takeSnapshot(file: TextFile): Promise<Snapshot> {
  const hash = createHash("sha256");
  let text = "";
  for (let position = 0; position < Math.min(file.size, MAX_HASHED_BYTES); position += CHUNK_BYTES) {
    const chunk = await readBytes(file, position, Math.min(file.size - position, CHUNK_BYTES));
    if (position === 0) text = clean(chunk.subarray(0, TEXT_BYTES));
    hash.update(chunk);
  }
  return { hash: `sha256:${hash.digest("hex")}`, text };
}

export function snapshotOf(bytes: Buffer): Snapshot {
  return { hash: hashOf(bytes), text: clean(bytes.subarray(0, TEXT_BYTES)) };
}

export function hashOf(content: Buffer | string): string {
  return `sha256:${createHash("sha256").update(content).digest("hex")}`;
}
