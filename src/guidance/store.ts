import type { Stats } from "node:fs";
import { lstat, readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Place } from "./place.ts";

const CGC_FOLDER = ".codegraphcontext";
const EMBEDDED_BACKENDS = ["kuzudb", "ladybugdb", "falkordb"];
const MAX_ENTRIES = 20;

/** How cgc's files looked. Indexing changes `sizes`; any cgc command changes `times`. */
export interface Look {
  sizes: string;
  times: string;
}

export async function lookAtStore(place: Place): Promise<Look> {
  const user = join(place.home, CGC_FOLDER);
  const contexts = await entriesOf(join(user, "contexts"));
  const folders = [join(user, "global"), ...contexts, join(place.cwd, CGC_FOLDER)];
  const databases = await Promise.all(folders.map((folder) => entriesOf(join(folder, "db"))));
  const paths = [
    ...[join(user, "config.yaml"), join(user, ".env"), join(user, "global", "falkordb.db")],
    ...databases.flat(),
    // `cgc index` leaves this behind, which is the only trace when the database is a server elsewhere.
    ...place.folders.map((folder) => join(folder, ".cgcignore")),
    ...(place.env.CGC_RUNTIME_DB_PATH ? [place.env.CGC_RUNTIME_DB_PATH] : []),
  ];
  const stats = await Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
  const describe = (field: "size" | "mtimeMs"): string =>
    paths.flatMap((path, at) => (stats[at] ? `${path} ${stats[at][field]}` : [])).join("\n");
  return { sizes: describe("size"), times: describe("mtimeMs") };
}

/** Resolves once the files differ from `since` and have come to rest. Rejects when the signal aborts. */
export async function watchStore(
  place: Place,
  since: Look,
  options: { pauseMs: number; pollMs: number; heedTouches: boolean; signal: AbortSignal },
): Promise<"resized" | "touched"> {
  const timer = { signal: options.signal, ref: false };
  await sleep(options.pauseMs, undefined, timer);
  for (let previous = since; ; ) {
    await sleep(options.pollMs, undefined, timer);
    const now = await lookAtStore(place);
    const atRest = now.times === previous.times && now.sizes === previous.sizes;
    if (atRest && now.sizes !== since.sizes) return "resized";
    if (atRest && now.times !== since.times && options.heedTouches) return "touched";
    previous = now;
  }
}

/**
 * In per-repo mode cgc finds the database through its working directory, and a probe runs elsewhere.
 * These variables name it instead. Links are not followed, since the folder may have come with a clone.
 */
export async function perRepoVariables(place: Place): Promise<NodeJS.ProcessEnv> {
  const config = await readFile(join(place.home, CGC_FOLDER, "config.yaml"), "utf8").catch(() => "");
  if (!/^mode:\s*["']?per-repo/m.test(config) || place.env.CGC_RUNTIME_DB_PATH) return {};
  const folder = join(place.cwd, CGC_FOLDER, "db");
  const parents = await Promise.all([join(place.cwd, CGC_FOLDER), folder].map(linkStats));
  if (!parents.every((stats) => stats?.isDirectory())) return {};
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  if (entries.some((entry) => entry.isSymbolicLink())) return {};
  const found = await Promise.all(
    EMBEDDED_BACKENDS.map(async (backend) => ({ backend, stats: await linkStats(join(folder, backend)) })),
  );
  const [newest] = found
    .flatMap(({ backend, stats }) => (stats?.size ? { backend, at: stats.mtimeMs } : []))
    .sort((a, b) => b.at - a.at);
  return newest ? { CGC_RUNTIME_DB_TYPE: newest.backend, CGC_RUNTIME_DB_PATH: join(folder, newest.backend) } : {};
}

function linkStats(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(() => undefined);
}

async function entriesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .sort()
    .slice(0, MAX_ENTRIES)
    .map((name) => join(folder, name));
}
