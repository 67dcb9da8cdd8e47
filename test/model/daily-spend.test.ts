import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { DailySpend } from "../../src/config/daily-spend.ts";
import { NO_USAGE } from "../../src/journal/usage.ts";
import { StateFolder } from "../../src/store/state-folder.ts";
import { golden, place } from "../config/setup.ts";
import { openGateway } from "./setup.ts";

const TODAY = "home/.pi/suggester/spend/2026-03-10.ndjson";
const GOLDEN = golden("spend.v1.ndjson");
const paid = (cost) => ({ ...NO_USAGE, calls: 1, input: 1000, cost });

beforeEach(() => {
  // Late evening here is the next day in UTC.
  vi.stubEnv("TZ", "America/Los_Angeles");
  vi.useFakeTimers({ toFake: ["Date"], now: new Date(2026, 2, 10, 23, 59) });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

async function today(spend) {
  await spend.refresh();
  return spend.today();
}

function user(files = {}) {
  const { base, home } = place(files);
  const errors = [];
  const folder = new StateFolder(home, { followLinks: true, onError: (error) => errors.push(error) });
  let windows = 0;
  const newWindow = () => new DailySpend(folder, { id: ++windows, spent: new Map() });
  return { folder, errors, newWindow, file: join(base, TODAY) };
}

test("adds up the golden sample, and writes rows like its own", async () => {
  const { newWindow, file } = user({ [TODAY]: GOLDEN });
  const spend = newWindow();
  expect(await today(spend)).toEqual({ usd: 1.2545, tokens: 1350 });
  spend.add({ ...NO_USAGE, input: 100, output: 20, cacheWrite: 3, cacheRead: 4000 });
  await spend.flush();
  expect(readFileSync(file, "utf8")).toBe(`${GOLDEN}{"v":1,"window":1,"usd":0,"tokens":523}\n`);
  expect(await today(spend)).toEqual({ usd: 1.2545, tokens: 1873 });
});

test("counts each call of windows that write at once, one time", async () => {
  const { newWindow, errors } = user();
  const windows = Array.from({ length: 4 }, newWindow);
  for (let call = 0; call < 50; call++) for (const each of windows) each.add(paid(0.25));
  await Promise.all(windows.map((each) => each.flush()));
  expect((await Promise.all([...windows, newWindow()].map(today))).map(({ usd }) => usd)).toEqual([50, 50, 50, 50, 50]);
  expect(errors).toEqual([]);
});

test("skips damaged rows, and loses no row to a torn one", async () => {
  const bad = ["null", "\0\0", '{"v":1,"window":7,"usd":-9,"tokens":0}', '{"v":1,"window":7,"usd":1e999,"tokens":0}'];
  const { newWindow } = user({ [TODAY]: `${bad.join("\n")}\n${GOLDEN}{"v":1,"win` });
  const spend = newWindow();
  expect((await today(spend)).usd).toBe(1.2545);
  spend.add(paid(1));
  await spend.flush();
  expect((await today(newWindow())).usd).toBeCloseTo(2.2545, 8);
});

test.each([
  ["a file is in its folder's place", { "home/.pi/suggester/spend": "" }],
  ["a folder is in its file's place", { [`${TODAY}/a`]: "" }],
  ["its file is full", { [TODAY]: " ".repeat(3 * 2 ** 20) }],
  ["its file is huge", { [TODAY]: " ".repeat(5 * 2 ** 20) }],
])("keeps this window's count, into its next session, when %s", async (_, files) => {
  const { folder, errors } = user(files);
  const spend = new DailySpend(folder);
  spend.add(paid(3));
  await spend.flush();
  expect((await today(new DailySpend(folder))).usd).toBe(3);
  expect(errors[0]).toContain("spend");
});

test("keeps this window's count when the file is deleted", async () => {
  const { newWindow, file } = user({ [TODAY]: GOLDEN });
  const spend = newWindow();
  spend.add(paid(3));
  await spend.flush();
  expect((await today(spend)).usd).toBeCloseTo(4.2545, 8);
  rmSync(file);
  expect((await today(spend)).usd).toBe(3);
});

test("keeps seven days, and always today", async () => {
  const days = ["01", "02", "11", "12", "13", "14", "15", "16"].map((day) => `2026-03-${day}.ndjson`);
  const { newWindow, folder } = user(Object.fromEntries(days.map((day) => [join(TODAY, "..", day), GOLDEN])));
  mkdirSync(folder.path("spend/mine"));
  const spend = newWindow();
  spend.add(paid(1));
  await spend.flush();
  expect(readdirSync(folder.path("spend")).sort()).toEqual(["2026-03-10.ndjson", ...days.slice(2), "mine"]);
});

test.each([2, -2, 4000, -4000])("keeps the day's spend when the clock jumps %i days and back", async (days) => {
  const { newWindow } = user();
  for (const jump of [0, days]) {
    vi.setSystemTime(new Date(2026, 2, 10 + jump, 12));
    const spend = newWindow();
    spend.add(paid(3));
    await spend.flush();
  }
  vi.setSystemTime(new Date(2026, 2, 10, 13));
  expect((await today(newWindow())).usd).toBe(3);
});

test.each([
  ["$5", undefined, paid(5)],
  ["5,000,000 unpriced tokens", { input: 0, output: 0 }, { ...NO_USAGE, input: 5_000_000 }],
])("the gateway sends nothing once another window has spent %s, until local midnight", async (_, cost, usage) => {
  const { newWindow } = user();
  const { provider, call } = await openGateway({ dailySpend: newWindow(), ...(cost && { cost }) });
  expect(await call()).toMatchObject({ ok: true });
  const other = newWindow();
  other.add(usage);
  await other.flush();
  for (const purpose of ["compact", "ask", "seeder"])
    expect(await call(purpose)).toMatchObject({ failure: "daily_budget" });
  expect(provider.log).toHaveLength(1);
  vi.setSystemTime(new Date(2026, 2, 11, 0, 0));
  expect(await call()).toMatchObject({ ok: true });
});

test("the day's tokens do not stop a model that has a price", async () => {
  const dailySpend = user().newWindow();
  dailySpend.add({ ...NO_USAGE, input: 9_000_000 });
  expect(await (await openGateway({ dailySpend })).call()).toMatchObject({ ok: true });
  await dailySpend.flush();
});

test("the day's dollars do not stop a free model", async () => {
  const dailySpend = user().newWindow();
  dailySpend.add(paid(9));
  expect(await (await openGateway({ dailySpend, cost: { input: 0, output: 0 } })).call()).toMatchObject({ ok: true });
  await dailySpend.flush();
});

test("the dollars stop a model that lists no price, once a reply has had a cost", async () => {
  const { call, model, state } = await openGateway();
  state.config.budget.sessionUsd = 1e-9;
  expect(await call()).toMatchObject({ ok: true });
  model.cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  expect(await call()).toMatchObject({ failure: "budget" });
});

test("a write that stalls holds up no request", async () => {
  const { newWindow, folder } = user();
  const append = vi.spyOn(folder, "append").mockReturnValue(new Promise(() => {}));
  const spend = newWindow();
  spend.add(paid(0.25));
  await vi.waitFor(() => expect(append).toHaveBeenCalled());
  expect(await today(spend)).toEqual({ usd: 0.25, tokens: 0 });
});
