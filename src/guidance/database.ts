import type { Stats } from "node:fs";
import { lstat, readdir, readFile, symlink } from "node:fs/promises";
import { join } from "node:path";
import type { Place } from "./place.ts";

export const CGC_FOLDER = ".codegraphcontext";
export const LEGACY_DATABASE = "global/falkordb.db";
const EMBEDDED_BACKENDS = ["kuzudb", "ladybugdb", "falkordb"];

interface Database {
  /** They lead a cgc that runs elsewhere to the database that it would use in the workspace. */
  variables?: NodeJS.ProcessEnv;
  hasOwnServer?: boolean;
}

/** Undefined in per-repo mode when the workspace has no folder of cgc's, so that there is nothing to list. */
export async function findDatabase(place: Place, scratch: string): Promise<Database | undefined> {
  if (place.env.CGC_RUNTIME_DB_PATH || place.env.CGC_RUNTIME_DB_TYPE) return {};
  const user = join(place.home, CGC_FOLDER);
  const mode = (await setting(join(user, "config.yaml"), /^mode: *["']?([\w-]+)/m)) ?? "global";
  if (mode === "per-repo") {
    if (!(await linkStats(join(place.cwd, CGC_FOLDER)))) return undefined;
    const folder = join(place.cwd, CGC_FOLDER, "db");
    const backend = (await holdsNoLink(folder)) ? await newestBackend(folder) : undefined;
    return backend ? open(folder, backend, scratch) : {};
  }
  const folder = join(user, "global", "db");
  const chosen = place.env.DEFAULT_DATABASE ?? (await setting(join(user, ".env"), /^DEFAULT_DATABASE=["']?([\w-]+)/m));
  const isFalkor = (chosen ?? "falkordb") === "falkordb" && (await newestBackend(folder)) === "falkordb";
  return mode === "global" && isFalkor ? open(folder, "falkordb", scratch) : {};
}

/**
 * Whichever cgc starts FalkorDB's server stops it on exit, under any MCP server or indexer that has joined meanwhile.
 * So unless one is running, a probe gets a server of its own, which reads through a link and saves over the link.
 */
async function open(folder: string, backend: string, scratch: string): Promise<Database> {
  const hasOwnServer = backend === "falkordb" && !(await linkStats(join(folder, "falkordb.sock")));
  if (hasOwnServer) await symlink(join(folder, backend), join(scratch, backend));
  const path = join(hasOwnServer ? scratch : folder, backend);
  return { variables: { CGC_RUNTIME_DB_TYPE: backend, CGC_RUNTIME_DB_PATH: path }, hasOwnServer };
}

async function newestBackend(folder: string): Promise<string | undefined> {
  const found = await Promise.all(
    EMBEDDED_BACKENDS.map(async (backend) => ({ backend, stats: await linkStats(join(folder, backend)) })),
  );
  return found
    .flatMap(({ backend, stats }) => (stats?.size ? { backend, at: stats.mtimeMs } : []))
    .sort((a, b) => b.at - a.at)[0]?.backend;
}

/** A workspace's folder may have come with a clone, and cgc writes to what it opens. */
async function holdsNoLink(folder: string): Promise<boolean> {
  const folders = await Promise.all([join(folder, ".."), folder].map(linkStats));
  if (!folders.every((stats) => stats?.isDirectory())) return false;
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return !entries.some((entry) => entry.isSymbolicLink());
}

async function setting(file: string, pattern: RegExp): Promise<string | undefined> {
  return pattern.exec(await readFile(file, "utf8").catch(() => ""))?.[1];
}

function linkStats(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(() => undefined);
}
