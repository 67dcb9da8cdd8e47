import { constants, existsSync } from "node:fs";
import * as fs from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, posix, relative, resolve, sep } from "node:path";
import { createPace } from "../store/async.ts";
import type { Project } from "../store/project.ts";
import { readStart } from "../store/state-folder.ts";
import { gitBytes, gitNames } from "./git.ts";
import { refusalOfContent, refusalOfName, SNIFF_BYTES } from "./off-limits.ts";

const MAX_FILES = 1_000_000;
/** A git directory has a HEAD and, even when a copy has lost its empty folders, one of these. */
const GIT_ENTRIES = ["config", "commondir", "objects"];
const GIT_HEAD = /^(?:ref: ?refs\/|[\da-f]{40})/;

/** What the seeder may see. Paths are relative to `root` and use `/`. */
export interface Repository {
  root: string;
  /** What git does not ignore, no name rule forbids and no git directory holds. `admit` checks the rest. */
  files: Set<string>;
}

export interface TextFile {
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

/** Lists the repository, or only the given paths and what they link to. */
export async function openRepository(project: Project, signal: AbortSignal, only?: string[]): Promise<Repository> {
  const { root } = project;
  const paths = only ? await withLinkTargets(root, only) : [];
  if (only && paths.length === 0) return { root, files: new Set() };
  if (project.isRepository && !project.isHome) {
    return { root, files: await listFiles(root, ["--cached", "--others"], paths, signal) };
  }

  // An empty repository elsewhere lets git apply the ignore rules to a plain folder.
  const scratch = await fs.mkdtemp(join(tmpdir(), "pi-suggester-"));
  try {
    await gitBytes(scratch, ["init", "--quiet", "--bare", "--template="], signal);
    const excludes = ["node_modules", ...(project.isHome ? [".*", "/Library", "/AppData"] : [])];
    const selection = [...excludes.map((pattern) => `--exclude=${pattern}`), "--", ...paths];
    const files = await listNames(root, [`--git-dir=${scratch}`], ["--others", ...selection], signal);
    return { root, files: await withoutGitDirectories(root, files, signal) };
  } finally {
    await fs.rm(scratch, { recursive: true, force: true });
  }
}

/** The files that git tracks and whose names the seeder's rules allow. `admit` checks their content. */
export async function trackedFiles({ root, isRepository, isHome }: Project, signal: AbortSignal): Promise<string[]> {
  return isRepository && !isHome ? [...(await listFiles(root, ["--cached"], [], signal))] : [];
}

/** The repository path that a model's spelling means; "" is the root. Throws a Denial. */
export function locate(root: string, spelling: string): string {
  const path = /^~(?:[\\/]|$)|\0/.test(spelling) ? undefined : inside(root, resolve(root, spelling));
  if (path === undefined) throw new Denial("refused", "outside the repository");
  const refusal = refusalOfName(path);
  if (refusal) throw new Denial("refused", refusal);
  return path;
}

/** Every path passes here before its content, size or name is shown. Throws a Denial. */
export async function admit(repository: Repository, spelling: string): Promise<TextFile> {
  const { root, files } = repository;
  const path = locate(root, spelling);
  const realPath = await resolveInside(root, join(root, path));
  const target = locate(root, realPath);
  const stats = await fs.lstat(realPath).catch(unreadable);
  if (!stats.isFile()) throw new Denial("refused", stats.isDirectory() ? "a folder" : "not a regular file");
  if (!files.has(path) || !files.has(target)) throw new Denial("refused", "ignored by git, or inside a git directory");
  const file = { path, realPath, size: stats.size };
  const refusal = refusalOfContent(await readBytes(file, 0, SNIFF_BYTES));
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

export async function readBytes(file: TextFile, position: number, length: number): Promise<Buffer> {
  // The flags hold even if the file has just been swapped for a link or a FIFO.
  const flags = constants.O_RDONLY | (constants.O_NOFOLLOW ?? 0) | (constants.O_NONBLOCK ?? 0);
  const handle = await fs.open(file.realPath, flags).catch(unreadable);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(length), 0, length, position).catch(unreadable);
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

function inside(root: string, absolute: string): string | undefined {
  const path = relative(root, absolute).split(sep).join("/");
  return path === ".." || path.startsWith("../") || isAbsolute(path) ? undefined : path;
}

function unreadable(): never {
  throw new Denial("refused", "not readable");
}

async function withLinkTargets(root: string, spellings: string[]): Promise<string[]> {
  const paths = new Set<string>();
  for (const spelling of spellings) {
    try {
      const path = locate(root, spelling);
      const target = locate(root, await resolveInside(root, join(root, path)));
      if (path && target) paths.add(path).add(target);
    } catch {
      // `admit` gives the reason.
    }
  }
  return [...paths];
}

async function listFiles(root: string, kinds: string[], paths: string[], signal: AbortSignal): Promise<Set<string>> {
  const files = await listNames(root, [], [...kinds, "--", ...paths], signal);
  for (const path of await listNames(root, [], ["--cached", "--ignored", "--", ...paths], signal)) files.delete(path);
  return withoutGitDirectories(root, files, signal);
}

/** Git leaves out only `.git`. It lists `.bare/`, `mirror.git/` and `.git.bak/`, whose config may hold a token. */
async function withoutGitDirectories(root: string, files: Set<string>, signal: AbortSignal): Promise<Set<string>> {
  const pace = createPace(signal);
  const known = new Map<string, boolean>();
  async function isInternal(folder: string): Promise<boolean> {
    const answer =
      known.get(folder) ??
      ((folder !== "." && (await isInternal(posix.dirname(folder)))) || (await isGitDirectory(join(root, folder))));
    known.set(folder, answer);
    return answer;
  }
  for (const path of files) {
    await pace();
    if (await isInternal(posix.dirname(path))) files.delete(path);
  }
  return files;
}

async function isGitDirectory(folder: string): Promise<boolean> {
  const head = join(folder, "HEAD");
  const stats = await fs.lstat(head).catch(() => undefined);
  if (!stats || !GIT_ENTRIES.some((name) => existsSync(join(folder, name)))) return false;
  // With core.preferSymlinkRefs, HEAD is a link.
  return stats.isSymbolicLink() || (stats.isFile() && GIT_HEAD.test(await readStart(head, 40).catch(() => "")));
}

async function listNames(
  root: string,
  options: string[],
  selection: string[],
  signal: AbortSignal,
): Promise<Set<string>> {
  const args = [...options, `--work-tree=${root}`, "ls-files", "-z", "--exclude-standard", ...selection];
  const names = new Set<string>();
  for await (const batch of gitNames(root, args, signal)) {
    // A name that ends in a slash is a nested repository.
    for (const name of batch) if (!name.endsWith("/") && !refusalOfName(name)) names.add(name);
    if (names.size > MAX_FILES) throw new Error(`${root} has more than ${MAX_FILES} files`);
  }
  return names;
}
