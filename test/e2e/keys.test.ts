import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { adapterHosts, casesFor, mainHost, workspace } from "../support/index.ts";
import { sessionFile } from "../support/session-file.ts";
import { command, NO_COMPLETION, TALL } from "./helpers.ts";

const FILES = { "test/webhook.test.ts": "", "package.json": "{}", "src/parser.ts": "" };
/** What pi makes of a pasted tab. */
const TAB = "    ";

const prompts = (ws) => ws.provider.requests("agent").map(({ prompt }) => prompt);

async function showGhost(pi, draft, ghost) {
  await pi.press("ctrl+u");
  pi.type(draft);
  await pi.until(() => pi.editor().typed === draft && pi.editor().ghost === ghost, `${draft}[${ghost}]`);
}

/** Waits for the draft on the screen, presses Enter, and expects that very text to be sent. */
async function expectSent(ws, pi, draft) {
  await pi.waitForTyped(draft);
  await pi.during("agent_end", () => pi.press("enter"));
  expect(prompts(ws).at(-1)).toBe(draft.trim());
}

/** A pi whose ghosts all come from a conversation in which the user has sent `habits` several times. */
async function startWithHabits(host, habits) {
  const ws = await workspace(host, { files: FILES });
  ws.provider.always("suggestion", "none");
  const exchanges = [...habits, ...habits, ...habits].map((prompt) => [prompt, "Done."]);
  return { ws, pi: await ws.start({ ...TALL, args: ["--session", ws.writeSession(exchanges)] }) };
}

describe.each([mainHost])("on the $name host", (host) => {
  test("an accepted word ends where it was seen to end, and Enter sends what the screen has", async () => {
    const { ws, pi } = await startWithHabits(host, ["open integration", "fix the parser", "run stylelint"]);
    for (const [draft, ghost, typed] of [
      ["open int", "egration", "/webhook.test.ts"],
      ["fix the p", "arser", "s"],
      ["run sty", "lelint", "."],
      ["run sty", "lelint", " ."],
    ]) {
      await showGhost(pi, draft, ghost);
      await pi.press("tab");
      await pi.waitForTyped(draft + ghost);
      pi.type(typed);
      await expectSent(ws, pi, draft + ghost + typed);
    }
  });

  test("a space that is typed after an accepted word is no key saved", async () => {
    const { ws, pi } = await startWithHabits(host, ["fix the parser"]);
    await showGhost(pi, "fix the p", "arser");
    await pi.press("right");
    pi.type(" zq");
    await expectSent(ws, pi, "fix the parser zq");
    await command(pi, "/suggester report", " 4 keys (");
  });

  test("Ctrl+R opens on this project's prompts, and Ctrl+S widens it to all and back", async () => {
    const ws = await workspace(host);
    const model = { api: "openai-completions", provider: "local", id: "m" };
    const exchanges = (...texts) => texts.map((text) => [text, "Done."]);
    const elsewhere = sessionFile(exchanges("send the invoice", "wash the wombat"), { cwd: ws.home, model });
    ws.writeSession(exchanges("wash the wombat", "send the parcel"), { at: Date.UTC(2025, 0) });
    ws.writeHome(".pi/agent/sessions/other/session.jsonl", elsewhere);
    const pi = await ws.start(TALL);
    await command(pi, "/suggester status all", "Session budget");
    await pi.press("ctrl+r");
    await pi.waitFor(/1 of 2 .*\nThis project · Ctrl\+S shows all projects/);
    expect(pi.text()).not.toContain("invoice");
    await pi.press("ctrl+s");
    await pi.waitFor(/1 of 3 .*\nAll projects · Ctrl\+S shows this project/);

    // What is forgotten in one list is gone from the other.
    pi.type("wombat");
    await pi.waitFor("1 of 1");
    await pi.press("ctrl+x", "ctrl+s");
    await pi.waitFor(/No match in 1 prompt .*\nThis project/);

    await pi.press("ctrl+u");
    pi.type("invoice");
    await pi.press("ctrl+s");
    await pi.waitFor("1 of 1");
    await pi.press("enter");
    await pi.waitForTyped("send the invoice");
    await pi.until(() => existsSync(join(ws.home, ".pi/suggester/forgotten-erased.json")));
    await pi.press("ctrl+r");
    await pi.waitFor(/No match in 1 prompt .*\nThis project/);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("Tab takes a ghost that is showing, and is pi's in a mention, in its popup and with no ghost", async () => {
    const ws = await workspace(host, { files: FILES, config: NO_COMPLETION });
    ws.provider.always("suggestion", "0.4 now run the tests\n0.3 make a plan\n0.2 open src/other.ts");
    const pi = await ws.start();
    await pi.turn("fix the bug");
    for (const [draft, ghost] of [
      ["now run the te", "sts"],
      ["make a p", "lan"],
      ["open src/", "other.ts"],
    ]) {
      await showGhost(pi, draft, ghost);
      await pi.press("tab");
      await pi.waitForTyped(draft + ghost);
    }

    await showGhost(pi, "edit the pa", "");
    await pi.press("tab");
    await pi.waitForTyped("edit the package.json");

    await pi.press("ctrl+u");
    pi.type("/sett");
    await pi.waitFor("Open settings menu");
    await pi.press("tab");
    await pi.waitForTyped("/settings");

    ws.provider.always("suggestion", "0.6 read @docs/plan.md");
    await pi.press("ctrl+u");
    await pi.turn("next");
    await showGhost(pi, "read @do", "cs/plan.md");
    // In the Kitty encoding, Tab is a key even if it is read with the next one.
    pi.type("\x1b[9u§");
    await pi.waitForTyped("read @do§");
  });

  test("a paste takes no ghost and completes no path, with brackets or without", async () => {
    const config = { ...NO_COMPLETION, suggestion: { ghostAcceptKeys: ["tab", "space", "right"] } };
    const ws = await workspace(host, { files: FILES, config });
    const pi = await ws.start();
    await pi.turn("fix the bug");
    for (const how of ["type", "paste"]) {
      for (const [draft, pasted] of [
        ["", "\tcolumn two"],
        ["", " column two"],
        ["", "\t\t"],
        ["", "pack\tage"],
        ["", "pack\t"],
        ["run the", "\t列"],
        ["run the", " te\t"],
      ]) {
        await showGhost(pi, draft, "run the tests".slice(draft.length));
        pi[how](pasted);
        await pi.settle();
        pi.type("§");
        await pi.waitForTyped(`${draft}${pasted.replaceAll("\t", TAB)}§`);
      }
    }

    // A slow link delivers keys together too.
    for (const keys of ["\x1b[C\r", "\t\r"]) {
      await showGhost(pi, "run t", "he tests");
      await pi.during("agent_end", () => pi.type(keys));
    }
    expect(prompts(ws)).toEqual(["fix the bug", "run the tests", "run the tests"]);
  });

  describe("a prompt after --no-suggester", () => {
    test("is sent once, through /reload and /new, and the suggester is off", async () => {
      const ws = await workspace(host);
      const pi = await ws.start({ ...TALL, args: ["--no-suggester", "count the herd"] });
      await pi.until(() => pi.count("agent_end") === 1);
      for (const restart of ["/reload", "/new"]) await pi.during("resources_discover", () => pi.submit(restart));
      expect(pi.editor().typed).toBe("");
      await pi.turn("feed the herd");
      await command(pi, "/suggester status", "--no-suggester");
      expect(await pi.quit()).toMatchObject({ exitCode: 0 });
      expect(ws.provider.log.map(({ prompt }) => prompt)).toEqual(["count the herd", "feed the herd"]);
    });

    test.each(
      casesFor(host, [
        [["-p", "--no-suggester", "count the herd"]],
        [["-p", "@herd.md", "--no-suggester", "count them", "feed them"]],
        [["-p", "count them", "--no-suggester", "feed them", "--model", "local/other"]],
      ]),
    )("is sent as plain pi sends it: %j", async (args) => {
      const ws = await workspace(host, { files: { "herd.md": "Daisy, Bella" } });
      const plain = await ws.run({ args: args.filter((word) => word !== "--no-suggester"), extensions: [] });
      const expected = prompts(ws);
      expect(await ws.run({ args })).toEqual(plain);
      expect(plain).toMatchObject({ code: 0, stdout: "Done.\n" });
      expect(prompts(ws)).toEqual([...expected, ...expected]);
    });

    test("follows piped text, streams as JSON, and ends with the process that was started", async () => {
      const ws = await workspace(host);
      ws.provider.next("agent", { fault: "hang" });
      const { program, args, cwd, env } = ws.command({ args: ["--mode", "json", "--no-suggester", "count the herd"] });
      const child = spawn(program, args, { cwd, env });
      onTestFinished(() => void child.kill());
      child.stdin.end("Daisy, Bella:");
      const output = child.stdout.toArray();
      expect((await ws.provider.waitFor("agent")).prompt).toMatch(/^Daisy, Bella:\s*count the herd$/);
      child.kill("SIGTERM");
      // The output closes only when every process that holds it has ended.
      expect(await once(child, "close")).toEqual([143, null]);
      expect((await output).join("")).toContain('"type":"agent_start"');
    });
  });
});
