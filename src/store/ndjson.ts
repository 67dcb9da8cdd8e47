import ndjson from "ndjson";
import { createPause, type Pause } from "./async.ts";

/** About a millisecond of parsing. */
const CHUNK_BYTES = 48 * 1024;
const MAX_LINE_CHARS = 1024 * 1024;

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Gives each JSON object in NDJSON bytes to `take`, pausing between chunks. Resolves to the number of damaged lines:
 * those that are too long, hold anything else, or for which `take` returns false.
 */
export async function readNdjson(
  bytes: Buffer | undefined,
  take: (row: Fields) => unknown,
  pause: Pause = createPause(),
): Promise<number> {
  if (!bytes) return 0;
  const options = { strict: true, maxLength: MAX_LINE_CHARS, skipOverflow: true };
  const parser = ndjson.parse(options) as ReturnType<typeof ndjson.parse> & { overflow: boolean };
  const decoder = new TextDecoder();
  const rows: unknown[] = [];
  let damaged = 0;
  parser.on("error", () => damaged++);
  // Rows are taken before they enter the stream, where a line that says `null` would end it.
  parser.push = (row) => rows.push(row) > 0;
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES) {
    const isLast = start + CHUNK_BYTES >= bytes.length;
    const wasSkipping = parser.overflow;
    parser.write(
      decoder.decode(bytes.subarray(start, start + CHUNK_BYTES), { stream: !isLast }) + (isLast ? "\n" : ""),
    );
    if (parser.overflow && !wasSkipping) damaged++;
    for (const row of rows.splice(0)) if (!isObject(row) || take(row) === false) damaged++;
    await pause();
  }
  return damaged;
}

/** Whether a later release wrote this row or file. */
export function isNewer(stored: unknown, ourVersion: number, field = "v"): boolean {
  return isObject(stored) && typeof stored[field] === "number" && stored[field] > ourVersion;
}

/** The JSON object in a line or a file, or undefined for anything else. */
export function parseObject(text: string | Buffer = ""): Fields | undefined {
  try {
    const value: unknown = JSON.parse(text.toString().trim());
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
