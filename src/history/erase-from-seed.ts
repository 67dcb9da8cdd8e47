import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { applyEdits, type Edit, visit } from "jsonc-parser";
import type { Forgotten } from "../store/forgotten.ts";
import type { StateFolder } from "../store/state-folder.ts";

const MAX_BYTES = 2 * 2 ** 20;
/** These name the repository's files and the seed's own state, which a check for staleness compares. */
const NOT_PROSE = /^(?:path|files|documents|hash|category|sourceCommit|generat\w+)$/;

/** Takes forgotten text out of a project's seed, and out of the copies of its key files. */
export async function eraseFromSeed(folder: StateFolder, forgotten: Forgotten): Promise<void> {
  for (const name of forgotten.revision ? ["seed.json", "seed-basis.json"] : []) {
    const source = legacyHookDecode((await folder.read(name, MAX_BYTES)) ?? Buffer.alloc(0));
    const edits: Edit[] = [];
    visit(source, {
      onLiteralValue(value: unknown, offset, length, _line, _column, pathOf) {
        const field = String(pathOf().findLast((key) => typeof key === "string"));
        if (typeof value === "string" && !NOT_PROSE.test(field) && forgotten.isIn(value))
          edits.push({ offset, length, content: JSON.stringify(forgotten.mask(value)) });
      },
    });
    if (edits.length > 0) await folder.write(name, applyEdits(source, edits));
  }
}
