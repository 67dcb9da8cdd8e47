import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { dirname, join, posix, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { refusalOfContent, refusalOfName, SNIFF_BYTES } from "../safety/off-limits.ts";
import { redactedStart } from "../safety/secrets.ts";
import { createPause } from "../store/async.ts";
import { gitNames, unlessEncrypted } from "../store/git.ts";
import { inside } from "../store/paths.ts";
import type { Project } from "../store/project.ts";
import { filesWhere, isHidden, isProjectDocument } from "./documents.ts";

/** The seeder gets this much of a file's start. Masking more would stall pi. */
export const START_BYTES = 65_536;
const MAX_FILE_BYTES = 16 * 2 ** 20;
/** A git directory has a HEAD and, even when a copy has lost its empty folders, one of these. */
const GIT_ENTRIES = ["config", "commondir", "objects"];
/** git's tags for `--skip-worktree` and `--assume-unchanged`, which people set to keep their edits out of commits. */
const KEPT_LOCAL = /^[Sa-z] /;

/** What the seeder may see. Paths are relative to `root` and use `/`. */
export interface Repository {
  root: string;
  /** What git tracks and does not ignore, no name rule forbids and no git directory holds. `admit` checks the rest. */
  files: Set<string>;
  /** Nobody asked for this run, so of any other file it may know only the name. */
  documentsOnly?: boolean;
}

interface TextFile {
  path: string;
  realPath: string;
  size: number;
}

/** The answer to a path that the seeder may not have, or that is not there. */
export class Denial extends Error {
  readonly outcome: "refused" | "missing";

  constructor(outcome: Denial["outcome"], reason: string) {
    super(reason);
    this.outcome = outcome;
  }
}

/** Outside a repository nothing is tracked, so there are no files. */
export async function openRepository(
  { root, isRepository, isHome }: Project,
  signal: AbortSignal,
  { documentsOnly }: { documentsOnly: boolean },
): Promise<Repository> {
  if (!isRepository) return { root, files: new Set(), documentsOnly };
  const files = await listNames(root, await unlessEncrypted(root, signal), signal);
  for (const path of await listNames(root, ["--ignored"], signal)) files.delete(path);
  if (isHome) for (const path of files) if (isHidden(path)) files.delete(path);
  return { root, files: await withoutGitDirectories(root, files, signal), documentsOnly };
}

/** The files that git tracks and whose names the seeder's rules allow. `admit` checks their content. */
export async function trackedFiles(project: Project, signal: AbortSignal): Promise<string[]> {
  return project.isHome ? [] : [...(await openRepository(project, signal, { documentsOnly: false })).files];
}

/** Whether this run may have more of the path than its name. */
export function mayOpen({ documentsOnly }: Repository, path: string): boolean {
  return !documentsOnly || isProjectDocument(path);
}

/** The repository path that a model's spelling means; "" is the root. Throws a Denial. */
export function locate(root: string, spelling: string): string {
  const path = /^~(?:[\\/]|$)|\0/.test(spelling) ? undefined : inside(root, resolve(root, spelling));
  if (path === undefined) throw new Denial("refused", "outside the repository");
  const refusal = refusalOfName(path);
  if (refusal) throw new Denial("refused", refusal);
  return path;
}

/** Every path passes here before its name is shown. It opens nothing. Throws a Denial. */
export async function admitName({ root, files }: Repository, spelling: string): Promise<TextFile> {
  const path = locate(root, spelling);
  const realPath = await resolveInside(root, join(root, path));
  const target = locate(root, realPath);
  const stats = await fs.lstat(realPath).catch(unreadable);
  if (!stats.isFile()) throw new Denial("refused", stats.isDirectory() ? "a folder" : "not a regular file");
  if (!files.has(path) || !files.has(target)) throw new Denial("refused", "not tracked by git, or ignored");
  return { path, realPath, size: stats.size };
}

/** Every path passes here before its content or size is shown. Throws a Denial. */
export async function admit(repository: Repository, spelling: string): Promise<TextFile> {
  const isClosed = (path: string): boolean => !mayOpen(repository, locate(repository.root, path));
  // The name is judged first, so that a source file which is gone does not count as a deleted key file.
  const file = isClosed(spelling) ? undefined : await admitName(repository, spelling);
  if (!file || isClosed(file.realPath))
    throw new Denial("refused", "only documents, manifests and CI files may be read");
  const refusal = refusalOfContent(await readBytes(file, SNIFF_BYTES));
  if (refusal) throw new Denial("refused", refusal);
  return file;
}

/** Those of the paths that `admit` accepts. */
export async function admitAll(repository: Repository, paths: string[]): Promise<TextFile[]> {
  const admitted: TextFile[] = [];
  for (const path of paths) {
    const file = await admit(repository, path).catch(() => undefined);
    if (file) admitted.push(file);
  }
  return admitted;
}

/** The files under a folder, or the one file that the path names. Throws a Denial. */
export async function admitFolder(
  repository: Repository,
  spelling: string,
): Promise<{ prefix: string; paths: string[] }> {
  const { root, files } = repository;
  const path = locate(root, await resolveInside(root, join(root, locate(root, spelling))));
  if (files.has(path)) return { prefix: path, paths: [(await admit(repository, path)).path] };
  const prefix = path && `${path}/`;
  const paths = await filesWhere(files, (file) => file.startsWith(prefix));
  if (path && paths.length === 0) throw new Denial("refused", "holds nothing that git tracks and you may see");
  return { prefix, paths };
}

/** A file's start, masked before any part is cut out or searched: what marks a secret may be on another line. */
export async function maskedStart(bytes: Buffer): Promise<string> {
  await yieldToEventLoop();
  return redactedStart(bytes.toString("utf8", 0, 4 * START_BYTES), START_BYTES);
}

export async function readBytes(file: TextFile, maxBytes = MAX_FILE_BYTES): Promise<Buffer> {
  // The flags hold even if the file has just been swapped for a link or a FIFO.
  const flags = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
  const handle = await fs.open(file.realPath, flags).catch(unreadable);
  try {
    const buffer = Buffer.alloc(Math.min(file.size, maxBytes));
    const { bytesRead } = await handle.read({ buffer }).catch(unreadable);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** The real path. A path that leaves by a link is refused whether or not anything is there. */
export async function resolveInside(root: string, path: string): Promise<string> {
  const realPath = await fs.realpath(path).catch(() => undefined);
  if (realPath === undefined) {
    if (path !== root) await resolveInside(root, dirname(path));
    throw new Denial("missing", "no such file");
  }
  if (inside(root, realPath) === undefined) throw new Denial("refused", "links outside the repository");
  return realPath;
}

function unreadable(): never {
  throw new Denial("refused", "not readable");
}

/** Git leaves out only `.git`. It lists `.bare/`, `mirror.git/` and `.git.bak/`, whose config may hold a token. */
async function withoutGitDirectories(root: string, files: Set<string>, signal: AbortSignal): Promise<Set<string>> {
  const pause = createPause(signal);
  const known = new Map<string, boolean>();
  async function isInternal(folder: string): Promise<boolean> {
    const answer =
      known.get(folder) ??
      ((folder !== "." && (await isInternal(posix.dirname(folder)))) || (await isGitDirectory(join(root, folder))));
    known.set(folder, answer);
    return answer;
  }
  for (const path of files) {
    await pause();
    if (await isInternal(posix.dirname(path))) files.delete(path);
  }
  return files;
}

async function isGitDirectory(folder: string): Promise<boolean> {
  const head = await fs.lstat(join(folder, "HEAD")).catch(() => undefined);
  return head?.isDirectory() === false && GIT_ENTRIES.some((name) => existsSync(join(folder, name)));
}

async function listNames(root: string, options: string[], signal: AbortSignal): Promise<Set<string>> {
  const list = ["ls-files", "-z", "-v", "--exclude-standard", "--cached", ...options];
  const args = [`--work-tree=${root}`, "--no-literal-pathspecs", ...list];
  const pause = createPause(signal);
  const names = new Set<string>();
  for (const entry of await gitNames(root, args, signal)) {
    const name = entry.slice(2);
    if (!KEPT_LOCAL.test(entry) && !refusalOfName(name)) names.add(name);
    await pause();
  }
  return names;
}
