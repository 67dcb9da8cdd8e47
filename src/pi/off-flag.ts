import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import type { ExtensionAPI } from "@mariozechner/pi-coding-agent";

const NAME = "no-suggester";
/** The script of pi's standalone program, which is inside that program and is no argument to it. */
const BUILT_IN_SCRIPT = /\$bunfs|~BUN/;

export function registerOffFlag(pi: ExtensionAPI): void {
  pi.registerFlag(NAME, { type: "boolean", description: "Switch pi-suggester off for this launch" });
}

// pi gives the word after an extension's flag to the flag, even a boolean one, and so drops a prompt there. No hook can
// put it back among the files, piped text and other prompts. So pi starts over, before it has read or sent any of them.
const given = process.argv.slice(2);
const mended = withFlagClosed(given);
if (mended.some((word, at) => word !== given[at])) await restartPi(mended);

/** The arguments, with a value of its own for the flag wherever it would take the next word. */
function withFlagClosed(args: string[]): string[] {
  return args.map((word, at) => {
    const takesNext = word === `--${NAME}` && /^[^-@]/.test(args[at + 1] ?? "") && !args.slice(0, at).includes("--");
    return takesNext ? `${word}=true` : word;
  });
}

async function restartPi(args: string[]): Promise<never> {
  const { execPath, execArgv, platform } = process;
  const script = process.argv[1] ?? "";
  const all = BUILT_IN_SCRIPT.test(script) ? args : [...execArgv, script, ...args];
  // From Node 22.15, the new pi can take this process's place.
  const { execve } = process as { execve?(file: string, args: string[], env: NodeJS.ProcessEnv): never };
  if (platform !== "win32") execve?.(execPath, [execPath, ...all], process.env);

  const child = spawn(execPath, all, { stdio: "inherit" });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => child.kill(signal));
  const [code, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals];
  process.exit(code ?? 128 + constants.signals[signal]);
}
