import type { AnyStateMachine, EventFromLogic, SnapshotFrom } from "xstate";
import type { Chart, Job } from "../../machines/chart.ts";
import { type Runner, startRunner } from "../journal/runner.ts";
import type { ExplainedCall, Explanation } from "./explanation.ts";
import { type Answer, type Question, type RequestContext, sendRequest } from "./send.ts";

const KEPT_EXPLANATIONS = 5;

/** Runs a chart whose jobs send requests, and keeps what `/suggester why` says of them. */
export abstract class Requester<M extends AnyStateMachine, J extends Job> {
  protected readonly deps: RequestContext;
  /** Those that have been made since the last explanation. */
  protected readonly calls: ExplainedCall[] = [];
  private readonly runner: Runner<M>;

  constructor(deps: RequestContext, chart: Chart<M, J>) {
    this.deps = deps;
    this.runner = startRunner({
      chart,
      recorder: deps.journal,
      perform: (job, signal) =>
        this.perform(job, signal).catch((error: unknown) => {
          if (!signal.aborted) deps.journal.defect(error);
          return this.crashed(error);
        }),
      onChange: (snapshot, event) => this.changed(snapshot, event),
    });
  }

  protected abstract perform(job: J, signal: AbortSignal): Promise<EventFromLogic<M>>;
  /** The event that tells the chart of an exception in `perform`. */
  protected abstract crashed(error: unknown): EventFromLogic<M>;
  protected abstract changed(snapshot: SnapshotFrom<M>, event: EventFromLogic<M>): void;

  snapshot(): SnapshotFrom<M> {
    return this.runner.snapshot();
  }

  stop(): void {
    this.runner.stop();
  }

  protected send(event: EventFromLogic<M>): void {
    this.runner.send(event);
  }

  protected async request(question: Question): Promise<Answer> {
    const answer = await sendRequest(this.deps, question);
    if (answer.call && !question.signal.aborted) this.calls.push(answer.call);
    return answer;
  }

  protected explain(outcome: Omit<Explanation, "at" | "calls">): void {
    this.deps.explanations.unshift({ ...outcome, at: Date.now(), calls: this.calls.splice(0) });
    this.deps.explanations.splice(KEPT_EXPLANATIONS);
  }
}
