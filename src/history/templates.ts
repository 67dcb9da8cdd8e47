import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";

const MAX = { templatesInFolder: 200, bytes: 64 * 1024, signature: 60 };
const MIN_SIGNATURE = 16;
const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---/;
const PLACEHOLDER_OR_BREAK = /\$(?:\d+|@|ARGUMENTS|\{[^}]*\})|\n/;

/**
 * pi stores an expanded prompt template as if it had been typed. This finds a stretch of each template's
 * own wording, by which its expansions can be told.
 */
export async function templateSignatures(folders: string[]): Promise<string[]> {
  const signatures = new Set<string>();
  for (const folder of folders) {
    const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".md"));
    for (const name of names.slice(0, MAX.templatesInFolder)) {
      const path = join(folder, name);
      const stats = await stat(path).catch(() => undefined);
      if (!stats?.isFile() || stats.size > MAX.bytes) continue;
      const body = (await readFile(path, "utf8").catch(() => "")).replace(FRONT_MATTER, "");
      const stretches = body.split(PLACEHOLDER_OR_BREAK).map((stretch) => stretch.trim().slice(0, MAX.signature));
      const longest = stretches.reduce((best, stretch) => (stretch.length > best.length ? stretch : best));
      if (longest.length >= MIN_SIGNATURE) signatures.add(longest);
    }
  }
  return [...signatures];
}
