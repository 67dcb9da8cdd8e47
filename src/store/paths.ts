import { existsSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** `~/.pi/suggester`, unless the user keeps pi's folder elsewhere and has no `~/.pi`. Once made there, it stays there. */
export function userFolderPath(home = homedir(), env = process.env): string {
  const moved = env.PI_CODING_AGENT_DIR && resolve(expandHome(env.PI_CODING_AGENT_DIR, home), "suggester");
  return moved && (existsSync(moved) || !existsSync(join(home, ".pi"))) ? moved : join(home, ".pi", "suggester");
}

export function expandHome(path: string, home = homedir()): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}

/** The path from the root, or undefined when it leads outside. */
export function inside(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute).split(sep).join("/");
  return path === ".." || path.startsWith("../") || isAbsolute(path) ? undefined : path;
}

/**
 * A folder's one name. Only the native call gives the case and the Unicode form that are on the disk.
 * What is gone keeps its own name, below the real path of what is left.
 */
export function realPath(path: string): string {
  const absolute = resolve(path).replace(/^[a-z]:/, (drive) => drive.toUpperCase());
  try {
    return realpathSync.native(absolute);
  } catch {
    return dirname(absolute) === absolute ? absolute : join(realPath(dirname(absolute)), basename(absolute));
  }
}

/** Equal for paths that may be one folder, which `realPath` then settles. It spares a look at mounts that may be dead. */
export function looseName(path: string): string {
  return path.normalize().toLowerCase();
}
