import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { readinessChart } from "../../machines/readiness.ts";
import { reseedChart } from "../../machines/reseed.ts";
import { replay } from "../../src/journal/replay.ts";
import { resumeState } from "../../src/journal/saved-state.ts";

const read = (name) =>
  readFileSync(`fixtures/formats/${name}`, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
const [checkpoint, ...records] = read("journal-retries.v1.ndjson");

it.each([
  [reseedChart, 14, { run: 6, lastRun: { failures: 1, at: records.at(-1).at }, pending: { files: ["PLAN.md"] } }],
  [readinessChart, 5, { card: "The card.", cgc: "missing" }],
])("replays a version 1 journal of failures and retries: chart %#", async (chart, count, context) => {
  const { steps, last } = await replay(chart, { checkpoint, records });
  expect(steps.map(({ agrees }) => agrees)).toEqual(Array(count).fill(true));
  expect(last.context).toMatchObject(context);
});

it("replays a version 3 journal of a run that waited for a request, because the agent had no tools", async () => {
  const [checkpoint, ...records] = read("journal-reseed-3.v1.ndjson");
  const { steps } = await replay(reseedChart, { checkpoint, records });
  expect(steps.map(({ agrees, snapshot }) => [agrees, snapshot.context.held])).toEqual([
    [true, "no_tools"],
    [true, null],
    [true, null],
  ]);
});

it("keeps the back-off of a version 1 checkpoint", () => {
  const old = checkpoint.charts.reseed;
  const context = { ...old.context, failures: 2, lastFailure: "no", retryAt: 25 * 60_000 };
  expect(resumeState(reseedChart, { ...old, context }).context.lastRun).toEqual({
    at: 5 * 60_000,
    failures: 2,
    error: "no",
  });
});
