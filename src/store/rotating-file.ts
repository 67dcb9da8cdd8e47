import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { createBatch } from "./async.ts";
import { codeOf, type StateFolder } from "./state-folder.ts";

export interface Rotation {
  name: string;
  fileBytes: number;
  /** The most that rotated files may hold together. */
  keptBytes: number;
}

export interface RotatingFile {
  append(record: object): void;
  flush(): Promise<void>;
}

/**
 * An NDJSON file that several processes append to. Each rotation takes a name of its own, so two at once
 * overwrite nothing and no lock is needed.
 */
export function openRotatingFile(folder: StateFolder, rotation: Rotation): RotatingFile {
  let pending = "";
  let mayBeTorn = false;
  const batch = createBatch(write, (error) => folder.report(error));

  async function write(): Promise<void> {
    if (pending === "") return;
    const text = mayBeTorn ? `\n${pending}` : pending;
    pending = "";
    mayBeTorn = true;
    await folder.append(rotation.name, text);
    mayBeTorn = false;
    if (((await folder.size(rotation.name)) ?? 0) > rotation.fileBytes) await rotate(folder, rotation);
  }

  return {
    append(record) {
      pending += `${JSON.stringify(record)}\n`;
      batch.schedule();
    },
    flush: batch.flush,
  };
}

/** The file's rotated parts, oldest first, then the file itself. */
export async function partsOf(folder: StateFolder, name: string): Promise<string[]> {
  const { dir, name: stem, ext } = posix.parse(name);
  const rotated = new RegExp(`^${stem}\\.\\d{13}-[\\da-f]{8}\\${ext}$`);
  const entries = await folder.list(dir);
  const parts = entries.filter((entry) => entry.isFile() && rotated.test(entry.name));
  return [...parts.map((entry) => posix.join(dir, entry.name)).sort(), name];
}

async function rotate(folder: StateFolder, { name, keptBytes }: Rotation): Promise<void> {
  const { dir, name: stem, ext } = posix.parse(name);
  // Empty when another process has just rotated it.
  const start = await folder.start(name, 5);
  const isTheirs = !'{"v":'.startsWith(start) && !(await folder.size(`${name}.original`));
  const to = isTheirs ? `${name}.original` : posix.join(dir, `${stem}.${Date.now()}-${randomUUID().slice(0, 8)}${ext}`);
  await folder.rename(name, to).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  let total = 0;
  for (const part of (await partsOf(folder, name)).slice(0, -1).reverse()) {
    total += (await folder.size(part)) ?? 0;
    if (total > keptBytes) await folder.remove(part);
  }
}
