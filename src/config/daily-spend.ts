import { randomInt } from "node:crypto";
import * as z from "zod";
import { type Usage, unpricedTokens } from "../journal/usage.ts";
import { addFields, localTime } from "../safety/numbers.ts";
import { createQueue } from "../store/async.ts";
import { Log } from "../store/log.ts";
import type { Fields } from "../store/ndjson.ts";
import { processWide } from "../store/process-wide.ts";
import type { StateFolder } from "../store/state-folder.ts";

const FOLDER = "spend";
const VERSION = 1;
/** About 30,000 calls. */
const FULL_BYTES = 2 * 2 ** 20;
const KEPT_DAYS = 7;
const DAY_FILE = /^\d{4}-\d\d-\d\d\.ndjson$/;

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

/** A day's file, and what the other windows had written to it when it was last read. */
interface Day {
  name: string;
  log: Log;
  others: Spent;
}

const NOTHING: Spent = { usd: 0, tokens: 0 };

/**
 * What all of a user's windows have spent on the local calendar day. Each appends a row for a call to the day's file,
 * so none needs a lock. No method throws or rejects.
 */
export class DailySpend {
  private readonly folder: StateFolder;
  private readonly window: Window;
  private readonly enqueue = createQueue();
  private day: Day | undefined;

  constructor(folder: StateFolder, window = processWide("daily-spend", newWindow)) {
    this.folder = folder;
    this.window = window;
  }

  /** It has the other windows' calls as of the last `refresh`. */
  today(): Spent {
    const { name, others } = this.currentDay();
    return addFields(others, this.window.spent.get(this.folder.path(name)) ?? NOTHING);
  }

  /** While no other window has written, it costs one `stat`. */
  refresh(): Promise<void> {
    const day = this.currentDay();
    const spentIn = (fields: Fields): Spent => {
      const row = rowSchema.safeParse(fields).data;
      return row && row.window !== this.window.id ? { usd: row.usd, tokens: row.tokens } : NOTHING;
    };
    return day.log
      .refresh((rows) => (day.others = rows.map(spentIn).reduce(addFields, NOTHING)))
      .catch(this.folder.report);
  }

  add(usage: Usage): void {
    const spent = { usd: usage.cost, tokens: unpricedTokens(usage) };
    if (spent.usd + spent.tokens === 0) return;
    const day = this.currentDay();
    const path = this.folder.path(day.name);
    this.window.spent.set(path, addFields(spent, this.window.spent.get(path) ?? NOTHING));
    this.enqueue(() => this.append(day, spent)).catch(this.folder.report);
  }

  flush(): Promise<void> {
    return this.enqueue(() => {});
  }

  private currentDay(): Day {
    const name = `${FOLDER}/${localTime(Date.now()).day}.ndjson`;
    const file = { name, maxBytes: 2 * FULL_BYTES };
    if (this.day?.name !== name) this.day = { name, log: new Log(this.folder, file), others: NOTHING };
    return this.day;
  }

  private async append({ name, log }: Day, spent: Spent): Promise<void> {
    const size = await this.folder.size(name);
    if (size !== undefined && size > FULL_BYTES) throw new Error(`${this.folder.path(name)} is full`);
    await log.appendKnown([{ v: VERSION, window: this.window.id, ...spent }]);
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

function newWindow(): Window {
  return { id: randomInt(2 ** 47), spent: new Map() };
}
