import { isDeepStrictEqual } from "node:util";
import type { AnyMachineSnapshot } from "xstate";
import type { Chart, ChartName } from "../../../machines/chart.ts";
import { CHARTS } from "../../../machines/charts.ts";
import type { Note, SavedState, Transition } from "../../journal/records.ts";
import { replay } from "../../journal/replay.ts";
import { resumeState, saveState } from "../../journal/saved-state.ts";
import type { Segment } from "../../journal/segments.ts";
import { counted } from "../../safety/format.ts";
import type { Pause } from "../../store/async.ts";

/** A chart at one moment of a replay, with the key of the job that it wants. */
interface ChartState extends SavedState {
  job: string | undefined;
}

/** One record as stored, so its text is untrusted, with what the replay made of it. */
export interface Step {
  session: string;
  record: Transition | Note;
  /** Absent when the segment cannot be replayed. A note leaves the chart as it was. */
  replayed?: { before: ChartState; after: ChartState; agrees: boolean };
}

interface ReplayedSegment {
  steps: Step[];
  problems: string[];
  ends: Map<ChartName, SavedState>;
}

export async function replaySegment(
  session: string,
  segment: Segment,
  only: ChartName | undefined,
  pause: Pause,
): Promise<ReplayedSegment> {
  const ends = new Map<ChartName, SavedState>();
  if (segment.isNewer) return { steps: [], problems: ["is from a newer release, and is not shown"], ends };
  const problems = damageOf(segment);
  const steps = segment.records.flatMap((record): Step[] =>
    !only || record.machine === only ? [{ session, record }] : [],
  );
  for (const chart of CHARTS) {
    const own = steps.filter(({ record }) => record.machine === chart.name);
    if (own.length === 0) continue;
    const result = await replay(chart, segment, pause);
    if (!result) {
      if (segment.checkpoint)
        problems.push(`is for another version of the ${chart.name} chart, and is shown without replay`);
      continue;
    }
    const transitions = new Map(result.steps.map((step) => [step.record as Step["record"], step]));
    let before = stateOf(chart, resumeState(chart, segment.checkpoint?.charts[chart.name]));
    for (const step of own) {
      const transition = transitions.get(step.record);
      const after = transition ? stateOf(chart, transition.snapshot) : before;
      step.replayed = { before, after, agrees: transition?.agrees ?? true };
      before = after;
    }
    ends.set(chart.name, saveState(chart, result.last));
  }
  return { steps, problems, ends };
}

/** A transition records only the state's name. The next checkpoint holds its data too, to check the replay against. */
export function checkpointProblems(segment: Segment, { ends }: ReplayedSegment, next: Segment): string[] {
  const { checkpoint } = next;
  // Another process on the same session has a history of its own.
  if (checkpoint?.folded[segment.name] !== segment.bytes || checkpoint.seq !== segment.records.at(-1)?.seq) return [];
  return [...ends].flatMap(([name, end]) => {
    const saved = checkpoint.charts[name];
    const agrees = saved?.version !== end.version || isDeepStrictEqual(saved, JSON.parse(JSON.stringify(end)));
    return agrees ? [] : `the replay of the ${name} chart disagrees with the checkpoint in ${next.name}`;
  });
}

function stateOf(chart: Chart, snapshot: AnyMachineSnapshot): ChartState {
  const state = saveState(chart, snapshot);
  try {
    return { ...state, job: chart.jobOf(snapshot)?.key };
  } catch {
    // A damaged journal can leave anything in the context.
    return { ...state, job: undefined };
  }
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
