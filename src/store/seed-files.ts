import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { visit } from "jsonc-parser";
import type { Forgotten } from "./forgotten.ts";
import type { StateFolder } from "./state-folder.ts";

export const SEED_FILE = "seed.json";
/** The seed, the copies that were set aside, and the copies of documents that earlier releases kept. */
const SEED_FILES = /^seed(?:\.json(?:\.original|\.damaged-\d+)?|-basis\.json)$/;
const MAX_BYTES = 2 * 2 ** 20;
/** These fields name the repository's files and the seed's own state. A new seed would have the same in them. */
export const NOT_PROSE = /^(?:path|files|documents|hash|category|sourceCommit|model|generat\w+|last\w+)$/;

/** Whether the JSON of a seed, even a damaged one, holds forgotten text. */
export function holdsForgotten(json: string, forgotten: Forgotten): boolean {
  const prose: string[] = [];
  let writtenAt = 0;
  visit(json, {
    onLiteralValue(value: unknown, _offset, _length, _line, _column, pathOf) {
      const field = String(pathOf().findLast((key) => typeof key === "string"));
      if (field === "generatedAt") writtenAt = Date.parse(String(value)) || 0;
      if (typeof value === "string" && !NOT_PROSE.test(field)) prose.push(value);
    },
  });
  return prose.some((text) => forgotten.isIn(text, writtenAt));
}

/** Removes each of a project's seed files that holds forgotten text. A project with no seed gets a new one. */
export async function dropForgottenSeed(folder: StateFolder, forgotten: Forgotten): Promise<void> {
  for (const name of forgotten.revision ? await seedFiles(folder) : []) {
    const bytes = ((await folder.size(name)) ?? 0) > MAX_BYTES ? undefined : await folder.read(name, MAX_BYTES);
    if (bytes && holdsForgotten(legacyHookDecode(bytes), forgotten)) await folder.remove(name);
  }
}

/** The seed itself comes last, so that a kill while they are removed leaves the reason to remove the rest. */
export async function seedFiles(folder: StateFolder): Promise<string[]> {
  const names = (await folder.list("")).map(({ name }) => name).filter((name) => SEED_FILES.test(name));
  return names.sort((a, b) => b.length - a.length);
}
