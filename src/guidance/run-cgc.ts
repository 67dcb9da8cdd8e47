import { spawn } from "node:child_process";
import { messageOf } from "../safety/text.ts";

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
