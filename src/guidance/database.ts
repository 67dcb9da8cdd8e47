import type { Stats } from "node:fs";
import { lstat, readdir, readFile, stat, symlink } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { sum } from "../safety/numbers.ts";
import type { Workspace } from "./workspace.ts";

export const CGC_FOLDER = ".codegraphcontext";
const LEGACY_DATABASE = "global/falkordb.db";
const EMBEDDED_BACKENDS = ["kuzudb", "ladybugdb", "falkordb"];
// FalkorDB rewrites its file at every command, a few hundred bytes longer or shorter.
const JITTER_BYTES = 1024;
const MAX_ENTRIES = 20;

interface Database {
  /** They lead a cgc that runs elsewhere to the database that it would use in the workspace. */
  variables?: NodeJS.ProcessEnv;
  hasOwnServer?: boolean;
}

/** Sizes and modification times of cgc's files. Indexing changes `bytes`; any cgc command changes `times`. */
export interface FileStats {
  settings: string;
  bytes: number;
  times: string;
}

/** Undefined in per-repo mode when the workspace has no folder of cgc's, so that there is nothing to list. */
export async function findDatabase(workspace: Workspace, scratch: string): Promise<Database | undefined> {
  if (workspace.env.CGC_RUNTIME_DB_PATH || workspace.env.CGC_RUNTIME_DB_TYPE) return {};
  const user = join(workspace.home, CGC_FOLDER);
  // Loaded here, because most sessions have no cgc.
  const [yaml, dotenv] = [await import("yaml"), await import("dotenv")];
  const mode = yaml.parseDocument(await readText(join(user, "config.yaml"))).get("mode") ?? "global";
  if (mode === "per-repo") {
    if (!(await linkStats(join(workspace.cwd, CGC_FOLDER)))) return undefined;
    const folder = join(workspace.cwd, CGC_FOLDER, "db");
    const backend = (await hasNoLink(folder)) ? await newestBackend(folder) : undefined;
    return backend ? open(folder, backend, scratch) : {};
  }
  const folder = join(user, "global", "db");
  const chosen = workspace.env.DEFAULT_DATABASE ?? dotenv.parse(await readText(join(user, ".env"))).DEFAULT_DATABASE;
  const isFalkor = (chosen || "falkordb") === "falkordb" && (await newestBackend(folder)) === "falkordb";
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
async function hasNoLink(folder: string): Promise<boolean> {
  const folders = await Promise.all([join(folder, ".."), folder].map(linkStats));
  if (!folders.every((stats) => stats?.isDirectory())) return false;
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  return !entries.some((entry) => entry.isSymbolicLink());
}

async function readText(file: string): Promise<string> {
  return legacyHookDecode(await readFile(file).catch(() => Buffer.alloc(0)));
}

function linkStats(path: string): Promise<Stats | undefined> {
  return lstat(path).catch(() => undefined);
}

export async function statFiles(workspace: Workspace): Promise<FileStats> {
  const user = join(workspace.home, CGC_FOLDER);
  const contexts = await entriesOf(join(user, "contexts"));
  const folders = [join(user, "global"), ...contexts, join(workspace.cwd, CGC_FOLDER)];
  const entries = await Promise.all(folders.map((folder) => entriesOf(join(folder, "db"))));
  const databases = await statsOf([
    ...entries.flat(),
    workspace.env.CGC_RUNTIME_DB_PATH ?? join(user, LEGACY_DATABASE),
  ]);
  // `cgc index` leaves a .cgcignore behind, which is the only trace when the database is a server elsewhere.
  const ignoreFiles = workspace.folders.map((folder) => join(folder, ".cgcignore"));
  const settings = await statsOf([join(user, "config.yaml"), join(user, ".env"), ...ignoreFiles]);
  return {
    settings: settings.map((stats) => stats?.mtimeMs).join(),
    bytes: sum(databases, (stats) => stats?.size ?? 0),
    times: databases.map((stats) => stats?.mtimeMs).join(),
  };
}

/** Resolves once the files differ from `since` and have come to rest. Rejects when the signal aborts. */
export async function waitForChange(
  workspace: Workspace,
  since: FileStats,
  options: { pauseMs: number; pollMs: number; watchMtime: boolean; signal: AbortSignal },
): Promise<"resized" | "touched"> {
  const timer = { signal: options.signal, ref: false };
  await sleep(options.pauseMs, undefined, timer);
  for (let previous = since; ; ) {
    await sleep(options.pollMs, undefined, timer);
    const now = await statFiles(workspace);
    const atRest = isDeepStrictEqual(now, previous);
    const differs = now.settings !== since.settings || Math.abs(now.bytes - since.bytes) > JITTER_BYTES;
    if (atRest && differs) return "resized";
    if (atRest && now.times !== since.times && options.watchMtime) return "touched";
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
