import { join } from "node:path";
import * as z from "zod";
import { tokensOfFileBytes } from "../journal/usage.ts";
import { clip, clipStart } from "../safety/text.ts";
import { filesWhere, rootFirst } from "./documents.ts";
import {
  admit,
  admitFolder,
  admitName,
  Denial,
  maskedStart,
  mayOpen,
  type Repository,
  readBytes,
  resolveInside,
  START_BYTES,
} from "./repository.ts";
import { parseArguments } from "./schema.ts";

const DEFAULT_READ_BYTES = 32_768;
const MIN_READ_BYTES = 200;
const FOOTER_BYTES = 80;
const MAX_LISTING_BYTES = 6000;
const HITS_PER_FILE = 5;
const SEARCH_MS = 5000;
const MORE = "[There is more. Narrow the path or the pattern.]";

interface ToolContext {
  repository: Repository;
  /** The most that the result may hold. */
  maxBytes: number;
  /** Each file as the model first saw it, so that an edit made during the run still counts as a change. */
  seen: Map<string, Buffer>;
  signal: AbortSignal;
}

interface SeederTool {
  name: string;
  description: string;
  parameters: z.ZodType;
  /** Rejects with a Denial, or with an error for the model to read. */
  run(args: object, context: ToolContext): Promise<string>;
}

const folder = z.object({ path: z.string().max(1000).default(".").describe("Relative to the repository root.") });
const search = folder.extend({
  pattern: z.string().min(1).max(300).describe("Plain text in any case, where * is any text and | means or."),
});
const page = z.object({
  path: z.string().max(1000),
  offset: z.int().min(0).default(0).describe("The first byte."),
  limit: z.int().min(1).default(DEFAULT_READ_BYTES).describe("Bytes."),
});

export const TOOLS: SeederTool[] = [
  tool("ls", "List a folder. Each file that you may read shows what that costs.", folder, ls),
  tool("find", "Find files by a part of their path, such as docs/*.md.", search, find),
  tool("grep", "Find lines in the files that you may read.", search, grep),
  tool("read", `Read a text file, up to its first ${START_BYTES} bytes.`, page, read),
];

function tool<Args>(
  name: string,
  description: string,
  parameters: z.ZodType<Args>,
  run: (args: Args, context: ToolContext) => Promise<string>,
): SeederTool {
  return {
    name,
    description,
    parameters,
    run: async (args, context) => run(parseArguments(parameters, args), context),
  };
}

async function ls({ path }: z.output<typeof folder>, context: ToolContext): Promise<string> {
  const { repository } = context;
  const { prefix, paths } = await admitFolder(repository, path);
  const folders = new Map<string, number>();
  const files = await filesWhere(paths, (file) => {
    const name = file.slice(0, file.indexOf("/", prefix.length) + 1);
    if (name) folders.set(name, (folders.get(name) ?? 0) + 1);
    return !name;
  });
  // Folders lead, because the end is what gets cut.
  return listing([...folders.keys(), ...files], context, async (name) => {
    if (!folders.has(name)) return describeFile(repository, name);
    // Git's index still names a folder that was deleted, or replaced by a link.
    await resolveInside(repository.root, join(repository.root, name));
    return [`${name} (${folders.get(name)} files)`];
  });
}

async function find({ path, pattern }: z.output<typeof search>, context: ToolContext): Promise<string> {
  const { paths } = await admitFolder(context.repository, path);
  const positionIn = matcher(pattern);
  const found = await filesWhere(paths, (file) => positionIn(file) >= 0);
  return listing(await rootFirst(found), context, (file) => describeFile(context.repository, file));
}

async function grep({ path, pattern }: z.output<typeof search>, context: ToolContext): Promise<string> {
  const { repository } = context;
  const { prefix, paths } = await admitFolder(repository, path);
  const readable = await filesWhere(paths, (file) => mayOpen(repository, file));
  if (prefix && readable.length === 0) throw new Denial("refused", "holds no file that may be read");
  const positionIn = matcher(pattern);
  return listing(await rootFirst(readable), context, async (file) => {
    const bytes = await readBytes(await admit(repository, file), 4 * START_BYTES);
    if (positionIn(bytes.toString()) < 0) return [];
    // The masked text is searched, so that a match inside a secret is no hit.
    const hits = (await maskedStart(bytes)).split("\n").flatMap((line, index) => {
      const at = positionIn(line);
      if (at < 0) return [];
      return `${file}:${index + 1}: ${clipStart(line.slice(0, at).trimStart(), 80)}${clip(line.slice(at), 140)}`;
    });
    return hits.slice(0, HITS_PER_FILE);
  });
}

async function read({ path, offset, limit }: z.output<typeof page>, context: ToolContext): Promise<string> {
  const file = await admit(context.repository, path);
  const bytes = await readBytes(file);
  if (!context.seen.has(file.path)) context.seen.set(file.path, bytes);
  const text = Buffer.from(await maskedStart(bytes));
  const room = Math.min(Math.max(limit, MIN_READ_BYTES), context.maxBytes);
  const start = characterStart(text, offset);
  if (text.length - start <= room) return text.toString("utf8", start) || "[There is no more.]";
  const end = characterStart(text, start + room - FOOTER_BYTES);
  return `${text.toString("utf8", start, end)}\n[${text.length} bytes in all. Continue with offset ${end}.]`;
}

function characterStart(bytes: Buffer, position: number): number {
  return ((bytes[position] ?? 0) & 0xc0) === 0x80 ? characterStart(bytes, position - 1) : position;
}

/** Gives a pattern's position in a text, or -1. A model's regular expression could run for ever, and this cannot. */
function matcher(pattern: string): (text: string) => number {
  const choices = pattern.toLowerCase().split("|");
  // Models write `.*` and `**/` for `*`, out of habit.
  const sequences = choices.map((choice) => choice.split(/\.?\*+\/?/));
  return (text) => {
    const lower = text.toLowerCase();
    const found = sequences.find((parts) => {
      let from = 0;
      return parts.every((part) => {
        const at = lower.indexOf(part, from);
        from = at + part.length;
        return at >= 0;
      });
    });
    return found ? lower.indexOf(found.find(Boolean) ?? "") : -1;
  };
}

/** A file's name and, if it may be read, what that costs. Rejects for a file that may not be shown. */
async function describeFile(repository: Repository, path: string): Promise<string[]> {
  if (!mayOpen(repository, path)) return [(await admitName(repository, path)).path];
  const { size } = await admit(repository, path);
  return [`${path} (${tokensOfFileBytes(Math.min(size, DEFAULT_READ_BYTES))} tokens)`];
}

/** The lines for each path, until the room or the time is used up. A path that is refused has none. */
async function listing(
  paths: string[],
  { maxBytes, signal }: ToolContext,
  linesOf: (path: string) => Promise<string[]>,
): Promise<string> {
  const deadline = Date.now() + SEARCH_MS;
  const lines: string[] = [];
  let room = Math.min(maxBytes, MAX_LISTING_BYTES) - MORE.length;
  for (const path of paths) {
    if (signal.aborted || Date.now() > deadline) return [...lines, MORE].join("\n");
    for (const line of await linesOf(path).catch(() => [])) {
      room -= Buffer.byteLength(line) + 1;
      if (room < 0) return [...lines, MORE].join("\n");
      lines.push(line);
    }
  }
  return lines.join("\n") || "Nothing found.";
}
