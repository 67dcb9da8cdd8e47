import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { reseedChart } from "../../machines/reseed.ts";
import { replay } from "../../src/journal/replay.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { drive, followsItsTable, memoryRecorder, replayVersion1 } from "./model.ts";
import { table } from "./reseed.table.ts";

const subject = {
  chart: reseedChart,
  table,
  observe: ({ context: { current, pending, held, lastRun, authPaused } }, job) => ({
    current,
    pending,
    held,
    lastRun,
    isPaused: authPaused,
    job,
  }),
};

const MINUTE = 60_000;
const LATER = 1000 * MINUTE;
const FACTS = {
  hasModelAccess: true,
  canReplaceSeed: true,
  isHome: false,
  isRepository: true,
  hasSession: true,
  hasTools: true,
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

const given = (...events) => drive(subject).when(...events);
const seenAfter = (...events) => given(...events).seen();

/** In the order in which they are given as the reason. */
const BLOCKERS = [
  [{ hasModelAccess: false }, "no_access"],
  [{ canReplaceSeed: false }, "seed_file"],
  [{ isRepository: false }, "no_repository"],
  [{ isHome: true }, "home"],
  [{ hasSession: false }, "no_session"],
  [{ hasTools: false }, "no_tools"],
  [{ isEnabled: false }, "disabled"],
  [{ mayMask: true }, "may_mask"],
];

describe("what holds a trigger back", () => {
  it.each([
    ["no_seed", ["no_access", "seed_file", "no_repository", "home", "no_session", "no_tools", "disabled", "may_mask"]],
    ["manual", ["no_access", "seed_file", "no_repository", null, null, null, null, null]],
  ])("is the first reason that applies to %s, also during a run", (reason, expected) => {
    const facts = BLOCKERS.map((_, at) => Object.assign({}, ...BLOCKERS.slice(at).map(([each]) => each)));
    expect(facts.map((each) => seenAfter(triggered([reason], [], 1, each)).held)).toEqual(expected);
    expect(facts.map((each) => seenAfter(triggered([reason]), settings(each)).held)).toEqual(expected);
  });

  it.each([
    [1, 5],
    [2, 20],
    [3, 80],
    [4, 320],
    [5, 360],
    [9, 360],
  ])("after %i failures in a row, in this session or in others, is %i minutes", (failures, minutes) => {
    const own = Array(failures).fill([triggered(["manual"]), failed()]);
    const others = { lastRun: { at: 1, failures, error: "no" } };
    const heldAt = (at) => [
      seenAfter(own, triggered(["no_seed"], [], at)).held,
      seenAfter(triggered(["no_seed"], [], at, others)).held,
    ];
    expect(heldAt(minutes * MINUTE)).toEqual(["backoff", "backoff"]);
    expect(heldAt(minutes * MINUTE + 1)).toEqual([null, null]);
  });

  it("after a failure is the cool-down, where that is longer than the back-off", () => {
    const heldAt = (at) => seenAfter(triggered(["no_seed"]), failed(), triggered([], [], at, COOLING)).held;
    expect([heldAt(30 * MINUTE), heldAt(30 * MINUTE + 1)]).toEqual(["backoff", null]);
  });

  it("after a refused key is a pause, with no wait once the settings change", () => {
    const refused = [triggered(["no_seed"]), failed(1, true)];
    expect(seenAfter(refused, triggered([], [], LATER)).held).toBe("auth");
    expect(seenAfter(refused, settings(), triggered([], [], 2, COOLING)).state).toBe("busy.running");
  });

  it.each([
    ["the project's, if it is later", 20, 21, "backoff"],
    ["the project's, if it is dated now", 20, 30, "backoff"],
    ["the chart's own, on a tie", 20, 20, "cooldown"],
    ["the chart's own, if the project's is in the future", 20, 31, "cooldown"],
    ["the project's, if the chart's own is in the future", 31, 20, "backoff"],
    ["neither, if both are in the future", 31, 31, null],
  ])("goes by the last run: %s", (_, ownSuccess, projectFailure, held) => {
    const facts = { ...COOLING, lastRun: { at: projectFailure, failures: 1, error: "no" } };
    const own = [triggered(["manual"]), { ...succeeded(), at: ownSuccess }];
    expect(seenAfter(own, triggered(["no_seed"], [], 30, facts)).held).toBe(held);
  });
});

describe("triggers", () => {
  it("merge during a run into one follow-up", () => {
    const burst = [triggered(["key_file_changed"], ["a"]), triggered(["new_document"], ["b"]), triggered(["manual"])];
    const trigger = { reasons: ["key_file_changed", "new_document", "manual"], files: ["a", "b"] };
    expect(seenAfter(triggered(["no_seed"]), burst, burst, succeeded()).job).toMatchObject({ key: "run-2", trigger });
  });

  it("merge during the cool-down, and one run serves them after it", () => {
    const edit = (file, minute) => triggered(["key_file_changed"], [file], minute * MINUTE + 1, COOLING);
    const held = [triggered(["no_seed"]), succeeded(), edit("a", 1), edit("b", 29)];
    expect(seenAfter(held)).toMatchObject({ state: "idle", held: "cooldown" });
    expect(seenAfter(held, edit("c", 30)).job.trigger.files).toEqual(["a", "b", "c"]);
    expect(seenAfter(held, triggered(["manual"], [], 2, COOLING)).job.trigger.files).toEqual(["a", "b"]);
  });

  it("keep their first 20 files", () => {
    const files = Array.from({ length: 21 }, (_, at) => `${at}.md`);
    expect(seenAfter(triggered(["new_document"], files)).job.trigger.files).toEqual(files.slice(0, 20));
  });
});

describe("a journal of version 1", () => {
  const none = { reasons: [], files: [] };
  const checkpoint = (context = {}) => ({
    state: "idle",
    context: { run: 3, current: none, pending: none, failures: 0, lastFailure: "", retryAt: 0, ...context },
  });
  const trigger = (at) => ({ type: "TRIGGERED", at, reasons: ["no_seed"], files: [] });

  it("keeps the end of its back-off", async () => {
    const waiting = checkpoint({ failures: 2, lastFailure: "no", retryAt: 25 * MINUTE });
    const lastRun = { at: 5 * MINUTE, failures: 2, error: "no" };
    expect(await replayVersion1(subject, waiting)).toMatchObject({ held: null, lastRun });
    const history = [
      [trigger(25 * MINUTE - 1), "idle"],
      [trigger(25 * MINUTE), "busy.running"],
    ];
    expect((await replayVersion1(subject, waiting, history)).job.key).toBe("run-4");
  });

  it("has no cool-down, and nothing else holds its triggers", async () => {
    const history = [
      [trigger(1), "busy.running"],
      [{ type: "SUCCEEDED", stale: [] }, "idle"],
      [trigger(2), "busy.running"],
    ];
    expect((await replayVersion1(subject, checkpoint(), history)).job.key).toBe("run-5");
  });
});

it("replays a journal of version 2, in which a request ran outside a repository", async () => {
  const { hasSession: _, hasTools: __, ...facts } = FACTS;
  const old = (reason, more) => ({ ...triggered([reason]), facts: { ...facts, ...more } });
  const records = [
    [old("no_seed", { isRepository: false }), "idle", "idle"],
    [old("manual", { isRepository: false }), "idle", "busy.running"],
    [{ type: "SKIPPED", stale: [] }, "busy.running", "idle"],
    [old("no_seed"), "idle", "busy.running"],
  ].map(([event, from, to]) => ({ kind: "transition", machine: "reseed", event, from, to }));
  const reseed = { version: 2, state: "idle", context: reseedChart.machine.config.context };
  const { steps } = await replay(reseedChart, { checkpoint: { charts: { reseed } }, records });
  expect(steps.map(({ agrees }) => agrees)).toEqual([true, true, true, true]);
});

followsItsTable(subject, [
  {
    events: [
      { type: "STARTED" },
      settings(),
      settings({ isEnabled: false }),
      triggered(["manual"]),
      triggered(["manual"], [], 1, { hasModelAccess: false }),
      triggered(["key_file_changed"], ["README.md"]),
      triggered([], [], LATER),
      succeeded(),
      succeeded("new_document"),
      { ...succeeded("new_document"), facts: { ...FACTS, ...COOLING } },
      { type: "SKIPPED", stale: [] },
      { type: "SKIPPED", stale: ["key_file_changed"] },
      { type: "CANCELLED", cause: "off" },
      failed(),
      failed(1, true),
    ],
    tell: ({ state, current, pending, held, lastRun, isPaused }) => [
      current.reasons.includes("manual"),
      pending.reasons.includes("manual"),
      pending.files.length,
      state === "idle" && [held !== null, lastRun.failures > 0, isPaused],
    ],
  },
  {
    events: [
      ...BLOCKERS.map(([facts]) => triggered(["no_seed"], [], 1, facts)),
      triggered(["no_seed"], [], 1, COOLING),
      succeeded(),
    ],
    tell: ({ held, lastRun }) => [held, lastRun.at],
  },
]);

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
  await fc.assert(property, { seed: 3, numRuns: 60 });
});
