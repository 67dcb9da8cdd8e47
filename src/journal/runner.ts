import type { AnyStateMachine, EventFromLogic, SnapshotFrom } from "xstate";
import type { Chart, ChartName, Job } from "../../machines/chart.ts";
import type { Described } from "../store/text-fields.ts";
import type { NOTE_FIELDS } from "./record-fields.ts";
import type { SavedState, Transition } from "./records.ts";
import { startActor } from "./replay.ts";
import { saveState, statePath } from "./saved-state.ts";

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
  let actor = startActor(chart, recorder.saved(chart.name), onError);
  let running: { key: string; controller: AbortController } | undefined;
  let stopped = false;

  /** A guard that throws is left to fail inside the actor, which restarts the chart. */
  function takes(event: EventFromLogic<M>): boolean {
    try {
      return actor.getSnapshot().can(event);
    } catch {
      return true;
    }
  }

  function step(event: EventFromLogic<M>): void {
    const before = actor.getSnapshot();
    if (!takes(event)) return;
    actor.send(event);
    if (actor.getSnapshot().status === "error") actor = startActor(chart, undefined, onError);
    const after = actor.getSnapshot();
    recorder.transition(chart.name, event, statePath(before.value), saveState(chart, after));
    follow(chart.jobOf(after));
    options.onChange?.(after, event);
  }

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

  function send(event: EventFromLogic<M>): void {
    try {
      // The chart sees the event exactly as a replay will.
      if (!stopped) step(JSON.parse(JSON.stringify(event)));
    } catch (error) {
      onError(error);
    }
  }

  return {
    send,
    snapshot: () => actor.getSnapshot(),
    stop() {
      stopped = true;
      follow(undefined);
      actor.stop();
    },
  };
}
