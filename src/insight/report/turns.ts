import { type NextTurn, RUNS, type Run, type RunOutcome, type RunRecord, runRecord } from "../../journal/runs.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { readRows } from "../rows.ts";

/** A run, with what came of it. */
export interface ReportedTurn {
  run: Run;
  outcome?: RunOutcome;
  next?: NextTurn;
}

/** Joins rows by id. Of rows that repeat, the earliest counts, in whatever order they were stored. */
export async function readTurns(folder: StateFolder): Promise<{ turns: ReportedTurn[]; problems: string[] }> {
  const byId = new Map<string, Partial<ReportedTurn>>();
  const problems = await readRows(folder, RUNS, runRecord.refine(isPlausible), (record) => {
    const turn = byId.get(record.id) ?? {};
    if (record.at < (turn[record.kind]?.at ?? Infinity))
      byId.set(record.id, Object.assign(turn, { [record.kind]: record }));
  });
  return { turns: [...byId.values()].filter((turn): turn is ReportedTurn => turn.run !== undefined), problems };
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
