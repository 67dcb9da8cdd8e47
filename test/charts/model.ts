import { createTestModel } from "@xstate/test";
import { expect } from "vitest";
import { getAdjacencyMap } from "xstate/graph";
import { startRunner } from "../../src/journal/runner.ts";
import { statePath } from "../../src/journal/saved-state.ts";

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
 * Generates tests from a production chart and drives the real runner through them: every shortest path
 * from @xstate/test, then every edge of the adjacency map. Fails unless they reach every state and take
 * every declared transition.
 *
 * `events` are sample events. `abstract(context)` keeps the part of the context that guards read, bounded,
 * so that the graph is finite. `check({ snapshot, job })` asserts the chart's invariants after each step.
 */
export async function checkChart(chart, { events, abstract, check = (_step) => {} }) {
  const serializeState = (snapshot) => JSON.stringify([snapshot.value, abstract(snapshot.context)]);
  const options = { events, serializeState, serializeTransition: () => "" };
  const untaken = new Set(declaredTransitions(chart.machine.root));
  const unreached = new Set(leafStates(chart.machine.root));

  function drive(saved = undefined) {
    const recorder = memoryRecorder({ [chart.name]: saved });
    const jobs = [];
    const perform = (job, signal) => new Promise(() => jobs.push({ job, signal }));
    const runner = startRunner({ chart, recorder, perform });
    return {
      async send(event) {
        const before = runner.snapshot();
        if (before.can(event))
          for (const taken of chart.machine.getTransitionData(before, event)) untaken.delete(taken);
        runner.send(event);
        await Promise.resolve();
      },
      verify(expected) {
        const snapshot = runner.snapshot();
        const job = chart.jobOf(snapshot);
        unreached.delete(statePath(snapshot.value));
        expect(recorder.defects).toEqual([]);
        expect(serializeState(snapshot)).toBe(serializeState(expected));
        // Once the chart has moved, exactly the job that the state wants is running, and the journal knows the state.
        if (recorder.transitions.length > 0) {
          expect(jobs.filter(({ signal }) => !signal.aborted).map((live) => live.job.key)).toEqual(
            job ? [job.key] : [],
          );
          expect(recorder.saved(chart.name).state).toBe(statePath(snapshot.value));
        }
        check({ snapshot, job });
      },
    };
  }

  const paths = createTestModel(chart.machine, options).getShortestPaths();
  for (const path of paths) {
    const run = drive();
    const executors = Object.fromEntries(events.map(({ type }) => [type, ({ event }) => run.send(event)]));
    await path.test({ events: executors, states: { "*": (expected) => run.verify(expected) } });
  }

  let edges = 0;
  for (const { state, transitions } of Object.values(getAdjacencyMap(chart.machine, { events, serializeState }))) {
    for (const { event, state: expected } of Object.values(transitions)) {
      if (!state.can(event)) continue;
      const run = drive({ version: chart.version, state: statePath(state.value), context: state.context });
      await run.send(event);
      run.verify(expected);
      edges++;
    }
  }

  expect([...unreached], "states never reached").toEqual([]);
  expect(
    [...untaken].map(({ source, eventType, guard }) => `${source.id} on ${eventType} ${JSON.stringify(guard) ?? ""}`),
    "transitions never taken",
  ).toEqual([]);
  return { paths: paths.length, edges };
}

function declaredTransitions(node) {
  return [...[...node.transitions.values()].flat(), ...Object.values(node.states).flatMap(declaredTransitions)];
}

/** A state with an `always` transition may never be rested in, so it need not be observed. */
function leafStates(node) {
  const children = Object.values(node.states);
  if (children.length > 0) return children.flatMap(leafStates);
  return node.always ? [] : [node.path.join(".")];
}
