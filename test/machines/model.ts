import { isDeepStrictEqual } from "node:util";
import { createTestModel } from "@xstate/test";
import { expect, it } from "vitest";
import { getAdjacencyMap } from "xstate/graph";
import { replay } from "../../src/journal/replay.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { saveState, statePath } from "../../src/journal/saved-state.ts";
import { lookUp, NO_JOB, SAME_JOB } from "./table.ts";

/** A recorder that keeps everything in memory. */
export function memoryRecorder(saved = {}) {
  const recorder = {
    transitions: [],
    notes: [],
    defects: [],
    saved: (machine) => saved[machine],
    transition(machine, event, from, to) {
      saved[machine] = to;
      recorder.transitions.push({ machine, event, from, to: to.state });
    },
    note: (machine, topic, data) => recorder.notes.push({ machine, topic, data }),
    keep() {},
    defect: (error) => recorder.defects.push(error),
  };
  return recorder;
}

/**
 * Runs a production chart on the real runner, and judges each step against the chart's table.
 * `observe(snapshot, job)` reads what the rest of the product reads of the chart, under the table's names.
 */
export function drive({ chart, table, observe }, from = { facts: table.initial, saved: undefined }) {
  const recorder = memoryRecorder({ [chart.name]: from.saved });
  const jobs = [];
  const perform = (job, signal) => new Promise(() => jobs.push({ job, signal }));
  const runner = startRunner({ chart, recorder, perform });
  const sent = [];
  let { facts } = from;

  function seen() {
    const snapshot = runner.snapshot();
    return { state: statePath(snapshot.value), ...observe(snapshot, chart.jobOf(snapshot)) };
  }

  function judge(actual, expected) {
    // `expect` is slow, so it only explains a difference.
    if (isDeepStrictEqual(actual, expected)) return;
    expect(actual, `from ${JSON.stringify(from.facts)}, after ${JSON.stringify(sent)}`).toEqual(expected);
  }

  function judgeFacts() {
    const [actual, expected] = [seen(), table.visible(facts)];
    judge(actual, Object.fromEntries(Object.keys(actual).map((name) => [name, expected[name]])));
  }

  /** Returns the row that applied. */
  function step(event) {
    const keyBefore = chart.jobOf(runner.snapshot())?.key;
    const records = recorder.transitions.length;
    const expected = lookUp(table, facts, event);
    facts = expected.facts;
    sent.push(event);
    runner.send(event);

    const key = chart.jobOf(runner.snapshot())?.key;
    // No job outlives a process, so after a restart even the old key is a new job.
    const isNew = key !== keyBefore || event.type === "STARTED";
    const kind = key === undefined ? NO_JOB : isNew ? key.split(/[:-]/)[0] : SAME_JOB;
    const job = expected.job === SAME_JOB && key === keyBefore ? SAME_JOB : kind;
    judge(
      { job, isJournaled: recorder.transitions.length > records, defects: recorder.defects },
      { job: expected.job, isJournaled: expected.row !== undefined, defects: [] },
    );
    judgeFacts();
    return expected.row;
  }

  /** Exactly the job that the state wants is being performed, and the journal knows the state. */
  async function judgeRunner() {
    if (recorder.transitions.length === 0) return;
    await Promise.resolve();
    const live = jobs.filter(({ signal }) => !signal.aborted).map(({ job }) => job.key);
    const wanted = chart.jobOf(runner.snapshot());
    judge([live, recorder.saved(table.name).state], [wanted ? [wanted.key] : [], facts.state]);
  }

  if (!from.saved) judgeFacts();
  const run = {
    step,
    judgeRunner,
    seen,
    stored: () => JSON.stringify(recorder.saved(table.name)),
    when(...events) {
      for (const event of events.flat(2)) step(event);
      return run;
    },
  };
  return run;
}

/**
 * Declares the generated tests of a chart. Each of `graphs` is some sample `events`, and the facts that `tell` one
 * node from another, bounded so that the graph is finite. Several small graphs are far quicker than their product.
 */
export function followsItsTable(subject, graphs) {
  const { chart, table } = subject;

  it("follows its table on every edge, and the edges use every row and every transition", async () => {
    const unusedRows = new Set(table.rows);
    const untaken = new Set(declaredTransitions(chart.machine.root));
    for (const graph of graphs) {
      const { options, factsAt } = traversal(table, graph);
      for (const { state, transitions } of Object.values(getAdjacencyMap(chart.machine, options))) {
        const from = { facts: factsAt.get(state), saved: saveState(chart, state) };
        let run = drive(subject, from);
        for (const { event } of Object.values(transitions)) {
          const row = run.step(event);
          if (!row) continue;
          await run.judgeRunner();
          unusedRows.delete(row);
          for (const taken of chart.machine.getTransitionData(state, event)) untaken.delete(taken);
          run = drive(subject, from);
        }
      }
    }
    const rows = [...unusedRows].map((row) => `${table.rows.indexOf(row)}: ${row[0]} on ${row[1]} to ${row[3]}`);
    const transitions = [...untaken].map(({ source, eventType }) => `${source.id} on ${eventType}`);
    expect({ rows, transitions }).toEqual({ rows: [], transitions: [] });
  });

  it("follows its table on the shortest path to every node", async () => {
    for (const graph of graphs) {
      // Given to the model, the options would have it make up a bare event of each type that has no sample.
      const paths = createTestModel(chart.machine).getShortestPaths(traversal(table, graph).options);
      expect(paths.length).toBeGreaterThan(0);
      for (const path of paths) {
        const run = drive(subject);
        const events = Object.fromEntries(graph.events.map(({ type }) => [type, ({ event }) => run.step(event)]));
        await path.test({ events, states: { "*": run.judgeRunner } });
      }
    }
  });
}

/** Nodes are told apart by the table's facts, so that the chart has no say in what is explored. */
function traversal(table, { events, tell }) {
  const factsAt = new WeakMap();
  function serializeState(snapshot, event, previous) {
    if (!factsAt.has(snapshot))
      factsAt.set(snapshot, previous ? lookUp(table, factsAt.get(previous), event).facts : table.initial);
    const facts = factsAt.get(snapshot);
    return JSON.stringify([facts.state, tell(facts)]);
  }
  return { factsAt, options: { events, serializeState } };
}

/** One that has neither target nor action only refuses its event. */
function declaredTransitions(node) {
  const own = [...node.transitions.values()].flat().filter(({ target, actions }) => target || actions.length > 0);
  return [...own, ...Object.values(node.states).flatMap(declaredTransitions)];
}

/**
 * Replays a journal of version 1: a checkpoint, then `[event, the state that version 1 reached]` for each record.
 * Returns what is seen of the chart at the end.
 */
export async function replayVersion1({ chart, observe }, checkpoint, history = []) {
  const records = history.map(([event, to], at) => {
    const from = history[at - 1]?.[1] ?? checkpoint.state;
    return { kind: "transition", machine: chart.name, event, from, to };
  });
  const charts = { [chart.name]: { version: 1, ...checkpoint } };
  const { steps, last } = await replay(chart, { checkpoint: { charts }, records });
  expect(steps.map(({ agrees }) => agrees)).toEqual(history.map(() => true));
  return { state: statePath(last.value), ...observe(last, chart.jobOf(last)) };
}
