// Not execa: with no file descriptor left it raises an error that no caller can catch, which would end pi, and on
// Node 24 its import holds up a key for 100 ms.

import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants, setPriority } from "node:os";
import { quietly } from "../safety/quietly.ts";
import { messageOf } from "../safety/text.ts";
import { codeOf } from "./state-folder.ts";

const GRACE_MS = 3000;
const MAX_STDERR_CHARS = 2 ** 20;

export interface ChildOptions {
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  timeoutMs?: number;
  /** The most that it may print, on both streams together. */
  maxBytes?: number;
  /** For a batch file on Windows. Words may hold spaces, but must not come from a model or a repository. */
  shell?: boolean;
  /** Gives it a process group of its own, so that what it has started ends with it. POSIX only. */
  detached?: boolean;
  /** Takes over the process on an abort, which then does not kill it. Must not throw. */
  handOver?(pid: number): void;
}

interface Ending {
  stdout: Buffer;
  succeeded: boolean;
  stderr: string;
  /** Why it did not run to its end, in words that follow the command's name. */
  problem?: string;
  isMissing?: boolean;
}

/** Our own Node, or the PATH's: an upgrade may have removed ours, and in pi's standalone program execPath is pi itself. */
export function nodeProgram(): string {
  return !process.versions.bun && existsSync(process.execPath) ? process.execPath : "node";
}

/** Runs a program with no terminal and no input. Never rejects. */
export async function runChild(
  program: string,
  args: string[],
  { signal, timeoutMs, maxBytes = Infinity, handOver, ...options }: ChildOptions,
): Promise<Ending> {
  const stopper = new AbortController();
  const stop = (problem: string): void => stopper.abort(problem);
  const onAbort = (): void => stop("was stopped");
  const timer = timeoutMs && setTimeout(stop, timeoutMs, `did not answer in ${timeoutMs / 1000} s`).unref();
  const chunks: Buffer[] = [];
  let [stderr, bytes] = ["", 0];
  function count(printed: Buffer | string): void {
    bytes += Buffer.byteLength(printed);
    if (bytes > maxBytes) stop(`printed over ${maxBytes / 1024} KB`);
  }

  try {
    signal.throwIfAborted();
    // Node hands a shell the words unquoted.
    const [command, rest] = options.shell ? [[program, ...args].map(quoted).join(" "), []] : [program, args];
    const child = spawn(command, rest, { ...options, windowsHide: true, stdio: ["ignore", "pipe", "pipe"] });
    // A process that never started may have no streams, and is not safe to kill. Its error follows.
    if (child.pid === undefined) await once(child, "spawn");
    signal.addEventListener("abort", onAbort);
    // In a listener, and with no wait for the program, since pi may exit straight after an abort.
    stopper.signal.onabort = () => {
      if (signal.aborted && handOver && child.pid) handOver(child.pid);
      else terminate(child, options.detached);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      child.unref();
    };
    for (const source of [child, child.stderr]) source.on("error", (error) => stop(`failed: ${messageOf(error)}`));
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      if (stderr.length < MAX_STDERR_CHARS) stderr += text;
      count(text);
    });
    const closed = once(child, "close", { signal: stopper.signal }).catch(() => []);
    for await (const chunk of child.stdout) {
      count(chunk);
      chunks.push(chunk);
    }
    const [code] = await closed;
    stopper.signal.onabort = null;
    return { succeeded: code === 0, stdout: Buffer.concat(chunks), stderr, problem: stopper.signal.reason };
  } catch (error) {
    const problem = stopper.signal.reason ?? `could not start: ${messageOf(error)}`;
    return { succeeded: false, stdout: Buffer.concat(chunks), stderr, problem, isMissing: codeOf(error) === "ENOENT" };
  } finally {
    onAbort();
    clearTimeout(timer);
    signal.removeEventListener("abort", onAbort);
  }
}

/** Only where needed: a batch file that is found on the PATH by a quoted name mistakes its own folder. */
function quoted(word: string): string {
  return /[\s&|<>()^]/.test(word) ? `"${word}"` : word;
}

/** Runs one of our scripts in a process that outlives pi, and gives way to it. Rejects if Node does not start. */
export async function startInBackground(args: string[], cwd: string, env: NodeJS.ProcessEnv): Promise<ChildProcess> {
  const child = spawn(nodeProgram(), args, { cwd, env, stdio: "ignore", detached: true, windowsHide: true });
  await once(child, "spawn");
  child.unref();
  // It may have exited already, or we may run at a lower priority still.
  quietly(() => child.pid && setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL));
  return child;
}

/** Gently first, so that the program can stop a server that it has started outside its group. */
function terminate(child: ChildProcess, hasGroup: boolean | undefined): void {
  const send = (name: NodeJS.Signals): unknown =>
    quietly(() => (hasGroup && child.pid ? process.kill(-child.pid, name) : child.kill(name)));
  send("SIGTERM");
  setTimeout(send, GRACE_MS, "SIGKILL").unref();
}
