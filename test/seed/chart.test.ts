import fc from "fast-check";
import { expect, it } from "vitest";
import { reseedChart } from "../../machines/reseed.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { checkChart, memoryRecorder } from "../charts/model.ts";

const MINUTE = 60_000;
const LATER = 1000 * MINUTE;
const FACTS = {
  hasModelAccess: true,
  canReplaceSeed: true,
  isHome: false,
  isRepository: true,
  isEnabled: true,
  cooldownMs: 0,
  lastRun: { at: 0, failures: 0, error: "" },
};
const COOLING = { cooldownMs: 30 * MINUTE };
const triggered = (reasons, files = [], at = 1, facts = {}) => ({
  type: "TRIGGERED",
  at,
  reasons,
  files,
  facts: { ...FACTS, ...facts },
});
const failed = (at = 1, auth = false) => ({ type: "FAILED", at, auth, detail: "no" });
const succeeded = (...stale) => ({ type: "SUCCEEDED", at: 1, stale, facts: FACTS });
const settings = (facts = {}) => ({ type: "SETTINGS_CHANGED", facts: { ...FACTS, ...facts } });

function after(...events) {
  const recorder = memoryRecorder();
  const runner = startRunner({ chart: reseedChart, recorder, perform: async () => undefined });
  for (const event of events) runner.send(event);
  const { value, context } = runner.snapshot();
  return { value, ...context, records: recorder.transitions.length };
}

it("reaches every state and takes every transition on the real runner", async () => {
  await checkChart(reseedChart, {
    events: [
      { type: "STARTED" },
      settings(),
      settings({ hasModelAccess: false }),
      triggered(["manual"], [], 1, { hasModelAccess: false }),
      { ...succeeded("key_file_changed"), facts: { ...FACTS, ...COOLING } },
      { type: "SKIPPED", stale: [] },
      { type: "SKIPPED", stale: ["key_file_changed"] },
      { type: "CANCELLED", cause: "off" },
      triggered(["manual"]),
      triggered(["key_file_changed"], ["README.md"]),
      triggered([], [], LATER),
      succeeded(),
      succeeded("key_file_changed"),
      failed(),
      failed(1, true),
    ],
    abstract: ({ current, pending, held, lastRun, authPaused }) => [
      current.reasons.toSorted(),
      pending.reasons.toSorted(),
      held,
      lastRun.at > 0,
      lastRun.failures > 0,
      authPaused,
    ],
    check({ snapshot, job }) {
      const { current, pending, authPaused } = snapshot.context;
      expect(job?.trigger).toEqual(snapshot.matches("busy") ? current : undefined);
      expect(current.reasons.length > 0).toBe(snapshot.matches("busy"));
      if (!snapshot.matches("busy")) return;
      expect(pending.reasons.length > 0).toBe(snapshot.matches({ busy: "pendingCoalesced" }));
      expect(authPaused).toBe(false);
    },
  });
});

it("merges triggers while busy into one follow-up", () => {
  const burst = [triggered(["key_file_changed"], ["a"]), triggered(["new_document"], ["b"]), triggered(["manual"])];
  expect(after(triggered(["no_seed"]), ...burst, ...burst, succeeded())).toMatchObject({
    value: { busy: "running" },
    run: 2,
    current: { reasons: ["key_file_changed", "new_document", "manual"], files: ["a", "b"] },
    pending: { reasons: [] },
    records: 5,
  });
});

it("skips a follow-up that the finished seed covers", () => {
  const busy = [triggered(["no_seed"]), triggered(["key_file_changed"], ["a"])];
  expect(after(...busy, succeeded())).toMatchObject({ value: "idle", run: 1 });
  expect(after(...busy, succeeded("key_file_changed"))).toMatchObject({ value: { busy: "running" }, run: 2 });
});

it.each([
  [1, 5],
  [2, 20],
  [3, 80],
  [4, 320],
  [5, 360],
  [600, 360],
])("after %i failures in a row, in this session or in others, waits %i minutes", (failures, minutes) => {
  const own = Array.from({ length: failures }, () => [triggered(["manual"]), failed()]).flat();
  const others = { lastRun: { at: 1, failures, error: "no" } };
  const heldAt = (at) => [
    after(...own, triggered(["no_seed"], [], at)).held,
    after(triggered(["no_seed"], [], at, others)).held,
  ];
  expect([heldAt(minutes * MINUTE), heldAt(minutes * MINUTE + 1)]).toEqual([
    ["backoff", "backoff"],
    [null, null],
  ]);
});

it("merges triggers during the cool-down, and serves them with one run after it", () => {
  const edit = (file, minute) => triggered(["key_file_changed"], [file], minute * MINUTE + 1, COOLING);
  const held = [triggered(["no_seed"]), succeeded(), edit("a", 1), edit("b", 29)];
  expect(after(...held)).toMatchObject({ value: "idle", held: "cooldown", run: 1 });
  expect(after(...held, edit("c", 30))).toMatchObject({ run: 2, held: null, current: { files: ["a", "b", "c"] } });
  expect(after(...held, triggered(["manual"], [], 2, COOLING)).run).toBe(2);
});

it("ignores a last run that is dated in the future", () => {
  expect(after(triggered(["no_seed"], [], 1, { lastRun: { at: LATER, failures: 9, error: "" } })).run).toBe(1);
});

it("journals nothing for a turn with no news, and a held trigger once", () => {
  expect(after({ type: "STARTED" }, triggered([]), settings()).records).toBe(0);
  expect(after(triggered(["no_seed"]), failed(), triggered(["no_seed"]), triggered(["no_seed"])).records).toBe(3);
});

it("never runs two seeders or loses a trigger, in any order of triggers, failures and restarts", async () => {
  const edit = fc.constantFrom("a", "b", "c").map((file) => `edit ${file}`);
  const action = fc.oneof(
    edit,
    fc.constantFrom("ask", "turn", "finish", "fail", "refuse", "cancel", "restart", "wait", "settings", "late reply"),
  );
  const property = fc.asyncProperty(fc.array(action, { maxLength: 60, size: "max" }), async (actions) => {
    const recorder = memoryRecorder();
    const jobs = [];
    const live = () => jobs.filter((job) => !job.signal.aborted);
    // What was announced and when. Only a run that began later, and succeeded, serves it.
    const unserved = new Map();
    let tick = 0;
    let now = 1;
    const perform = ({ trigger }, signal) => new Promise((end) => jobs.push({ trigger, signal, end, began: tick }));
    const start = () => startRunner({ chart: reseedChart, recorder, perform });
    let runner = start();

    async function play(name) {
      tick++;
      const [verb, file] = name.split(" ");
      const [job] = live();
      const before = jobs.length;
      if (verb === "edit" || verb === "ask") {
        unserved.set(file ?? "manual", tick);
        runner.send(file ? triggered(["key_file_changed"], [file], now) : triggered(["manual"], [], now));
      }
      if (verb === "turn") runner.send(triggered([], [], now));
      if (verb === "wait") now += LATER;
      if (verb === "settings") runner.send(settings());
      if (verb === "cancel") runner.send({ type: "CANCELLED", cause: "off" });
      if (verb === "fail" || verb === "refuse") job?.end(failed(now, verb === "refuse"));
      if (verb === "late") for (const old of jobs) if (old.signal.aborted) old.end(succeeded());
      if (verb === "finish" && job) {
        for (const item of [...job.trigger.reasons, ...job.trigger.files]) {
          if (unserved.get(item) <= job.began) unserved.delete(item);
        }
        job.end(succeeded(...([...unserved.keys()].some((item) => item !== "manual") ? ["key_file_changed"] : [])));
      }
      if (verb === "restart") {
        runner.stop();
        runner = start();
        runner.send({ type: "STARTED" });
      }
      await new Promise(setImmediate);
      expect(live().length).toBe(runner.snapshot().matches("busy") ? 1 : 0);
      if (verb === "restart") expect([runner.snapshot().value, jobs.length]).toEqual(["idle", before]);
    }

    for (const name of [...actions, "settings", "wait", "turn", "finish", "finish"]) await play(name);
    expect([...unserved.keys()]).toEqual([]);
    expect([runner.snapshot().value, recorder.defects]).toEqual(["idle", []]);
  });
  await fc.assert(property, { seed: 3, numRuns: 400 });
});
