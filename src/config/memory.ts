import { z } from "zod";
import type { Project } from "../store/project.ts";
import { withLock } from "./files.ts";
import type { Key, Value } from "./keys.ts";

export const MEMORY_FILE = "remembered.json";
const VERSION = 1;
const MAX_BYTES = 4 * 1024 * 1024;

const stored = z.object({
  v: z.literal(VERSION),
  /** By project root: `key=value`. */
  confirmed: z.record(z.string(), z.array(z.string())),
  /** Notices that are given once and never again. */
  told: z.array(z.string()),
});
type Stored = z.output<typeof stored>;

/** What the user's folder remembers for one project. It lives there because a clone cannot write to it. */
export interface Memory {
  confirmed: string[];
  told: string[];
}

export function confirmation(key: Key, value: Value): string {
  return `${key.name}=${JSON.stringify(value)}`;
}

export async function recall(project: Project): Promise<Memory> {
  const all = await read(project);
  if (!all) throw new Error(`${project.userFolder.path(MEMORY_FILE)} is damaged; /suggester trust starts a new one`);
  return { confirmed: all.confirmed[project.root] ?? [], told: all.told };
}

export async function remember(project: Project, more: Partial<Memory>): Promise<void> {
  const folder = project.userFolder;
  await withLock(folder, MEMORY_FILE, async () => {
    const found = await read(project);
    if (!found) await folder.setAside(MEMORY_FILE);
    const all = found ?? nothing();
    if (more.confirmed) all.confirmed[project.root] = union(all.confirmed[project.root] ?? [], more.confirmed);
    if (more.told) all.told = union(all.told, more.told);
    const text = `${JSON.stringify(all, null, 2)}\n`;
    if (Buffer.byteLength(text) > MAX_BYTES)
      throw new Error(`${folder.path(MEMORY_FILE)} is full (${MAX_BYTES} bytes)`);
    await folder.write(MEMORY_FILE, text);
  });
}

/** Undefined when the file is damaged. */
async function read({ userFolder }: Project): Promise<Stored | undefined> {
  const bytes = await userFolder.read(MEMORY_FILE, MAX_BYTES);
  if (!bytes) return nothing();
  let json: unknown;
  try {
    json = JSON.parse(new TextDecoder().decode(bytes));
  } catch {
    return undefined;
  }
  if (z.object({ v: z.number().gt(VERSION) }).safeParse(json).success) {
    throw new Error(`${userFolder.path(MEMORY_FILE)} is from a newer release; update pi-suggester`);
  }
  return stored.safeParse(json).data;
}

function nothing(): Stored {
  return { v: VERSION, confirmed: {}, told: [] };
}

function union(old: string[], added: string[]): string[] {
  return [...new Set([...old, ...added])];
}
