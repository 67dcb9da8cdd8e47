import * as z from "zod";
import { createQueue } from "../store/async.ts";
import { type JsonFile, jsonFile } from "../store/json-file.ts";
import { looseName, realPath } from "../store/paths.ts";
import type { Project } from "../store/project.ts";
import { withLock } from "./files.ts";
import type { Key, Value } from "./keys.ts";

const FILE = "remembered.json";

const storedSchema = z.object({
  /** The trusted values of each project root, as `key=value`. */
  confirmed: z.record(z.string(), z.array(z.string())),
  /** Ids of the one-time notices that have been shown. */
  told: z.array(z.string()),
  counts: z.record(z.string(), z.number()).default({}),
});
type Stored = z.output<typeof storedSchema>;
type Change = (stored: Stored) => void;

/**
 * What is remembered across sessions: trusted project values, one-time notices and small counters.
 * It lives in the user's folder, where a clone cannot write. The synchronous methods never wait for the disk or throw.
 */
export class Remembered {
  readonly path: string;
  private readonly project: Project;
  private readonly file: JsonFile<Stored>;
  private readonly enqueue = createQueue();
  private stored = emptyStored();
  /** This session's changes that the file does not have yet. Each can be made twice without harm. */
  private readonly unsaved = new Set<Change>();

  constructor(project: Project) {
    this.project = project;
    this.file = jsonFile(project.userFolder, FILE, storedSchema);
    this.path = project.userFolder.path(FILE);
  }

  /** True the first time that it is called with this id, in any session. */
  firstTime(id: string): boolean {
    if (this.stored.told.includes(id)) return false;
    this.save(({ told }) => told.includes(id) || told.push(id)).catch(this.project.userFolder.report);
    return true;
  }

  count(name: string): number {
    return this.stored.counts[name] ?? 0;
  }

  /** Counting stops at `limit`, and the writes with it. Two sessions that count at once may miss some of each other's. */
  increment(name: string, limit: number): void {
    const next = this.count(name) + 1;
    if (next <= limit)
      this.save(({ counts }) => Object.assign(counts, { [name]: next })).catch(this.project.userFolder.report);
  }

  isTrusted(key: Key, value: Value): boolean {
    const { root, mainRoot } = this.project;
    const isOwn = (stored: string): boolean =>
      [root, mainRoot].some((own) => looseName(stored) === looseName(own) && realPath(stored) === own);
    const entry = entryOf(key, value);
    return Object.entries(this.stored.confirmed).some(([stored, entries]) => entries.includes(entry) && isOwn(stored));
  }

  /** Rejects when it cannot be saved, and then lasts for this session only. */
  trust(values: { key: Key; value: Value }[]): Promise<void> {
    const { mainRoot } = this.project;
    return this.save(({ confirmed }) => {
      const entries = values.map(({ key, value }) => entryOf(key, value));
      confirmed[mainRoot] = [...new Set([...(confirmed[mainRoot] ?? []), ...entries])];
    });
  }

  /** Never rejects. A file that cannot be read leaves what is known as it was. */
  load(): Promise<void> {
    return this.enqueue(async () => {
      if (!(await this.read())) throw new Error(`${this.path} is damaged; /suggester trust starts a new one`);
    }).catch(this.project.userFolder.report);
  }

  /** Waits for what is being saved. Never rejects. */
  flush(): Promise<void> {
    return this.enqueue(() => {});
  }

  private save(change: Change): Promise<void> {
    const { userFolder } = this.project;
    change(this.stored);
    this.unsaved.add(change);
    const write = async (): Promise<void> => {
      if (!(await this.read())) await userFolder.setAside(FILE);
      await this.file.write(this.stored);
      this.unsaved.delete(change);
    };
    return this.enqueue(() => withLock(userFolder, FILE, write));
  }

  /** Takes what the file has, with the unsaved changes on top. False when the file is damaged. */
  private async read(): Promise<boolean> {
    const stored = (await this.project.userFolder.size(FILE)) === undefined ? emptyStored() : await this.file.read();
    this.stored = stored ?? this.stored;
    for (const change of this.unsaved) change(this.stored);
    return stored !== undefined;
  }
}

function entryOf(key: Key, value: Value): string {
  return `${key.name}=${JSON.stringify(value)}`;
}

function emptyStored(): Stored {
  return { confirmed: {}, told: [], counts: {} };
}
