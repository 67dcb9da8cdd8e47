import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import type { Pause } from "./async.ts";
import { parseObject } from "./ndjson.ts";
import { codeOf, type StateFolder } from "./state-folder.ts";
import { folderName, TEXTS } from "./texts.ts";

/** Beside a session's texts: where pi keeps the session, and that place's mount point. */
export const NOTE = "session.json";

/** Lets a later start, in any project, notice that the session has been deleted. */
export async function noteSessionFile(
  userFolder: StateFolder,
  sessionId: string,
  file: string,
  mount?: string,
): Promise<void> {
  const note = { v: 1, file: resolve(file), mount: mount ?? (await mountPointOf(dirname(resolve(file)))) };
  await userFolder.write(`${TEXTS}/${folderName(sessionId)}/${NOTE}`, `${JSON.stringify(note)}\n`);
}

/**
 * Removes the texts of each session whose file is gone, and resolves to those files. Its journal and ratings stay.
 * A missing file is looked for in pi's own folder of sessions, `all`, and in the `present` session's.
 */
export async function eraseDeletedSessions(
  userFolder: StateFolder,
  { all, present }: Record<"all" | "present", string>,
  pause: Pause,
): Promise<string[]> {
  const deleted: string[] = [];
  for (const { name } of await userFolder.list(TEXTS)) {
    await pause();
    const note = await readFile(userFolder.path(`${TEXTS}/${name}/${NOTE}`)).catch(() => "");
    const { v, file, mount } = parseObject(note) ?? {};
    if (v !== 1 || typeof file !== "string" || (await stat(file).catch(codeOf)) !== "ENOENT") continue;
    const moved = [join(all, basename(dirname(file))), present]
      .map((folder) => join(folder, basename(file)))
      .find(existsSync);
    if (moved) await noteSessionFile(userFolder, name, moved);
    // What is on a drive that is not mounted only looks deleted.
    else if ((await mountPointOf(dirname(file))) === mount) {
      await userFolder.remove(`${TEXTS}/${name}`);
      deleted.push(file);
    }
  }
  return deleted;
}

/** Where a folder's drive is mounted. For a folder that is gone, the nearest one above it counts. */
async function mountPointOf(folder: string): Promise<string> {
  const parent = dirname(folder);
  const [own, above] = await Promise.all([folder, parent].map((path) => stat(path).catch(() => undefined)));
  return parent === folder || (own && own.dev !== above?.dev) ? folder : mountPointOf(parent);
}
