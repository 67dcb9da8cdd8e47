import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { counted } from "../safety/format.ts";
import { messageOf } from "../safety/text.ts";
import { parseLines } from "../store/ndjson.ts";
import { partsOf, type Rotation } from "../store/rotating-file.ts";
import type { StateFolder } from "../store/state-folder.ts";

/** A few milliseconds of parsing. */
const CHUNK_BYTES = 48 * 1024;
const NEWLINE = 10;

/**
 * Gives each row of a version 1 NDJSON file to `take`, which says whether it was valid, and lets the event loop
 * run between chunks. Resolves to what was wrong with the file; never rejects.
 */
export async function readRows(
  folder: StateFolder,
  { name, maxBytes }: { name: string; maxBytes: number },
  take: (row: unknown) => boolean,
): Promise<string[]> {
  let [damaged, newer] = [0, 0];
  try {
    const bytes = (await folder.read(name, maxBytes)) ?? Buffer.alloc(0);
    for (let start = 0, end = 0; start < bytes.length; start = end) {
      end = bytes.indexOf(NEWLINE, start + CHUNK_BYTES) + 1 || bytes.length;
      // No row is as long as a chunk, so a line that is can be passed over unparsed.
      const stop = end - start > 2 * CHUNK_BYTES ? bytes.lastIndexOf(NEWLINE, start + CHUNK_BYTES) + 1 : end;
      const chunk = await parseLines(bytes.subarray(start, stop));
      damaged += chunk.damaged + (stop < end ? 1 : 0);
      for (const row of chunk.objects as { v?: unknown }[]) {
        if (typeof row.v === "number" && row.v > 1) newer++;
        else if (!take(row)) damaged++;
      }
      await yieldToEventLoop();
    }
  } catch (error) {
    return [`${name} cannot be read: ${messageOf(error)}`];
  }
  return [
    ...(damaged > 0 ? [`${name}: ${counted(damaged, "damaged line")} skipped`] : []),
    ...(newer > 0 ? [`${name}: ${counted(newer, "row")} from a newer release skipped`] : []),
  ];
}

/** Like `readRows`, over a file and its rotated parts, the newest first. */
export async function readRotatedRows(
  folder: StateFolder,
  rotation: Rotation,
  take: (row: unknown) => boolean,
): Promise<string[]> {
  // Twice what rotation leaves. A cloned project's files could be of any size.
  const maxBytes = 2 * rotation.keptBytes;
  const problems: string[] = [];
  const noteProblem = (error: unknown): undefined => void problems.push(messageOf(error));
  let bytes = 0;
  for (const name of (await partsOf(folder, rotation.name).catch(noteProblem))?.reverse() ?? []) {
    const size = await folder.size(name).catch(noteProblem);
    if (size === undefined) continue;
    bytes += size;
    if (bytes > maxBytes) {
      return [...problems, `${name} and older parts were not read: the limit is ${maxBytes / 1024 / 1024} MB in all`];
    }
    problems.push(...(await readRows(folder, { name, maxBytes }, take)));
  }
  return problems;
}
