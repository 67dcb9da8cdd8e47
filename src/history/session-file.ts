import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { SessionMessageEntry } from "@mariozechner/pi-coding-agent";
import { type WithheldReason, withheldBy } from "../conversation/messages.ts";
import { messageOf } from "../safety/text.ts";
import type { Pause } from "../store/async.ts";
import { type Fields, isObject, parseObject } from "../store/ndjson.ts";
import { codeOf, readStart } from "../store/state-folder.ts";
import type { Withheld } from "./withheld.ts";

/** Parsing a longer line would stall the editor. */
export const MAX_LINE_BYTES = 512 * 1024;
const HEADER_BYTES = 16_384;
const ROLE = /"role"\s*:\s*"(\w+)"/;
/** A prompt's text comes before its images, so it can be had from the start of a line too long to parse. */
const LEADING_TEXT = /^(.{0,400}?"content":\[\{"type":"text","text":"(?:[^"\\]|\\.){0,4000}"\}),\{"type":"image"/s;

export interface SessionEntry {
  parentId: string | undefined;
  time: number;
  message: SessionMessageEntry["message"] | undefined;
}

export interface SessionTree {
  cwd: string;
  /** By id, in the file's order. */
  entries: Map<string, SessionEntry>;
  damagedLines: number;
  /** Why a message may not be quoted, by the session's own entries or by the list that the reader was given. */
  reasonFor(timestamp: unknown): WithheldReason | undefined;
}

interface ReadOptions {
  /** Only messages of these roles are parsed, and no long line, so that the editor does not stall. */
  roles?: string[];
  withheld?: Withheld;
  pause?: Pause;
  /** Is given each entry as it is read. The tree then holds no messages, since one session can have a gigabyte. */
  take?(entry: SessionEntry): void;
}

/** The session files in a folder and below it, sorted by path. Rejects when the folder cannot be read. */
export async function listSessionFiles(folder: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch((error: unknown) => {
    const reason = { ENOENT: "there is no such folder", ENOTDIR: "it is not a folder" }[codeOf(error) ?? ""];
    throw new Error(`Cannot read ${folder}: ${reason ?? messageOf(error)}`);
  });
  const files: string[] = [];
  for (const name of names.filter((name) => name.endsWith(".jsonl")).sort()) {
    if ((await stat(join(folder, name)).catch(() => undefined))?.isFile()) files.push(join(folder, name));
  }
  return files;
}

/** Undefined when the file cannot be read, or is not a session. */
export async function readSessionHeader(file: string): Promise<{ id: string; cwd: string } | undefined> {
  const [line = ""] = (await readStart(file, HEADER_BYTES).catch(() => "")).trimStart().split("\n", 1);
  const { type, id, cwd } = parseObject(line) ?? {};
  return type === "session" && typeof cwd === "string" ? { id: String(id), cwd } : undefined;
}

/** Reads a session with every branch. The history, the completion of `!` lines and the evaluation all use it. */
export async function readSessionTree(file: string, options: ReadOptions = {}): Promise<SessionTree> {
  const { roles, withheld, pause, take } = options;
  await withheld?.refresh();
  const sentWhileOff = new Set<unknown>();
  const reasonFor = (sentAt: unknown) => (sentWhileOff.has(sentAt) ? "off" : withheld?.reasonFor(sentAt));
  const tree: SessionTree = { cwd: file, entries: new Map(), damagedLines: 0, reasonFor };
  let previous: string | undefined;
  for await (const line of readLines(file, roles ? MAX_LINE_BYTES : Number.POSITIVE_INFINITY)) {
    await pause?.();
    const fields = roles ? skim(line, roles) : parseObject(line);
    if (fields?.type === "session") {
      if (typeof fields.cwd === "string") tree.cwd = fields.cwd;
      continue;
    }
    const offAt = withheldBy(fields);
    if (offAt !== undefined) sentWhileOff.add(offAt);
    const given = fields?.type === "message" ? fields.message : undefined;
    const isMessage = isObject(given) && typeof given.role === "string";
    // Version 1 files have no ids.
    const id = typeof fields?.id === "string" ? fields.id : `#${tree.entries.size}`;
    if (typeof fields?.type !== "string" || (fields.type === "message" && !isMessage) || tree.entries.has(id)) {
      if (line.toString("latin1", 0, 100).trim()) tree.damagedLines++;
      continue;
    }
    // A parent is always an earlier entry, so no branch loops; one lost to damage is bridged.
    const isKnown = typeof fields.parentId === "string" && tree.entries.has(fields.parentId);
    const parentId = fields.parentId === null ? undefined : isKnown ? String(fields.parentId) : previous;
    // A clock that was set back must not put a prompt before its own conversation.
    const time = Math.max(timeOf(fields), tree.entries.get(parentId ?? "")?.time ?? 0);
    const message = isMessage ? (given as unknown as SessionEntry["message"]) : undefined;
    const entry = { parentId, time, message };
    take?.(entry);
    tree.entries.set(id, take ? { ...entry, message: undefined } : entry);
    previous = id;
  }
  return tree;
}

/** The messages that lead to an entry, oldest first. */
export function branchBefore(entry: SessionEntry, { entries }: SessionTree): SessionMessageEntry["message"][] {
  const messages: SessionMessageEntry["message"][] = [];
  for (let at: SessionEntry | undefined = entry; at?.parentId !== undefined; ) {
    at = entries.get(at.parentId);
    if (at?.message) messages.push(at.message);
  }
  return messages.reverse();
}

/** A file's lines, each cut off soon after `maxBytes`, since one line can hold 20 MB of image. */
export async function* readLines(file: string, maxBytes: number): AsyncGenerator<Buffer> {
  let parts: Buffer[] = [];
  let length = 0;
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf("\n", start) + 1 || chunk.length;
      if (length <= maxBytes) parts.push(chunk.subarray(start, end));
      length += end - start;
      start = end;
      if (chunk[end - 1] !== 0x0a) break;
      yield Buffer.concat(parts);
      [parts, length] = [[], 0];
    }
  }
  if (length > 0) yield Buffer.concat(parts);
}

/** Parses a line unless it is a message of another role. Tool results are most of a session's bytes. */
function skim(line: Buffer, roles: string[]): Fields | undefined {
  const role = ROLE.exec(line.toString("latin1", 0, 400))?.[1];
  if (role !== undefined && !roles.includes(role)) return undefined;
  if (line.length <= MAX_LINE_BYTES) return parseObject(line);
  return parseObject(`${LEADING_TEXT.exec(line.toString("utf8", 0, 8192))?.[1]}]}}`);
}

/** When an entry was written, in milliseconds; 0 when it does not say. */
function timeOf(entry: Fields): number {
  const time = typeof entry.timestamp === "string" ? Date.parse(entry.timestamp) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  const sent = isObject(entry.message) ? entry.message.timestamp : undefined;
  return typeof sent === "number" && Number.isFinite(sent) ? sent : 0;
}
