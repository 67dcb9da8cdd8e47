import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { createPause } from "./async.ts";
import { type ChildOptions, runChild } from "./child.ts";
import { packageFile } from "./package.ts";

const TIMEOUT_MS = 30_000;
const MAX_BLOB_BYTES = 8 * 2 ** 20;
/** About a million paths. */
const MAX_LIST_BYTES = 96 * 2 ** 20;
/** With these filters, git has a file encrypted, and only the work tree has its text. */
const ENCRYPTING = ["git-crypt", "crypt", "git-agecrypt", "sops", "strongbox"];

/** The names that a `-z` command prints. Rejects when git fails, so that a partial list of ignored files is never trusted. */
export async function gitNames(root: string, args: string[], signal: AbortSignal): Promise<string[]> {
  const output = await runGit(root, args, signal, MAX_LIST_BYTES);
  const pause = createPause(signal);
  const names: string[] = [];
  for (let start = 0, end = output.indexOf(0); end >= 0; start = end + 1, end = output.indexOf(0, start)) {
    names.push(output.toString("utf8", start, end));
    await pause();
  }
  return names;
}

/** A command's whole output, or undefined when it fails or is too long. */
export function gitBytes(root: string, args: string[], signal: AbortSignal): Promise<Buffer | undefined> {
  return runGit(root, args, signal, MAX_BLOB_BYTES).catch(() => undefined);
}

/** The lines that a command prints, or undefined when it fails. */
export async function gitLines(root: string, args: string[], signal: AbortSignal): Promise<string[] | undefined> {
  return (await gitBytes(root, args, signal))?.toString().split("\n").filter(Boolean);
}

/** Pathspecs that leave encrypted files out. A named key has a filter of its own, such as `git-crypt-hr`. */
export async function unlessEncrypted(root: string, signal: AbortSignal): Promise<string[]> {
  const keys = await gitLines(root, ["config", "--name-only", "--get-regexp", "^filter[.].*crypt"], signal);
  const named = keys?.flatMap((key) => /^filter\.([\w-]+)\./.exec(key)?.[1] ?? []) ?? [];
  return [...new Set([...ENCRYPTING, ...named])].map((filter) => `:(exclude,attr:filter=${filter})`);
}

/** Git rewrites this file whenever the list of tracked files changes. */
export async function gitIndexPath(root: string, signal: AbortSignal): Promise<string> {
  const [path = ".git"] = (await gitLines(root, ["rev-parse", "--git-path", "index"], signal)) ?? [];
  return resolve(root, path);
}

/** Differs once the file has been written or replaced, which is git's own test. Empty for a missing file. */
export function fileStamp(path: string): Promise<string> {
  return stat(path).then(
    ({ size, mtimeMs, ctimeMs, ino }) => [size, mtimeMs, ctimeMs, ino].join(),
    () => "",
  );
}

async function runGit(root: string, args: string[], signal: AbortSignal, maxBytes: number): Promise<Buffer> {
  if (!isRepository(root)) throw new Error("this is not a git repository");
  const ending = await runChild("git", argsFor(root, args), { ...optionsFor(root, signal), maxBytes });
  if (ending.succeeded) return ending.stdout;
  const problem = ending.isMissing ? "is not installed" : ending.problem;
  throw new Error(`git failed: ${problem ? `it ${problem}` : ending.stderr.slice(0, 300) || "it gave no reason"}`);
}

/** Told without git, since running it on a new Mac opens a dialog that offers to install it. */
export function isRepository(folder: string): boolean {
  return existsSync(join(folder, ".git"));
}

/**
 * Git runs neither a file-system monitor nor a partial clone's fetch. Commands that compare file contents, such as
 * `diff` and `status`, still run the filters in the repository's config unless the caller turns them off.
 */
function argsFor(root: string, args: string[]): string[] {
  return ["-C", root, "-c", "core.fsmonitor=", "--literal-pathspecs", ...args];
}

function optionsFor(root: string, signal: AbortSignal): ChildOptions {
  // GIT_DIR and the like would point git elsewhere. GIT_CONFIG_* is the user's config, such as `safe.directory`.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    GIT_CEILING_DIRECTORIES: dirname(root),
    GIT_OPTIONAL_LOCKS: "0",
    GIT_NO_LAZY_FETCH: "1",
    GIT_ALLOW_PROTOCOL: "none",
  };
  // Windows looks for the program in the working folder first, and that must not be the repository.
  return { cwd: packageFile(""), env, timeoutMs: TIMEOUT_MS, signal };
}
