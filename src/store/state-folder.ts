import { constants, type Dirent, existsSync, statSync } from "node:fs";
import * as fs from "node:fs/promises";
import { join, posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import writeAtomically from "write-file-atomic";
import { messageOf } from "../safety/text.ts";

const PRIVATE_FILE = 0o600;
/** Five seconds in all, which is less than another process waits for a lock. */
const RETRY_MS = [10, 20, 40, 80, 160, 320, 640, 1280, 2560];
const IN_USE = new Set<unknown>(["EPERM", "EACCES", "EBUSY", "ENOTEMPTY"]);
/** The last change that was asked of each path, until it has ended. */
const changes = new Map<string, Promise<void>>();

export interface StateFolderOptions {
  /** Where the folder is below `base`, if not at `.pi/suggester`. */
  path?: string;
  /** True for the user's own folder. A project's may come from a clone, so its links are refused. */
  followLinks?: boolean;
  /** Told of each error that a caller passes to `report`. Must not throw. */
  onError?: (problem: string) => void;
}

/**
 * `<base>/.pi/suggester/`, the only way to the files that we keep. Names are relative and use `/`.
 * Methods reject with an error that names the file. Only writing creates the folder.
 */
export class StateFolder {
  private readonly base: string;
  private readonly segments: string[];
  private readonly options: StateFolderOptions;

  constructor(base: string, options: StateFolderOptions = {}) {
    this.base = base;
    this.segments = partsOf(options.path ?? ".pi/suggester");
    this.options = options;
  }

  path(name = ""): string {
    return join(this.base, ...this.segments, ...partsOf(name));
  }

  readonly report = (error: unknown): undefined => void this.options.onError?.(messageOf(error));

  /** The file's bytes, or undefined when there is no such file. */
  async read(name: string, maxBytes: number): Promise<Buffer | undefined> {
    const size = await this.size(name);
    if (size === undefined) return undefined;
    if (size > maxBytes) throw new Error(`${this.path(name)} has ${size} bytes, over the limit of ${maxBytes}`);
    return fs.readFile(this.path(name)).catch(ignoreMissing);
  }

  /** The file's first bytes as text, or "" when there is no such file. */
  async start(name: string, bytes: number): Promise<string> {
    return (await this.size(name))
      ? readStart(this.path(name), bytes).catch((error) => ignoreMissing(error) ?? "")
      : "";
  }

  async size(name: string): Promise<number | undefined> {
    if (!(await this.has(posix.dirname(name)))) return undefined;
    const stats = await this.stat(this.path(name));
    if (stats && !stats.isFile()) throw new Error(`${this.path(name)} is not a regular file`);
    return stats?.size;
  }

  /** 0 for a missing file. Quicker than `size`, since it looks at no folder on the way, and follows links. */
  sizeNow(name: string): number {
    return existsSync(this.path(name)) ? statSync(this.path(name)).size : 0;
  }

  /** Files and folders; links are left out. */
  async list(folder: string): Promise<Dirent[]> {
    if (!(await this.has(folder))) return [];
    const entries = await fs.readdir(this.path(folder), { withFileTypes: true }).catch(ignoreMissing);
    return (entries ?? []).filter((entry) => entry.isFile() || entry.isDirectory());
  }

  /** Creates a folder, and the `.gitignore` that keeps our state out of `git status`. Returns its path. */
  async prepare(folder = ""): Promise<string> {
    await this.walk("", true);
    // lstat, because a link of that name must not be written through. An empty file is what a kill leaves.
    const ignoreFile = await fs.lstat(this.path(".gitignore")).catch(ignoreMissing);
    if (!ignoreFile || (ignoreFile.isFile() && ignoreFile.size === 0))
      await fs.writeFile(this.path(".gitignore"), "*\n");
    await this.walk(folder, true);
    return this.path(folder);
  }

  /** Replaces the file atomically. */
  async write(name: string, data: string | Buffer): Promise<void> {
    await this.prepare(posix.dirname(name));
    const isNew = (await this.size(name)) === undefined;
    const path = this.path(name);
    await whenFree(path, () => writeAtomically(path, data, isNew ? { mode: PRIVATE_FILE } : {}));
  }

  /**
   * Adds lines in one write, so that processes do not interleave, and first ends a line that a crash left torn.
   * `new` and `existing` reject otherwise.
   */
  async append(name: string, text: string, expect: "new" | "existing" | "either" = "either"): Promise<void> {
    await this.prepare(posix.dirname(name));
    const size = await this.size(name);
    const create = { new: constants.O_CREAT | constants.O_EXCL, existing: 0, either: constants.O_CREAT }[expect];
    const file = await fs.open(this.path(name), constants.O_RDWR | constants.O_APPEND | create, PRIVATE_FILE);
    try {
      const last = size && (await file.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString();
      const bytes = Buffer.from(last && last !== "\n" ? `\n${text}` : text);
      if ((await file.write(bytes)).bytesWritten < bytes.length)
        throw new Error(`no space left for ${this.path(name)}`);
    } finally {
      await file.close();
    }
  }

  /** Changes bytes inside a file. What other processes append meanwhile is safe. */
  async overwrite(name: string, edits: [offset: number, text: string][]): Promise<void> {
    if ((await this.size(name)) === undefined) return;
    const file = await fs.open(this.path(name), "r+");
    try {
      for (const [offset, text] of edits) await file.write(text, offset);
    } finally {
      await file.close();
    }
  }

  async rename(name: string, to: string): Promise<void> {
    const path = this.path(name);
    if ((await this.size(name)) !== undefined)
      await whenFree(path, () => fs.rename(path, this.path(to)).catch(ignoreMissing));
  }

  /** A file, or a folder with all that it holds. */
  async remove(name: string): Promise<void> {
    const path = this.path(name);
    if (await this.has(posix.dirname(name))) await whenFree(path, () => fs.rm(path, { force: true, recursive: true }));
  }

  /** Moves a damaged file out of the way, whole. Returns its new name. */
  async setAside(name: string): Promise<string> {
    const aside = `${name}.damaged-${Date.now()}`;
    await this.rename(name, aside);
    return aside;
  }

  /** Copies a file to `<name>.original`, once, before we first replace one that another program wrote. */
  async keepOriginal(name: string): Promise<void> {
    if ((await this.size(name)) === undefined || (await this.size(`${name}.original`)) !== undefined) return;
    await this.write(`${name}.original`, await fs.readFile(this.path(name)));
  }

  /** A folder that cannot be entered holds nothing. That is one error, however many files are looked for in it. */
  private has(folder: string): Promise<boolean> {
    return this.walk(folder, false).catch((error: unknown) => {
      if (!this.options.onError) throw error;
      this.report(error);
      return false;
    });
  }

  /** Checks each folder on the way down. False when one is missing and `create` is off. */
  private async walk(folder: string, create: boolean): Promise<boolean> {
    let path = this.base;
    for (const part of [...this.segments, ...partsOf(folder)]) {
      path = join(path, part);
      const stats = await this.stat(path);
      if (stats && !stats.isDirectory()) throw new Error(`${path} is not a folder`);
      if (stats) continue;
      if (!create) return false;
      await fs.mkdir(path, { mode: part === ".pi" ? 0o777 : 0o700 }).catch((error: unknown) => {
        if (codeOf(error) !== "EEXIST") throw error;
      });
    }
    return true;
  }

  private async stat(path: string) {
    const stats = await (this.options.followLinks ? fs.stat(path) : fs.lstat(path)).catch(ignoreMissing);
    if (stats?.isSymbolicLink()) throw new Error(`${path} is a symbolic link, which is not followed`);
    return stats;
  }
}

/**
 * Windows refuses to replace, move or remove a file while anything has it open, even for a look at its size.
 * So this tries again. Changes of one path keep their order, or an old text could replace a newer one.
 */
export function whenFree(path: string, change: () => Promise<void>): Promise<void> {
  const attempt = (tries = 0): Promise<void> =>
    change().catch(async (error: unknown) => {
      if (process.platform !== "win32" || !IN_USE.has(codeOf(error)) || tries === RETRY_MS.length) throw error;
      await sleep(RETRY_MS[tries]);
      return attempt(tries + 1);
    });
  const done: Promise<void> = Promise.allSettled([changes.get(path)])
    .then(() => attempt())
    .finally(() => changes.get(path) === done && changes.delete(path));
  changes.set(path, done);
  return done;
}

export async function readStart(path: string, bytes: number): Promise<string> {
  const file = await fs.open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(bytes), 0, bytes, 0);
    return buffer.toString("utf8", 0, bytesRead);
  } finally {
    await file.close();
  }
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

function ignoreMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
}

function partsOf(name: string): string[] {
  const parts = name.split(/[\\/]/).filter((part) => part !== "" && part !== ".");
  if (parts.includes("..")) throw new Error(`${name} is outside the state folder`);
  return parts;
}
