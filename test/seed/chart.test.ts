import fc from "fast-check";
import { expect, it } from "vitest";
import { reseedChart } from "../../machines/reseed.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { checkChart, memoryRecorder } from "../charts/model.ts";

const MINUTE = 60_000;
const LATER = 1000 * MINUTE;
const triggered = (reasons, files = [], at = 0) => ({ type: "TRIGGERED", at, reasons, files });
const failed = (at = 0, auth = false) => ({ type: "FAILED", at, auth, detail: "no" });
const succeeded = (...stale) => ({ type: "SUCCEEDED", stale });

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
      { type: "SETTINGS_CHANGED" },
      { type: "CANCELLED", cause: "off" },
      triggered(["manual"]),
      triggered(["key_file_changed"], ["README.md"]),
      triggered([], [], LATER),
      succeeded(),
      succeeded("key_file_changed"),
      failed(),
      failed(0, true),
    ],
    abstract: ({ current, pending, retryAt, authPaused }) => [
      current.reasons.toSorted(),
      pending.reasons.toSorted(),
      retryAt > 0,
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

it("backs off for longer after each failure, up to six hours, and forgets it after a success", () => {
  const failures = (count) => Array.from({ length: count }, () => [triggered(["manual"]), failed()]).flat();
  expect([1, 2, 3, 4, 5, 600].map((count) => after(...failures(count)).retryAt / MINUTE)).toEqual([
    5, 20, 80, 320, 360, 360,
  ]);
  expect(after(...failures(1), triggered(["no_seed"], [], 5 * MINUTE - 1)).value).toBe("idle");
  expect(after(...failures(1), triggered([], [], 5 * MINUTE)).current.reasons).toEqual(["manual"]);
  expect(after(...failures(3), triggered(["manual"]), succeeded())).toMatchObject({ failures: 0, retryAt: 0 });
});

it("journals nothing for a turn with no news", () => {
  expect(after({ type: "STARTED" }, triggered([]), { type: "SETTINGS_CHANGED" }).records).toBe(0);
  expect(after(triggered(["no_seed"]), failed(), triggered(["no_seed"]), triggered(["no_seed"])).records).toBe(2);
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
    let now = 0;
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
      if (verb === "settings") runner.send({ type: "SETTINGS_CHANGED" });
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
