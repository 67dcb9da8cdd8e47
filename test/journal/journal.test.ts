import {
  appendFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { CHARTS } from "../../machines/charts.ts";
import { suggestionChart } from "../../machines/suggestion.ts";
import { pruneJournals, storedSegments } from "../../src/journal/prune.ts";
import { replay } from "../../src/journal/replay.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { listSegments, readSegment } from "../../src/journal/segments.ts";
import { NO_USAGE } from "../../src/journal/usage.ts";
import { SAMPLE_EVENTS } from "../machines/suggestion-samples.ts";
import { expectPrivate, symlink } from "../support/platform.ts";
import { scratch, spend } from "./scratch.ts";

const calls = (journal) => journal.ledger().spend.suggester.calls;

it("replays to the live state, across segments and restarts, and starts no job", async () => {
  const { open, folder, project, errors } = scratch();
  let serial = 0;
  const sitting = fc.array(fc.constantFrom(...SAMPLE_EVENTS), { maxLength: 1500, size: "max" });
  await fc.assert(
    fc.asyncProperty(fc.array(sitting, { minLength: 1, maxLength: 3 }), async (sittings) => {
      const id = `s${serial++}`;
      let live;
      for (const events of [...sittings, []]) {
        const journal = await open(id);
        const jobs = [];
        const runner = startRunner({
          chart: suggestionChart,
          recorder: journal,
          perform: async (job) => void jobs.push(job),
        });
        await Promise.resolve();
        expect(jobs).toEqual([]);
        const state = () => [runner.snapshot().value, runner.snapshot().context, journal.ledger()];
        if (live) expect(state()).toEqual(live);
        for (const event of events) runner.send(event);
        live = state();
        runner.stop();
        await journal.flush();
      }
      for (const name of await listSegments(folder, id)) {
        const segment = await readSegment(project, id, name);
        expect(segment.records.length).toBeLessThanOrEqual(500);
        expect((await replay(suggestionChart, segment)).steps.filter(({ agrees }) => !agrees)).toEqual([]);
      }
    }),
    { seed: 3, numRuns: 10 },
  );
  expect(errors).toEqual([]);
});

it("writes nothing until it is kept, then private files in a folder that ignores itself", async () => {
  const { open, root, state } = scratch();
  const journal = await open("s", { keep: false });
  await spend(journal, 1);
  expect(readdirSync(root, { recursive: true })).toEqual(["home"]);
  journal.keep();
  await journal.flush();
  expect(readFileSync(join(state, ".gitignore"), "utf8")).toBe("*\n");
  expectPrivate(join(state, "sessions/s/000001.ndjson"));
  expect(calls(await open("s"))).toBe(1);
});

it("counts every call of two processes on one session, once", async () => {
  const { open } = scratch();
  const first = await open("s");
  await spend(first, 2);
  const second = await open("s");
  await Promise.all([spend(first, 600), spend(second, 30)]);
  await spend(second, 600);
  await spend(first, 1);
  const third = await open("s");
  await spend(third, 1);
  expect([calls(third), calls(await open("s"))]).toEqual([1234, 1234]);
});

it("restarts a chart of another version, and the ledger lives on", async () => {
  const { open, state } = scratch();
  const journal = await open("s");
  startRunner({ chart: suggestionChart, recorder: journal, perform: async () => undefined }).send({
    type: "TURN_ENDED",
    run: "r",
  });
  await spend(journal, 3);
  const file = join(state, "sessions/s/000001.ndjson");
  expect((await open("s", { keep: false })).saved("suggestion").state).toBe("eligible");
  writeFileSync(file, readFileSync(file, "utf8").replace('"suggestion":{"version":2', '"suggestion":{"version":0'));
  const reopened = await open("s");
  expect([reopened.saved("suggestion").state, calls(reopened)]).toEqual(["idle", 3]);
});

it("survives a saved context that makes a guard throw", async () => {
  const { open } = scratch();
  const journal = await open("s");
  journal.transition("suggestion", { type: "X" }, "idle", {
    version: 2,
    state: "generating.compact",
    context: { attempt: { turn: { contextTokens: 7 } } },
  });
  const runner = startRunner({ chart: suggestionChart, recorder: journal, perform: async () => undefined });
  runner.send({ type: "FAILED", failure: "provider" });
  runner.send({ type: "TURN_ENDED", run: "r" });
  expect([runner.snapshot().value, journal.defects().length]).toEqual(["eligible", 1]);
});

describe("damage", () => {
  it.each([
    [
      "a bare null and noise",
      (file) => writeFileSync(file, readFileSync(file, "utf8").replace("\n", "\nnull\n\0\0\n")),
      3,
      "damaged lines",
    ],
    ["a garbled checkpoint", (file) => writeFileSync(file, `x${readFileSync(file, "utf8")}`), 3, "damaged lines"],
    ["a newer release", (file) => writeFileSync(file, '{"v":2,"kind":"novel"}\n'), 0, "newer release"],
  ])("%s is reported once, and destroys nothing", async (_, damage, expected, notice) => {
    const { open, state, errors } = scratch();
    await spend(await open("s"), 3);
    const sessions = join(state, "sessions/s");
    damage(join(sessions, "000001.ndjson"));
    const damaged = readFileSync(join(sessions, "000001.ndjson"), "utf8");
    await spend(await open("s"), 1);
    expect(calls(await open("s"))).toBe(expected + 1);
    expect(errors).toEqual([expect.stringContaining(notice)]);
    expect(readdirSync(sessions).map((name) => readFileSync(join(sessions, name), "utf8"))).toContain(damaged);
  });

  it.each([
    ["a record", "000001.ndjson"],
    ["a new segment's checkpoint", "000002.ndjson"],
  ])("a kill in the middle of %s costs only that line, and is not reported", async (_, name) => {
    const { open, state, errors } = scratch();
    await spend(await open("s"), 3);
    appendFileSync(join(state, "sessions/s", name), '{"v":1,"kind":"no');
    await spend(await open("s"), 1);
    expect([calls(await open("s")), errors]).toEqual([4, []]);
  });

  it("reads a journal that an editor saved with a BOM and CRLF", async () => {
    const { open, state, errors } = scratch();
    await spend(await open("s"), 3);
    const file = join(state, "sessions/s/000001.ndjson");
    writeFileSync(file, `\ufeff${readFileSync(file, "utf8").replaceAll("\n", "\r\n")}`);
    expect([calls(await open("s")), errors]).toEqual([3, []]);
  });

  it("opens whatever bytes a segment holds, and the chart runs on", async () => {
    const { open, state } = scratch();
    const journal = await open("good");
    const runner = startRunner({ chart: suggestionChart, recorder: journal, perform: async () => undefined });
    for (const event of SAMPLE_EVENTS) runner.send(event);
    await spend(journal, 2);
    const text = readFileSync(join(state, "sessions/good/000001.ndjson"), "utf8");
    const edit = fc.tuple(
      fc.nat(text.length),
      fc.nat(12),
      fc.constantFrom("", "null", "\n", '"', "{}", "-1", "\xff", "[]"),
    );
    let serial = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(edit, { maxLength: 8 }), async (edits) => {
        const id = `fuzz${serial++}`;
        mkdirSync(join(state, "sessions", id));
        writeFileSync(
          join(state, "sessions", id, "000001.ndjson"),
          edits.reduce((rest, [at, length, put]) => rest.slice(0, at) + put + rest.slice(at + length), text),
        );
        const recorder = await open(id);
        const resumed = startRunner({ chart: suggestionChart, recorder, perform: async () => undefined });
        for (const event of [{ type: "SWITCHED_ON" }, { type: "TURN_ENDED", run: "r" }]) resumed.send(event);
        expect(resumed.snapshot().value).toBe("eligible");
        await recorder.flush();
      }),
      { seed: 4, numRuns: 60 },
    );
  });

  it("writes again after a failed write or a deleted folder, with its totals whole", async () => {
    const { open, state, errors } = scratch();
    const journal = await open("s");
    await spend(journal, 1);
    rmSync(state, { recursive: true });
    writeFileSync(state, "in the way");
    await spend(journal, 1);
    expect(errors[0]).toContain("is not a folder");
    rmSync(state);
    await spend(journal, 1);
    rmSync(state, { recursive: true });
    await spend(journal, 1);
    expect(calls(await open("s"))).toBe(4);
    expect(existsSync(join(state, ".gitignore"))).toBe(true);
  });

  it.each([
    ".pi",
    ".pi/suggester",
    ".pi/suggester/sessions",
    ".pi/suggester/sessions/s",
    ".pi/suggester/logs",
    ".pi/suggester/logs/events.ndjson",
    ".pi/suggester/.gitignore",
  ])("neither writes nor prunes through a link at %s", async (link) => {
    const [{ open, root, project }, outside] = [scratch(), scratch()];
    await spend(await outside.open("s"), 1);
    const target = join(outside.root, link);
    mkdirSync(join(outside.state, "logs"), { recursive: true });
    if (link.endsWith("ignore")) rmSync(target);
    const files = () =>
      readdirSync(outside.root, { recursive: true }).map((name) => [name, statSync(join(outside.root, name)).size]);
    const before = files();
    mkdirSync(join(root, link, ".."), { recursive: true });
    symlink(target, join(root, link));
    const journal = await open("s");
    journal.note("reseed", "tool", { path: "x" });
    await journal.flush();
    await pruneJournals(project, 0).catch(() => undefined);
    expect(files()).toEqual(before);
  });
});

it("prunes the oldest segments to a bound, and keeps usage totals and newer formats", async () => {
  const { open, folder, project, state } = scratch();
  for (const id of ["old", "long"]) await spend(await open(id), id === "old" ? 5 : 1200);
  mkdirSync(join(state, "sessions/future"));
  writeFileSync(join(state, "sessions/future/000001.ndjson"), '{"v":2,"kind":"checkpoint"}\n');
  for (const id of ["old", "future"]) utimesSync(join(state, "sessions", id, "000001.ndjson"), 1000, 1000);
  await pruneJournals(project, 1000);
  expect((await storedSegments(folder)).map(({ session, name }) => `${session}/${name}`)).toEqual([
    "future/000001.ndjson",
    "long/000003.ndjson",
  ]);
  expect([calls(await open("old")), calls(await open("long")), calls(await open("new"))]).toEqual([5, 1200, 0]);
});

it("opens the golden journal and pruned totals of format 1", async () => {
  const { open, state, project, errors } = scratch();
  const formats = new URL("../../fixtures/formats/", import.meta.url);
  cpSync(new URL("journal.v1.ndjson", formats), join(state, "sessions/golden/000001.ndjson"));
  cpSync(new URL("pruned-usage.v1.ndjson", formats), join(state, "pruned-usage.ndjson"));
  const { spend: spent, offers, outcomes } = (await open("golden")).ledger();
  expect(spent.suggester).toMatchObject({ calls: 2, input: 1800, output: 40 });
  expect(offers.map(({ candidates }) => candidates[0].text)).toEqual(["run the tests", "commit it"]);
  expect(outcomes.accepted_exact).toBe(1);
  const { steps } = await replay(suggestionChart, await readSegment(project, "golden", "000001.ndjson"));
  expect([steps.every(({ agrees }) => agrees), steps.at(-1).record.to]).toEqual([true, "offered.rendered"]);
  expect((await open("pruned")).ledger().spend.seeder).toEqual({
    ...NO_USAGE,
    calls: 4,
    input: 9000,
    output: 700,
    cost: 0.0375,
  });
  expect(errors).toEqual([]);
});

it.each([
  "journal.v1.ndjson",
  "journal-seeding.v1.ndjson",
  "journal-off-compacting.v1.ndjson",
  "journal-charts-2.v1.ndjson",
  "journal-ask-2.v1.ndjson",
])("replays every transition of %s through today's charts", async (sample) => {
  const { state, project } = scratch();
  cpSync(new URL(`../../fixtures/formats/${sample}`, import.meta.url), join(state, "sessions/golden/000001.ndjson"));
  const segment = await readSegment(project, "golden", "000001.ndjson");
  const replays = await Promise.all(CHARTS.map((chart) => replay(chart, segment)));
  const agreed = replays.flatMap((each) => each?.steps ?? []).filter(({ agrees }) => agrees);
  expect(agreed).toHaveLength(segment.records.filter(({ kind }) => kind === "transition").length);
});

it("writes nothing for a private session, and gives a fork only what is on its branch", async () => {
  const { open, state } = scratch();
  const offer = (leaf) => ({
    run: "r",
    leaf,
    seen: true,
    candidates: [{ text: leaf, kind: "prediction", risk: "ordinary" }],
  });
  const hidden = await open("private", { isPrivate: true });
  hidden.note("suggestion", "offer", offer("a"));
  await hidden.close();
  expect([hidden.ledger().offers.length, existsSync(state)]).toEqual([1, false]);

  const parent = await open("parent");
  for (const leaf of ["shared", "later"]) parent.note("suggestion", "offer", offer(leaf));
  await parent.close();
  const fork = await open("fork", { parentId: "parent", hasEntry: (id) => id === "shared" });
  expect(fork.ledger().offers.map(({ leaf }) => leaf)).toEqual(["shared"]);
});
