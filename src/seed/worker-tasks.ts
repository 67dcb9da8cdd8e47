// What would stall pi: masking a large file, and running a model's pattern, which may never end.
import { closeSync, constants, lstatSync, openSync, readSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { redact } from "../safety/secrets.ts";
import { plainText } from "../safety/text.ts";

const MAX_FILE_BYTES = 2 ** 20;
const HITS_PER_FILE = 5;
const CONTEXT_CHARS = 200;

export interface Search {
  root: string;
  /** Keeps the paths that match. */
  names?: RegExp;
  /** With it, a hit is a matching line; without, a path. */
  content?: RegExp;
  limit: number;
}

export interface Hit {
  path: string;
  line: number;
  /** The masked line before the match, and from the match on. */
  before: string;
  from: string;
}

export function* masked(bytes: Uint8Array): Generator<Uint8Array> {
  yield Buffer.from(redact(plainText(Buffer.from(bytes).toString())));
}

/** Shallow paths first. A batch is paths with NUL between them. */
export function* hits({ root, batches, names, content, limit }: Search & { batches: string[] }): Generator<Hit> {
  const byDepth: string[][] = [];
  for (const path of batches.flatMap((batch) => batch.split("\0"))) {
    if (!path || (names && !names.test(path))) continue;
    const depth = path.split("/").length;
    byDepth[depth] ??= [];
    byDepth[depth].push(path);
  }
  const readText = textReader();
  let count = 0;
  for (const path of byDepth.flatMap((paths) => paths.sort())) {
    for (const hit of content
      ? matchingLines(readText(join(root, path)), content)
      : [{ line: 0, before: "", from: "" }]) {
      yield { path, ...hit };
      if (++count === limit) return;
    }
  }
}

/** Searches the masked text, so that a match inside a secret is no hit. Masking a file with no match is skipped. */
function* matchingLines(raw: string, content: RegExp): Generator<Omit<Hit, "path">> {
  if (!raw.split(/\r?\n/).some((line) => content.test(line))) return;
  let found = 0;
  for (const [index, line] of redact(plainText(raw)).split("\n").entries()) {
    const at = line.search(content);
    if (at < 0) continue;
    const before = line.slice(Math.max(0, at - CONTEXT_CHARS), at).trimStart();
    yield { line: index + 1, before, from: line.slice(at, at + CONTEXT_CHARS) };
    if (++found === HITS_PER_FILE) return;
  }
}

/** Reads the start of a text file that no link leads to. Anything else is empty. */
function textReader(): (file: string) => string {
  const buffer = Buffer.allocUnsafe(MAX_FILE_BYTES);
  const isReal = new Map<string, boolean>();
  return (file) => {
    try {
      const folder = dirname(file);
      if (!isReal.has(folder)) isReal.set(folder, realpathSync(folder) === folder);
      if (!isReal.get(folder) || !lstatSync(file).isFile()) return "";
      const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
      try {
        const start = buffer.subarray(0, readSync(descriptor, buffer));
        return start.includes(0) ? "" : start.toString();
      } finally {
        closeSync(descriptor);
      }
    } catch {
      return "";
    }
  };
}
