import { createBatch } from "../store/async.ts";
import { codeOf } from "../store/state-folder.ts";
import { JOURNAL_FIELDS } from "./record-fields.ts";
import { type Checkpoint, JOURNAL_VERSION, type Note, type Transition } from "./records.ts";
import type { SessionState } from "./restore.ts";
import { type Journals, listSegments, segmentName, segmentNumber, sessionFolder } from "./segments.ts";

const RECORDS_PER_SEGMENT = 500;
/** Above this, a last checkpoint is worth its bytes: the next start then has nothing to replay. */
const QUICK_REPLAY_RECORDS = 100;

interface OpenSegment {
  checkpoint: Omit<Checkpoint, "folded">;
  records: number;
  unwritten: string;
  /** Chosen at the first write. */
  name?: string;
  /** A write failed, so the file may end in a torn line, or be gone. */
  broken?: boolean;
}

export interface SegmentWriter {
  /** Call before the record is applied to the state, which a new segment's checkpoint takes. */
  append(record: Transition | Note): void;
  /** Lets records reach the disk from now on. */
  keep(): void;
  flush(): Promise<void>;
  close(): Promise<void>;
}

/** Writes this process's segments. Each has one writer, and nothing follows a failed write. */
export function createSegmentWriter(
  { folder, texts }: Journals,
  sessionId: string,
  state: SessionState,
  onNewSegment: () => void,
): SegmentWriter {
  let segments: OpenSegment[] = [];
  let kept = false;
  const batch = createBatch(writeAll, (error) => folder.report(error));

  function begin(): OpenSegment {
    const { seq, charts, ledger } = state;
    const checkpoint = {
      v: JOURNAL_VERSION,
      kind: "checkpoint",
      seq,
      at: Date.now(),
      charts: { ...charts },
      ledger,
    } as const;
    const segment = { checkpoint, records: 0, unwritten: "" };
    segments = kept ? [...segments, segment] : [segment];
    return segment;
  }

  async function writeAll(): Promise<void> {
    if (!kept) return;
    try {
      await writeSegments();
    } catch (error) {
      // The next checkpoint holds all that the lost records had changed. One more try recreates a deleted folder.
      folder.report(codeOf(error) === "ENOENT" ? `${folder.path()} was deleted, and is begun again` : error);
      begin();
      await writeSegments();
    }
  }

  async function writeSegments(): Promise<void> {
    const due = segments.filter((segment) => !segment.broken && (segment.unwritten !== "" || !segment.name));
    segments = segments.slice(-1);
    for (const segment of due) {
      const text = segment.unwritten;
      segment.unwritten = "";
      await (segment.name ? extend(segment.name, text) : create(segment, text)).catch((error: unknown) => {
        for (const lost of due) lost.broken = true;
        throw error;
      });
    }
  }

  async function extend(name: string, records: string): Promise<void> {
    const text = await texts.takeOut({ session: sessionId, name }, records, JOURNAL_FIELDS);
    state.folded[name] = (state.folded[name] ?? 0) + Buffer.byteLength(text);
    return folder.append(`${sessionFolder(sessionId)}/${name}`, text, "existing");
  }

  async function create(segment: OpenSegment, records: string): Promise<void> {
    const names = await listSegments(folder, sessionId);
    state.folded = Object.fromEntries(Object.entries(state.folded).filter(([name]) => names.includes(name)));
    const lines = `${JSON.stringify({ ...segment.checkpoint, folded: state.folded })}\n${records}`;
    for (let number = segmentNumber(names.at(-1) ?? "0") + 1; !segment.name; number++) {
      const name = segmentName(number);
      const text = await texts.takeOut({ session: sessionId, name }, lines, JOURNAL_FIELDS);
      try {
        state.folded[name] = Buffer.byteLength(text);
        await folder.append(`${sessionFolder(sessionId)}/${name}`, text, "new");
        segment.name = name;
      } catch (error) {
        delete state.folded[name];
        // Another process on this session took the number.
        if (codeOf(error) === "EEXIST") continue;
        // On a full disk, each try would otherwise leave an empty file.
        await folder.remove(`${sessionFolder(sessionId)}/${name}`).catch(() => undefined);
        throw error;
      }
    }
    onNewSegment();
  }

  return {
    append(record) {
      const last = segments.at(-1);
      const segment = last && !last.broken && last.records < RECORDS_PER_SEGMENT ? last : begin();
      segment.records++;
      segment.unwritten += `${JSON.stringify(record)}\n`;
      if (kept) batch.schedule();
    },
    keep() {
      if (!kept) batch.schedule();
      kept = true;
    },
    flush: batch.flush,
    close() {
      if ((segments.at(-1)?.records ?? 0) > QUICK_REPLAY_RECORDS) begin();
      return batch.flush();
    },
  };
}
