import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, casesFor, mainHost, workspace } from "../support/index.ts";
import { command, settledTurn } from "./helpers.ts";

const PROMPTS = ["wash the wombat", "brush the quokka", "feed the walrus"];
const sent = (ws) => ws.provider.requests("agent").map(({ prompt }) => prompt);
const closed = (pi) => pi.until(() => !pi.text().includes("Prompt history"), "the list to close");

async function withHistory(host, prompts, options = {}) {
  const ws = await workspace(host, options);
  ws.writeSession(prompts.map((prompt) => [prompt, "Done."]));
  return ws;
}

/** The underlined cells of the selected row. */
function marked(pi) {
  const buffer = pi.screen.terminal.buffer.active;
  const row = buffer.getLine(buffer.baseY + pi.screen.rows().findIndex((text) => text.startsWith("→")));
  const cells = Array.from({ length: pi.screen.terminal.cols }, (_, x) => row?.getCell(x));
  return cells.map((cell) => (cell?.isUnderline() ? cell.getChars() : "")).join("");
}

/** Types before the suggester can have begun to load: an earlier extension stalls pi's start until it has the keys. */
async function typeAtLaunch(ws, keys, { extensions = [], stallsUntil = "\r" } = {}) {
  const stalled = join(ws.root, "stalled");
  const staller = ws.extension(`import { writeFileSync } from "node:fs";
    export default (pi) => pi.on("session_start", ({ reason }) => reason === "startup" && new Promise((resolve) => {
      process.stdin.once("data", function read(data) {
        if (String(data).includes(${JSON.stringify(stallsUntil)})) resolve();
        else process.stdin.once("data", read);
      });
      writeFileSync(${JSON.stringify(stalled)}, "");
    }));`);
  const pi = ws.launch({ extensions: [staller, CHECKOUT, ...extensions] });
  await pi.until(() => existsSync(stalled));
  pi.type(keys);
  return pi;
}

describe.each([mainHost])("on the $name host", (host) => {
  test("the list finds, shows and forgets text as people mean it", async () => {
    const long = `${"まず全部のテストを直して\n".repeat(12)}ﾃﾞｰﾀを消す ${"and so on ".repeat(30)}in İzmir`;
    const ws = await withHistory(host, ["die Straße prüfen", long, "wash the wombat"], {
      settings: { tuiMode: "regular" },
    });
    const pi = await ws.start();
    await command(pi, "/suggester history STRASSE", "1 of 1");
    expect(marked(pi)).toBe("Straße");
    await pi.press("ctrl+u");
    pi.type("izmir\u3000データ");
    await pi.until(() => marked(pi) === "ﾃﾞｰﾀİzmir");
    for (const cols of [51, 23]) {
      pi.resize(cols);
      await pi.until(() => pi.screen.rows().includes("─".repeat(cols)) && marked(pi) === "ﾃﾞｰﾀİzmir");
    }
    pi.resize(100);
    await pi.press("escape");
    await closed(pi);
    await command(pi, "/suggester forget STRASSE", "1 past prompt holds");
    await pi.press("enter");
    await pi.waitFor("Forgot 1 prompt");
    await settledTurn(ws, pi, "welche Straße war es");
    const [request] = ws.provider.requests("suggestion");
    expect([request.raw.includes("war es"), request.raw.includes("Straße")]).toEqual([true, false]);
    await command(pi, "/suggester history", "1 of 2");
  });

  test("the list, the pager and a wait follow pi's bindings, and name them", async () => {
    const ws = await withHistory(
      host,
      Array.from({ length: 30 }, (_, n) => `feed walrus ${n}`),
    );
    const bound = { down: "alt+j", up: ["alt+k", "ctrl+s"], confirm: "ctrl+y", cancel: "ctrl+x" };
    ws.writeHome(
      ".pi/agent/keybindings.json",
      Object.fromEntries(Object.entries(bound).map(([action, keys]) => [`tui.select.${action}`, keys])),
    );
    const pi = await ws.start();
    await command(pi, "/suggester history", "1 of 30 · Ctrl+Y picks · Alt+X forgets · Ctrl+X closes");
    expect(pi.text()).toContain("Alt+S shows all projects");
    await pi.press("down", "enter", "escape");
    pi.type("\x1bj\x1bj\x1bj\x13");
    await pi.waitFor("3 of 30");
    pi.type("\x1b[6~");
    await pi.waitFor("13 of 30");
    pi.type("\x1bx");
    await pi.waitFor("13 of 29");
    await pi.press("ctrl+y");
    await pi.waitForTyped("feed walrus 16");
    await pi.press("ctrl+u");

    pi.resize(100, 16);
    await command(pi, "/suggester help", "Alt+K Alt+J");
    pi.type("\x1bj");
    await pi.waitFor("2–10 of");
    await pi.press("ctrl+x");
    await pi.until(() => !pi.text().includes("q closes"));

    ws.provider.always("suggestion", { fault: "hang" });
    await pi.submit("/suggester eval 3");
    await pi.waitFor("→ ");
    await pi.press("ctrl+y");
    await ws.provider.waitFor("suggestion");
    await pi.waitFor("Ctrl+X cancels");
    await pi.press("ctrl+x");
    await pi.until(() => !pi.text().includes("Ctrl+X cancels"));
  });

  test("a word typed while /suggester history opens stays out of the draft", async () => {
    const ws = await withHistory(host, PROMPTS);
    const pi = await ws.start();
    await pi.submit("/suggester history");
    await pi.until(() => !pi.text().includes("/suggester history"));
    pi.type("wom");
    await pi.waitFor(/> wom.*1 of 1/s);
    await pi.press("escape");
    await closed(pi);
    expect(pi.editor().typed).toBe("");
  });

  test("when the start never ends, the held keys go into the draft, unsent", async () => {
    const ws = await workspace(host);
    const pi = await typeAtLaunch(ws, "\x12quok\r", { stallsUntil: "never typed" });
    await pi.waitForTyped("quok");
    pi.type("ka");
    await pi.waitForTyped("quokka");
  });

  test("while the start is stalled, Esc or Ctrl+C ends a search at once", async () => {
    const ws = await workspace(host);
    const pi = await typeAtLaunch(ws, "\x12quok", { stallsUntil: "never typed" });
    await pi.press("escape");
    pi.type("ka\x12");
    await pi.press("ctrl+c");
    pi.type("next");
    await pi.waitForTyped("next");
  });

  test("another extension's Ctrl+R, pressed at launch, gets the keys that follow it", async () => {
    const ws = await workspace(host);
    const other = ws.extension(`export default (pi) => pi.registerShortcut("ctrl+r", {
      handler: async ({ ui }) => ui.notify("theirs got " + await ui.input("Their search")),
    });`);
    const pi = await typeAtLaunch(ws, "\x12quok\r", { extensions: [other] });
    await pi.waitFor("theirs got quok");
    expect(sent(ws)).toEqual([]);
  });

  test("a removed worktree's prompts are this project's, though none was indexed while it was there", async () => {
    const ws = await workspace(host, { config: { completion: { enabled: false } } });
    const tree = join(ws.root, "tree");
    ws.git("worktree", "add", tree);
    const first = await ws.start({ cwd: tree });
    await first.turn("brush the quokka");
    await first.waitForGhost("run the tests");
    await first.quit();
    ws.git("worktree", "remove", "--force", tree);
    ws.writeHome(".pi/suggester/config.json", { completion: { scope: "project" }, reseed: { enabled: false } });
    const pi = await ws.start();
    expect(await command(pi, "/suggester history", "1 of 1")).toContain("brush the quokka");
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("cancelling the list leaves the draft, its cursor, its undo steps and its large paste", async () => {
    const ws = await withHistory(host, PROMPTS);
    const pi = await ws.start();
    await command(pi, "/suggester history", "1 of 3");
    await pi.press("escape");
    await closed(pi);
    const pasted = Array.from({ length: 30 }, (_, n) => `row ${n}`).join("\n");
    pi.paste(pasted);
    pi.paste(" undone");
    await pi.waitFor(" undone");
    const marker = pi.editor().typed.replace(" undone", "");
    expect(marker).toMatch(/^\[paste #1/);
    await pi.press("home");
    pi.type("\x12quok");
    await pi.waitFor("1 of 1");
    await pi.press("escape");
    await closed(pi);
    pi.paste("see ");
    await pi.waitForTyped(`see ${marker} undone`);
    await pi.press("undo", "undo");
    await pi.waitForTyped(marker);
    await pi.during("agent_end", () => pi.press("enter"));
    expect(sent(ws)).toEqual([pasted]);
  });

  test.each(
    casesFor(host, [
      ["ctrl+r", "\x12"],
      ["alt+h", "\x1bh"],
    ]),
  )("%s, a word and Enter just after launch search for the word, and send nothing", async (historyKey, key) => {
    const ws = await withHistory(host, PROMPTS, { config: { completion: { historyKey } } });
    const pi = await typeAtLaunch(ws, `${key}quok\r\r`);
    await pi.waitFor(/> quok.*brush the quokka.*1 of 1/s);
    await pi.press("escape");
    await closed(pi);
    expect(pi.editor().typed).toBe("");

    await pi.during("resources_discover", () => pi.submit("/new"));
    pi.type(`${key}wom\r`);
    await pi.waitFor(/> wom.*wash the wombat.*1 of 1/s);
    await pi.press("enter");
    await pi.during("agent_end", () => pi.press("enter"));
    expect(sent(ws)).toEqual(["wash the wombat"]);
  });

  test.each(
    casesFor(host, [
      ["the suggester is off", { enabled: false }],
      ["the history has another key", { completion: { historyKey: "f3" } }],
    ]),
  )("keys typed at launch all arrive, in order, when %s", async (_when, config) => {
    const ws = await workspace(host, { config });
    const pi = await typeAtLaunch(ws, "count \x12the herds\x7f\rand then");
    await pi.waitForTyped("and then");
    await ws.provider.waitFor("agent");
    expect(sent(ws)).toEqual(["count the herd"]);
  });
});
