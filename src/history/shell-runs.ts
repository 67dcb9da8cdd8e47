import type { Pause } from "../store/async.ts";
import { type Fields, isObject, parseObject } from "../store/ndjson.ts";
import { codeOf } from "../store/state-folder.ts";
import { readLines } from "./lines.ts";
import { withheldIn } from "./session-file.ts";

const LIMITS = { files: 50, fileBytes: 4 * 2 ** 20, lineBytes: 256 * 1024 };

export interface PastShellRun {
  command: string;
  timestamp: unknown;
  exitCode?: number;
  excludeFromContext?: unknown;
}

/** The `!` lines at the ends of session files, oldest first. They are read when first wanted, and we store none. */
export async function readShellRuns(
  newestFirst: { file: string; size: number }[],
  pause: Pause,
): Promise<PastShellRun[]> {
  const runs: PastShellRun[] = [];
  const withheld = new Set<unknown>();
  for (const { file, size } of newestFirst.slice(0, LIMITS.files).reverse()) {
    try {
      for await (const lines of readLines(file, Math.max(0, size - LIMITS.fileBytes), LIMITS.lineBytes)) {
        for (const { bytes } of lines) {
          const at = withheldIn(bytes);
          if (at !== undefined) withheld.add(at);
          const message = bytes.subarray(0, 400).includes('"bashExecution"') && parseObject(bytes)?.message;
          const { role, command, timestamp, exitCode, excludeFromContext } = isObject(message)
            ? message
            : ({} as Fields);
          if (role === "bashExecution" && typeof command === "string")
            runs.push({ command, timestamp, exitCode: Number(exitCode) || undefined, excludeFromContext });
          await pause();
        }
      }
    } catch (error) {
      await pause();
      // The session was just deleted.
      if (codeOf(error) === undefined) throw error;
    }
  }
  return runs.filter(({ timestamp }) => !withheld.has(timestamp));
}
