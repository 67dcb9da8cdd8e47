import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type ChildOptions, runChild, streamChild } from "./child.ts";
import { packageFile } from "./package.ts";

const TIMEOUT_MS = 30_000;
const MAX_BLOB_BYTES = 8 * 2 ** 20;

/**
 * The names that a `-z` command prints, in batches small enough to leave the event loop free.
 * Rejects when git fails, so that a partial list of ignored files is never trusted.
 */
export async function* gitNames(root: string, args: string[], signal: AbortSignal): AsyncGenerator<string[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of gitOutput(root, args, signal)) {
    const bytes = Buffer.concat([rest, chunk]);
    const end = bytes.lastIndexOf(0);
    rest = bytes.subarray(end + 1);
    if (end >= 0) yield bytes.toString("utf8", 0, end).split("\0");
    await yieldToEventLoop();
  }
}

/** A command's whole output, or undefined when it fails or is too long. */
export async function gitBytes(root: string, args: string[], signal: AbortSignal): Promise<Buffer | undefined> {
  if (!isRepository(root)) return undefined;
  const options = { ...optionsFor(root, signal), maxBytes: MAX_BLOB_BYTES };
  const { succeeded, stdout } = await runChild("git", argsFor(root, args), options);
  return succeeded ? stdout : undefined;
}

/** The lines that a command prints, or undefined when it fails. */
export async function gitLines(root: string, args: string[], signal: AbortSignal): Promise<string[] | undefined> {
  return (await gitBytes(root, args, signal))?.toString().split("\n").filter(Boolean);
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

async function* gitOutput(root: string, args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  if (!isRepository(root)) throw new Error("this is not a git repository");
  const ending = yield* streamChild("git", argsFor(root, args), optionsFor(root, signal));
  if (ending.succeeded) return;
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
