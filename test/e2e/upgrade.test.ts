import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, test } from "vitest";
import { README } from "../seed/samples.ts";
import { mainHost, workspace } from "../support/index.ts";
import { command, TALL } from "./helpers.ts";

/** Written by commit a8bd124 in real pi: five turns, one of them while off, a seed, a rating and a trusted budget. */
const SAMPLE = fileURLToPath(new URL("../../fixtures/formats/a8bd124/", import.meta.url));
const PROGRAM = fileURLToPath(new URL("../../src/cli/bin.mjs", import.meta.url));
const SAMPLE_PROJECT = "/projects/tides";

describe.each([mainHost])("on the $name host", (host) => {
  test("opens a whole state folder and home folder of commit a8bd124", async () => {
    const ws = await workspace(host, { files: { "README.md": README }, seeding: true });
    const moved = (name) => readFileSync(join(SAMPLE, name), "utf8").replaceAll(SAMPLE_PROJECT, ws.project);
    cpSync(join(SAMPLE, "project"), ws.state, { recursive: true });
    cpSync(join(SAMPLE, "home"), join(ws.home, ".pi/suggester"), { recursive: true });
    ws.writeHome(".pi/suggester/remembered.json", moved("home/remembered.json"));
    const session = ws.writeSession([["placeholder", "placeholder"]]);
    writeFileSync(session, moved("pi-session.jsonl"));

    const pi = await ws.start({ args: ["--session", session], ...TALL, rows: 120 });
    await pi.waitForGhost("commit the tide table");
    const status = await command(pi, "/suggester status all", "Session total");
    expect(status).toMatch(/Suggestions 6 calls.* Seed writing 2 calls.* of \$5\.00/);
    expect(status).toContain("1 word for word");
    await command(pi, "/suggester ab stats", "tie 1");
    await command(pi, "/suggester variant", "terse");
    expect(ws.provider.log).toEqual([]);

    // The old seed is used and not paid for again, and the old prompts are completed.
    await pi.turn("what is left?");
    const request = await ws.provider.waitFor("suggestion");
    expect(request.prompt).toContain(JSON.parse(moved("project/seed.json")).projectIntentSummary.slice(0, 30));
    await pi.waitForGhost("run the tests");
    pi.type("tabulate the sp");
    await pi.waitForGhost("ring");
    await pi.press("ctrl+u");
    await pi.quit();
    expect(ws.provider.requests("seeder")).toEqual([]);

    const options = { cwd: ws.project, env: { HOME: ws.home }, encoding: "utf8" };
    const trace = JSON.parse(execFileSync(process.execPath, [PROGRAM, "trace", "--json"], options));
    const transitions = trace.records.filter(({ kind }) => kind === "transition");
    expect([trace.problems, transitions.filter(({ replay }) => !replay?.agrees)]).toEqual([[], []]);
    expect(transitions.map(({ event }) => event.type)).toContain("SWITCHED_OFF");
    expect(readdirSync(ws.state, { recursive: true }).filter((name) => name.includes("damaged"))).toEqual([]);
    for (const name of ["seed.json", "config.json", "variants.json"]) {
      expect(readFileSync(join(ws.state, name), "utf8")).toBe(moved(`project/${name}`));
    }
    expect(readFileSync(join(ws.state, "runs.ndjson"), "utf8")).toContain(moved("project/runs.ndjson"));
  });
});
