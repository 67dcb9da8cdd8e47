import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type NextTurn, RUNS, type Run, type RunOutcome, type RunRecord, runRecord } from "../../journal/runs.ts";
import { messageOf } from "../../safety/text.ts";
import { partsOf } from "../../store/rotating-file.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { readRows } from "../rows.ts";

/** Twice what rotation leaves. A cloned project's files could be of any size. */
const MAX_BYTES = 2 * RUNS.keptBytes;
const TURNS_PER_BREATH = 1000;

/** A run, with what came of it. */
export interface Turn {
  run: Run;
  outcome?: RunOutcome;
  next?: NextTurn;
}

/** Joins rows by id. Of rows that repeat, the earliest counts, in whatever order they were stored. */
export async function readTurns(folder: StateFolder): Promise<{ turns: Turn[]; problems: string[] }> {
  const byId = new Map<string, Partial<Turn>>();
  const problems: string[] = [];
  function take(row: unknown): boolean {
    const record = runRecord.safeParse(row).data;
    if (!record || !isPlausible(record)) return false;
    const turn = byId.get(record.id) ?? {};
    if (record.at < (turn[record.kind]?.at ?? Infinity))
      byId.set(record.id, Object.assign(turn, { [record.kind]: record }));
    return true;
  }

  let bytes = 0;
  for (const name of (await partsOf(folder, RUNS.name)).reverse()) {
    try {
      bytes += (await folder.size(name)) ?? 0;
    } catch (error) {
      problems.push(messageOf(error));
      continue;
    }
    if (bytes > MAX_BYTES) {
      problems.push(`${name} and older parts were not read: the limit is ${MAX_BYTES / 1024 / 1024} MB in all`);
      break;
    }
    problems.push(...(await readRows(folder, { name, maxBytes: MAX_BYTES }, take)));
  }
  const turns: Turn[] = [];
  await eachOf(byId.values(), (turn) => turn.run && turns.push(turn as Turn));
  return { turns, problems };
}

/** A loop that lets the event loop run. */
export async function eachOf<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % TURNS_PER_BREATH === 0) await yieldToEventLoop();
  }
  if (visited > TURNS_PER_BREATH) await yieldToEventLoop();
}

/** The groups, largest first. A turn with no key is in none. */
export async function groupsOf(turns: Turn[], keyOf: (run: Run) => string | false): Promise<[Turn, ...Turn[]][]> {
  const groups = new Map<string, [Turn, ...Turn[]]>();
  await eachOf(turns, (turn) => {
    const key = keyOf(turn.run);
    if (key !== false && !groups.get(key)?.push(turn)) groups.set(key, [turn]);
  });
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

function isPlausible(record: RunRecord): boolean {
  if (record.kind === "outcome") return record.closeness >= 0 && record.closeness <= 1;
  const amounts =
    record.kind === "run"
      ? [record.length, ...Object.values(record.usage), ...Object.values(record.turn)]
      : [record.cacheRead];
  // A clock that is set back makes a latency negative, which is no damage to the rest of the row.
  return amounts.every((amount) => amount >= 0 && amount < 1e12);
}
