import { isAbsolute, posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import type { Pause } from "../store/async.ts";
import { noteSessionFile } from "../store/deleted-sessions.ts";
import { jsonFile } from "../store/json-file.ts";
import { Log, partsOf } from "../store/log.ts";
import { parseObject } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { TextFields } from "../store/text-fields.ts";
import { blankInPlace, hasText, type Texts } from "../store/texts.ts";

/** The size that each file had when it was last found free of text. */
const CHECKED = "texts-moved.json";
/** Release 0.2.0 listed here every session with a journal, and its project. */
const JOURNALED = "journaled-sessions.ndjson";
const MAX_BYTES = 32 * 1024 * 1024;
/** Segments, and those that were set aside as damaged. */
const JOURNAL_FILE = /^\d{6,9}\.ndjson/;

/**
 * Moves the text that earlier releases wrote in projects to the user's folder: in those at `roots`, and in all that
 * they listed. Each text is stored before it is blanked, so a kill or a second pi at worst stores it twice.
 */
export async function moveTexts(
  { userFolder, texts }: Project,
  roots: Iterable<string>,
  folderAt: (root: string) => StateFolder,
  fields: TextFields,
  pause: Pause,
): Promise<void> {
  const listed = await new Log(userFolder, { name: JOURNALED, maxBytes: MAX_BYTES }).rows();
  for (const root of new Set([...roots, ...listed.map((row) => String(row.root)).filter(isAbsolute)])) {
    await moveTextsOf(folderAt(root), texts, fields, pause).catch(async (error: unknown) => {
      // This throws instead when the work was only aborted.
      await pause();
      userFolder.report(error);
    });
  }
  for (const { id, file, mounts } of listed)
    await noteSessionFile(userFolder, String(id), String(file), Array.isArray(mounts) ? mounts[0] : undefined);
  await userFolder.remove(JOURNALED);
}

/** A file is looked at again when it has grown, since a pi with an earlier release may still be writing it. */
async function moveTextsOf(folder: StateFolder, texts: Texts, fields: TextFields, pause: Pause): Promise<void> {
  const sessions = (await folder.list("sessions")).filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const names = [...(await partsOf(folder, "logs/events.ndjson")), "ab-results.ndjson"];
  for (const session of sessions) {
    const entries = (await folder.list(`sessions/${session}`)).filter(({ name }) => JOURNAL_FILE.test(name));
    names.push(...entries.map(({ name }) => `sessions/${session}/${name}`));
  }
  const checked = jsonFile(folder, CHECKED, z.object({ sizes: z.record(z.string(), z.number()) }));
  const before = (await checked.read().catch(() => undefined))?.sizes ?? {};
  const sizes: typeof before = {};
  for (const name of names) {
    await pause();
    const size = await folder.size(name);
    if (size === undefined || size > MAX_BYTES) continue;
    sizes[name] = size;
    if (before[name] === size) continue;
    const bytes = await folder.read(name, MAX_BYTES);
    for (const [session, lines] of await linesWithText(name, String(bytes ?? ""), sessions, fields, pause))
      await texts.store({ session, name: posix.basename(name) }, lines, fields);
    await blankInPlace(folder, name, bytes, fields, () => true, pause);
  }
  if (!isDeepStrictEqual(sizes, before)) await checked.write({ sizes });
}

/** By session. A log line has only the end of its session's id, and a rating by release 0.1.0 has none. */
async function linesWithText(
  name: string,
  file: string,
  sessions: string[],
  fields: TextFields,
  pause: Pause,
): Promise<Map<string, string>> {
  const owner = name.startsWith("sessions/") ? name.split("/")[1] : undefined;
  const found = new Map<string, string>();
  for (const line of file.split("\n")) {
    await pause();
    if (!hasText(line, fields)) continue;
    const named = owner ?? String(parseObject(line)?.session ?? "unknown");
    const session = owner ?? sessions.find((id) => id.endsWith(named)) ?? named;
    found.set(session, `${found.get(session) ?? ""}${line}\n`);
  }
  return found;
}
