import { Log, type LogFile } from "./log.ts";
import type { StateFolder } from "./state-folder.ts";

export { partsOf } from "./log.ts";
export type RotatingFile = ReturnType<typeof openRotatingFile>;

/** For callers that have yet to move to `Log`. */
export function openRotatingFile(folder: StateFolder, file: LogFile) {
  const log = new Log(folder, file);
  return { append: (row: object) => log.add(row), flush: log.flush };
}
