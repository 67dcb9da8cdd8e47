import { spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { quietly } from "../safety/quietly.ts";
import { type ChildOptions, runChild } from "../store/child.ts";
import { problemIn } from "./cgc-output.ts";
import { CGC_FOLDER } from "./database.ts";

const MAX_OUTPUT_BYTES = 512 * 1024;

/** What a cgc command prints. Rejects with one line on why it failed. */
export async function runCgc(program: string, command: string, options: ChildOptions, path?: string): Promise<string> {
  // In a group of its own, so that the worker that cgc may have started ends with it.
  const limits = { detached: process.platform !== "win32", maxBytes: MAX_OUTPUT_BYTES };
  const { problem, succeeded, stdout, stderr } = await runChild(program, path ? [command, path] : [command], {
    ...options,
    ...limits,
  });
  const output = `${stdout}\n${stderr}`;
  if (problem || !succeeded) throw new Error(`cgc ${command} ${problem || `failed: ${problemIn(output)}`}`);
  return output;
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
      // Windows keeps a folder that a process is still in.
      if (isOurs) quietly(() => rmSync(folder, { recursive: true, force: true }));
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
