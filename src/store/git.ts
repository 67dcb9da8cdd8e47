import { spawn } from "node:child_process";
import { dirname } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { codeOf } from "./state-folder.ts";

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
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of gitOutput(root, args, signal)) {
      size += chunk.length;
      if (size > MAX_BLOB_BYTES) return undefined;
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } catch {
    return undefined;
  }
}

/**
 * Runs neither a file-system monitor nor a partial clone's fetch. Commands that compare file contents, such as `diff`
 * and `status`, still run the filters in the repository's config unless the caller turns them off.
 */
async function* gitOutput(root: string, args: string[], signal: AbortSignal): AsyncGenerator<Buffer> {
  // GIT_DIR and the like would point git elsewhere. GIT_CONFIG_* is the user's config, such as `safe.directory`.
  const inherited = Object.entries(process.env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name));
  const child = spawn("git", ["-C", root, "-c", "core.fsmonitor=", "--literal-pathspecs", ...args], {
    // Windows looks for the program in the working folder first, and that must not be the repository.
    cwd: dirname(process.execPath),
    env: {
      ...Object.fromEntries(inherited),
      GIT_CEILING_DIRECTORIES: dirname(root),
      GIT_OPTIONAL_LOCKS: "0",
      GIT_NO_LAZY_FETCH: "1",
      GIT_ALLOW_PROTOCOL: "none",
    },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: TIMEOUT_MS,
    windowsHide: true,
    signal,
  });
  let stderr = "";
  const failure = new Promise<string | undefined>((resolve) => {
    child.on("error", (error) => resolve(codeOf(error) === "ENOENT" ? "it is not installed" : error.message));
    child.on("close", (code) => resolve(code === 0 ? undefined : stderr || "it was stopped or timed out"));
  });
  // A process that never started may have no streams, and killing it is not safe on every Node release.
  if (child.pid === undefined) throw new Error(`git failed: ${await failure}`);
  child.stderr.on("data", (chunk: Buffer) => {
    stderr ||= chunk.toString("utf8", 0, 300);
  });
  try {
    yield* child.stdout;
    const problem = await failure;
    if (problem) throw new Error(`git failed: ${problem}`);
  } finally {
    child.kill();
  }
}
