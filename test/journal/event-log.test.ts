import { cpSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { openEventLog } from "../../src/journal/event-log.ts";
import { Log, partsOf } from "../../src/store/log.ts";
import { readNdjson } from "../../src/store/ndjson.ts";
import { scratch } from "./scratch.ts";

async function linesOf(folder, name) {
  const lines = [];
  await readNdjson(await folder.read(name, 1e7), (line) => lines.push(line));
  return lines;
}

it("appends to the golden log, clipped, redacted and by level", async () => {
  const { folder, state } = scratch();
  cpSync(new URL("../../fixtures/formats/events.v1.ndjson", import.meta.url), join(state, "logs/events.ndjson"));
  const log = openEventLog(folder, "session", () => "info");
  log.write("debug", "hidden", {});
  log.write("warn", "shown", {
    candidates: [{ text: "a prompt", reason: `sk-abcdEFGH1234abcdEFGH1234 \x1b[2J${"long ".repeat(30_000)}` }],
  });
  await log.flush();
  const lines = await linesOf(folder, "logs/events.ndjson");
  expect(Object.keys(lines.at(-1))).toEqual(Object.keys(lines[0]));
  expect(lines.map(({ message }) => message)).not.toContain("hidden");
  expect(JSON.stringify(lines.at(-1))).not.toContain("a prompt");
  expect(lines.at(-1).meta.candidates[0].reason).toMatch(/^\[redacted\] long .{280,290}…$/);
});

it("writes again after one failed write", async () => {
  const { folder, state, errors } = scratch();
  const file = new Log(folder, { name: "log.ndjson", partBytes: 1000, maxBytes: 1000 });
  mkdirSync(join(state, "log.ndjson"), { recursive: true });
  file.add({ v: 1, n: 1 });
  await file.flush();
  rmSync(join(state, "log.ndjson"), { recursive: true });
  file.add({ v: 1, n: 2 });
  await file.flush();
  expect([errors.length, await linesOf(folder, "log.ndjson")]).toEqual([1, [{ v: 1, n: 2 }]]);
});

it("loses no line when eight writers rotate one file", async () => {
  const { folder, errors } = scratch();
  const writers = Array.from({ length: 8 }, async (_, writer) => {
    const file = new Log(folder, { name: "log.ndjson", partBytes: 300, maxBytes: 1e6 });
    for (let n = 0; n < 40; n++) {
      file.add({ v: 1, id: `${writer}.${n}` });
      await file.flush();
    }
  });
  await Promise.all(writers);
  await folder.append("log.ndjson", "");
  const parts = await partsOf(folder, "log.ndjson");
  const lines = (await Promise.all(parts.map((part) => linesOf(folder, part)))).flat();
  expect(parts.length).toBeGreaterThan(5);
  expect([lines.length, new Set(lines.map(({ id }) => id)).size, errors]).toEqual([320, 320, []]);
});

it("stays bounded", async () => {
  const { folder, state } = scratch();
  const file = new Log(folder, { name: "logs/log.ndjson", partBytes: 200, maxBytes: 600 });
  for (let n = 0; n < 100; n++) {
    file.add({ v: 1, text: "x".repeat(50) });
    await file.flush();
  }
  const sizes = readdirSync(join(state, "logs")).map((name) => statSync(join(state, "logs", name)).size);
  expect(sizes.reduce((a, b) => a + b)).toBeLessThan(1100);
});

it("loses no row to a line that a crash left torn", async () => {
  const { folder } = scratch();
  await folder.write("log.ndjson", '{"n":1}\n{"n":');
  const log = new Log(folder, { name: "log.ndjson", maxBytes: 1000 });
  await log.append([{ n: 2 }, { n: 3 }]);
  expect(await log.rows()).toEqual([{ n: 1 }, { n: 2 }, { n: 3 }]);
});
