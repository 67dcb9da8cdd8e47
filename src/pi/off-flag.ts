import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { constants } from "node:os";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";
import { whenSessionIsRead } from "../insides.ts";
import { packageFile } from "../store/package.ts";
import { processWide } from "../store/process-wide.ts";

const NAME = "no-suggester";
/** The script of pi's standalone program, which is inside that program and is no argument to it. */
const BUILT_IN_SCRIPT = /\$bunfs|~BUN/;
/** With these, pi has forked a session or asked for one before it loads extensions. By how many words each takes. */
const SESSION_OPTIONS: Record<string, number> = {
  "--fork": 2,
  "--session": 2,
  "--session-id": 2,
  "-r": 1,
  "--resume": 1,
};

const given = process.argv.slice(2);
const options = given.includes("--") ? given.slice(0, given.indexOf("--")) : given;

export const HAS_OFF_FLAG = options.some((word) => word.split("=")[0] === `--${NAME}`);

/**
 * pi gives the word after an extension's flag to the flag, even a boolean one, and so drops a prompt there. No hook can
 * put it back among the files, piped text and other prompts. So pi starts over, before it has read or sent any of them.
 */
export async function registerOffFlag(pi: ExtensionAPI): Promise<void> {
  // pi does not start if two copies register one flag, so it is registered only when it is needed, and by the first.
  const isFirstCopy = processWide("flag", () => packageFile("")) === packageFile("");
  if (!isFirstCopy || !(HAS_OFF_FLAG || options.includes("--help") || options.includes("-h"))) return;
  pi.registerFlag(NAME, { type: "boolean", description: "Switch pi-suggester off for this launch" });

  const takesNext = (word: string, at: number): boolean => word === `--${NAME}` && /^[^-@]/.test(options[at + 1] ?? "");
  if (!options.some(takesNext)) return;
  const args = given.map((word, at) => (takesNext(word, at) ? `${word}=true` : word));
  if (options.some((word) => Object.hasOwn(SESSION_OPTIONS, word))) restartInChosenSession(args);
  else await restart(args);
}

async function restart(args: string[]): Promise<never> {
  const child = spawn(process.execPath, replaceProcess(args), { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  process.exit(code ?? 128 + constants.signals[signal]);
}

/** pi does not wait for us at that point, so the child is waited for synchronously. */
function restartInChosenSession(args: string[]): void {
  whenSessionIsRead((file) => {
    const isChoice = (_: string, at: number): boolean =>
      Object.hasOwn(SESSION_OPTIONS, options[at] ?? "") || SESSION_OPTIONS[options[at - 1] ?? ""] === 2;
    const all =
      file && existsSync(file) ? ["--session", file, ...args.filter((word, at) => !isChoice(word, at))] : args;
    process.exit(spawnSync(process.execPath, replaceProcess(all), { stdio: "inherit" }).status ?? 1);
  });
}

/** From Node 22.15, the new pi takes this process's place. Elsewhere this returns the arguments for a child. */
function replaceProcess(args: string[]): string[] {
  const { execPath, execArgv, platform } = process;
  const script = process.argv[1] ?? "";
  const all = BUILT_IN_SCRIPT.test(script) ? args : [...execArgv, script, ...args];
  const { execve } = process as { execve?(file: string, args: string[], env: NodeJS.ProcessEnv): never };
  if (platform !== "win32") execve?.(execPath, [execPath, ...all], process.env);
  return all;
}
