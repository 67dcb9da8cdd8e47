import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, join } from "node:path";

/** The program's path. Relative entries of PATH are skipped: they would let a repository supply its own `cgc`. */
export function findCgc(env: NodeJS.ProcessEnv): string | undefined {
  const name = process.platform === "win32" ? "cgc.exe" : "cgc";
  return (env.PATH ?? env.Path ?? "")
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find(isProgram);
}

function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
