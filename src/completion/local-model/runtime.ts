import { spawnSync } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { parse } from "jsonc-parser";
import * as z from "zod";
import { sessionFoldersIn } from "../../history/sources.ts";
import { quietly } from "../../safety/quietly.ts";
import { excerpt } from "../../safety/secrets.ts";
import { nodeProgram, runChild } from "../../store/child.ts";
import { packageFile } from "../../store/package.ts";
import { SERVER } from "./connection.ts";
import type { ModelFolder } from "./folder.ts";
import { RUNTIME_VERSION } from "./pins.ts";
import { binaryPackage } from "./plan.ts";

const MAX_NPM_BYTES = 2 ** 20;
const NOT_THE_REGISTRY = /EINTEGRITY|TAR_BAD_ARCHIVE|CERT|invalid json/;
/** By the headers of the runtime's binaries. */
const SYSTEM_NEEDS: Record<string, string> = {
  linux: "glibc 2.34 or later",
  darwin: "macOS 14 or later",
  win32: "Microsoft's Visual C++ Redistributable",
};

type Packages = Record<string, { optional?: boolean; optionalDependencies?: object }>;

/** runtime-lock.json pins every package by hash. No install script runs, so nothing is compiled. */
export async function installRuntime({ runtime, downloads }: ModelFolder, signal: AbortSignal): Promise<void> {
  const lockfile = JSON.parse(await readFile(packageFile("src/completion/local-model/runtime-lock.json"), "utf8"));
  const manifest = lockfile.packages[""];
  manifest.dependencies[binaryPackage()] = RUNTIME_VERSION;
  lockfile.packages[`node_modules/${binaryPackage()}`].optional = undefined;
  // The GPU builds are optional packages. What the lock does not name, no npm setting can bring in.
  for (const [name, entry] of Object.entries(lockfile.packages as Packages))
    lockfile.packages[name] = entry.optional ? undefined : { ...entry, optionalDependencies: undefined };
  await mkdir(runtime, { recursive: true });
  await writeFile(join(runtime, "package.json"), JSON.stringify(manifest));
  await writeFile(join(runtime, "package-lock.json"), JSON.stringify(lockfile));
  const [npm = "npm", ...args] = await npmCommand();
  args.push("ci", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error");
  args.push("--fetch-timeout=25000", "--fetch-retries=1", "--fetch-retry-mintimeout=1000");
  // npm's cache and logs go with our downloads, so that removing the model leaves nothing.
  const env = { ...process.env, npm_config_cache: join(downloads, "npm") };
  const options = { cwd: runtime, env, signal, maxBytes: MAX_NPM_BYTES };
  // On Windows npm is a batch file. Elsewhere it would go on writing for a while after a gentler signal.
  const system =
    process.platform === "win32" ? { shell: true, handOver: killTree } : { detached: true, handOver: killGroup };
  const { succeeded, isMissing, problem, stderr } = await runChild(npm, args, { ...options, ...system });
  if (succeeded) return;
  const reason = isMissing ? `${npm} is not on the PATH` : excerpt(stderr, 500) || `npm ${problem ?? "failed"}`;
  const hint = NOT_THE_REGISTRY.test(stderr) ? " (this network may want you to sign in, in a browser)" : "";
  throw new Error(`Cannot install node-llama-cpp${hint}: ${reason}`);
}

/** Rejects with the system's reason if the runtime does not load. */
export async function tryRuntime({ runtime }: ModelFolder, signal: AbortSignal): Promise<void> {
  const options = { cwd: runtime, env: process.env, signal, timeoutMs: 180_000 };
  const { succeeded, problem, stderr } = await runChild(nodeProgram(), [SERVER, JSON.stringify({ runtime })], options);
  if (succeeded) return;
  if (problem) throw new Error(`Cannot try node-llama-cpp: Node ${problem}`);
  // The system's error comes first. The runtime's own then says only that it found no binary.
  const reason = excerpt(/(?:Error: )+(.*)/.exec(stderr)?.[1] ?? "it crashed", 300);
  throw new Error(`node-llama-cpp does not load on this system. It needs ${SYSTEM_NEEDS[process.platform]}: ${reason}`);
}

/** Ending only the shell would leave npm writing. */
function killTree(pid: number): void {
  const taskkill = join(process.env.SystemRoot ?? "C:\\Windows", "System32", "taskkill.exe");
  spawnSync(taskkill, ["/F", "/T", "/PID", String(pid)], { stdio: "ignore", windowsHide: true });
}

function killGroup(pid: number): void {
  quietly(() => process.kill(-pid, "SIGKILL"));
}

/** From pi's own settings, never a project's. Another package manager could not read the lock. */
async function npmCommand(): Promise<string[]> {
  const file = join(dirname(sessionFoldersIn(process.env).standard), "settings.json");
  const settings: unknown = parse(await readFile(file, "utf8").catch(() => ""));
  const command = z.object({ npmCommand: z.string().array() }).safeParse(settings).data?.npmCommand ?? [];
  return command.some((word) => /^(?:bun|pnpm|yarn)\b/.test(basename(word))) ? [] : command;
}
