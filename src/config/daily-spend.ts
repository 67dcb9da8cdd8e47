import { randomInt } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import * as z from "zod";
import { type Usage, unpricedTokens } from "../journal/usage.ts";
import { createQueue } from "../store/async.ts";
import { Log } from "../store/log.ts";
import { parseObject } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";

const FOLDER = "spend";
const VERSION = 1;
/** About 30,000 calls. */
const FULL_BYTES = 2 * 2 ** 20;
const KEPT_DAYS = 7;
const DAY_FILE = /^\d{4}-\d\d-\d\d\.ndjson$/;
/** It also finds a row that an earlier release appended to a torn one. */
const ROW = /\{"v":[^{}\n]*\}/g;
const WINDOW_KEY = Symbol.for("pi-suggester.daily-spend");

const amount = z.number().nonnegative();
const rowSchema = z.object({ v: z.literal(VERSION), window: z.number(), usd: amount, tokens: amount });

/** `tokens` are those that had no price. */
export interface Spent {
  usd: number;
  tokens: number;
}

/** One pi process. It counts its own calls in memory, so that no trouble with the file lifts its bound. */
interface Window {
  id: number;
  /** By the path of the day's file. */
  spent: Map<string, Spent>;
}

const NOTHING: Spent = { usd: 0, tokens: 0 };
const UNREAD = { path: "", bytes: 0, spent: NOTHING };

/**
 * What all of a user's windows have spent on the local calendar day. Each appends a row for a call to the day's file,
 * so none needs a lock. No method throws or rejects.
 */
export class DailySpend {
  private readonly folder: StateFolder;
  private readonly window: Window;
  private readonly enqueue = createQueue();
  /** The other windows' rows in the first `bytes` of the file. */
  private others = UNREAD;

  constructor(folder: StateFolder, window: Window = thisWindow()) {
    this.folder = folder;
    this.window = window;
  }

  /** As of this moment. While no window has written, it costs one `stat`. */
  today(): Spent {
    const path = this.folder.path(todaysFile());
    if (this.others.path !== path) this.others = { ...UNREAD, path };
    try {
      this.readOthers();
    } catch (error) {
      this.folder.report(error);
    }
    return sum(this.others.spent, this.window.spent.get(path));
  }

  add(usage: Usage): void {
    const spent = { usd: usage.cost, tokens: unpricedTokens(usage) };
    if (spent.usd + spent.tokens === 0) return;
    const name = todaysFile();
    const path = this.folder.path(name);
    this.window.spent.set(path, sum(spent, this.window.spent.get(path)));
    this.enqueue(() => this.append(name, spent)).catch((error: unknown) => this.folder.report(error));
  }

  flush(): Promise<void> {
    return this.enqueue(() => {});
  }

  private readOthers(): void {
    const { path, bytes } = this.others;
    const stats = statSync(path, { throwIfNoEntry: false });
    const size = stats?.size ?? 0;
    if (size === bytes) return;
    if (stats && (!stats.isFile() || size > 2 * FULL_BYTES)) throw new Error(`${path} is damaged; delete it`);
    // A file that has shrunk was deleted or edited.
    const known = size < bytes ? { ...UNREAD, path } : this.others;
    const added = stats ? readFileSync(path).subarray(known.bytes) : Buffer.alloc(0);
    const end = added.lastIndexOf("\n") + 1;
    let { spent } = known;
    for (const line of added.toString("utf8", 0, end).match(ROW) ?? []) {
      const row = rowSchema.safeParse(parseObject(line)).data;
      if (row && row.window !== this.window.id) spent = sum(spent, row);
    }
    this.others = { path, bytes: known.bytes + end, spent };
  }

  private async append(name: string, spent: Spent): Promise<void> {
    const size = await this.folder.size(name);
    if (size !== undefined && size > FULL_BYTES) throw new Error(`${this.folder.path(name)} is full`);
    await new Log(this.folder, { name, maxBytes: FULL_BYTES }).append([
      { v: VERSION, window: this.window.id, ...spent },
    ]);
    if (size === undefined) await this.removeOldDays(name);
  }

  /** Files are counted and not dated, since the clock may be wrong now and right again later. */
  private async removeOldDays(today: string): Promise<void> {
    const days = (await this.folder.list(FOLDER)).flatMap(({ name }) =>
      DAY_FILE.test(name) ? `${FOLDER}/${name}` : [],
    );
    const others = days.filter((day) => day !== today).sort();
    for (const day of others.slice(0, 1 - KEPT_DAYS)) await this.folder.remove(day);
  }
}

/** On `globalThis`, because `/new` and `/reload` may load this module again. */
function thisWindow(): Window {
  const shared = globalThis as { [WINDOW_KEY]?: Window };
  shared[WINDOW_KEY] ??= { id: randomInt(2 ** 47), spent: new Map() };
  return shared[WINDOW_KEY];
}

function todaysFile(): string {
  const now = new Date();
  const day = new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate()));
  return `${FOLDER}/${day.toISOString().slice(0, 10)}.ndjson`;
}

function sum(a: Spent, b: Spent = NOTHING): Spent {
  return { usd: a.usd + b.usd, tokens: a.tokens + b.tokens };
}
