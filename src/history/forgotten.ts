import { oneLine } from "../safety/text.ts";
import { readNdjson } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { PastPrompt } from "./learnable.ts";

const FILE = "forgotten.ndjson";
const MAX_BYTES = 16 * 1024 * 1024;
const BASE = 0x01000193;

/** Something that the user asked to forget. It keeps a short hash of the text, never the text. */
export interface Forgetting {
  v: 1;
  /** Prompts typed after this are learned again. */
  at: number;
  /** `prompt`: the prompts that are this text. `text`: all that holds it. */
  kind: "prompt" | "text";
  length: number;
  hash: number;
}

/** Case, spacing and the way an accent is encoded do not count, in searching as in forgetting. */
export function searchable(text: string): string {
  return oneLine(text).normalize().toLowerCase();
}

export function forgettingOf(kind: Forgetting["kind"], text: string): Forgetting {
  const wanted = searchable(text);
  return { v: 1, at: Date.now(), kind, length: wanted.length, hash: hashOf(wanted) };
}

/** Oldest first. The file only grows. */
export async function readForgotten(userFolder: StateFolder): Promise<Forgetting[]> {
  const forgotten: Forgetting[] = [];
  await readNdjson((await userFolder.read(FILE, MAX_BYTES)) ?? Buffer.alloc(0), (row) => {
    if ([row.at, row.length, row.hash].every(Number.isInteger)) forgotten.push(row as unknown as Forgetting);
  });
  return forgotten;
}

export function storeForgetting(userFolder: StateFolder, forgetting: Forgetting): Promise<void> {
  // The leading newline ends a line that a crash left torn.
  return userFolder.append(FILE, `\n${JSON.stringify(forgetting)}\n`);
}

/** `time` is when the text was typed. */
export function isForgotten(forgotten: readonly Forgetting[], text: string, time = 0): boolean {
  if (forgotten.length === 0) return false;
  const line = searchable(text);
  return forgotten.some(
    (each) => time <= each.at && (each.kind === "text" || each.length === line.length) && holds(line, each),
  );
}

/** A reply without the lines that hold forgotten text, whenever the agent wrote them. */
export function withoutForgotten(forgotten: readonly Forgetting[], reply: string): string {
  const texts = forgotten.filter(({ kind }) => kind === "text");
  if (!isForgotten(texts, reply)) return reply;
  const rest = reply
    .split("\n")
    .filter((line) => !isForgotten(texts, line))
    .join("\n");
  return isForgotten(texts, rest) ? "" : rest;
}

/** Undefined when the prompt itself is forgotten. */
export function afterForgetting<Prompt extends PastPrompt>(
  forgotten: readonly Forgetting[],
  prompt: Prompt,
): Prompt | undefined {
  if (isForgotten(forgotten, prompt.text, prompt.time)) return undefined;
  const reply = withoutForgotten(forgotten, prompt.reply);
  return reply === prompt.reply ? prompt : { ...prompt, reply };
}

function hashOf(text: string): number {
  let hash = 0;
  for (let at = 0; at < text.length; at++) hash = (Math.imul(hash, BASE) + text.charCodeAt(at)) | 0;
  return hash;
}

/** Rabin–Karp: the hash of each stretch of that length follows from the one before. */
function holds(line: string, { length, hash: wanted }: Forgetting): boolean {
  let [hash, power] = [0, 1];
  for (let at = 0; at < line.length; at++) {
    hash = (Math.imul(hash, BASE) + line.charCodeAt(at)) | 0;
    if (at < length) power = Math.imul(power, BASE);
    else hash = (hash - Math.imul(power, line.charCodeAt(at - length))) | 0;
    if (hash === wanted && at + 1 >= length) return true;
  }
  return false;
}
