import { readdirSync, readFileSync, statSync, utimesSync, watch } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, test } from "vitest";
import { submit } from "../seed/samples.ts";
import { mainHost, workspace } from "../support/index.ts";
import { command, TALL } from "./helpers.ts";

/** Each kill costs a start of pi. CI aims four at each kind of file, and other runs two. */
const KILLS = Number(process.env.PI_TEST_KILLS ?? (process.env.CI ? 20 : 10));
const AIMS = {
  journal: /^\d{6}\.ndjson/,
  seed: /^seed\.json/,
  config: /^config\.json(?!(?:-gate)?\.lock)/,
  index: /^[\da-f]{16}\.ndjson/,
  log: /^events/,
};

const pathsBelow = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));
/** The system checks for a kill between the pages of one write, so a line may be torn there, and nowhere else. */
const PAGE_BYTES = 4096;

function records(file) {
  return [...readFileSync(file, "latin1").matchAll(/[^\n]+/g)].flatMap(({ 0: line, index }) => {
    try {
      return JSON.parse(line);
    } catch (error) {
      if ((index + line.length) % PAGE_BYTES !== 0) throw error;
      return [];
    }
  });
}

function expectWholeFiles(folders) {
  for (const file of folders.flatMap(pathsBelow)) {
    expect(file).not.toContain(".damaged");
    if (file.endsWith(".json")) expect(() => JSON.parse(readFileSync(file, "utf8")), file).not.toThrow();
    if (file.endsWith(".ndjson")) expect(() => records(file), file).not.toThrow();
    if (!/^\d{6}\.ndjson$/.test(basename(file)) || file.includes("/texts/")) continue;
    const seqs = records(file).map(({ seq }) => seq);
    expect(seqs, file).toEqual(seqs.map((_, index) => seqs[0] + index));
  }
}

test(
  "pi killed while it writes leaves whole files, and opens again",
  async () => {
    const ws = await workspace(mainHost, {
      seeding: true,
      config: { logging: { level: "debug" }, budget: { sessionUsd: 1000, dailyUsd: 1000 } },
    });
    ws.provider.always("seeder", { toolCalls: [submit()] });
    const options = { ...TALL, args: ["--session", ws.writeSession([["hello", "Hi."]], { id: "killed" })] };
    const folders = [ws.state, join(ws.home, ".pi/suggester")];
    const first = await ws.start(options);
    await first.turn("begin");
    await first.waitFor(/seed/i);
    await first.quit();

    const plan = fc.sample(fc.tuple(fc.nat(2), fc.nat(3)), { seed: 200, numRuns: KILLS });
    let journaled = 0;
    for (const [round, [skip, lateMs]] of plan.entries()) {
      const aim = Object.keys(AIMS)[round % 5];
      // As if the locks of the last process had had time to expire.
      for (const lock of folders.flatMap(pathsBelow).filter((path) => path.endsWith(".lock"))) utimesSync(lock, 1, 1);
      if (aim === "index") ws.writeSession([[`an earlier prompt, number ${round}`, "Done."]]);
      const pi = ws.launch(options);
      // The kill follows a seeded change to the file that it aims at, so that it lands inside a write.
      let changes = aim === "index" ? skip : 0;
      const watchers = [...folders, ...folders.flatMap(pathsBelow)]
        .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
        .map((folder) =>
          watch(folder, (_, name) => {
            if (!AIMS[aim].test(name) || changes++ !== skip) return;
            if (lateMs === 0) pi.kill();
            else setTimeout(() => pi.kill(), lateMs);
          }),
        );
      await pi.until(() => pi.exit || pi.count("resources_discover"));
      const deadline = Date.now() + 60_000;
      for (let n = 1; !pi.exit && Date.now() < deadline; n++) {
        const line = {
          seed: "/suggester reseed",
          config: `/suggester config set steering.historyWindow ${((round + n) % 50) + 1}`,
        }[aim];
        await pi.submit(line ?? `prompt ${round}.${n}`);
        await sleep(150);
      }
      for (const watcher of watchers) watcher.close();
      expect(pi.exit?.signal, `${aim}: ${pi.text()}`).toBe(9);
      expect(pi.output).not.toMatch(/suggester: (?!wrote the project)|could not start/);
      expectWholeFiles(folders);
      expect(ws.journal().length).toBeGreaterThanOrEqual(journaled);
      journaled = ws.journal().length;
    }

    const pi = await ws.start(options);
    // So many ghosts have gone unused that it may now ask less often.
    await command(pi, "/suggester on", "The suggester is on");
    await pi.turn("still there?");
    await pi.waitForGhost("run the tests");
    expect(await command(pi, "/suggester doctor", "Own errors")).not.toContain("PROBLEM");
  },
  KILLS * 20_000 + 120_000,
);

test("eight pi processes in one repository, two on one session, lose no record and run one seeder", async () => {
  const ws = await workspace(mainHost, { seeding: true, config: { logging: { level: "debug" } } });
  ws.provider.always("seeder", { toolCalls: [submit()], delayMs: 500 });
  // Just short of rotation, so that it happens while all eight write.
  ws.write(".pi/suggester/logs/events.ndjson", `${JSON.stringify({ v: 1, message: "filler".repeat(170_000) })}\n`);
  const shared = ["--session", ws.writeSession([["hello", "Hi."]], { id: "shared" })];
  const pis = [];
  for (let n = 0; n < 8; n++) pis.push(await ws.start({ args: n < 2 ? shared : [] }));
  await Promise.all(
    pis.map(async (pi) => {
      for (const prompt of ["one", "two", "three"]) {
        await pi.turn(`${prompt} in window ${pis.indexOf(pi)}`);
        await pi.waitForGhost("run the tests");
      }
    }),
  );
  await pis[0].until(() => readdirSync(ws.state).includes("seed.json"));
  await Promise.all(pis.map((pi) => pi.quit()));

  expectWholeFiles([ws.state]);
  const logs = pathsBelow(join(ws.state, "logs"));
  expect(logs.length).toBeGreaterThan(1);
  expect(logs.flatMap(records).filter(({ message }) => message === "suggestion.replied")).toHaveLength(24);
  expect(ws.journal().filter(({ event }) => event?.type === "REPLIED")).toHaveLength(24);
  expect(records(join(ws.state, "runs.ndjson")).filter(({ kind }) => kind === "run")).toHaveLength(24);
  expect(ws.provider.requests("seeder")).toHaveLength(1);
  await command(await ws.start({ ...TALL, args: shared }), "/suggester status all", "Suggestions 6 calls");
}, 600_000);
