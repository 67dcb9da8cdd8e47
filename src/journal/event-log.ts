import { Log, type LogFile } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { plainValue } from "./plain-value.ts";
import { LOG_FIELDS } from "./record-fields.ts";
import type { Note, Transition } from "./records.ts";

const EVENT_LOG: LogFile = { name: "logs/events.ndjson", partBytes: 1024 * 1024, maxBytes: 4 * 1024 * 1024 };
export const LOG_LEVELS = ["debug", "info", "warn", "error"] as const;

export type LogLevel = (typeof LOG_LEVELS)[number];

/** The project's log for people to read. It holds no text of the conversation: `seq` names the journal's record. */
export function openEventLog(folder: StateFolder, sessionId: string, threshold: () => LogLevel) {
  const file = new Log(folder, EVENT_LOG);
  const session = sessionId.slice(-8);

  function write(level: LogLevel, message: string, meta: Record<string, unknown>): void {
    if (LOG_LEVELS.indexOf(level) < LOG_LEVELS.indexOf(threshold())) return;
    file.add({ v: 1, at: new Date().toISOString(), level, message, session, meta: plainValue(meta, LOG_FIELDS.meta) });
  }

  return {
    write,
    record(record: Note | Transition): void {
      const { type, ...fields } = record.kind === "note" ? { ...record.data, type: record.topic } : record.event;
      const meta = { seq: record.seq, ...fields, ...(record.kind === "transition" && { to: record.to }) };
      write(levelOf(record), `${record.machine}.${type.toLowerCase()}`, meta);
    },
    flush: file.flush,
  };
}

function levelOf(record: Note | Transition): LogLevel {
  if (record.kind === "note") return record.topic === "offer" || record.topic === "usage" ? "debug" : "info";
  const { machine, event, from, to } = record;
  if (event.type.endsWith("FAILED")) return "warn";
  return (machine === "suggestion" ? event.type === "REPLIED" : from !== to) ? "info" : "debug";
}
