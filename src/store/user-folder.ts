import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** `~/.pi/suggester`, unless the user keeps pi's folder elsewhere and has no `~/.pi`. Once made there, it stays there. */
export function userFolderPath(home = homedir(), env = process.env): string {
  const moved = env.PI_CODING_AGENT_DIR && resolve(expandHome(env.PI_CODING_AGENT_DIR, home), "suggester");
  return moved && (existsSync(moved) || !existsSync(join(home, ".pi"))) ? moved : join(home, ".pi", "suggester");
}

export function expandHome(path: string, home = homedir()): string {
  return path.replace(/^~(?=$|[\\/])/, () => home);
}
