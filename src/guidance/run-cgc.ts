import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../safety/text.ts";
import { CGC_FOLDER } from "./database.ts";

export type CgcRun = { output: string; succeeded: boolean } | { problem: string };

export interface RunOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  timeoutMs: number;
  signal: AbortSignal;
  /** Takes over the process group on an abort, which then does not kill it. Must not throw. */
  handOver?(pid: number): void;
}

const GRACE_MS = 3000;
const MAX_OUTPUT_BYTES = 512 * 1024;

/** Runs one command with no shell and no terminal. Never rejects. */
export function runCgc(program: string, args: string[], options: RunOptions): Promise<CgcRun> {
  const { cwd, env, timeoutMs, signal, handOver } = options;
  const command = `cgc ${args[0]}`;
  return new Promise<CgcRun>((resolve, reject) => {
    signal.throwIfAborted();
    // In a group of its own, so that the worker that cgc may have started ends with it.
    const detached = process.platform !== "win32";
    const child = spawn(program, args, { cwd, env, detached, windowsHide: true, stdio: ["ignore", "pipe", "pipe"] });
    // A process that never started may have no streams. Its error follows.
    if (child.pid === undefined) return void child.on("error", reject);
    const streams = [child.stdout, child.stderr].map((stream) => ({ stream, chunks: [] as Buffer[] }));
    let bytes = 0;
    const timer = setTimeout(() => kill(`${command} did not answer in ${timeoutMs / 1000} s`), timeoutMs).unref();

    function onAbort(): void {
      const problem = `${command} was stopped`;
      if (handOver && child.pid) {
        handOver(child.pid);
        finish({ problem });
      } else kill(problem);
    }

    function finish(run: CgcRun): void {
      clearTimeout(timer);
      signal.removeEventListener("abort", onAbort);
      for (const { stream } of streams) stream.destroy();
      child.unref();
      resolve(run);
    }

    function send(name: NodeJS.Signals): void {
      try {
        if (detached && child.pid) process.kill(-child.pid, name);
        else child.kill(name);
      } catch {
        // It has ended already.
      }
    }

    function kill(problem: string): void {
      // Gently first: cgc's worker has to stop FalkorDB's server, which is outside the group.
      send("SIGTERM");
      setTimeout(send, GRACE_MS, "SIGKILL").unref();
      finish({ problem });
    }

    signal.addEventListener("abort", onAbort);
    child.on("error", (error) => finish({ problem: `${command} failed: ${messageOf(error)}` }));
    child.on("close", (code) => {
      const output = streams.map(({ chunks }) => Buffer.concat(chunks).toString()).join("\n");
      finish({ output, succeeded: code === 0 });
    });
    for (const { stream, chunks } of streams) {
      stream.on("error", (error) => kill(messageOf(error)));
      stream.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        bytes += chunk.length;
        if (bytes > MAX_OUTPUT_BYTES) kill(`${command} printed over ${MAX_OUTPUT_BYTES / 1024} KB`);
      });
    }
  }).catch((error: unknown) => ({ problem: `${command} could not start: ${messageOf(error)}` }));
}

/** A probe's working directory: cgc obeys `mcp.json` and `.env` there, and in per-repo mode writes there. */
export interface Scratch {
  folder: string;
  /** Never throws. */
  remove(): void;
  /** Gives a process group 30 s to end, then removes the folder, whether or not pi is still running. POSIX only. */
  removeAfter(group: number): void;
}

// FalkorDB's server is a daemon. It outlives a cgc that is killed, and refuses to stop once its folder is gone.
const WAIT_THEN_REMOVE = `
  left=30
  while kill -s 0 -- "-$1"; do
    [ $((left -= 1)) -gt 0 ] || { kill -s TERM -- "-$1"; sleep 3; break; }
    sleep 1
  done
  rm -rf -- "$2"`;

export function openScratch(): Scratch {
  const folder = mkdtempSync(join(tmpdir(), "pi-suggester-cgc-"));
  // Where this is missing, cgc creates it with a copy of the user's passwords.
  mkdirSync(join(folder, CGC_FOLDER));
  let isOurs = true;
  return {
    folder,
    remove() {
      try {
        if (isOurs) rmSync(folder, { recursive: true, force: true });
        isOurs = false;
      } catch {
        // Windows keeps a folder that a process is still in.
      }
    },
    removeAfter(group) {
      try {
        const args = ["-c", WAIT_THEN_REMOVE, "sh", String(group), folder];
        spawn("/bin/sh", args, { cwd: "/", env: { PATH: "/usr/bin:/bin" }, detached: true, stdio: "ignore" })
          .on("error", () => undefined)
          .unref();
        isOurs = false;
      } catch {
        // `remove` is still to come.
      }
    },
  };
}
