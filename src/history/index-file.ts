import { createHash } from "node:crypto";
import type { Pace } from "../store/async.ts";
import { parseObject } from "../store/ndjson.ts";
import { codeOf, type StateFolder } from "../store/state-folder.ts";
import type { SessionScan } from "./session-file.ts";

const VERSION = 1;
const FOLDER = "completion";
const MAX_BYTES = 256 * 1024 * 1024;
const NEWLINE = 0x0a;

export interface IndexedSession extends SessionScan {
  size: number;
  modified: number;
  /** A hash of the bytes at both ends, which tells a file that grew from one that was rewritten. */
  mark: string;
}

/** By file name. */
export type FolderIndex = Map<string, IndexedSession>;

/** Each folder of sessions has an index file of its own, so a start rewrites only those that changed. */
export function indexNameOf(sessionFolder: string): string {
  return `${FOLDER}/${createHash("sha256").update(sessionFolder).digest("hex").slice(0, 16)}.ndjson`;
}

/**
 * The file is a version line, then each session followed by its prompts, then a checksum of all that.
 * A damaged one is not kept aside: it holds nothing of its own, and a copy would outlive deleted sessions.
 */
export async function readIndex(
  store: StateFolder,
  name: string,
  pace: Pace,
): Promise<FolderIndex | "damaged" | "newer"> {
  const index: FolderIndex = new Map();
  const bytes = await store.read(name, MAX_BYTES);
  if (!bytes) return index;
  const hash = createHash("sha256");
  let session: IndexedSession | undefined;
  for (let start = 0, end = bytes.indexOf(NEWLINE); end >= 0; start = end + 1, end = bytes.indexOf(NEWLINE, start)) {
    await pace();
    const line = bytes.subarray(start, end + 1);
    const fields = parseObject(line);
    if (!fields) break;
    if (start === 0 && Number(fields.v) > VERSION) return "newer";
    if ("sha256" in fields) return fields.sha256 === hash.digest("hex") && end === bytes.length - 1 ? index : "damaged";
    hash.update(line);
    // The checksum vouches for the shapes.
    const { file, ...rest } = fields;
    if (typeof file === "string") {
      session = { ...(rest as unknown as IndexedSession), prompts: [] };
      index.set(file, session);
    } else {
      session?.prompts.push(fields as unknown as SessionScan["prompts"][number]);
    }
  }
  return "damaged";
}

export async function writeIndex(store: StateFolder, name: string, index: FolderIndex, pace: Pace): Promise<void> {
  if (index.size === 0) return store.remove(name);
  const hash = createHash("sha256");
  const chunks: Buffer[] = [];
  const add = (records: object[]): void => {
    const chunk = Buffer.from(records.map((record) => `${JSON.stringify(record)}\n`).join(""));
    hash.update(chunk);
    chunks.push(chunk);
  };
  add([{ v: VERSION }]);
  for (const [file, { prompts, ...session }] of index) {
    add([{ file, ...session }]);
    for (let at = 0; at < prompts.length; at += 100) {
      await pace();
      add(prompts.slice(at, at + 100));
    }
  }
  chunks.push(Buffer.from(`{"sha256":"${hash.digest("hex")}"}\n`));
  await store.write(name, Buffer.concat(chunks)).catch((error: unknown) => {
    // Another pi has swept our temporary file, after bringing the index up to date itself.
    if (codeOf(error) !== "ENOENT") throw error;
  });
}

/** Removes the index files of folders that are gone, and the temporary files that a kill leaves in mid-write. */
export async function removeIndexesBut(store: StateFolder, kept: string[], pace: Pace): Promise<void> {
  for (const entry of await store.list(FOLDER)) {
    const name = `${FOLDER}/${entry.name}`;
    if (/^[\da-f]{16}\.ndjson\.\d+$/.test(entry.name)) await store.remove(name);
    if (kept.includes(name) || !/^[\da-f]{16}\.ndjson$/.test(entry.name)) continue;
    if ((await readIndex(store, name, pace)) !== "newer") await store.remove(name);
  }
}
