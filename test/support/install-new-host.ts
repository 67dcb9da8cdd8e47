import { execSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { hosts, NEW_HOST_FOLDER, newNode } from "./hosts.ts";

/** vitest's global set-up. Installs the new host when its lock file has changed, or says what is skipped. */
export default function installNewHost() {
  if (hosts.length < 2) {
    const problem = newNode
      ? `PI_HOST=${process.env.PI_HOST} skips the tests on the other host.`
      : "Skipping the tests on the new host, pi 1.10: it needs Node 22.19 or later. Set PI_NEW_NODE to such a program.";
    if (process.env.CI && process.env.CI !== "false") throw new Error(`${problem} In CI a skip is a failure.`);
    console.warn(problem);
  }
  if (!newNode) return;

  const lock = readFileSync(join(NEW_HOST_FOLDER, "package-lock.json"), "utf8");
  const installed = join(NEW_HOST_FOLDER, "node_modules", ".installed-lock.json");
  if (existsSync(installed) && readFileSync(installed, "utf8") === lock) return;
  console.log("Installing the new host in test/hosts/new");
  execSync("npm ci --ignore-scripts --no-audit --no-fund", {
    cwd: NEW_HOST_FOLDER,
    env: { ...process.env, PATH: dirname(newNode) + delimiter + process.env.PATH },
    stdio: "inherit",
  });
  writeFileSync(installed, lock);
}
