import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import * as z from "zod";
import { createQueue } from "../store/async.ts";
import { isNewer, parseObject } from "../store/ndjson.ts";
import type { Project } from "../store/project.ts";
import { withLock } from "./files.ts";
import type { Key, Value } from "./keys.ts";

const FILE = "remembered.json";
const VERSION = 1;
const MAX_BYTES = 4 * 1024 * 1024;
const SAVE_DELAY_MS = 1000;

const storedSchema = z.object({
  v: z.literal(VERSION),
  /** By project root: `key=value`. */
  confirmed: z.record(z.string(), z.array(z.string())),
  /** Ids of the one-time notices that have been shown. */
  told: z.array(z.string()),
  counts: z.record(z.string(), z.number()).default({}),
});
type Stored = z.output<typeof storedSchema>;

/**
 * What is remembered across sessions: trusted project values, one-time notices and small counters.
 * It lives in the user's folder, where a clone cannot write. The synchronous methods never touch the disk or throw.
 */
export class Remembered {
  readonly path: string;
  private readonly project: Project;
  private readonly enqueue = createQueue();
  private trusted: string[] = [];
  private readonly unsaved: string[] = [];
  private readonly told = new Set<string>();
  private readonly counts = new Map<string, number>();
  private saveTimer: NodeJS.Timeout | undefined;

  constructor(project: Project) {
    this.project = project;
    this.path = project.userFolder.path(FILE);
  }

  /** True the first time that it is called with this id, in any session. */
  firstTime(id: string): boolean {
    if (this.told.has(id)) return false;
    this.told.add(id);
    this.saveSoon();
    return true;
  }

  count(name: string): number {
    return this.counts.get(name) ?? 0;
  }

  /** Counting stops at `limit`, and the writes with it. Two sessions that count at once may miss some of each other's. */
  increment(name: string, limit: number): void {
    if (this.count(name) >= limit) return;
    this.counts.set(name, this.count(name) + 1);
    this.saveSoon();
  }

  isTrusted(key: Key, value: Value): boolean {
    return [...this.trusted, ...this.unsaved].includes(entryOf(key, value));
  }

  /** Rejects when it cannot be saved, and then lasts for this session only. */
  async trust(values: { key: Key; value: Value }[]): Promise<void> {
    const entries = values.map(({ key, value }) => entryOf(key, value));
    await this.save(entries).catch((error: unknown) => {
      this.unsaved.push(...entries);
      throw error;
    });
  }

  /** Never rejects. A file that cannot be read leaves what is known as it was. */
  load(): Promise<void> {
    return this.enqueue(async () => {
      const stored = await this.read();
      if (!stored) throw new Error(`${this.path} is damaged; /suggester trust starts a new one`);
      this.merge(stored);
    }).catch(this.report);
  }

  /** Saves what is waiting. Never rejects. */
  flush(): Promise<void> {
    return this.saveTimer ? this.save([]).catch(this.report) : this.enqueue(() => {});
  }

  private readonly report = (error: unknown): void => this.project.userFolder.report(error);

  private saveSoon(): void {
    this.saveTimer ??= setTimeout(() => this.flush(), SAVE_DELAY_MS).unref();
  }

  private save(entries: string[]): Promise<void> {
    clearTimeout(this.saveTimer);
    this.saveTimer = undefined;
    const { userFolder, mainRoot } = this.project;
    const write = async (): Promise<void> => {
      const found = await this.read();
      if (!found) await userFolder.setAside(FILE);
      const stored = found ?? emptyStored();
      if (entries.length > 0) {
        stored.confirmed[mainRoot] = [...new Set([...(stored.confirmed[mainRoot] ?? []), ...entries])];
      }
      this.merge(stored);
      const next: Stored = { ...stored, told: [...this.told], counts: Object.fromEntries(this.counts) };
      const text = `${JSON.stringify(next, null, 2)}\n`;
      if (Buffer.byteLength(text) > MAX_BYTES) throw new Error(`${this.path} is full (${MAX_BYTES} bytes)`);
      await userFolder.write(FILE, text);
    };
    return this.enqueue(() => withLock(userFolder, FILE, write));
  }

  private merge({ confirmed, told, counts }: Stored): void {
    this.trusted = [this.project.root, this.project.mainRoot].flatMap((root) => confirmed[root] ?? []);
    for (const id of told) this.told.add(id);
    for (const [name, count] of Object.entries(counts)) this.counts.set(name, Math.max(count, this.count(name)));
  }

  /** Undefined when the file is damaged. */
  private async read(): Promise<Stored | undefined> {
    const bytes = await this.project.userFolder.read(FILE, MAX_BYTES);
    if (!bytes) return emptyStored();
    const json = parseObject(legacyHookDecode(bytes));
    if (isNewer(json, VERSION)) throw new Error(`${this.path} is from a newer release; update pi-suggester`);
    return storedSchema.safeParse(json).data;
  }
}

function entryOf(key: Key, value: Value): string {
  return `${key.name}=${JSON.stringify(value)}`;
}

function emptyStored(): Stored {
  return { v: VERSION, confirmed: {}, told: [], counts: {} };
}
