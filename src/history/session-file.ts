import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { SessionMessageEntry } from "@mariozechner/pi-coding-agent";
import { textOf, WITHHELD_ENTRY, withheldBy } from "../conversation/messages.ts";
import { messageOf } from "../safety/text.ts";
import type { Pause } from "../store/async.ts";
import { type Fields, isObject, parseObject } from "../store/ndjson.ts";
import { codeOf, readStart } from "../store/state-folder.ts";
import { type Line, readLines } from "./lines.ts";

/** Parsing a longer line would stall the editor. */
const MAX_LINE_BYTES = 512 * 1024;
const ROLE = /"role"\s*:\s*"(\w+)"/;
/** A prompt's text comes before its images, so it can be had from the start of a line too long to parse. */
const LEADING_TEXT = /^(.{0,400}?"content":\[\{"type":"text","text":"(?:[^"\\]|\\.){0,4000}"\}),\{"type":"image"/s;

const MAX_TREE_LINE_BYTES = 64 * 1024 * 1024;
const PROVIDER = /^"provider" ?: ?"([^"\\]+)"/;
const HEADER_BYTES = 16_384;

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
  /** Whether an entry of ours withholds one of its messages. */
  hasWithheld?: boolean;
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
  return headerOf(parseObject(line));
}

/** A whole session, with every branch. */
export async function readSessionTree(file: string): Promise<SessionTree> {
  const tree: SessionTree = { cwd: file, entries: new Map(), damagedLines: 0 };
  let previous: string | undefined;
  for await (const lines of readLines(file, 0, MAX_TREE_LINE_BYTES)) {
    for (const { bytes } of lines) {
      const fields = parseObject(bytes);
      if (fields?.type === "session") {
        tree.cwd = headerOf(fields)?.cwd ?? tree.cwd;
        continue;
      }
      if (withheldBy(fields) !== undefined) tree.hasWithheld = true;
      const message = fields?.type === "message" ? fields.message : undefined;
      const isMessage = isObject(message) && typeof message.role === "string";
      // Version 1 files have no ids.
      const id = typeof fields?.id === "string" ? fields.id : `#${tree.entries.size}`;
      if (typeof fields?.type !== "string" || (fields.type === "message" && !isMessage) || tree.entries.has(id)) {
        if (bytes.toString("latin1", 0, 100).trim()) tree.damagedLines++;
        continue;
      }
      // A parent is always an earlier entry, so no branch loops; one lost to damage is bridged.
      const isKnown = typeof fields.parentId === "string" && tree.entries.has(fields.parentId);
      const parentId = fields.parentId === null ? undefined : isKnown ? String(fields.parentId) : previous;
      // A clock that was set back must not put a prompt before its own conversation.
      const time = Math.max(timeOf(fields), tree.entries.get(parentId ?? "")?.time ?? 0);
      tree.entries.set(id, {
        parentId,
        time,
        message: isMessage ? (message as unknown as SessionEntry["message"]) : undefined,
      });
      previous = id;
    }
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

function headerOf(fields: Fields | undefined): { id: string; cwd: string } | undefined {
  return fields?.type === "session" && typeof fields.cwd === "string"
    ? { id: String(fields.id), cwd: fields.cwd }
    : undefined;
}

/** A user message, and the agent's last words before it. */
export interface Exchange {
  message: Fields;
  time: number;
  reply: string;
  /** Whether an entry in the session withholds the message. */
  isWithheld: boolean;
  /** The provider that answered the message, and the one that wrote `reply`. */
  provider?: string;
  replyProvider?: string;
}

/**
 * Gives `take` each exchange from an offset on. Resolves to the offset to resume from, and the reply that no prompt
 * has followed yet. Tool results, which are most of the bytes, are never parsed.
 */
export async function scanSession(
  file: string,
  from: number,
  take: (exchange: Exchange) => unknown,
  pause: Pause,
): Promise<{ offset: number } & Pick<Exchange, "reply" | "replyProvider">> {
  let reply: Line | undefined;
  let unanswered: Exchange | undefined;
  const lastReply = (): Pick<Exchange, "reply" | "replyProvider"> => ({
    reply: textOf((reply && messageIn(reply)) ?? {}),
    replyProvider: reply && providerIn(reply),
  });
  const withheld = new Set<unknown>();
  let offset = from;
  for await (const lines of readLines(file, from, MAX_LINE_BYTES)) {
    for (const line of lines) {
      await pause();
      if (line.isOpen && !parseObject(line.bytes)) break;
      offset = line.end;
      const at = withheldIn(line.bytes);
      if (at !== undefined) withheld.add(at);
      const role = ROLE.exec(line.bytes.toString("latin1", 0, 400))?.[1] ?? messageIn(line)?.role;
      if (unanswered && (role === "assistant" || role === "user")) {
        await take({ ...unanswered, provider: role === "assistant" ? providerIn(line) : undefined });
        unanswered = undefined;
      }
      if (role === "assistant" && line.bytes.includes('"text"')) {
        reply = { ...line, bytes: Buffer.from(line.bytes) };
      } else if (role === "user") {
        const entry = entryIn(line);
        if (!isObject(entry?.message) || entry.message.role !== "user") continue;
        const isWithheld = withheld.has(entry.message.timestamp);
        unanswered = { message: entry.message, time: timeOf(entry), isWithheld, ...lastReply() };
        reply = undefined;
      }
    }
  }
  if (unanswered) await take(unanswered);
  // A later scan starts at the unanswered reply, so that it has it for the next prompt.
  // What is withheld is known only to a scan from the start.
  return { offset: withheld.size > 0 ? 0 : (reply?.start ?? offset), ...lastReply() };
}

/** The timestamp of the message that a line of a session withholds, if any. */
export function withheldIn(line: Buffer): number | undefined {
  return line.subarray(0, 400).includes(WITHHELD_ENTRY) ? withheldBy(parseObject(line)) : undefined;
}

/** pi writes it after the content, where a tool's arguments may have a key of that name. */
function providerIn({ bytes, isCut }: Line): string | undefined {
  const at = isCut ? -1 : bytes.lastIndexOf('"provider"');
  return at < 0 ? undefined : PROVIDER.exec(bytes.toString("utf8", at, at + 200))?.[1];
}

/** When an entry was written, in milliseconds; 0 when it does not say. */
function timeOf(entry: Fields): number {
  const time = typeof entry.timestamp === "string" ? Date.parse(entry.timestamp) : Number.NaN;
  if (!Number.isNaN(time)) return time;
  const sent = isObject(entry.message) ? entry.message.timestamp : undefined;
  return typeof sent === "number" && Number.isFinite(sent) ? sent : 0;
}

function entryIn({ bytes, isCut }: Line): Fields | undefined {
  const entry = parseObject(
    isCut ? Buffer.from(`${LEADING_TEXT.exec(bytes.toString("utf8", 0, 8192))?.[1]}]}}`) : bytes,
  );
  return entry?.type === "message" ? entry : undefined;
}

function messageIn(line: Line): Fields | undefined {
  const message = entryIn(line)?.message;
  return isObject(message) ? message : undefined;
}
