import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Host, modulesOf, newNode } from "./hosts.ts";

/** Compiles the new host with Bun, as pi's own release does, into a folder. */
export function buildStandalone(folder: string): Host {
  const builds = join(modulesOf("standalone"), "@oven");
  const bun = readdirSync(builds)
    .map((name) => join(builds, name, "bin", "bun"))
    .find(existsSync);
  const pi = join(modulesOf("new"), "@earendil-works", "pi-coding-agent");
  const program = join(folder, "pi");
  const options = ["--compile", "--compile-autoload-package-json", "--outfile", program];
  execFileSync(bun, ["build", ...options, join(pi, "dist/bun/cli.js")], { cwd: folder, stdio: "pipe" });
  cpSync(join(pi, "package.json"), join(folder, "package.json"));
  cpSync(join(pi, "dist/modes/interactive/theme"), join(folder, "theme"), { recursive: true });
  return { name: "standalone", node: newNode, cli: "", program };
}
