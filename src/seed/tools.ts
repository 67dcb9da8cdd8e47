import { lstat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import picomatch from "picomatch";
import * as z from "zod";
import { tokensOfFileBytes } from "../journal/usage.ts";
import { clip, clipStart } from "../safety/text.ts";
import { pageOf, readMasked, type Snapshot, search } from "./contents.ts";
import {
  admit,
  admitAll,
  admitName,
  Denial,
  locate,
  mayOpen,
  type Repository,
  resolveInside,
  type TextFile,
} from "./repository.ts";
import { describeIssues } from "./schema.ts";

const DEFAULT_READ_BYTES = 32_768;
const MAX_READ_BYTES = 65_536;
const MIN_READ_BYTES = 200;
const MAX_LISTING_BYTES = 6000;
const MAX_ENTRIES = 150;
const MAX_HITS = 50;
const PATHS_PER_SLICE = 5000;

interface ToolContext {
  repository: Repository;
  /** The most that the result may hold. */
  maxBytes: number;
  /** Each file as the model first saw it, so that an edit made during the run still counts as a change. */
  seen: Map<string, Snapshot>;
  signal: AbortSignal;
}

export interface SeederTool {
  name: string;
  description: string;
  parameters: z.ZodType;
  /** Rejects with a Denial, or with an error for the model to read. */
  run(args: unknown, context: ToolContext): Promise<string>;
}

const folder = z.string().max(1000).default(".").describe("Relative to the repository root.");
const pattern = z.string().min(1).max(300);

export const TOOLS: SeederTool[] = [
  tool("ls", "List a folder. Each file that you may read shows what that costs.", { path: folder }, ls),
  tool("find", "Find files by glob, such as *.md or docs/**/design*. Ignores case.", { pattern, path: folder }, find),
  tool(
    "grep",
    "Find lines in the files that you may read, by JavaScript regular expression. Ignores case.",
    { pattern, path: folder },
    grep,
  ),
  tool(
    "read",
    "Read a text file.",
    {
      path: z.string().max(1000),
      offset: z.int().min(0).default(0).describe("The first byte."),
      limit: z.int().min(1).default(DEFAULT_READ_BYTES).describe(`Bytes, at most ${MAX_READ_BYTES}.`),
    },
    read,
  ),
];

function tool<S extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: S,
  run: (args: z.output<z.ZodObject<S>>, context: ToolContext) => Promise<string>,
): SeederTool {
  const parameters = z.object(shape);
  return {
    name,
    description,
    parameters,
    async run(args, context) {
      // Some models send null for an argument that they mean to leave out.
      const given = Object.entries(args ?? {}).filter(([, value]) => value !== null);
      const parsed = parameters.safeParse(Object.fromEntries(given));
      if (!parsed.success) throw new Error(describeIssues(parsed.error));
      return run(parsed.data, context);
    },
  };
}

async function ls(args: { path: string }, { repository, maxBytes }: ToolContext): Promise<string> {
  const { prefix, paths } = await scope(repository, args.path);
  const folders = new Map<string, number>();
  const files: string[] = [];
  await forEachPath(paths, (path) => {
    const name = path.slice(0, path.indexOf("/", prefix.length) + 1);
    if (!name) files.push(path);
    else if (folders.size <= MAX_ENTRIES || folders.has(name)) folders.set(name, (folders.get(name) ?? 0) + 1);
  });
  const fileLines = await describeFiles(repository, files.slice(0, MAX_ENTRIES).sort());
  const folderLines: string[] = [];
  for (const name of [...folders.keys()].sort()) {
    // Git's index still names a folder that was deleted, or replaced by a link.
    const stats = await lstat(resolve(repository.root, name)).catch(() => undefined);
    if (stats?.isDirectory()) folderLines.push(`${name} (${folders.get(name)} files)`);
  }
  // The end is what gets cut, and a crowd of files must not hide the folders.
  const lines = files.length > MAX_ENTRIES / 2 ? [...folderLines, ...fileLines] : [...fileLines, ...folderLines];
  return listing(lines, files.length > MAX_ENTRIES || folders.size > MAX_ENTRIES, maxBytes);
}

async function find(args: { pattern: string; path: string }, context: ToolContext): Promise<string> {
  const { repository, signal } = context;
  const { paths } = await scope(repository, args.path);
  const glob = /[*?[{]/.test(args.pattern) ? args.pattern : `*${args.pattern}*`;
  const names = picomatch.makeRe(`**/${glob.replace(/^\.?\//, "")}`, { dot: true, nocase: true });
  const { hits, timedOut } = await search({ root: repository.root, paths, names, limit: MAX_ENTRIES }, signal);
  const files = await describeFiles(
    repository,
    hits.map((hit) => hit.path),
  );
  if (timedOut && files.length === 0) throw new Error("the search took too long; use a simpler pattern");
  return listing(files, timedOut || hits.length === MAX_ENTRIES, context.maxBytes);
}

async function grep(args: { pattern: string; path: string }, context: ToolContext): Promise<string> {
  const { repository, signal } = context;
  const content = new RegExp(args.pattern.replace(/^\(\?i\)/, ""), "i");
  const { prefix, paths: listed } = await scope(repository, args.path);
  if (repository.files.has(prefix)) await admit(repository, prefix);
  // Not only the hits are filtered: how many there are, and how long they take, would tell of the other files.
  const paths: string[] = [];
  await forEachPath(listed, (path) => mayOpen(repository, path) && paths.push(path));
  if (prefix && paths.length === 0) throw new Denial("refused", "holds no file that may be read");
  const { hits, timedOut } = await search({ root: repository.root, paths, content, limit: MAX_HITS }, signal);
  const files = await admitAll(repository, [...new Set(hits.map((hit) => hit.path))]);
  const lines = hits
    .filter((hit) => files.some((file) => file.path === hit.path))
    .map(({ path, line, before, from }) => `${path}:${line}: ${clipStart(before, 80)}${clip(from, 140)}`);
  if (timedOut && lines.length === 0) throw new Error("the search took too long; use a simpler pattern or a subfolder");
  return listing(lines, timedOut || hits.length === MAX_HITS, context.maxBytes);
}

async function read(args: { path: string; offset: number; limit: number }, context: ToolContext): Promise<string> {
  const file = await admit(context.repository, args.path);
  const { text, snapshot } = await readMasked(file, context.signal);
  if (!context.seen.has(file.path)) context.seen.set(file.path, snapshot);
  const limit = Math.min(Math.max(args.limit, MIN_READ_BYTES), MAX_READ_BYTES, context.maxBytes);
  return pageOf(text, args.offset, limit);
}

/** The files under a folder, or the one file that the path names. */
async function scope(repository: Repository, spelling: string): Promise<{ prefix: string; paths: string[] }> {
  const { root, files } = repository;
  const path = locate(root, await resolveInside(root, join(root, locate(root, spelling))));
  if (files.has(path)) return { prefix: path, paths: [(await admitListed(repository, path)).path] };
  const prefix = path && `${path}/`;
  const paths: string[] = [];
  await forEachPath(files, (file) => file.startsWith(prefix) && paths.push(file));
  if (path && paths.length === 0) throw new Denial("refused", "holds nothing that git tracks and you may see");
  return { prefix, paths };
}

async function forEachPath(paths: Iterable<string>, visit: (path: string) => unknown): Promise<void> {
  let count = 0;
  for (const path of paths) {
    visit(path);
    if (++count % PATHS_PER_SLICE === 0) await yieldToEventLoop();
  }
  await yieldToEventLoop();
}

/** A line for each file that may be shown: its name and, if it may be read, what that costs. */
async function describeFiles(repository: Repository, paths: string[]): Promise<string[]> {
  const lines: string[] = [];
  for (const path of paths) {
    const file = await admitListed(repository, path).catch(() => undefined);
    if (!file) continue;
    const tokens = tokensOfFileBytes(Math.min(file.size, DEFAULT_READ_BYTES));
    lines.push(path + (mayOpen(repository, path) ? ` (${tokens} tokens)` : ""));
  }
  return lines;
}

function admitListed(repository: Repository, path: string): Promise<TextFile> {
  return mayOpen(repository, path) ? admit(repository, path) : admitName(repository, path);
}

function listing(lines: string[], isPartial: boolean, maxBytes: number): string {
  const more = "[There is more. Narrow the path or the pattern.]";
  let room = Math.min(maxBytes, MAX_LISTING_BYTES) - more.length;
  const kept = lines.filter((line) => {
    room -= Buffer.byteLength(line) + 1;
    return room >= 0;
  });
  return [...kept, ...(isPartial || kept.length < lines.length ? [more] : [])].join("\n") || "Nothing found.";
}
