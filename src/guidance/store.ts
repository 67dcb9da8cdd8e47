import type { Stats } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { CGC_FOLDER, LEGACY_DATABASE } from "./database.ts";
import type { Place } from "./place.ts";

// FalkorDB rewrites its file at every command, a few hundred bytes longer or shorter.
const JITTER_BYTES = 1024;
const MAX_ENTRIES = 20;

/** How cgc's files looked. Indexing changes `bytes`; any cgc command changes `times`. */
export interface Look {
  settings: string;
  bytes: number;
  times: string;
}

export async function lookAtStore(place: Place): Promise<Look> {
  const user = join(place.home, CGC_FOLDER);
  const contexts = await entriesOf(join(user, "contexts"));
  const folders = [join(user, "global"), ...contexts, join(place.cwd, CGC_FOLDER)];
  const entries = await Promise.all(folders.map((folder) => entriesOf(join(folder, "db"))));
  const databases = await statsOf([...entries.flat(), place.env.CGC_RUNTIME_DB_PATH ?? join(user, LEGACY_DATABASE)]);
  // `cgc index` leaves a .cgcignore behind, which is the only trace when the database is a server elsewhere.
  const ignoreFiles = place.folders.map((folder) => join(folder, ".cgcignore"));
  const settings = await statsOf([join(user, "config.yaml"), join(user, ".env"), ...ignoreFiles]);
  return {
    settings: settings.map((stats) => stats?.mtimeMs).join(),
    bytes: databases.reduce((sum, stats) => sum + (stats?.size ?? 0), 0),
    times: databases.map((stats) => stats?.mtimeMs).join(),
  };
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
    const atRest = isDeepStrictEqual(now, previous);
    const differs = now.settings !== since.settings || Math.abs(now.bytes - since.bytes) > JITTER_BYTES;
    if (atRest && differs) return "resized";
    if (atRest && now.times !== since.times && options.heedTouches) return "touched";
    previous = now;
  }
}

function statsOf(paths: string[]): Promise<(Stats | undefined)[]> {
  return Promise.all(paths.map((path) => stat(path).catch(() => undefined)));
}

async function entriesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names
    .sort()
    .slice(0, MAX_ENTRIES)
    .map((name) => join(folder, name));
}
