import type { z } from "zod";
import { counted } from "../safety/format.ts";
import { messageOf } from "../safety/text.ts";
import { type LogFile, partsOf } from "../store/log.ts";
import { isNewer, readNdjson } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";

/**
 * Gives each valid row of a version 1 NDJSON file to `take`, and lets the event loop
 * run between chunks. Resolves to what was wrong with the file; never rejects.
 */
export async function readRows<Row>(
  folder: StateFolder,
  { name, maxBytes }: { name: string; maxBytes: number },
  schema: z.ZodType<Row>,
  take: (row: Row) => void,
): Promise<string[]> {
  let [damaged, newer] = [0, 0];
  try {
    damaged = await readNdjson(await folder.read(name, maxBytes), (row) => {
      if (isNewer(row, 1)) return newer++;
      const { data } = schema.safeParse(row);
      return data !== undefined && void take(data);
    });
  } catch (error) {
    return [`${name} cannot be read: ${messageOf(error)}`];
  }
  return [
    ...(damaged > 0 ? [`${name}: ${counted(damaged, "damaged line")} skipped`] : []),
    ...(newer > 0 ? [`${name}: ${counted(newer, "row")} from a newer release skipped`] : []),
  ];
}

/** Like `readRows`, over a file and its rotated parts, the newest first. */
export async function readRotatedRows<Row>(
  folder: StateFolder,
  rotation: LogFile,
  schema: z.ZodType<Row>,
  take: (row: Row) => void,
): Promise<string[]> {
  // Twice what rotation leaves. A cloned project's files could be of any size.
  const maxBytes = 2 * rotation.maxBytes;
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
    problems.push(...(await readRows(folder, { name, maxBytes }, schema, take)));
  }
  return problems;
}
