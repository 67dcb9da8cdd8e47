import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { createBatch, createQueue } from "./async.ts";
import { type Fields, readNdjson } from "./ndjson.ts";
import type { StateFolder } from "./state-folder.ts";

export interface LogFile {
  name: string;
  /** A larger file is not read. With `partBytes`, the oldest parts are deleted to stay within it. */
  maxBytes: number;
  /** The size at which the file becomes a part, and a new one begins. Without it, no row is ever lost. */
  partBytes?: number;
}

/**
 * An NDJSON file that several processes append to. It needs no lock: rows go in with one write, a torn line costs only
 * itself, and each part takes a name of its own.
 */
export class Log {
  private readonly folder: StateFolder;
  private readonly file: LogFile;
  private readonly enqueue = createQueue();
  private readSize = 0;
  /** Set while `appendKnown` writes. */
  private sizeWhenWritten: number | undefined;
  private readonly pending: object[] = [];
  private readonly batch = createBatch(() => this.append(this.pending.splice(0)).catch(this.folder.report));
  /** Writes what was added. Never rejects. */
  readonly flush = this.batch.flush;

  constructor(folder: StateFolder, file: LogFile) {
    this.folder = folder;
    this.file = file;
  }

  /** Writes the row a moment from now. A failure is reported. */
  add(row: object): void {
    this.pending.push(row);
    this.batch.schedule();
  }

  /** Writes the rows now, or rejects. */
  async append(rows: object[]): Promise<void> {
    if (rows.length === 0) return;
    const { name, partBytes } = this.file;
    await this.folder.append(name, linesOf(rows));
    if (partBytes && ((await this.folder.size(name)) ?? 0) > partBytes) await this.rotate();
  }

  /** Like `append`, for rows that the caller knows already: `refresh` neither waits for them nor reads them back. */
  async appendKnown(rows: object[]): Promise<void> {
    const before = this.readSize;
    const after = before + Buffer.byteLength(linesOf(rows));
    this.sizeWhenWritten = after;
    await this.append(rows).finally(() => (this.sizeWhenWritten = undefined));
    if (this.readSize === before) this.readSize = after;
  }

  /**
   * Gives each row to `take`, oldest first, and resolves to the number of damaged lines, as `readNdjson` does.
   * Rejects when a file cannot be read.
   */
  async read(take: (row: Fields) => unknown): Promise<number> {
    const { name, maxBytes, partBytes } = this.file;
    // A cloned project's files could be of any size. Rotation leaves less than this.
    let room = partBytes ? 2 * maxBytes : maxBytes;
    let damaged = 0;
    for (const part of partBytes ? await partsOf(this.folder, name) : [name]) {
      const bytes = await this.folder.read(part, room);
      room -= bytes?.length ?? 0;
      damaged += await readNdjson(bytes, take);
    }
    return damaged;
  }

  async rows(): Promise<Fields[]> {
    const rows: Fields[] = [];
    await this.read((row) => rows.push(row));
    return rows;
  }

  /** Gives all rows to `take` if the file has changed since it last did. Otherwise it costs one `stat`. */
  refresh(take: (rows: Fields[]) => void): Promise<void> {
    return this.enqueue(async () => {
      const size = this.folder.sizeNow(this.file.name);
      if (size === this.readSize || size === this.sizeWhenWritten) return;
      take(await this.rows());
      this.readSize = size;
    });
  }

  private async rotate(): Promise<void> {
    const { name, maxBytes } = this.file;
    await this.folder.rename(name, name.replace(/\.\w+$/, `.${Date.now()}-${randomUUID().slice(0, 8)}$&`));
    let total = 0;
    for (const part of (await partsOf(this.folder, name)).slice(0, -1).reverse()) {
      total += (await this.folder.size(part)) ?? 0;
      if (total > maxBytes) await this.folder.remove(part);
    }
  }
}

function linesOf(rows: object[]): string {
  return rows.map((row) => `${JSON.stringify(row)}\n`).join("");
}

/** A log's parts, oldest first, then the file itself. */
export async function partsOf(folder: StateFolder, name: string): Promise<string[]> {
  const dir = posix.dirname(name);
  const files = (await folder.list(dir)).filter((entry) => entry.isFile()).map((entry) => posix.join(dir, entry.name));
  return [...files.filter((file) => file !== name && file.replace(/\.\d{13}-[\da-f]{8}/, "") === name).sort(), name];
}
