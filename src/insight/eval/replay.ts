import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import type { SessionMessageEntry } from "@mariozechner/pi-coding-agent";
import { Predictor } from "../../complete/predictor.ts";
import { pastPrompt, typedPart } from "../../history/learnable.ts";
import { textOf } from "../../history/messages.ts";
import { timeOf } from "../../history/session-file.ts";
import { messageOf } from "../../safety/text.ts";
import { isObject, objectIn, readLines } from "../../store/lines.ts";
import { openProject } from "../../store/project.ts";
import { codeOf } from "../../store/state-folder.ts";
import { turnContextOf } from "../../suggest/digest.ts";

const MAX_LINE_BYTES = 64 * 1024 * 1024;

type Message = SessionMessageEntry["message"];

/** One prompt of a session file, located but not yet loaded. */
export interface TurnRef {
  file: string;
  /** The id of the user message's entry. */
  entryId: string;
  time: number;
}

/** One person's folder, surveyed. */
export interface Person {
  folder: string;
  sessions: number;
  damagedLines: number;
  /** In time order. A prompt that a fork copied is listed once. */
  turns: TurnRef[];
}

export interface ReplayedTurn extends TurnRef {
  cwd: string;
  /** The branch before the prompt. */
  messages: Message[];
  /** What the person typed next. */
  prompt: string;
  /** Knows the earlier prompts and this branch. It learns `prompt` when the next turn is asked for. */
  predictor: Predictor;
}

interface Entry {
  parentId: string | undefined;
  time: number;
  message: Message | undefined;
}

interface SessionTree {
  cwd: string;
  entries: Map<string, Entry>;
  damagedLines: number;
}

/** Finds the prompts in a folder of session files and its sub-folders. Rejects when it cannot be read. */
export async function surveyPerson(folder: string): Promise<Person> {
  const files = await sessionFilesIn(folder);
  const turns = new Map<string, TurnRef>();
  let damagedLines = 0;
  for (const file of files) {
    const tree = await readTree(file);
    damagedLines += tree.damagedLines;
    for (const [entryId, { time, message }] of tree.entries) {
      const prompt = promptOf(message);
      const key = `${entryId} ${time} ${prompt.slice(0, 100)}`;
      if (prompt && !turns.has(key)) turns.set(key, { file, entryId, time });
    }
  }
  return { folder, sessions: files.length, damagedLines, turns: [...turns.values()].sort((a, b) => a.time - b.time) };
}

/** Replays the prompts in time order, without look-ahead. Holds only the sessions that still have turns to come. */
export async function* replayTurns(person: Person, predictor = new Predictor()): AsyncGenerator<ReplayedTurn> {
  const lastTurns = new Map(person.turns.map((turn) => [turn.file, turn]));
  const trees = new Map<string, SessionTree>();
  for (const turn of person.turns) {
    const tree = trees.get(turn.file) ?? (await readTree(turn.file));
    if (lastTurns.get(turn.file) === turn) trees.delete(turn.file);
    else trees.set(turn.file, tree);
    const entry = tree.entries.get(turn.entryId);
    const prompt = promptOf(entry?.message);
    if (!entry || !prompt) continue;
    const messages = branchBefore(entry, tree);
    const context = turnContextOf(messages);
    predictor.project = openProject(tree.cwd).root;
    predictor.setTurn(context);
    yield { ...turn, cwd: tree.cwd, messages, prompt, predictor };
    predictor.learn(pastPrompt(prompt, context.reply, turn.time), predictor.project);
  }
}

function promptOf(message: Message | undefined): string {
  return message?.role === "user" ? typedPart(textOf(message)) : "";
}

function branchBefore(entry: Entry, { entries }: SessionTree): Message[] {
  const messages: Message[] = [];
  for (let at: Entry | undefined = entry; at?.parentId !== undefined; ) {
    at = entries.get(at.parentId);
    if (at?.message) messages.push(at.message);
  }
  return messages.reverse();
}

async function readTree(file: string): Promise<SessionTree> {
  const tree: SessionTree = { cwd: file, entries: new Map(), damagedLines: 0 };
  let previous: string | undefined;
  for await (const lines of readLines(file, 0, MAX_LINE_BYTES)) {
    for (const { bytes } of lines) {
      const fields = objectIn(bytes);
      if (fields?.type === "session") {
        if (typeof fields.cwd === "string") tree.cwd = fields.cwd;
        continue;
      }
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
      tree.entries.set(id, { parentId, time, message: isMessage ? (message as unknown as Message) : undefined });
      previous = id;
    }
  }
  return tree;
}

async function sessionFilesIn(folder: string): Promise<string[]> {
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
