import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { recording, seederRun } from "../insight/recording.ts";
import { ndjson, project } from "../insight/setup.ts";
import { rowsOf, seeded, simulate } from "../insight/simulate.ts";
import { sessionFile } from "../support/session-file.ts";

const BIN = fileURLToPath(new URL("../../src/cli/bin.mjs", import.meta.url));

async function cli(cwd, args, { readerLeaves = false } = {}) {
  const child = spawn(process.execPath, [BIN, ...args], {
    cwd,
    env: { ...process.env, HOME: join(cwd.replace(/.src.deep$/, ""), "home") },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (data) => {
      output[name] += data;
    });
  }
  if (readerLeaves) child.stdout.destroy();
  const [code] = await once(child, "close");
  return { code, ...output };
}

test("prints help and its version, and tells a wrong command line from a failure", async () => {
  const { root } = project();
  const { version } = JSON.parse(readFileSync(new URL("../../package.json", import.meta.url), "utf8"));
  expect(await cli(root, ["--version"])).toEqual({ code: 0, stdout: `${version}\n`, stderr: "" });
  for (const [args, code, text] of [
    [["trace", "--help"], 0, "Usage: pi-suggester <command>"],
    [["eval", "--help"], 0, "--requests FILE"],
    [["report"], 0, "Nothing is counted in this project yet"],
    [["trace"], 1, "there is no journal in"],
    [[], 2, "name a command"],
    [["trcae"], 2, 'there is no command "trcae"'],
    [["seed-trace", "0"], 2, "from 1 to 1000"],
    [["report", "--mermaid"], 2, "--mermaid"],
    [["trace", "--json", "--mermaid"], 2, "not both"],
  ]) {
    const [used, unused] = code === 0 ? ["stdout", "stderr"] : ["stderr", "stdout"];
    expect(await cli(root, args)).toEqual({ code, [used]: expect.stringContaining(text), [unused]: "" });
  }
  expect(existsSync(join(root, ".pi"))).toBe(false);
});

test("traces and reports from a subfolder, also to a reader that leaves", async () => {
  const { root, folder, texts } = project();
  for (const id of ["id-old", "id-new"]) {
    const session = await recording({ folder, texts }, id);
    seederRun(session, `${id}.md`);
    await session.journal.flush();
  }
  utimesSync(folder.path("sessions/id-old/000001.ndjson"), 1, 1);
  await folder.append("runs.ndjson", ndjson(rowsOf(simulate(seeded(1), { turns: 10 }))));
  const below = join(root, "src", "deep");
  mkdirSync(below, { recursive: true });

  expect((await cli(below, ["trace"])).stdout).toMatch(/^Session id-new\n[\s\S]*reseed +read id-new.md/);
  expect((await cli(below, ["seed-trace"])).stdout).toMatch(
    /state: busy.running[\s\S]*id-new.md[\s\S]*# Shop[\s\S]*id-old.md/,
  );
  expect((await cli(below, ["trace", "--brief"])).stdout).not.toContain("state:");
  expect((await cli(below, ["trace", "old", "--mermaid"])).stdout).toMatch(
    /^sequenceDiagram\n[\s\S]*read id#45;old.md/,
  );
  const json = JSON.parse((await cli(below, ["trace", "id-o", "--json"])).stdout);
  expect(json).toMatchObject({ version: 1, session: "id-old", disagreements: 0, problems: [] });
  expect(json.records[0]).toEqual({
    chart: "reseed",
    kind: "transition",
    seq: 1,
    at: expect.any(Number),
    event: expect.objectContaining({ type: "TRIGGERED" }),
    from: "idle",
    to: "busy.running",
    replay: { state: "busy.running", agrees: true, changes: expect.any(Array), jobs: { started: "run-1" } },
  });
  expect(await cli(below, ["trace", "id"])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/more than one.*id-new, id-old/),
  });
  expect(await cli(below, ["trace", "../x"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no session matches"),
  });
  expect(JSON.parse((await cli(below, ["report", "--json"])).stdout)).toMatchObject({ version: 1, turns: 10 });
  expect(await cli(below, ["trace"], { readerLeaves: true })).toEqual({ code: 0, stdout: "", stderr: "" });
});

test("exports nothing that is forgotten, and no session with a prompt that was typed while off", async () => {
  const { root } = project();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, "home/.pi", path)), { recursive: true });
    writeFileSync(join(root, "home/.pi", path), text);
  };
  const session = (prompt, at) =>
    sessionFile(
      [
        [prompt, "Done."],
        ["go on", "Done."],
      ],
      { cwd: root, model: { provider: "local", id: "m" }, at },
    );
  write("agent/sessions/p/on.jsonl", session("feed the walrus at acme", 1e12));
  const off = session("hide the pangolin", 2e12);
  write("agent/sessions/p/off.jsonl", off);
  const { timestamp } = off
    .trim()
    .split("\n")
    .map(JSON.parse)
    .find(({ message }) => message?.role === "user").message;
  write("suggester/withheld.ndjson", ndjson([{ v: 1, at: timestamp, reason: "off" }]));
  await cli(root, ["forget", "--yes", "acme"]);
  expect(await cli(root, ["eval", "--requests", "out"])).toMatchObject({ code: 0 });
  const exported = readFileSync(join(root, "out"), "utf8");
  expect(exported).toContain("feed the walrus");
  expect(exported).not.toMatch(/acme|pangolin/);
});
