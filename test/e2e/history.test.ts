import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, settledTurn, TALL } from "./helpers.ts";

const SENDER = `export default (pi) => pi.registerCommand("nudge", { handler: async () => pi.sendUserMessage("sent by an extension") });`;

/** A running pi may remove a file after it was listed. */
function contentOf(path) {
  try {
    return readFileSync(path, "utf8");
  } catch (error) {
    if (error.code === "ENOENT") return "";
    throw error;
  }
}

/** The names of our files that hold a text. */
const holders = (ws, text) =>
  [join(ws.home, ".pi", "suggester"), ws.state]
    .flatMap((folder) => (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : []))
    .filter((entry) => entry.isFile() && contentOf(join(entry.parentPath, entry.name)).includes(text))
    .map(({ name }) => name);

/** The prompts that the history screen lists. */
const listed = (pi) => [...pi.text().matchAll(/^[→ ] (.*?) +\d{4}-\d\d-\d\d *$/gm)].map(([, text]) => text);

const cli = (ws, ...args) =>
  promisify(execFile)(process.execPath, [join(CHECKOUT, "src/cli/bin.mjs"), ...args], {
    cwd: ws.home,
    env: ws.env({}),
  });

describe.each([mainHost])("on the $name host", (host) => {
  test("the history screen forgets one prompt for a held key, drops its ghost, and sends no search words", async () => {
    const ws = await workspace(host);
    const prompts = ["wash the wombat", "brush the quokka", "brush the walrus", "brush the walrus"];
    const pi = await ws.start({ args: ["--session", ws.writeSession(prompts.map((prompt) => [prompt, "Done."]))] });
    await pi.type("brush the wal");
    await pi.waitForGhost("rus");
    await pi.press("ctrl+r");
    await pi.waitFor("1 of 1");
    await pi.press("ctrl+u");
    await pi.waitFor("1 of 3");
    await pi.type("\x18".repeat(5));
    await pi.waitFor("1 of 2");
    await pi.until(() => holders(ws, '"hash"').length > 0 && holders(ws, "walrus").length === 0);
    await pi.press("escape");
    await pi.waitForTyped("brush the wal");
    expect(pi.editor().ghost).not.toContain("rus");

    await pi.press("ctrl+u");
    await pi.type("\x12wom\r");
    await pi.waitFor("1 of 1");
    await pi.during("agent_end", () => pi.type("\r\r"));
    expect(ws.provider.requests("agent").map(({ prompt }) => prompt)).toEqual(["wash the wombat"]);
  });

  test("the history holds only what a person typed, and can be searched, imported into and forgotten", async () => {
    const ws = await workspace(host, {
      files: { "prompts/tpl.md": "expanded from a template" },
      config: { logging: { level: "debug" } },
    });
    ws.writeHome(
      ".codex/history.jsonl",
      `${JSON.stringify({ session_id: "s", ts: 1767225600, text: "typed to codex" })}\n`,
    );
    await ws.run({ args: ["-p", "sent by a script"] });
    const first = await ws.start({
      ...TALL,
      extensions: [CHECKOUT, ws.extension(SENDER)],
      args: ["--prompt-template", "prompts"],
    });
    await command(first, "/suggester", "Today");
    await first.during("agent_end", () => first.submit("/nudge"));
    await first.turn("/tpl now");
    for (const prompt of ["feed the walrus", "brush the quokka", "wash the wombat", "pet the walrus"]) {
      await first.waitForGhost("run the tests");
      await settledTurn(ws, first, prompt);
    }
    await first.quit();
    expect(
      ws.provider
        .requests("agent")
        .slice(0, 3)
        .map(({ prompt }) => prompt),
    ).toEqual(["sent by a script", "sent by an extension", "expanded from a template"]);

    const otherProfile = await ws.start({ args: ["--session-dir", join(ws.home, "work")] });
    await command(otherProfile, "/suggester history", "No prompts have been learned");
    await otherProfile.kill();

    const pi = await ws.start({ ...TALL, args: ["--continue"] });
    await command(pi, "/suggester history", "1 of 4");
    expect(listed(pi)).toEqual(["pet the walrus", "wash the wombat", "brush the quokka", "feed the walrus"]);
    expect(pi.text()).not.toContain("Codex");
    expect(holders(ws, "brush the quokka")).toEqual(expect.arrayContaining(["000001.ndjson"]));
    await pi.type("QUOK the");
    await pi.waitFor("1 of 1");
    await pi.press("ctrl+x");
    await pi.waitFor("No match in 3 prompts");
    await pi.press("ctrl+u");
    await pi.press("down");
    await pi.waitFor("2 of 3");
    await pi.press("enter");
    await pi.waitForTyped("wash the wombat");
    await pi.press("ctrl+u");

    expect(await command(pi, "/suggester forget walrus", "2 past prompts hold that text.")).toMatch(
      /that text\..*walrus.*walrus.*Forget/,
    );
    await pi.paste("pasted meanwhile");
    await pi.press("enter");
    await pi.waitFor(/Forgot 2 prompts.*pi's own session/s);
    await pi.waitForTyped("pasted meanwhile");
    await pi.press("ctrl+u");
    await command(pi, "/suggester config set completion.importFrom codex", "completion.importFrom");
    await command(pi, "/suggester history", "1 of 1");
    await pi.press("ctrl+s");
    await pi.waitFor("1 of 2");
    expect(listed(pi)).toEqual(["wash the wombat", "typed to codex"]);
    await pi.press("escape");
    await pi.until(() => !pi.text().includes("Prompt history"));
    await settledTurn(ws, pi, "one more turn");
    await pi.waitForGhost("run the tests");
    await settledTurn(ws, pi, "carry on");
    await pi.quit();
    expect([...holders(ws, "walrus"), ...holders(ws, "quokka")]).toEqual([]);

    expect(holders(ws, "wombat")).not.toEqual([]);
    expect((await cli(ws, "forget", "the wombat")).stdout).toMatch(
      /^1 past prompt holds.*\nForgot 1 prompt.*session files/,
    );
    expect(holders(ws, "wombat")).toEqual([]);
    const trace = await promisify(execFile)(process.execPath, [join(CHECKOUT, "src/cli/bin.mjs"), "trace", "--json"], {
      cwd: ws.project,
      env: ws.env({}),
    });
    expect(JSON.parse(trace.stdout).problems).toEqual([]);

    // A start that is switched off still erases what a deleted session has left.
    expect(holders(ws, "carry on")).toContain("000002.ndjson");
    for (const file of ws.sessionFiles()) rmSync(file);
    const last = await ws.start({ args: ["--no-suggester"] });
    await last.until(
      () => [...holders(ws, "carry on"), ...holders(ws, "run the tests")].length === 0,
      "the text to go",
    );
    expect(ws.journal().filter(({ topic }) => topic === "usage").length).toBeGreaterThan(3);
  });
});
