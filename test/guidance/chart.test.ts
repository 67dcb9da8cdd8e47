import fc from "fast-check";
import { expect, test } from "vitest";
import { initialTransition, transition } from "xstate";
import { isReady, readinessChart } from "../../machines/readiness.ts";
import { statePath } from "../../src/journal/saved-state.ts";
import { checkChart } from "../charts/model.ts";

const { machine, jobOf } = readinessChart;
const probed = (cgc, index) => ({ type: "PROBED", cgc, index, version: "0.6.13", problem: "" });
const started = { type: "STARTED", onPath: true };
const absent = probed("available", "absent");
const exists = probed("available", "exists");
const locked = probed("available", "unknown");
const touched = { type: "CHANGED", sign: "touched" };
const resized = { type: "CHANGED", sign: "resized" };
const creating = { type: "INDEX_SEEN", index: "creating" };
const request = (facts) => ({
  type: "REQUESTING",
  card: "first",
  added: false,
  inPrompt: false,
  hasUI: true,
  ...facts,
});
const failed = request({ added: true });
const carried = request({ added: true, inPrompt: true });
const ended = { type: "RUN_ENDED" };
const events = [
  started,
  { type: "STARTED", onPath: false },
  probed("missing", "unknown"),
  probed("broken", "unknown"),
  absent,
  exists,
  locked,
  touched,
  resized,
  { type: "CHANGED", sign: "installed" },
  creating,
  { type: "INDEX_SEEN", index: "exists" },
  { type: "INDEXING_FAILED" },
  carried,
  { ...carried, card: "second" },
  request(),
  request({ hasUI: false }),
  ended,
  failed,
];
const after = (...list) => list.reduce((at, event) => transition(machine, at, event)[0], initialTransition(machine)[0]);
const stateAfter = (...list) => statePath(after(...list).value);

test("the predicate needs cgc, and an index that exists or is being created", () => {
  const ready = ["unknown", "missing", "broken", "available"].flatMap((cgc) =>
    ["unknown", "absent", "creating", "exists"].filter((index) => isReady({ cgc, index })).map((index) => [cgc, index]),
  );
  expect(ready).toEqual([
    ["available", "creating"],
    ["available", "exists"],
  ]);
});

test("the runner follows the chart through every state and transition", async () => {
  const { edges } = await checkChart(readinessChart, {
    events,
    abstract: ({ cgc, index, touchesLeft, card, placement }) => [cgc, index, touchesLeft, card, placement],
    check({ snapshot, job }) {
      const { context } = snapshot;
      if (snapshot.matches({ open: "delivering" })) expect(isReady(context)).toBe(true);
      if (!snapshot.matches("open")) expect(isReady(context)).toBe(false);
      if (snapshot.matches("open") || (snapshot.matches("waiting") && context.cgc === "missing"))
        expect(job).toBeUndefined();
      expect(context.card !== "").toBe(snapshot.matches({ open: "delivered" }));
    },
  });
  expect(edges).toBeGreaterThan(100);
});

test("whatever happens, the card never changes once it is delivered", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...events), { maxLength: 60, size: "max" }), (list) => {
      const cards = list.map((_, at) => after(...list.slice(0, at + 1)).context.card);
      expect(new Set(cards.filter(Boolean)).size).toBeLessThanOrEqual(1);
    }),
    { seed: 6, numRuns: 100 },
  );
});

test("a run's first request settles where the card goes", () => {
  const placement = (...list) => after(started, exists, ...list).context.placement;
  expect(placement(request())).toBe("none");
  expect(placement(request({ hasUI: false }))).toBe("message");
  expect(placement(carried, request())).toBe("prompt");
  expect(placement(carried, ended, request())).toBe("message");
  expect(placement(carried, ended, failed)).toBe("message");
  expect(stateAfter(started, exists, failed, request({ hasUI: false }))).toBe("open.retrying");
});

test("a restart does not grant another retry", () => {
  expect(stateAfter(started, exists, failed, started, failed, started)).toBe("open.abandoned");
});

test("a lock leaves the index unknown, and does not erase what was known", () => {
  expect(after(started, absent, resized, locked).context.index).toBe("unknown");
  expect(stateAfter(started, creating, locked)).toBe("open.delivering");
  expect(stateAfter(started, exists, started, locked)).toBe("open.delivering");
});

test("an undelivered card is withdrawn when the index turns out not to be there", () => {
  expect(stateAfter(started, exists, started, absent)).toBe("waiting");
  expect(stateAfter(started, absent, creating, started, absent)).toBe("waiting");
  expect(stateAfter(started, absent, creating, { type: "INDEXING_FAILED" }, absent)).toBe("waiting");
});

test("mere touches earn three probes, until the database really changes", () => {
  const spent = [started, absent, touched, absent, touched, absent, touched, absent];
  expect(stateAfter(...spent, touched)).toBe("waiting");
  expect(stateAfter(...spent, resized, absent, touched)).toBe("probing");
});

test("a database that keeps changing is probed ever more rarely", () => {
  const pauses = [0, 5, 6, 7, 40].map(
    (rounds) => jobOf(after(started, absent, ...Array(rounds).fill([resized, absent]).flat())).pauseMs,
  );
  expect(pauses).toEqual([0, 0, 5000, 10_000, 300_000]);
});
