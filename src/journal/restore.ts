import type { ChartName } from "../../machines/chart.ts";
import { CHARTS } from "../../machines/charts.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { EMPTY_LEDGER, foldLedger, type Ledger, ledgerSchema } from "./ledger.ts";
import type { SavedState } from "./records.ts";
import { replay } from "./replay.ts";
import { resumeState, saveState } from "./saved-state.ts";
import { type Journals, listSegments, readSegment, type Segment, sessionFolder } from "./segments.ts";

/** How far back another process on this session may still be writing. */
const LIVE_SEGMENTS = 12;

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
  const pathOf = (name: string): string => `${sessionFolder(sessionId)}/${name}`;
  const read = (name: string, offset = 0): Promise<Segment | undefined> =>
    readSegment(journals, sessionId, name, offset).catch((error: unknown) => void folder.report(error));

  const state = await fromNewestCheckpoint(names, read);
  const counted = state.folded;
  state.folded = {};
  const mayHaveGrown = (name: string, index: number): boolean =>
    !counted[name] || index >= names.length - LIVE_SEGMENTS;
  const sizes = await Promise.all(
    names.map((name, index) => (mayHaveGrown(name, index) ? folder.size(pathOf(name)).catch(() => 0) : 0)),
  );
  for (const [index, name] of names.entries()) {
    const offset = counted[name] ?? 0;
    state.folded[name] = offset;
    const segment = (sizes[index] ?? 0) > offset ? await read(name, offset) : undefined;
    if (!segment) continue;
    state.ledger = segment.records.reduce(foldLedger, state.ledger);
    state.folded[name] = segment.bytes;
    if (segment.isNewer) folder.report(`${folder.path(pathOf(name))} is from a newer release, and is left as it is`);
    else if (offset === 0 && !ledgerOf(segment)) await setAside(folder, pathOf(name));
    else if (segment.damagedLines > 0) state.damaged = name;
  }
  if (state.damaged) folder.report(`${folder.path(pathOf(state.damaged))} has damaged lines, which were skipped`);
  return state;
}

async function fromNewestCheckpoint(
  names: string[],
  read: (name: string) => Promise<Segment | undefined>,
): Promise<SessionState & { damaged?: string }> {
  const state = freshState();
  for (const name of names.toReversed()) {
    const segment = await read(name);
    const ledger = segment && ledgerOf(segment);
    if (!segment?.checkpoint || !ledger) continue;
    for (const chart of CHARTS) {
      const replayed = await replay(chart, segment);
      if (replayed) state.charts[chart.name] = saveState(chart, replayed.last);
    }
    return {
      charts: state.charts,
      ledger: segment.records.reduce(foldLedger, ledger),
      seq: (segment.records.at(-1) ?? segment.checkpoint).seq,
      folded: { ...segment.checkpoint.folded, [name]: segment.bytes },
      damaged: segment.damagedLines > 0 ? name : undefined,
    };
  }
  return state;
}

function ledgerOf(segment: Segment): Ledger | undefined {
  return ledgerSchema.safeParse(segment.checkpoint?.ledger, { jitless: true }).data;
}

async function setAside(folder: StateFolder, name: string): Promise<void> {
  try {
    folder.report(`a damaged journal was set aside as ${folder.path(await folder.setAside(name))}`);
  } catch (error) {
    folder.report(error);
  }
}
