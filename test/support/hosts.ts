import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export interface Host {
  name: "old" | "mid" | "new" | "standalone";
  node: string;
  cli: string;
  /** What runs in place of Node and `cli`. */
  program?: string;
}

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url)).replace(/[\\/]$/, "");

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

/** A host that is pinned in test/hosts. Undefined when there is no Node that can run it. */
function pinned(name: "mid" | "new"): Host | undefined {
  const cli = join(modulesOf(name), "@earendil-works", "pi-coding-agent", "dist", "bundle", "cli.js");
  return newNode && { name, node: newNode, cli };
}

export function modulesOf(name: Host["name"]) {
  return join(CHECKOUT, "test", "hosts", name, "node_modules");
}

const newHost = pinned("new");
/** A release between the two, for one smoke test, which installs it. */
export const midHost = pinned("mid");

/** The hosts that can run here, oldest first. `PI_HOST=old` or `new` picks one. */
export const hosts = [oldHost, newHost].filter((host) => host && host.name === (process.env.PI_HOST || host.name));

/** Where the whole suite runs: on the newest of those. */
export const mainHost = hosts.at(-1);

/**
 * Where the adapter's tests run: on the old host too. They cover what differs between hosts or what src/pi touches:
 * the life cycle, settling, the editor, side requests, transcripts, starting and packaging.
 */
export const adapterHosts = [...new Set([hosts[0], mainHost])];

/** Of a test's cases, all on the main host, and on the old one only the first: the others differ in our code alone. */
export function casesFor<Case>(host: Host, cases: Case[]): Case[] {
  return host === mainHost ? cases : cases.slice(0, 1);
}
