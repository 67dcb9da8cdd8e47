import type { ChartName } from "../../machines/chart.ts";
import { CHARTS } from "../../machines/charts.ts";
import { EMPTY_LEDGER, foldLedger, type Ledger, ledgerSchema } from "./ledger.ts";
import type { SavedState } from "./records.ts";
import { replay } from "./replay.ts";
import { resumeState, saveState } from "./saved-state.ts";
import { type Journals, listSegments, readSegment, type Segment, sessionFolder } from "./segments.ts";

export interface SessionState {
  charts: Partial<Record<ChartName, SavedState>>;
  ledger: Ledger;
  seq: number;
  /** How many bytes of each segment the ledger counts. */
  folded: Record<string, number>;
}

export function freshState(): SessionState {
  const charts = Object.fromEntries(
    CHARTS.map((chart) => [chart.name, saveState(chart, resumeState(chart, undefined))]),
  );
  return { charts, ledger: EMPTY_LEDGER, seq: 0, folded: {} };
}

/**
 * A session's state: its newest readable checkpoint, the records after it, and whatever another process
 * wrote that the checkpoint does not count. Undefined when it has no journal. Damage is reported, not thrown.
 */
export async function restore(journals: Journals, sessionId: string): Promise<SessionState | undefined> {
  const { folder } = journals;
  const names = await listSegments(folder, sessionId);
  if (names.length === 0) return undefined;
  const { report } = folder;
  const read = async (name: string, offset = 0) => {
    const path = `${sessionFolder(sessionId)}/${name}`;
    if (folder.sizeNow(path) <= offset) return undefined;
    const segment = await readSegment(journals, sessionId, name, offset);
    if (segment.isNewer) report(`${folder.path(path)} is from a newer release, and is left as it is`);
    else if (segment.damagedLines > 0) report(`${folder.path(path)} has damaged lines, which were skipped`);
    return segment;
  };

  const state = freshState();
  const segments = new Map<string, Segment | undefined>();
  for (const name of names.toReversed()) {
    const segment = await read(name).catch(report);
    segments.set(name, segment);
    const ledger = ledgerSchema.safeParse(segment?.checkpoint?.ledger, { jitless: true }).data;
    if (!segment?.checkpoint || !ledger) continue;
    for (const chart of CHARTS) {
      const replayed = await replay(chart, segment);
      if (replayed) state.charts[chart.name] = saveState(chart, replayed.last);
    }
    state.ledger = ledger;
    state.seq = (segment.records.at(-1) ?? segment.checkpoint).seq;
    state.folded = segment.checkpoint.folded;
    break;
  }
  // The checkpoint's own records come before those of other processes.
  for (const name of new Set([...[...segments.keys()].reverse(), ...names])) {
    const segment = segments.has(name) ? segments.get(name) : await read(name, state.folded[name]).catch(report);
    if (!segment) continue;
    state.ledger = segment.records.reduce(foldLedger, state.ledger);
    state.folded[name] = segment.bytes;
  }
  return state;
}
