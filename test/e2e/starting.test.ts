import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { textBelow } from "../history/sandbox.ts";
import { scratch } from "../journal/scratch.ts";
import { newNode } from "../support/hosts.ts";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { buildStandalone } from "../support/standalone.ts";
import { command } from "./helpers.ts";

/** Another install of the package, never yet started. */
function install(ws, name = "copy") {
  const root = join(ws.root, name);
  for (const part of ["extensions", "src", "machines", "package.json"])
    cpSync(join(CHECKOUT, part), join(root, part), { recursive: true });
  symlinkSync(join(CHECKOUT, "node_modules"), join(root, "node_modules"), "junction");
  const edit = (file, change) => writeFileSync(join(root, file), change(readFileSync(join(root, file), "utf8")));
  return { root, edit };
}

async function suggests(pi) {
  await pi.turn("fix the bug");
  await pi.waitForGhost("run the tests");
}

describe.each(adapterHosts)("starting on the $name host", (host) => {
  test("of two copies one runs and says so, also with the flag and after /new", async () => {
    const ws = await workspace(host);
    const { root } = install(ws);
    const pi = await ws.start({ extensions: [root, CHECKOUT] });
    await pi.waitFor("another copy is running");
    await pi.during("resources_discover", () => pi.submit("/new"));
    await suggests(pi);
    await command(pi, "/suggester", "a suggestion is ready");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
    const off = await ws.run({ extensions: [CHECKOUT, root], args: ["--no-suggester", "-p", "hi"] });
    expect(off).toMatchObject({ code: 0, stdout: "Done.\n" });
  });

  test.each(["/quit", "/new"])("commands that are typed at once take effect, though %s follows", async (next) => {
    const ws = await workspace(host);
    ws.writeSession([["wash the wombat", "Done."]]);
    const pi = await ws.start();
    await command(pi, "/suggester", "Today");
    const lines = ["/suggester off", "/suggester forget wombat", next];
    pi.type(lines.map((line) => `\x1b[200~${line}\x1b[201~\r`).join(""));
    await pi.until(() => pi.exit || pi.count("resources_discover") === 2);
    const stored = join(ws.home, ".pi/suggester");
    expect(JSON.parse(ws.read(join(stored, "config.json"))).enabled).toBe(false);
    expect(ws.read(join(stored, "forgotten.ndjson"))).toContain('"length":6');
    expect(textBelow(stored)).not.toContain("wombat");
  });

  test("a prompt after --no-suggester makes one fork, and asks for a session once", async () => {
    const ws = await workspace(host);
    const file = ws.writeSession([["count the herd", "Twelve."]]);
    const forked = await ws.run({ args: ["-p", "--fork", file, "--no-suggester", "go on"] });
    expect(forked).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(ws.sessionFiles()).toHaveLength(2);

    const pi = ws.launch({ args: ["-r", "--no-suggester", "and again"] });
    await pi.waitFor("count the herd");
    await pi.press("enter");
    await ws.provider.waitFor("agent", 2);
    const sent = ws.provider.log.map(({ prompt, raw }) => [prompt, raw.includes("Twelve.")]);
    expect(sent).toEqual([
      ["go on", true],
      ["and again", true],
    ]);
  });
});

describe("the bundle", () => {
  const host = mainHost;

  test("is kept in the user's cache where the package cannot be written", async () => {
    const ws = await workspace(host);
    const { root } = install(ws);
    // Unlike a mode, this stops root too.
    writeFileSync(join(root, ".cache"), "");
    const program = [join(root, "src/cli/bin.mjs"), "--version"];
    await promisify(execFile)(process.execPath, program, { env: ws.env() });
    const kept = () =>
      readdirSync(join(ws.home, ".cache/pi-suggester"), { recursive: true }).filter((name) => /\.js$/.test(name));
    const before = kept();
    await suggests(await ws.start({ extensions: [root] }));
    expect([kept(), before.length]).toEqual([before, 1]);
  });

  test.skipIf(!newNode)("is built and run by pi's standalone program, workers included", async () => {
    const ws = await workspace(buildStandalone(scratch().root), { seeding: true });
    const { root } = install(ws);
    ws.provider.next("seeder", { toolCalls: [{ name: "grep", arguments: { pattern: "sample" } }] });
    const pi = await ws.start({ extensions: [root] });
    await suggests(pi);
    expect((await ws.provider.waitFor("seeder", 2)).raw).toContain("README.md:1");
    await pi.submit("/suggester report");
    await pi.waitFor(/keys|saved/i);
    await pi.press("escape");
    await pi.quit();
    await suggests(await ws.start({ extensions: [root] }));
  });

  test("gives a stack trace that names the source line", async () => {
    const ws = await workspace(host);
    const { root, edit } = install(ws);
    const line = "    this.steer();\n    this.lastPrompt = text;";
    const number = readFileSync(join(root, "src/suggestion/turn.ts"), "utf8").split(line)[0].split("\n").length;
    edit("src/suggestion/turn.ts", (text) =>
      text.replace(line, `if (text === "break") throw new Error("planted");${line}`),
    );
    mkdirSync(ws.state, { recursive: true });
    const pi = await ws.start({ extensions: [root] });
    await suggests(pi);
    await pi.turn("break");
    await pi.until(() => textBelow(ws.state).includes(`src/suggestion/turn.ts:${number})`));
  });
});

describe.each([mainHost])("on the $name host", (host) => {
  test("a failed build says why, and pi works", async () => {
    const ws = await workspace(host);
    const { root, edit } = install(ws);
    edit("src/events.ts", (text) => `const = ;\n${text}`);
    const pi = await ws.start({ extensions: [root], cols: 200 });
    await pi.waitFor(/suggester could not start: .*src\/events\.ts:1/);
    await pi.turn("hello");
    await pi.waitFor("Done.");
  });

  test("two windows that build together both suggest, and an edit is in the next /reload", async () => {
    const ws = await workspace(host);
    const { root, edit } = install(ws);
    const windows = await Promise.all([1, 2].map(() => ws.start({ extensions: [root] })));
    for (const pi of windows) await suggests(pi);
    edit("src/commands/power.ts", (text) => text.replace("The suggester is off,", "The suggester is odd,"));
    const [pi] = windows;
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await command(pi, "/suggester off", "The suggester is odd,");
    expect(readdirSync(join(root, ".cache")).filter((name) => name.endsWith(".js"))).toHaveLength(1);
  });
});
