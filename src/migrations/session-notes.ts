import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { NOTE, noteSessionFile } from "../store/deleted-sessions.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { TEXTS } from "../store/texts.ts";

/** Release 0.1.0 noted no session's file beside its texts. This notes those that are in a folder of sessions. */
export async function noteOldSessions(userFolder: StateFolder, folder: string): Promise<void> {
  const withTexts = new Set((await userFolder.list(TEXTS)).map(({ name }) => name));
  for (const file of await readdir(folder).catch(() => [])) {
    const [, id = ""] = /_(.+)\.jsonl$/.exec(file) ?? [];
    if (withTexts.has(id) && !existsSync(userFolder.path(`${TEXTS}/${id}/${NOTE}`)))
      await noteSessionFile(userFolder, id, join(folder, file));
  }
}
