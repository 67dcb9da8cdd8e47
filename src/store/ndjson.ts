import { quietly } from "../safety/quietly.ts";
import { createPause, type Pause } from "./async.ts";

/** Parsing a longer line would hold up a key. */
const MAX_LINE_BYTES = 2 ** 20;

export type Fields = Record<string, unknown>;

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Gives each JSON object in NDJSON bytes to `take`, pausing between lines. Resolves to the number of damaged lines:
 * those that are too long, hold anything else, or for which `take` returns false. A last line with no end is not
 * damage: it is still being written, or its process was killed.
 */
export async function readNdjson(
  bytes: Buffer = Buffer.alloc(0),
  take: (row: Fields) => unknown,
  pause: Pause = createPause(),
): Promise<number> {
  let damaged = 0;
  for (let start = 0, end = 0; start < bytes.length; start = end) {
    end = bytes.indexOf(10, start) + 1 || bytes.length;
    const line = bytes.toString("utf8", start, Math.min(end, start + MAX_LINE_BYTES)).trim();
    const row = line && parseObject(line);
    if (row ? take(row) === false : line && bytes[end - 1] === 10) damaged++;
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
  const value: unknown = quietly(() => JSON.parse(text.toString().trim()));
  return isObject(value) ? value : undefined;
}
