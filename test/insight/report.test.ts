import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { readRatings, storeRating } from "../../src/insight/ratings.ts";
import { buildReport, reportInBackground, reportOn } from "../../src/insight/report/report.ts";
import { difference, ratioOf, shareOf } from "../../src/insight/report/statistics.ts";
import { reportView } from "../../src/insight/report/view.ts";
import { NO_PAINT } from "../../src/insight/view.ts";
import { textBelow } from "../history/sandbox.ts";
import { symlink } from "../support/platform.ts";
import { FALSE_CLAIMS, metRate } from "./scenarios.ts";
import { ndjson, project } from "./setup.ts";
import { rowsOf, seeded, simulate } from "./simulate.ts";

const GOOD = { turns: 1500, transcript: { accepts: 0.5, costShare: 0.06 }, long: 0.2 };
const world = (options) => simulate(seeded(7), options);
const all = (verdict) => ({ quality: verdict, cost: verdict, latency: verdict, cacheReuse: verdict });
const changed = (turn, run, outcome = {}) => ({
  run: { ...turn.run, ...run },
  outcome: { ...turn.outcome, ...outcome },
});

async function viewOf(turns) {
  return reportView({ ...(await buildReport(project())), ...reportOn(turns) });
}

function verdicts(turns) {
  const [{ criteria }] = reportOn(turns).experiments;
  return Object.fromEntries(Object.entries(criteria).map(([name, { verdict }]) => [name, verdict]));
}

describe("the statistics", () => {
  const share = (hits, n) => shareOf(Array.from({ length: n }, (_, index) => index < hits));
  const bounds = ({ low, high }) => [low, high].map((bound) => Number(bound.toFixed(3)));

  test("give the textbook intervals", () => {
    expect(bounds(share(81, 263))).toEqual([0.255, 0.366]);
    expect(bounds(share(0, 20))).toEqual([0, 0.161]);
    expect(bounds(difference(share(56, 70), share(48, 80)))).toEqual([0.052, 0.334]);
    expect(ratioOf([10, 12, 14, 16, 18].map((value) => [value, 1]))).toMatchObject({
      value: 14,
      high: expect.closeTo(17.93, 1),
    });
  });

  // Of 400 experiments at the nominal 2.5%, more than 18 come once in a hundred.
  test.each(FALSE_CLAIMS)("rarely say met with %s", (_, criterion, options) => {
    expect(metRate(criterion, { ...options, turns: 250 }, 400)).toBeLessThanOrEqual(18 / 400);
  });
});

describe("the criteria", () => {
  test("are met by a better strategy, not met by a worse one, and open after a few turns", () => {
    const worse = { accepts: 0.2, costShare: 0.6, slow: 0.4, evicts: 0.5 };
    expect(verdicts(world(GOOD))).toEqual(all("met"));
    expect(verdicts(world({ turns: 1500, transcript: worse }))).toEqual(all("not_met"));
    expect(verdicts(world({ turns: 40, transcript: { ...worse, accepts: 1 } }))).toEqual(all("too_little_data"));
  });

  test("gain nothing from cheap, fast and accepted fallbacks", () => {
    const transcript = { accepts: 0.1, costShare: 0.4, slow: 0.4, evicts: 0.4 };
    const turns = world({ turns: 4000, transcript, long: 0.9 }).map((turn) =>
      turn.run.fallback && turn.outcome ? { ...turn, outcome: { ...turn.outcome, steering: "accepted_exact" } } : turn,
    );
    expect(verdicts(turns)).toEqual({ ...all("not_met"), quality: "too_little_data" });
  });

  const failures = ["timeout", "provider", "tool_call", "cut_off", "thinking_only", "overflow"];
  test.each(failures)("charge a transcript request that ended in %s to the transcript", (fallback) => {
    const failed = { used: "compact", fallback, latencyMs: 31_000 };
    const turns = world(GOOD).map((turn, index) =>
      turn.run.used !== "compact" && index % 3 === 0 ? { ...turn, run: { ...turn.run, ...failed } } : turn,
    );
    expect(verdicts(turns).latency).toBe("not_met");
  });

  test("ignore a next turn that came after the cache window, and judge no cost without prices", () => {
    const turns = world(GOOD).map(({ run, next }) => ({
      run: { ...run, usage: { ...run.usage, cost: 0 }, turn: { ...run.turn, cost: 0 } },
      next: { ...next, cacheRead: 0, sinceMs: 400_000 },
    }));
    expect(verdicts(turns)).toMatchObject({ cost: "too_little_data", cacheReuse: "too_little_data" });
  });

  test("take the rollout's control, and never another model's turns", () => {
    const turns = world(GOOD);
    const [asked, control] = ["transcript-cache", "compact"].map((arm) => turns.filter(({ run }) => run.asked === arm));
    const moved = (run) => control.map((turn) => changed(turn, run));
    const judged = (...groups) => reportOn([asked, ...groups].flat()).experiments[0];
    const split = judged(control, moved({ at: 0 }), moved({ variant: "terse" }));
    expect(split.control).toBe("concurrent");
    expect(split.turns.control).toBeLessThanOrEqual(control.length);
    expect(judged(moved({ variant: "terse" }))).toMatchObject({
      control: "other",
      turns: { control: control.length },
    });
    expect(judged(moved({ model: "local/other" })).turns.control).toBe(0);
  });
});

test("unseen ghosts are no rejections, and interventions are counted apart", () => {
  const base = world({ turns: 50 }).find(({ run, outcome }) => run.asked === "compact" && outcome);
  const [taken, passed] = [
    { steering: "accepted_exact", seen: true },
    { steering: "changed_course", seen: true },
  ];
  const report = reportOn([
    changed(base, {}, taken),
    changed(base, {}, passed),
    changed(base, {}, { ...passed, seen: false }),
    changed(base, { lead: "continue", used: "none" }, { ...taken, matched: "continue" }),
    changed(base, { lead: "correction" }, { ...passed, matched: "correction" }),
    changed(base, { lead: "command" }, { ...passed, matched: "command", seen: false }),
    changed(base, {}, { ...taken, matched: "compaction" }),
    changed(base, {}, { ...taken, risk: "destructive" }),
  ]);
  expect(report.strategies[0]).toMatchObject({ turns: 7, unseen: 1, accepted: { value: 0.5, n: 2 } });
  expect(report.interventions).toMatchObject([
    { kind: "continue", led: 1, accepted: { value: 1 } },
    { kind: "correction", led: 1, accepted: { value: 0 } },
    { kind: "compaction", led: 0, takenAsAlternative: 1 },
    { kind: "command", led: 1, accepted: null },
    { kind: "destructive", led: 1, accepted: { value: 1 } },
  ]);
});

describe("the stored rows", () => {
  test("join across rotated parts, in any order, and count once", async () => {
    const at = project();
    const { folder } = at;
    const turns = world({ ...GOOD, turns: 600 });
    const rows = rowsOf(turns).reverse();
    const again = rows.filter(({ kind }) => kind === "outcome").map((row) => ({ ...row, at: row.at + 1, seen: false }));
    await folder.append("runs.1790000000000-0a1b2c3d.ndjson", ndjson(rows.slice(0, 1000)));
    await folder.append("runs.ndjson", ndjson([...again, ...rows.slice(700)]));
    const rounded = (report) => JSON.stringify(report, (_, value) => value?.toPrecision?.(8) ?? value);
    const { savings: _, ratings: __, problems: ___, ...report } = await buildReport(at);
    expect(rounded(report)).toBe(rounded(reportOn(turns)));
  });

  test("may be damaged, newer, linked or hostile", async () => {
    const at = project();
    const { folder } = at;
    const [{ run }] = world({ turns: 1 });
    const hostile = { ...run, variant: "a\x1b]52;c;eA==\x07\u202eb", model: "\x9b2J", asked: "transcript-cache" };
    const rows = [
      { ...run, id: "dear", usage: { ...run.usage, cost: -1 } },
      { v: 2 },
      { text: "x".repeat(200_000) },
      hostile,
    ];
    await folder.append("runs.ndjson", `\ufeff${ndjson(rows)}null\n{"v":1,"kind":"ru`);
    symlink(folder.path("runs.ndjson"), folder.path("ab-results.ndjson"));
    const report = await buildReport(at);
    expect(report.problems).toEqual([
      "runs.ndjson: 3 damaged lines skipped",
      "runs.ndjson: 1 row from a newer release skipped",
      expect.stringMatching(/^ab-results.ndjson cannot be read: .* symbolic link/),
    ]);
    expect(report.experiments).toMatchObject([{ variant: "ab", model: "" }]);
  });
});

test("the view fits its width, and names every verdict in words", async () => {
  const turns = [...world(GOOD), ...world({ turns: 20 }).map((turn) => changed(turn, { variant: "terse" }))];
  const view = await viewOf(turns);
  for (const width of [38, 78, 158]) {
    expect(view(width, NO_PAINT).filter((line) => line.length > width)).toEqual([]);
    expect(view(width, NO_PAINT).join("\n")).toMatch(/Better quality\s+met[\s\S]*Better quality\s+too little data/);
  }
  expect(view(78, NO_PAINT).join("\n")).toMatch(/Request +compact +transcript/);
});

test("the experiment is left out until a turn has asked for the transcript", async () => {
  const text = (await viewOf(world(GOOD).filter(({ run }) => run.asked === "compact")))(78, NO_PAINT).join("\n");
  expect(text).not.toMatch(/verdict|too little data|transcript|compact|Matched/);
});

test("a single turn on one side is shown with no interval", async () => {
  const turns = world(GOOD);
  const control = turns.find(({ run }) => run.asked === "compact");
  const view = await viewOf([control, ...turns.filter(({ run }) => run.asked !== "compact")]);
  expect(view(158, NO_PAINT).join("\n")).toMatch(/Acceptable cost +too little data: \S+ points, n=1\n/);
});

test("the golden runs of format 1 open whole", async () => {
  const at = project();
  const { folder } = at;
  await folder.append(
    "runs.ndjson",
    readFileSync(new URL("../../fixtures/formats/runs.v1.ndjson", import.meta.url), "utf8"),
  );
  expect(await buildReport(at)).toMatchObject({
    turns: 3,
    problems: [],
    fallbacks: [{ reason: "tool_call", turns: 1 }],
    strategies: [
      { arm: "compact", turns: 0 },
      {
        arm: "transcript-cache",
        usage: { calls: 2, cacheRead: 2800 },
        accepted: { value: 1, n: 1 },
        cacheKept: { n: 1 },
      },
      { arm: "fell-back", usage: { calls: 2, input: 2361 }, accepted: { value: 0, n: 1 } },
    ],
  });
});

describe("A/B ratings", () => {
  const golden = readFileSync(new URL("../../fixtures/formats/ab-results-1.ndjson", import.meta.url), "utf8");

  test("sum pi-prompt-suggester's rows and ours, whichever variant was named first", async () => {
    const { folder } = project();
    await folder.append("ab-results.ndjson", golden);
    expect(await readRatings(folder)).toMatchObject({
      problems: [],
      pairings: [{ variants: ["terse", "whole"], wins: [2, 1], ties: 1, bothBad: 1, fellBack: 1 }],
    });
  });

  test("are added after a torn line, with no secret, and leave the old rows as they were", async () => {
    const at = project();
    const { folder } = at;
    await folder.append("ab-results.ndjson", `${golden}{"at":`);
    const texts = { suggestionA: "use sk-q7Rv2LmX9tBw4KdZ8hNc3YpF", suggestionB: "" };
    await storeRating(at, { session: "s", turnId: "t", variantA: "whole", variantB: "terse", winner: "A", ...texts });
    const stored = readFileSync(folder.path("ab-results.ndjson"), "utf8");
    expect([stored.startsWith(golden), textBelow(at.root).includes("sk-q7R")]).toEqual([true, false]);
    expect(await readRatings(folder)).toMatchObject({
      problems: ["ab-results.ndjson: 1 damaged line skipped"],
      pairings: [{ wins: [2, 2] }],
    });
  });
});

test("the worker builds the same report, and an abort ends the wait", { timeout: 60_000 }, async () => {
  const place = project();
  expect(await reportInBackground(place, new AbortController().signal)).toEqual(await buildReport(place));
  const controller = new AbortController();
  const pending = reportInBackground(place, controller.signal);
  controller.abort();
  await expect(pending).rejects.toThrow("aborted");
});
