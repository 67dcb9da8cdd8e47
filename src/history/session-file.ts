import type { Pace } from "../store/async.ts";
import { type Fields, isObject, type Line, objectIn, readLines } from "../store/lines.ts";
import { type PastPrompt, pastPrompt } from "./learnable.ts";
import { textOf } from "./messages.ts";

/** Parsing a longer line would stall the editor. */
const MAX_LINE_BYTES = 512 * 1024;
const ROLE = /"role"\s*:\s*"(\w+)"/;
/** A prompt's text comes before its images, so it can be had from the start of a line too long to parse. */
const LEADING_TEXT = /^(.{0,400}?"content":\[\{"type":"text","text":"(?:[^"\\]|\\.){0,4000}"\}),\{"type":"image"/s;

/** What is known of one session file, and where to go on reading when it grows. */
export interface SessionScan {
  cwd: string | undefined;
  offset: number;
  prompts: PastPrompt[];
}

/**
 * Reads on from `known.offset`. Stops after the header when `wanted` refuses its folder.
 * Tool results, which are most of the bytes, are never parsed.
 */
export async function scanSession(
  path: string,
  known: SessionScan,
  wanted: (cwd: string) => boolean,
  pace: Pace,
): Promise<SessionScan> {
  const scan = { ...known, prompts: [...known.prompts] };
  // The offset waits at a reply that no prompt has followed yet, so that a later scan finds it again.
  let reply: { line: Line; start: number } | undefined;
  let position = scan.offset;
  for await (const lines of readLines(path, scan.offset, MAX_LINE_BYTES)) {
    for (const line of lines) {
      await pace();
      const start = position;
      if (line.end === undefined && !objectIn(line.bytes)) break;
      position = line.end ?? position + line.bytes.length;
      if (scan.cwd === undefined) {
        const header = objectIn(line.bytes);
        scan.cwd = header?.type === "session" && typeof header.cwd === "string" ? header.cwd : "";
        if (!wanted(scan.cwd)) return { ...scan, offset: 0 };
      }
      const role = ROLE.exec(line.bytes.toString("latin1", 0, 400))?.[1] ?? messageIn(line)?.role;
      if (role === "assistant" && line.bytes.includes('"text"')) {
        reply = { line: { ...line, bytes: Buffer.from(line.bytes) }, start };
      } else if (role === "user") {
        const entry = entryIn(line);
        if (!isObject(entry?.message) || entry.message.role !== "user") continue;
        const replyText = textOf((reply && messageIn(reply.line)) ?? {});
        const prompt = pastPrompt(textOf(entry.message), replyText, timeOf(entry));
        if (prompt.text) scan.prompts.push(prompt);
        reply = undefined;
      }
    }
  }
  return { ...scan, offset: reply?.start ?? position };
}

/** When an entry was written, in milliseconds; 0 when it does not say. */
export function timeOf(entry: Fields): number {
  const time = typeof entry.timestamp === "string" ? Date.parse(entry.timestamp) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  const sent = isObject(entry.message) ? entry.message.timestamp : undefined;
  return typeof sent === "number" && Number.isFinite(sent) ? sent : 0;
}

function entryIn({ bytes, isCut }: Line): Fields | undefined {
  const entry = objectIn(isCut ? Buffer.from(`${LEADING_TEXT.exec(bytes.toString("utf8", 0, 8192))?.[1]}]}}`) : bytes);
  return entry?.type === "message" ? entry : undefined;
}

function messageIn(line: Line): Fields | undefined {
  const message = entryIn(line)?.message;
  return isObject(message) ? message : undefined;
}
