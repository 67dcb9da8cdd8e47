import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { type Host, hosts, modulesOf, newNode } from "./hosts.ts";

/** vitest's global set-up. Installs the new host, or says what is skipped. */
export default function installNewHost() {
  if (hosts.length < 2) {
    const problem = newNode
      ? `PI_HOST=${process.env.PI_HOST} skips the tests on the other host.`
      : "Testing on the old host alone: the new one needs Node 22.19 or later. Set PI_NEW_NODE to such a program.";
    if (process.env.CI && process.env.CI !== "false") throw new Error(`${problem} In CI a skip is a failure.`);
    console.warn(problem);
  }
  // Two test files use the standalone host, and they may run at once.
  for (const name of newNode ? ["new", "standalone"] : []) installHost(name);
}

/** Does nothing unless the lock file has changed. */
export function installHost(name: Host["name"]) {
  const folder = dirname(modulesOf(name));
  const lock = readFileSync(join(folder, "package-lock.json"), "utf8");
  const installed = join(folder, "node_modules", ".installed-lock.json");
  if (existsSync(installed) && readFileSync(installed, "utf8") === lock) return;
  console.log(`Installing the ${name} host in test/hosts/${name}`);
  execSync("npm ci --ignore-scripts --no-audit --no-fund", {
    cwd: folder,
    env: { ...process.env, PATH: dirname(newNode) + delimiter + process.env.PATH },
    stdio: "inherit",
  });
  writeFileSync(installed, lock);
}
