import type { z } from "zod";
import { counted } from "../safety/numbers.ts";
import { messageOf } from "../safety/text.ts";
import { Log, type LogFile } from "../store/log.ts";
import { isNewer } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";

/** Gives each valid row of a version 1 log to `take`. Resolves to what was wrong with the log; never rejects. */
export async function readRows<Row>(
  folder: StateFolder,
  file: LogFile,
  schema: z.ZodType<Row>,
  take: (row: Row) => void,
): Promise<string[]> {
  const { name } = file;
  let [damaged, newer] = [0, 0];
  try {
    damaged = await new Log(folder, file).read((row) => {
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
