import { createBatch } from "../store/async.ts";
import { codeOf } from "../store/state-folder.ts";
import { pruneJournals } from "./prune.ts";
import { JOURNAL_FIELDS } from "./record-fields.ts";
import { JOURNAL_VERSION, type Note, type Transition } from "./records.ts";
import type { SessionState } from "./restore.ts";
import { type Journals, listSegments, sessionFolder } from "./segments.ts";

const RECORDS_PER_SEGMENT = 500;
/** Above this, a last checkpoint is worth its bytes: the next start then has nothing to replay. */
const QUICK_REPLAY_RECORDS = 100;

interface OpenSegment {
  checkpoint: object;
  records: number;
  unwritten: string;
  /** It is chosen at the first write. */
  name?: string;
}

/** Writes this process's segments. Each has one writer, and nothing follows a failed write. */
export function createSegmentWriter(journals: Journals, session: string, state: SessionState) {
  const { folder, texts } = journals;
  let segments: OpenSegment[] = [];
  let isKept = false;
  const { report } = folder;
  const batch = createBatch(() => writeAll().catch(beginAgain).catch(report));

  function begin(): OpenSegment {
    const { seq, charts, ledger } = state;
    const checkpoint = { v: JOURNAL_VERSION, kind: "checkpoint", seq, at: Date.now(), charts: { ...charts }, ledger };
    const segment = { checkpoint, records: 0, unwritten: "" };
    segments = isKept ? [...segments, segment] : [segment];
    return segment;
  }

  /** The new checkpoint holds all that the lost records had changed. */
  function beginAgain(error: unknown): Promise<void> {
    report(codeOf(error) === "ENOENT" ? `${folder.path()} was deleted, and is begun again` : error);
    begin();
    return writeAll();
  }

  async function writeAll(): Promise<void> {
    if (!isKept) return;
    try {
      for (const segment of segments.splice(0, segments.length, ...segments.slice(-1))) {
        const lines = segment.unwritten;
        segment.unwritten = "";
        if (!segment.name) segment.name = await create(segment.checkpoint, lines);
        else if (lines) await write(segment.name, lines, "existing");
      }
    } catch (error) {
      segments = [];
      throw error;
    }
  }

  async function write(name: string, lines: string, expect: "new" | "existing"): Promise<void> {
    const text = await texts.takeOut({ session, name }, lines, JOURNAL_FIELDS);
    state.folded[name] = (state.folded[name] ?? 0) + Buffer.byteLength(text);
    await folder.append(`${sessionFolder(session)}/${name}`, text, expect);
  }

  async function create(checkpoint: object, lines: string): Promise<string> {
    const names = await listSegments(folder, session);
    state.folded = Object.fromEntries(Object.entries(state.folded).filter(([name]) => names.includes(name)));
    for (let number = Number.parseInt(names.at(-1) ?? "0", 10) + 1; ; number++) {
      const name = `${String(number).padStart(6, "0")}.ndjson`;
      try {
        await write(name, `${JSON.stringify({ ...checkpoint, folded: state.folded })}\n${lines}`, "new");
        void pruneJournals(journals).catch(report);
        return name;
      } catch (error) {
        delete state.folded[name];
        // Another process on this session took the number.
        if (codeOf(error) === "EEXIST") continue;
        // On a full disk, each try would otherwise leave an empty file.
        await folder.remove(`${sessionFolder(session)}/${name}`).catch(() => undefined);
        throw error;
      }
    }
  }

  return {
    /** Call it before the record is applied to the state, which a new segment's checkpoint takes. */
    append(record: Transition | Note): void {
      const last = segments.at(-1);
      const segment = last && last.records < RECORDS_PER_SEGMENT ? last : begin();
      segment.records++;
      segment.unwritten += `${JSON.stringify(record)}\n`;
      if (isKept) batch.schedule();
    },
    /** Lets records reach the disk from now on. */
    keep(): void {
      if (!isKept) batch.schedule();
      isKept = true;
    },
    flush: batch.flush,
    close(): Promise<void> {
      if ((segments.at(-1)?.records ?? 0) > QUICK_REPLAY_RECORDS) begin();
      return batch.flush();
    },
  };
}
