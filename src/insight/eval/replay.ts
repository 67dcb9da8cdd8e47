import type { SessionMessageEntry } from "@mariozechner/pi-coding-agent";
import { Completer, type CompleterOptions } from "../../completion/completer.ts";
import { turnContextOf } from "../../conversation/digest.ts";
import { typedText } from "../../conversation/messages.ts";
import { pastPrompt } from "../../history/learnable.ts";
import { Learned } from "../../history/learned.ts";
import {
  branchBefore,
  listSessionFiles,
  readSessionTree,
  type SessionEntry,
  type SessionTree,
} from "../../history/session-file.ts";
import type { Withheld } from "../../history/withheld.ts";
import { openProject } from "../../store/project.ts";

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
  completer: Completer;
  learned: Learned;
}

/** For an evaluation whose requests may leave the machine. A session is left out whole, as its replies repeat its prompts. */
export interface Sending {
  withheld: Withheld;
  /** If given, only sessions in which every reply is this provider's. */
  provider?: string;
}

/** Finds the prompts in a folder of session files and its sub-folders. Rejects when it cannot be read. */
export async function surveyPerson(folder: string, sending?: Sending): Promise<Person> {
  return surveyFiles(folder, await listSessionFiles(folder), sending);
}

export async function surveyFiles(folder: string, files: string[], sending?: Sending): Promise<Person> {
  const turns = new Map<string, TurnRef>();
  let damagedLines = 0;
  for (const file of files) {
    const tree = await readSessionTree(file, sending);
    damagedLines += tree.damagedLines;
    if (sending && !maySend(tree, sending)) continue;
    for (const [entryId, { time, message }] of tree.entries) {
      const prompt = promptOf(message);
      const key = `${entryId} ${time} ${prompt.slice(0, 100)}`;
      if (prompt && !turns.has(key)) turns.set(key, { file, entryId, time });
    }
  }
  return { folder, sessions: files.length, damagedLines, turns: [...turns.values()].sort((a, b) => a.time - b.time) };
}

/** Replays the prompts in time order, without look-ahead. Holds only the sessions that still have turns to come. */
export async function* replayTurns(person: Person, options: CompleterOptions = {}): AsyncGenerator<ReplayedTurn> {
  const learned = new Learned();
  const completer = new Completer({ ...options, rareWords: learned.rareWords });
  const lastTurns = new Map(person.turns.map((turn) => [turn.file, turn]));
  const trees = new Map<string, SessionTree>();
  for (const turn of person.turns) {
    const tree = trees.get(turn.file) ?? (await readSessionTree(turn.file));
    if (lastTurns.get(turn.file) === turn) trees.delete(turn.file);
    else trees.set(turn.file, tree);
    const entry = tree.entries.get(turn.entryId);
    const prompt = promptOf(entry?.message);
    if (!entry || !prompt) continue;
    const messages = branchBefore(entry, tree);
    const context = turnContextOf(messages);
    const origin = { project: openProject(tree.cwd).mainRoot, session: turn.file };
    completer.setTurn(context, origin);
    yield { ...turn, cwd: tree.cwd, messages, prompt, completer, learned };
    // Whoever chose the sessions has decided who may see them.
    const past = { ...pastPrompt(prompt, context.reply, turn.time), provider: "" };
    if (past.text) learned.add(past, origin);
    completer.learn(past, origin.project);
  }
}

function maySend({ entries, reasonFor }: SessionTree, { provider }: Sending): boolean {
  const isAllowed = ({ message }: SessionEntry): boolean =>
    message?.role === "assistant" ? !provider || message.provider === provider : !reasonFor(message?.timestamp);
  return [...entries.values()].every(isAllowed);
}

function promptOf(message: Message | undefined): string {
  return message?.role === "user" ? typedText(message) : "";
}
