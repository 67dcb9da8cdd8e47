import { isDeepStrictEqual } from "node:util";
import type { AnyMachineSnapshot } from "xstate";
import type { Chart, ChartName } from "../../../machines/chart.ts";
import { CHARTS } from "../../../machines/charts.ts";
import { plainValue, plainWords } from "../../journal/plain-value.ts";
import type { Note, SavedState, Transition } from "../../journal/records.ts";
import { replay } from "../../journal/replay.ts";
import { resumeState, saveState } from "../../journal/saved-state.ts";
import type { Segment } from "../../journal/segments.ts";
import { FALLBACKS } from "../../model/reasons.ts";
import { counted } from "../../safety/numbers.ts";
import { quietly } from "../../safety/quietly.ts";
import type { Pause } from "../../store/async.ts";
import { type Fields, isObject } from "../../store/ndjson.ts";
import { fieldsOf, showField } from "./values.ts";

const MAX_CHANGES = 20;
/** The events that jobs resolve to. Any other event that ends a job has cancelled it. */
const JOB_RESULTS = ["SETTLED", "REPLIED", "FAILED", "SUCCEEDED", "SKIPPED", "CANCELLED", "PROBED", "CHANGED"];

/** A chart at one moment of a replay, with the key of the job that it wants. */
interface ChartState extends SavedState {
  job: string | undefined;
}

/** What an event did to its chart when it was replayed. */
interface Replay {
  state: string;
  agrees: boolean;
  /** `field` is a dotted path into the context. */
  changes: { field: string; before: unknown; after: unknown }[];
  jobs: { finished?: string; cancelled?: string; started?: string };
}

/** `cause` is why the chart fell back or made no suggestion, if it did. */
type Place = { session: string; seq: number; at: number; chart: ChartName; cause?: string };
export type NoteStep = Place & Pick<Note, "kind" | "topic" | "data"> & { state: string | null };
type TransitionStep = Place & Pick<Transition, "kind" | "event" | "from" | "to"> & { replay: Replay | null };

/** A record with what the replay made of it. Every value is plain, small and free of secrets. */
export type Step = NoteStep | TransitionStep;

export interface Trace {
  /** Oldest first within a session. */
  steps: Step[];
  /** What could not be read or replayed, as plain text. */
  problems: string[];
}

export async function replaySegment(
  session: string,
  segment: Segment,
  only: ChartName | undefined,
  pause: Pause,
): Promise<Trace> {
  if (segment.isNewer) return { steps: [], problems: ["is from a newer release, and is not shown"] };
  const problems = damageOf(segment);
  const records = segment.records.filter(({ machine }) => !only || machine === only);
  const states = new Map<ChartName, ChartState>();
  const results = new Map<Transition | Note, ChartState & { agrees: boolean }>();
  for (const chart of CHARTS.filter(({ name }) => records.some(({ machine }) => machine === name))) {
    const result = await replay(chart, segment, pause);
    if (result) {
      states.set(chart.name, stateOf(chart, resumeState(chart, segment.checkpoint?.charts[chart.name])));
      for (const { record, snapshot, agrees } of result.steps)
        results.set(record, { ...stateOf(chart, snapshot), agrees });
    } else if (segment.checkpoint) {
      problems.push(`is for another version of the ${chart.name} chart, and is shown without replay`);
    }
  }
  const steps: Step[] = [];
  for (const record of records) {
    await pause();
    const [before, after] = [states.get(record.machine), results.get(record)];
    if (after) states.set(record.machine, after);
    steps.push(stepOf(session, record, before, after));
  }
  return { steps, problems };
}

function stepOf(
  session: string,
  record: Transition | Note,
  before?: ChartState,
  after?: ChartState & { agrees: boolean },
): Step {
  const place = { session, seq: record.seq, at: record.at, chart: record.machine };
  if (record.kind === "note") {
    const data = fieldsOf(plainValue(record.data));
    return { ...place, kind: "note", topic: plainWords(record.topic), data, state: before?.state ?? null };
  }
  const event = { ...fieldsOf(plainValue(record.event)), type: plainWords(record.event.type) };
  const step = {
    ...place,
    kind: record.kind,
    event,
    from: plainWords(record.from),
    to: plainWords(record.to),
    replay: null,
  };
  if (!before || !after) return step;
  const changes = differences(before.context, after.context, []).slice(0, MAX_CHANGES);
  const jobs: Replay["jobs"] = {};
  // No job outlives its process, and none starts before a new process's first event.
  const running = event.type === "STARTED" || record.event.restarted ? undefined : before.job;
  if (running && running !== after.job)
    jobs[JOB_RESULTS.includes(event.type) ? "finished" : "cancelled"] = plainWords(running);
  if (after.job && after.job !== running) jobs.started = plainWords(after.job);
  const replayed = { state: after.state, agrees: after.agrees, changes, jobs };
  return { ...step, replay: replayed, cause: causeOf(step, after.context) };
}

function causeOf({ event, from, to }: TransitionStep, { attempt, skipReason, held }: Fields): string {
  const fallback = Object.entries(FALLBACKS).find(([name]) => name === fieldsOf(attempt).fallback);
  if (fallback && to === "generating.compact" && from !== to) return `fell back (${fallback[0]}): ${fallback[1]}`;
  if (held && event.type === "TRIGGERED" && to === "idle") return `held back (${showField(plainValue(held))})`;
  const isSilent = skipReason && from !== to && !from.startsWith("offered") && (to === "idle" || to === "failed");
  return isSilent ? `no suggestion: ${showField(plainValue(skipReason))}` : "";
}

/** Goes into the context's groups, and no deeper. */
function differences(before: unknown, after: unknown, path: string[]): Replay["changes"] {
  if (before === after) return [];
  if (path.length < 2 && isObject(before) && isObject(after)) {
    return Object.keys({ ...before, ...after }).flatMap((name) =>
      differences(before[name], after[name], [...path, name]),
    );
  }
  const [from, to] = [plainValue(before ?? null), plainValue(after ?? null)];
  return isDeepStrictEqual(from, to) ? [] : [{ field: plainWords(path.join(".")), before: from, after: to }];
}

function stateOf(chart: Chart, snapshot: AnyMachineSnapshot): ChartState {
  // A damaged journal can leave anything in the context.
  return { ...saveState(chart, snapshot), job: quietly(() => chart.jobOf(snapshot)?.key) };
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
