import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { call, FIELDS, NEW_PARAGRAPH, README, submit } from "../seed/samples.ts";
import { adapterHosts, mainHost, workspace } from "../support/index.ts";

const SEED = ".pi/suggester/seed.json";
const files = { "README.md": README, ".env": "TOKEN=CANARY", "src/tide.ts": "export const harmonic = 1;\n" };
const calls = (...toolCalls) => ({ toolCalls });
const reseedRecords = (ws) => ws.journal().filter((record) => record.machine === "reseed");

describe.each([mainHost])("on the $name host", (host) => {
  test("is killed in mid-run, holds the next run in a new session too, and adopts the seed of another pi", async () => {
    const ws = await workspace(host, { files, seeding: true, api: "anthropic-messages" });
    const { provider } = ws;
    ws.write(SEED, '{"seedVersion": 3, "proj');
    provider.next("seeder", { fault: "hang" }, calls(call("read", { path: "README.md" })), calls(submit()));
    const killed = await ws.start();
    await killed.turn("fix the bug");
    await provider.waitFor("seeder");
    await killed.until(() => reseedRecords(ws).length > 0);
    await killed.kill();

    const resumed = await ws.start({ args: ["--continue"], rows: 50 });
    await resumed.until(() => reseedRecords(ws).at(-1).event?.type === "STARTED");
    expect([reseedRecords(ws).at(-1).to, provider.requests("seeder").length]).toEqual(["idle", 1]);

    const other = await ws.start({ rows: 50 });
    await other.turn("hello");
    await other.until(() => reseedRecords(ws).some((record) => record.data?.reason === "backoff"));
    await other.submit("/suggester seed");
    await other.waitFor("the last run was cut short");
    await other.submit("/suggester reseed");
    await other.waitFor("wrote the project's seed (2 calls");
    await resumed.turn("go on");
    await resumed.submit("/suggester seed");
    await resumed.waitFor(FIELDS.projectIntentSummary);
    expect(provider.requests("seeder")).toHaveLength(3);
    const aside = readdirSync(ws.state).filter((name) => name.startsWith("seed.json.damaged"));
    expect(aside.map((name) => ws.read(`.pi/suggester/${name}`))).toEqual(['{"seedVersion": 3, "proj']);
  });

  test("does not seed outside the terminal UI, nor in the home folder", async () => {
    const ws = await workspace(host, { files, seeding: true });
    expect((await ws.run({ args: ["-p", "hello"] })).code).toBe(0);
    ws.writeHome("README.md", README);
    ws.git("-C", ws.home, "init");
    ws.git("-C", ws.home, "add", "README.md");
    const pi = await ws.start({ cwd: ws.home });
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    await pi.submit("/suggester seed");
    await pi.waitFor("this is the home folder");
    expect(ws.provider.requests("seeder")).toEqual([]);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("seeds after a turn from a subfolder, holds up no suggestion, and updates only for a material change", async () => {
    const ws = await workspace(host, { files, seeding: true, config: { reseed: { cooldownMinutes: 0 } } });
    const { provider } = ws;
    provider.next(
      "seeder",
      { hold: true, ...calls(call("ls"), call("read", { path: ".env" }), call("read", { path: "gone.md" })) },
      calls(call("grep", { pattern: "harmonic|CANARY" }), call("find", { pattern: "*.ts" })),
      { status: 503 },
      { truncated: true, ...calls(submit({ brief: "Cut" })) },
      calls(submit({ categoryFindings: {} })),
      calls(submit()),
      calls(call("submit_seed", { topObjectives: ["Build the hosted service"] })),
    );
    const pi = await ws.start({ cwd: "src", rows: 50 });
    await pi.submit("/suggester seed");
    await pi.waitFor("none yet; seeding follows a completed turn");
    expect(provider.requests("seeder")).toEqual([]);

    await pi.turn("fix the bug");
    const first = await provider.waitFor("seeder");
    await pi.waitForGhost("run the tests");
    first.release();
    await pi.waitFor(/wrote the project's seed \(6 calls, [\d,]+ tokens, \$0\.\d+\)/);
    const sent = provider.requests("seeder")[5].body.messages.filter((message) => message.role === "tool");
    expect(sent.map((message) => message.content)).toEqual([
      expect.stringMatching(/^src\/ .*\nREADME.md \(\d+ tokens\)$/),
      "refused: may hold secrets",
      "missing: no such file",
      expect.stringMatching(/^README.md:3: .*$/),
      "src/tide.ts",
      expect.stringContaining("your reply was cut off"),
      expect.stringContaining("categoryFindings.vision"),
    ]);
    expect(JSON.parse(ws.read(SEED))).toMatchObject(FIELDS);
    expect([existsSync(join(ws.project, "src/.pi")), ws.git("status", "--short")]).toEqual([false, ""]);

    ws.write("README.md", `${README}\n`);
    await pi.turn("now the export");
    expect((await provider.waitFor("suggestion", 2)).raw).toContain(`Ships: ${FIELDS.howToShip}`);
    await pi.waitForGhost("run the tests");
    await pi.submit("/suggester seed");
    await pi.waitFor(/because there was no seed[\s\S]*README.md: States the purpose.[\s\S]*Guidelines: not found/);
    expect(provider.requests("seeder")).toHaveLength(6);

    ws.write("README.md", README + NEW_PARAGRAPH);
    await pi.turn("change the plan");
    await pi.waitFor("updated the project's seed (1 call,");
    expect(provider.requests("seeder")[6].prompt).toContain("+ From now on");
    await pi.quit();
    expect(provider.requests("seeder")).toHaveLength(7);
    // A late check of the turn before may start the update, which this turn's check then joins.
    const states = reseedRecords(ws).flatMap(({ to }) => (to && to !== "busy.pendingCoalesced" ? to : []));
    expect(states).toEqual(["busy.running", "idle", "busy.running", "idle"]);
    for (const file of ws.sessionFiles()) expect(readFileSync(file, "utf8")).not.toMatch(/Tide tables|project's seed/);
  });
});
