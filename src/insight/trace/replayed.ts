import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import type { ChartName } from "../../../machines/chart.ts";
import { CHARTS } from "../../../machines/charts.ts";
import type { Note, SavedState, Transition } from "../../journal/records.ts";
import { replay } from "../../journal/replay.ts";
import { saveState } from "../../journal/saved-state.ts";
import type { Segment } from "../../journal/segments.ts";
import { counted } from "../../safety/format.ts";

/** A record as stored, so its text is untrusted. */
export interface Entry {
  session: string;
  record: Transition | Note;
  /** Where the chart really went. Absent for a note, and when the segment cannot be replayed. */
  replayed?: SavedState & { agrees: boolean };
}

interface ReplayedSegment {
  entries: Entry[];
  problems: string[];
  ends: Map<ChartName, SavedState>;
}

export async function replaySegment(session: string, segment: Segment, only?: ChartName): Promise<ReplayedSegment> {
  const ends = new Map<ChartName, SavedState>();
  if (segment.isNewer) return { entries: [], problems: ["is from a newer release, and is not shown"], ends };
  const problems = damageOf(segment);
  const states = new Map<Entry["record"], Entry["replayed"]>();
  for (const chart of CHARTS.filter(({ name }) => !only || name === only)) {
    const result = replay(chart, segment);
    for (const { record, snapshot, agrees } of result?.steps ?? []) {
      states.set(record, { ...saveState(chart, snapshot), agrees });
    }
    if (result) ends.set(chart.name, saveState(chart, result.last));
    else if (segment.checkpoint && segment.records.some(({ machine }) => machine === chart.name)) {
      problems.push(`is for another version of the ${chart.name} chart, and is shown without replay`);
    }
    await yieldToEventLoop();
  }
  const records = segment.records.filter(({ machine }) => !only || machine === only);
  return { entries: records.map((record) => ({ session, record, replayed: states.get(record) })), problems, ends };
}

/** A transition records only the state's name. The next checkpoint holds its data too, to check the replay against. */
export function handoverProblems(segment: Segment, { ends }: ReplayedSegment, next: Segment): string[] {
  const { checkpoint } = next;
  // Another process on the same session has a history of its own.
  if (checkpoint?.folded[segment.name] !== segment.bytes || checkpoint.seq !== segment.records.at(-1)?.seq) return [];
  return [...ends].flatMap(([name, end]) => {
    const saved = checkpoint.charts[name];
    const agrees = saved?.version !== end.version || isDeepStrictEqual(saved, JSON.parse(JSON.stringify(end)));
    return agrees ? [] : `the replay of the ${name} chart disagrees with the checkpoint in ${next.name}`;
  });
}

function damageOf({ checkpoint, records, damagedLines }: Segment): string[] {
  const numbers = [...(checkpoint ? [checkpoint] : []), ...records].map(({ seq }) => seq);
  const gap = numbers.findIndex((seq, index) => index > 0 && numbers[index - 1] !== seq - 1);
  return [
    damagedLines > 0 && `${counted(damagedLines, "damaged line")} skipped`,
    !checkpoint && "has no checkpoint, and is shown without replay",
    gap > 0 && `record ${numbers[gap]} follows record ${numbers[gap - 1]}`,
  ].filter((problem) => problem !== false);
}
