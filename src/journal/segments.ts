import { type Fields, isNewer, readNdjson } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { folderName } from "../store/texts.ts";
import { JOURNAL_FIELDS } from "./record-fields.ts";
import { type Checkpoint, JOURNAL_VERSION, journalRecord, type Note, type Transition } from "./records.ts";

export const SESSIONS = "sessions";
/** About forty times a real segment. */
const MAX_SEGMENT_BYTES = 8 * 1024 * 1024;
const SEGMENT_NAME = /^\d{6,9}\.ndjson$/;

/** Where a project's journals are, and their texts. */
export type Journals = Pick<Project, "folder" | "texts">;

export interface Segment {
  name: string;
  bytes: number;
  /** Absent when the first line is damaged, or when reading began at an offset. */
  checkpoint: Checkpoint | undefined;
  records: (Transition | Note)[];
  damagedLines: number;
  /** Written by a later release. */
  isNewer: boolean;
}

export function sessionFolder(sessionId: string): string {
  return `${SESSIONS}/${folderName(sessionId)}`;
}

/** Oldest first. */
export async function listSegments(folder: StateFolder, sessionId: string): Promise<string[]> {
  const entries = await folder.list(sessionFolder(sessionId));
  const names = entries.filter((entry) => entry.isFile() && SEGMENT_NAME.test(entry.name)).map(({ name }) => name);
  return names.sort((a, b) => Number.parseInt(a, 10) - Number.parseInt(b, 10));
}

export async function readSegment(
  { folder, texts }: Journals,
  sessionId: string,
  name: string,
  offset = 0,
): Promise<Segment> {
  const bytes = (await folder.read(`${sessionFolder(sessionId)}/${name}`, MAX_SEGMENT_BYTES)) ?? Buffer.alloc(0);
  const objects: Fields[] = [];
  const lines = await texts.putBack({ session: sessionId, name }, bytes.toString("utf8", offset), JOURNAL_FIELDS);
  const damaged = await readNdjson(Buffer.from(lines), (object) => void objects.push(object));
  const all = objects.flatMap((object) => journalRecord.safeParse(object, { jitless: true }).data ?? []);
  return {
    name,
    bytes: bytes.length,
    checkpoint: all[0]?.kind === "checkpoint" ? all[0] : undefined,
    records: all.filter((record) => record.kind !== "checkpoint"),
    damagedLines: damaged + objects.length - all.length,
    isNewer: isNewer(objects[0], JOURNAL_VERSION),
  };
}
