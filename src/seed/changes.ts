import { posix } from "node:path";
import { excerpt } from "../safety/secrets.ts";
import { clip } from "../safety/text.ts";
import { sectionsOf } from "./background.ts";
import { PROSE } from "./documents.ts";
import type { Seed } from "./schema.ts";

// Scripts written without spaces count two characters as a word.
const WORD = /[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|[^\s\x21-\x2f\x3a-\x40\x5b-\x60\x7b-\x7e\u0e00-\u0e7f\u3000-\u9fff]+/g;
const FEWEST_WORDS = 5;
const PROSE_WORDS = 20;
const CHANGE_CHARS = 600;

/** How a key file or a new document differs from what the seed was drawn from. */
export interface Change {
  path: string;
  kind: "changed" | "deleted" | "new";
  /** Undefined when the earlier text is not known. */
  before?: string;
  after?: string;
}

export interface SeedChange {
  field: string;
  before?: string;
  after?: string;
}

/**
 * Counts words added and removed, so that white space, punctuation, case and moved text count for nothing.
 * Prose states intent, and a few sentences can change it. Code changes all day, and only a rewrite does.
 */
export function isMaterial({ path, before, after }: Change): boolean {
  if (before === undefined || after === undefined) return true;
  const [old, now] = [lowerCaseWords(before), lowerCaseWords(after)];
  const removed = surplus(old, now).length;
  const added = now.length - (old.length - removed);
  const isProse = PROSE.test(path) || posix.extname(path) === "";
  const needed = isProse ? Math.min(PROSE_WORDS, old.length * 0.15) : Math.max(PROSE_WORDS, old.length * 0.4);
  return removed + added >= Math.max(FEWEST_WORDS, needed);
}

/** The lines removed and added, in at most `maxChars`. Each file gets a fair share. */
export function describeChanges(changes: Change[], maxChars: number): string {
  const diffs = changes.map(diffOf).sort((a, b) => a.length - b.length);
  let room = maxChars;
  const shares = diffs.map((diff, index) => {
    const share = clip(diff, Math.floor(room / (diffs.length - index)) - 1);
    room -= share.length + 1;
    return share;
  });
  return shares.filter(Boolean).join("\n");
}

/** What a run changed, by section. Of a list, only the items that were removed and added. */
export function seedChanges(before: Seed | undefined, after: Seed): SeedChange[] {
  const [old, now] = [itemsOf(before), itemsOf(after)];
  const summary = (a: string[] = [], b: string[] = []) => clip(surplus(a, b).join("; "), CHANGE_CHARS) || undefined;
  return [...new Set([...now.keys(), ...old.keys()])]
    .map((field) => ({
      field,
      before: summary(old.get(field), now.get(field)),
      after: summary(now.get(field), old.get(field)),
    }))
    .filter((change) => change.before || change.after);
}

function itemsOf(seed: Seed | undefined): Map<string, string[]> {
  if (!seed) return new Map();
  const items = new Map(sectionsOf(seed).map(([label, content]) => [label, [content].flat()]));
  return items.set(
    "Key files",
    seed.keyFiles.map((file) => excerpt(file.path, 200)),
  );
}

function diffOf({ path, kind, before, after }: Change): string {
  const title = `${path} (${kind})`;
  if (kind === "changed" && before === undefined) return `${title}: the earlier text is not known, so read it`;
  const [old, now] = [linesOf(before), linesOf(after)];
  const added = surplus(now, old).map((line) => `+ ${line}`);
  const removed = surplus(old, now).map((line) => `- ${line}`);
  // Added lines lead, because the end is what gets cut.
  return [title, ...added, ...removed].join("\n");
}

function lowerCaseWords(text: string): string[] {
  return text.toLowerCase().match(WORD) ?? [];
}

function linesOf(text = ""): string[] {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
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
