import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { type NextTurn, RUNS, type Run, type RunOutcome, type RunRecord, runRecord } from "../../journal/runs.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { readRotatedRows } from "../rows.ts";

const TURNS_PER_YIELD = 1000;

/** A run, with what came of it. */
export interface Turn {
  run: Run;
  outcome?: RunOutcome;
  next?: NextTurn;
}

/** Joins rows by id. Of rows that repeat, the earliest counts, in whatever order they were stored. */
export async function readTurns(folder: StateFolder): Promise<{ turns: Turn[]; problems: string[] }> {
  const byId = new Map<string, Partial<Turn>>();
  function take(row: unknown): boolean {
    const record = runRecord.safeParse(row).data;
    if (!record || !isPlausible(record)) return false;
    const turn = byId.get(record.id) ?? {};
    if (record.at < (turn[record.kind]?.at ?? Infinity))
      byId.set(record.id, Object.assign(turn, { [record.kind]: record }));
    return true;
  }

  const problems = await readRotatedRows(folder, RUNS, take);
  const turns: Turn[] = [];
  await eachOf(byId.values(), (turn) => turn.run && turns.push(turn as Turn));
  return { turns, problems };
}

/** A loop that lets the event loop run. */
export async function eachOf<T>(items: Iterable<T>, visit: (item: T) => void): Promise<void> {
  let visited = 0;
  for (const item of items) {
    visit(item);
    if (++visited % TURNS_PER_YIELD === 0) await yieldToEventLoop();
  }
  if (visited > TURNS_PER_YIELD) await yieldToEventLoop();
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
