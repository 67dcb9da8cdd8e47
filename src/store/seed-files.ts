import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { visit } from "jsonc-parser";
import type { Forgotten } from "./forgotten.ts";
import type { StateFolder } from "./state-folder.ts";

export const SEED_FILE = "seed.json";
/** The key files' text as the seed saw it, by hash: what a change is measured against. */
export const BASIS_FILE = "seed-basis.json";
export const MAX_BASIS_BYTES = 2 * 2 ** 20;
/** These fields name the repository's files and the seed's own state. A new seed would have the same in them. */
export const NOT_PROSE = /^(?:path|files|documents|hash|category|sourceCommit|model|generat\w+|last\w+)$/;

/** Removes a project's seed, the copies that were set aside, and the copies of its key files. */
export async function dropSeed(folder: StateFolder): Promise<void> {
  for (const name of await seedFiles(folder)) await folder.remove(name);
}

/** Removes each of those files that holds forgotten text. A project with no seed gets a new one. */
export async function dropForgottenSeed(folder: StateFolder, forgotten: Forgotten): Promise<void> {
  if (!forgotten.revision) return;
  let writtenAt = 0;
  for (const name of (await seedFiles(folder)).reverse()) {
    if (((await folder.size(name)) ?? 0) > MAX_BASIS_BYTES) continue;
    const prose: string[] = [];
    visit(legacyHookDecode((await folder.read(name, MAX_BASIS_BYTES)) ?? Buffer.alloc(0)), {
      onLiteralValue(value: unknown, _offset, _length, _line, _column, pathOf) {
        const field = String(pathOf().findLast((key) => typeof key === "string"));
        if (name === SEED_FILE && field === "generatedAt") writtenAt = Date.parse(String(value)) || 0;
        if (typeof value === "string" && !NOT_PROSE.test(field)) prose.push(value);
      },
    });
    // The basis is as old as the seed, which is read first. The age of another copy is unknown.
    const time = name === SEED_FILE || name === BASIS_FILE ? writtenAt : 0;
    if (prose.some((text) => forgotten.isIn(text, time))) await folder.remove(name);
  }
}

/** The seed comes last, so that a kill leaves the reason to drop the rest. */
async function seedFiles(folder: StateFolder): Promise<string[]> {
  const names = (await folder.list("")).map(({ name }) => name);
  const copies = names.filter((name) => name === BASIS_FILE || /^seed\.json\.(?:original|damaged-\d+)$/.test(name));
  return names.includes(SEED_FILE) ? [...copies, SEED_FILE] : copies;
}
