import type { AnyStateMachine, EventFromLogic, SnapshotFrom } from "xstate";
import type { Chart, ChartName, Job } from "../../machines/chart.ts";
import type { Described } from "../store/text-fields.ts";
import type { NOTE_FIELDS } from "./record-fields.ts";
import type { SavedState, Transition } from "./records.ts";
import { step } from "./replay.ts";
import { resumeState, saveState, statePath } from "./saved-state.ts";

/** The journal as a chart's owner sees it. Nothing here throws or waits for the disk. */
export interface Recorder {
  saved(machine: ChartName): SavedState | undefined;
  transition(machine: ChartName, event: Transition["event"], from: string, to: SavedState): void;
  /** A fact that is no transition, such as a seeder's tool call. Each of its strings must be in `NOTE_FIELDS`. */
  note<Data extends Record<string, unknown>>(
    machine: ChartName,
    topic: string,
    data: Data & Described<NoInfer<Data>, typeof NOTE_FIELDS>,
  ): void;
  /** Records stay in memory until this is called, so that merely opening pi leaves no file. */
  keep(): void;
  /** A bug of ours: logged, and shown by `/suggester doctor`. */
  defect(error: unknown): void;
}

export interface Runner<M extends AnyStateMachine> {
  /** Never throws. An event that the state does not take is dropped, and not journaled. */
  send(event: EventFromLogic<M>): void;
  snapshot(): SnapshotFrom<M>;
  stop(): void;
}

export interface RunnerOptions<M extends AnyStateMachine, J extends Job> {
  chart: Chart<M, J>;
  recorder: Recorder;
  /** Resolves to the job's event, which is dropped once `signal` has aborted. Must not reject. */
  perform(job: J, signal: AbortSignal): Promise<EventFromLogic<M> | undefined>;
  onChange?(snapshot: SnapshotFrom<M>, event: EventFromLogic<M>): void;
}

/**
 * Resumes a chart from the journal. No job starts before the first event that it takes, so the owner's
 * first event should say that the process is new: a restore then never repeats a paid call.
 */
export function startRunner<M extends AnyStateMachine, J extends Job>(options: RunnerOptions<M, J>): Runner<M> {
  const { chart, recorder } = options;
  const onError = (error: unknown): void => recorder.defect(error);
  let snapshot = resumeState(chart, recorder.saved(chart.name));
  let running: { key: string; controller: AbortController } | undefined;
  let stopped = false;

  function follow(job: J | undefined): void {
    if (job?.key === running?.key) return;
    running?.controller.abort();
    running = job && { key: job.key, controller: new AbortController() };
    if (!job || !running) return;
    const { signal } = running.controller;
    Promise.resolve()
      .then(() => (signal.aborted ? undefined : options.perform(job, signal)))
      .then((event) => event && !signal.aborted && send(event))
      .catch(onError);
  }

  function send(sent: EventFromLogic<M>): void {
    try {
      // The chart sees the event exactly as a replay will.
      const event = JSON.parse(JSON.stringify(sent));
      const after = stopped ? undefined : step(chart, snapshot, event, onError);
      if (!after) return;
      const from = statePath(snapshot.value);
      snapshot = after;
      recorder.transition(chart.name, event, from, saveState(chart, after));
      follow(chart.jobOf(after as SnapshotFrom<M>));
      options.onChange?.(after as SnapshotFrom<M>, event);
    } catch (error) {
      onError(error);
    }
  }

  return {
    send,
    snapshot: () => snapshot as SnapshotFrom<M>,
    stop() {
      stopped = true;
      follow(undefined);
    },
  };
}
