import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  truncateSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { textBelow } from "../history/sandbox.ts";
import { submit } from "../seed/samples.ts";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, NO_COMPLETION, TALL } from "./helpers.ts";

const has = (program) => spawnSync(program, ["--version"]).status === 0;
const isRoot = process.getuid?.() === 0;

const hasNoPermissions = process.platform === "win32" || (isRoot && !has("setpriv"));

function obeyPermissions(ws) {
  // Root may write anywhere, until it gives that right up.
  const node = ws.write(
    join(ws.root, "node"),
    `#!/bin/sh\nexec setpriv --bounding-set=-dac_override "${ws.host.node}" "$@"\n`,
  );
  chmodSync(node, 0o755);
  if (isRoot) ws.host = { ...ws.host, node };
}

/** Two more turns get their ghosts, and the user has been told once, with no stack trace. */
async function expectSuggestionsGoOn(ws, pi, notice) {
  for (const ghost of ["first guess", "second guess"]) {
    ws.provider.next("suggestion", `0.5 ${ghost}`);
    await pi.turn("go on");
    await pi.waitForGhost(ghost);
  }
  await pi.waitFor("Warning: ");
  await pi.settle(300);
  const screen = pi.text({ scrollback: true }).replace(/\s+/g, " ");
  expect(screen.match(/Warning: (?!fd|ripgrep)/g), screen).toHaveLength(1);
  expect(screen).toMatch(notice);
  expect(screen).not.toMatch(/\bat \S+ \(|Extension .* error/);
}

describe.each([mainHost])("storage failures and signals on the $name host", (host) => {
  const open = (options = {}) => workspace(host, { config: NO_COMPLETION, ...options });

  test("a file where the state folder should be", async () => {
    const ws = await open({ files: { ".pi/suggester": "in the way" } });
    await expectSuggestionsGoOn(ws, await ws.start(TALL), /is not a folder/);
    expect(ws.read(".pi/suggester")).toBe("in the way");
  });

  test("the state folder deleted while pi runs", async () => {
    const ws = await open();
    const pi = await ws.start(TALL);
    await pi.turn("one");
    await pi.until(() => ws.journal().some(({ to }) => to === "offered.rendered"));
    await pi.settle(300);
    rmSync(ws.state, { recursive: true });
    await expectSuggestionsGoOn(ws, pi, /was deleted/);
    await pi.quit();
    await command(await ws.start({ ...TALL, args: ["--continue"] }), "/suggester status all", "Suggestions 3 calls");
    expect(ws.git("status", "--porcelain")).toBe("");
  });

  test.skipIf(hasNoPermissions)("a read-only state folder", async () => {
    const ws = await open();
    mkdirSync(ws.state, { recursive: true });
    chmodSync(ws.state, 0o555);
    obeyPermissions(ws);
    await expectSuggestionsGoOn(ws, await ws.start(TALL), /permission denied/);
    expect(readdirSync(ws.state)).toEqual([]);
  });

  test.skipIf(hasNoPermissions)(
    "what is typed while off is not learned or quoted, though our folder was read-only",
    async () => {
      const ws = await workspace(host, { config: { suggestion: { onSessionStart: true } } });
      const folder = join(ws.home, ".pi/suggester");
      chmodSync(folder, 0o555);
      obeyPermissions(ws);
      const first = await ws.start(TALL);
      await command(first, "/suggester", "Today");
      await first.turn("tabulate the spring tides");
      await command(first, "!echo good morning", "good morning good morning");
      await command(first, "/suggester off", "Not saved");
      await command(first, "!echo quick question", "quick question quick question");
      ws.provider.next("agent", "The walrus is dismissed.");
      await first.turn("dismiss the walrus quietly");
      await first.quit();
      chmodSync(folder, 0o700);

      // A new session, and then the same one.
      for (const args of [[], ["--session", ws.sessionFiles()[0]]]) {
        const pi = await ws.start({ ...TALL, args });
        pi.type("!echo ");
        await pi.waitForGhost("good morning");
        pi.type("q");
        await pi.waitForTyped("!echo q");
        await pi.settle(300);
        expect(pi.editor().ghost).toBe("");
        await pi.press("ctrl+u");
        ws.provider.always("suggestion", `0.8 carry on with part ${args.length}`);
        await pi.turn("what is left?");
        await pi.waitForGhost(`carry on with part ${args.length}`);
        await pi.quit();
      }
      const sent = ws.provider.requests("suggestion").map(({ raw }) => raw);
      for (const text of [sent.join(), textBelow(folder) + textBelow(ws.state)]) {
        expect(text).toContain("spring tides");
        expect(text).not.toMatch(/walrus|quick question/);
      }
    },
  );

  test.skipIf(!has("prlimit"))("a disk that fills up, and then has room again", async () => {
    const ws = await open();
    // A limit on file sizes stands in for the disk. It sends a signal too, which a full disk does not.
    const calm = ws.extension('export default () => void process.on("SIGXFSZ", () => {});');
    // The limit does not apply to a device, so pi's own session is not affected.
    const session = join(ws.root, "session.jsonl");
    symlinkSync("/dev/null", session);
    const pi = await ws.start({ ...TALL, args: ["--session", session], extensions: [CHECKOUT, calm] });
    await pi.turn("one");
    await pi.until(() => ws.journal().some(({ to }) => to === "offered.rendered"));
    const limitFiles = (bytes) => execFileSync("prlimit", ["--pid", `${pi.pty.pid}`, `--fsize=${bytes}:unlimited`]);
    limitFiles(500);
    await expectSuggestionsGoOn(ws, pi, /too large|no space/);
    limitFiles("unlimited");
    await pi.turn("again");
    await pi.waitForGhost("run the tests");
    await pi.quit();
    expect(ws.journal().findLast(({ kind }) => kind === "checkpoint").ledger.spend.suggester.calls).toBe(3);
    expect(readdirSync(join(ws.state, "sessions"), { recursive: true })).toHaveLength(3);
  });

  test("a torn journal and a corrupt seed", async () => {
    const ws = await open();
    const first = await ws.start();
    await first.turn("one");
    await first.waitForGhost("run the tests");
    await first.quit();
    const [session] = readdirSync(join(ws.state, "sessions"));
    const segment = join(ws.state, "sessions", session, "000001.ndjson");
    truncateSync(segment, readFileSync(segment).length - 20);
    ws.write(".pi/suggester/seed.json", '{"seedVersion": 3, "projectInt');
    const pi = await ws.start({ ...TALL, args: ["--continue"] });
    await pi.waitForGhost("run the tests");
    await expectSuggestionsGoOn(ws, pi, /damaged/);
    ws.provider.always("seeder", { toolCalls: [submit()] });
    await pi.submit("/suggester reseed");
    await pi.waitFor("wrote the project's seed");
    const aside = readdirSync(ws.state).find((name) => name.startsWith("seed.json.damaged"));
    expect(ws.read(join(ws.state, aside))).toBe('{"seedVersion": 3, "projectInt');
  });

  test("a clone with a hostile state folder writes nothing outside it, and cannot control the terminal", async () => {
    const ws = await open({ seeding: true });
    const escapes = "\x1b]52;c;ZXZpbA==\x07\x1b]0;owned\x07\x9b2J";
    const victim = ws.write(join(ws.root, "outside", "victim"), "precious");
    const file = ws.writeSession([["hello", "Hi."]], { id: "known" });
    const golden = (name) => readFileSync(new URL(`../../fixtures/formats/${name}`, import.meta.url), "utf8");
    const planted = JSON.stringify(escapes).slice(1, -1);
    const journal = golden("journal.v1.ndjson")
      .replaceAll("commit it", `commit ${planted}`)
      .replace(/"leaf":"\w+"/g, '"leaf":"00000002"');
    ws.write(
      ".pi/suggester/sessions/known/000001.ndjson",
      journal.replaceAll('"type":"HIDDEN"', `"type":"${planted}"`),
    );
    ws.write(".pi/suggester/seed.json", {
      ...JSON.parse(golden("seed.json")),
      projectIntentSummary: `Intent ${escapes}`,
    });
    ws.write(".pi/suggester/config.json", { [escapes]: 1, suggestion: { customInstruction: escapes } });
    truncateSync(ws.write(".pi/suggester/variants.json", ""), 3 * 1024 ** 3);
    truncateSync(ws.write(".pi/suggester/sessions/known/000002.ndjson", ""), 3 * 1024 ** 3);
    for (const name of ["logs", "sessions/other"]) symlinkSync(join(victim, ".."), join(ws.state, name));
    for (const name of ["runs.ndjson", ".gitignore", "seed-basis.json"]) symlinkSync(victim, join(ws.state, name));
    ws.provider.always("seeder", { toolCalls: [submit()] });

    const pi = await ws.start({ rows: 120, cols: 120, args: ["--session", file] });
    await command(pi, "/suggester seed", "Intent");
    await command(pi, "/suggester config show", "minConfidence");
    await command(pi, "/suggester trace suggestion", "q closes");
    await pi.type("q");
    await command(pi, "/suggester status", "Suggester status");
    await pi.turn("go");
    await pi.waitForGhost("run the tests");
    await pi.submit("/suggester reseed");
    await pi.until(() => !ws.read(".pi/suggester/seed.json").includes("Intent \\u001b"));
    await pi.quit();
    expect(pi.output).not.toMatch(/\x1b\]52|\x1b\]0;owned|\x9b/);
    expect([readdirSync(join(victim, "..")), ws.read(victim)]).toEqual([["victim"], "precious"]);
    expect(existsSync(join(ws.state, "sessions/known/000002.ndjson"))).toBe(true);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  const open = (options = {}) => workspace(host, { config: NO_COMPLETION, ...options });

  test.skipIf(process.platform === "win32")(
    "SIGTERM ends pi as it does without us, and a shutdown flushes the journal",
    async () => {
      const ws = await open();
      const witness = ws.extension(`import { writeFileSync } from "node:fs";
        export default (pi) => pi.on("session_shutdown", () => writeFileSync("told", ""));`);
      const plain = await ws.start({ extensions: [witness] });
      await plain.turn("one");
      plain.pty.kill("SIGTERM");
      await plain.until(() => plain.exit);

      const pi = await ws.start(TALL);
      await command(pi, "/suggester config set steering.historyWindow 5", "Set steering");
      ws.provider.next("suggestion", { fault: "hang" });
      await pi.turn("one");
      await ws.provider.waitFor("suggestion");
      pi.pty.kill("SIGTERM");
      await pi.until(() => pi.exit);
      expect(pi.exit).toEqual(plain.exit);
      // pi 0.73 dies of the signal before it tells any extension.
      expect(readdirSync(ws.project).includes("told")).toBe(host.name === "new");
      if (host.name === "new") expect(ws.journal().at(-1)).toMatchObject({ topic: "usage", data: { calls: 1 } });
    },
  );

  test("a prompt sent straight after a command is not lost", async () => {
    const ws = await open();
    const pi = await ws.start(TALL);
    await pi.submit("/suggester off");
    await pi.turn("do not lose me");
    await pi.waitFor("The suggester is off");
    expect(ws.provider.log.map(({ prompt }) => prompt)).toEqual(["do not lose me"]);
  });
});
