// How far a file has moved since the seed was written. No copy of it is kept: git has its text at the seed's commit.

import { createHash } from "node:crypto";
import { posix } from "node:path";
import { UNSPACED_SCRIPTS } from "../history/tokens.ts";
import { excerpt } from "../safety/secrets.ts";
import { clip } from "../safety/text.ts";
import { gitBytes } from "../store/git.ts";
import { joinWithin, sectionsOf } from "./background.ts";
import { PROSE } from "./documents.ts";
import { maskedStart, START_BYTES } from "./repository.ts";
import type { KeyFile, Seed } from "./schema.ts";

// Scripts written without spaces count two characters as a word.
const WORD = new RegExp(String.raw`[${UNSPACED_SCRIPTS}]{1,2}|[^\s\p{P}\p{S}${UNSPACED_SCRIPTS}]+`, "gu");
const FEWEST_WORDS = 5;
const PROSE_WORDS = 20;
const CHANGE_CHARS = 600;

/** A key file that differs from what the seed was drawn from, or a new document. Its texts are not masked yet. */
export interface Change {
  path: string;
  kind: "changed" | "deleted" | "new";
  /** The text at the seed's commit. */
  before?: Buffer;
  after?: Buffer;
  /** The hash that the seed has for it. */
  hash?: string;
}

export interface SeedChange {
  field: string;
  before?: string;
  after?: string;
}

export function fileHashOf(content: Buffer): string {
  return `sha256:${createHash("sha256").update(content).digest("hex")}`;
}

/** A file's text at a commit, or none if git lacks either. Unlike `git diff`, this runs no program of git's config. */
export async function textAt(
  root: string,
  commit: string | undefined,
  path: string,
  signal: AbortSignal,
): Promise<Buffer> {
  return (commit && (await gitBytes(root, ["cat-file", "blob", `${commit}:${path}`], signal))) || Buffer.alloc(0);
}

/** The words added and removed. White space, punctuation, case and moved text count for nothing. */
export function wordsBetween(before: Buffer, after: Buffer): number {
  const [old, now] = [wordsOf(before), wordsOf(after)];
  return surplus(old, now).length + surplus(now, old).length;
}

/** Prose states intent, and a few sentences can change it. Code changes all day, and only a rewrite does. */
export function isMaterial({ path, uncommittedWords = 0 }: KeyFile, committed: Buffer, now: Buffer): boolean {
  const size = Math.max(wordsOf(committed).length, uncommittedWords);
  const isProse = PROSE.test(path) || posix.extname(path) === "";
  const needed = isProse ? Math.min(PROSE_WORDS, size * 0.15) : Math.max(PROSE_WORDS, size * 0.4);
  // The seed already knows of the edits that were not committed when it was written.
  return Math.abs(wordsBetween(committed, now) - uncommittedWords) >= Math.max(FEWEST_WORDS, needed);
}

/** The lines added and removed, masked, in at most `maxChars`. */
export async function describeChanges(changes: Change[], maxChars: number): Promise<string> {
  const diffs: string[] = [];
  for (const { path, kind, before, after, hash } of changes) {
    const [old, now] = [await linesOf(before), await linesOf(after)];
    // Committed lines that the seed never saw may have been taken out so that no model would.
    const removed = before && fileHashOf(before) === hash ? surplus(old, now).map((line) => `- ${line}`) : [];
    // Added lines lead, because the end is what gets cut.
    diffs.push([`${path} (${kind})`, ...surplus(now, old).map((line) => `+ ${line}`), ...removed].join("\n"));
  }
  return joinWithin(diffs, maxChars);
}

/** What a run changed, by section. Of a list, only the items that were removed and added. */
export function seedChanges(before: Seed | undefined, after: Seed): SeedChange[] {
  const [old, now] = [before ? itemsOf(before) : {}, itemsOf(after)];
  const only = (a: string[] = [], b: string[] = []) => clip(surplus(a, b).join("; "), CHANGE_CHARS) || undefined;
  return Object.keys({ ...now, ...old })
    .map((field) => ({ field, before: only(old[field], now[field]), after: only(now[field], old[field]) }))
    .filter((change) => change.before || change.after);
}

function itemsOf(seed: Seed): Record<string, string[]> {
  const sections = sectionsOf(seed).map(([label, content]) => [label, [content].flat()]);
  return { ...Object.fromEntries(sections), "Key files": seed.keyFiles.map((file) => excerpt(file.path, 200)) };
}

function wordsOf(text: Buffer): string[] {
  return text.toString("utf8", 0, START_BYTES).toLowerCase().match(WORD) ?? [];
}

async function linesOf(text: Buffer | undefined): Promise<string[]> {
  return (text && (await maskedStart(text)).match(/\S(?:.*\S)?/g)) ?? [];
}

/** The items of `a` that `b` does not have. Linear, where a true diff is quadratic on a rewrite. */
function surplus(a: string[], b: string[]): string[] {
  const counts = new Map<string, number>();
  for (const item of b) counts.set(item, (counts.get(item) ?? 0) + 1);
  return a.filter((item) => {
    const left = counts.get(item) ?? 0;
    if (left > 0) counts.set(item, left - 1);
    return left === 0;
  });
}
