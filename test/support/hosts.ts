import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Host {
  name: "old" | "new";
  node: string;
  cli: string;
}

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url)).replace(/[\\/]$/, "");
export const NEW_HOST_FOLDER = join(CHECKOUT, "test", "hosts", "new");

function runsNewHost(node: string) {
  if (!existsSync(node)) return false;
  const version = node === process.execPath ? process.version : spawnSync(node, ["-v"], { encoding: "utf8" }).stdout;
  const [major, minor] = (version ?? "").slice(1).split(".").map(Number);
  return major > 22 || (major === 22 && minor >= 19);
}

export const newNode = [
  process.env.PI_NEW_NODE,
  process.execPath,
  join(CHECKOUT, ".tools", "node", "bin", "node"),
].find((node) => node && runsNewHost(node));

export const oldHost: Host = {
  name: "old",
  node: process.execPath,
  cli: join(CHECKOUT, "node_modules", "@mariozechner", "pi-coding-agent", "dist", "cli.js"),
};

/** Undefined when there is no Node that can run it. */
const newHost: Host | undefined = newNode && {
  name: "new",
  node: newNode,
  cli: join(NEW_HOST_FOLDER, "node_modules", "@earendil-works", "pi-coding-agent", "dist", "bundle", "cli.js"),
};

/** For `describe.each(hosts)("on the $name host", …)`. `PI_HOST=old` or `new` picks one. */
export const hosts = [oldHost, newHost].filter((host) => host && host.name === (process.env.PI_HOST || host.name));
