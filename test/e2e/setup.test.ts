import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";

import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, TALL } from "./helpers.ts";

const CONFIG = "../home/.pi/suggester/config.json";
const priced = (id, input) => ({ id, cost: { input, output: 5 * input, cacheRead: 0, cacheWrite: 0 } });
const providers = (url) => {
  const access = { api: "openai-completions", baseUrl: `${url}/v1`, apiKey: "dummy" };
  return {
    local: { ...access, models: [priced("m", 5), priced("mini", 1), priced("dear", 9)] },
    elsewhere: { ...access, models: [priced("tiny", 0.1)] },
  };
};

describe.each([mainHost])("on the $name host", (host) => {
  test("the first session names setup once, and the notice takes no key", async () => {
    const ws = await workspace(host, { isNewcomer: true });
    ws.writeHome(".codex/history.jsonl", '{"text":"hi"}\n');
    const pi = await ws.start(TALL);
    pi.type("half a draft");
    await pi.waitFor("/suggester setup");
    await pi.turn("");
    expect(ws.provider.requests("agent")[0].prompt).toBe("half a draft");
    expect(pi.text().match(/suggester:/g)).toHaveLength(1);
    await pi.quit();

    const again = await ws.start(TALL);
    await again.turn("hello");
    await again.waitForGhost("run the tests");
    const status = await command(again, "/suggester", "Today");
    expect(status).toMatch(/State on.*Nothing saved yet/);
    expect(status).not.toMatch(/setup|cgc|Guidance|Seed|strategy/);
    const help = await command(again, "/suggester help", "More:");
    expect(help).toMatch(
      /status .* setup .* why .* history .* forget .* settings .* on .* off .* doctor .* More: report/,
    );
  });

  test("the command runs when Enter comes before its completions have loaded", async () => {
    const ws = await workspace(host);
    // With no compile cache, as after an install.
    const pi = await ws.start({ ...TALL, env: { JITI_FS_CACHE: "false" } });
    pi.type("/suggester");
    await pi.waitFor("Prompt suggestions");
    pi.type(" setup");
    await pi.waitForTyped("/suggester setup");
    await pi.press("enter");
    await pi.waitFor("Ask while I type");
    expect(ws.provider.log).toEqual([]);
  });

  test("a held Enter switches nothing on, and no line is cut at 60 columns", async () => {
    const ws = await workspace(host);
    const before = ws.read(CONFIG);
    const pi = await ws.start({ ...TALL, cols: 60 });
    expect(await command(pi, "/suggester setup", "Ask while I type off")).not.toContain("…");
    await pi.press("enter");
    await pi.waitFor("Esc cancels");
    expect(pi.text()).not.toContain("…");
    await pi.press("enter", "enter", "enter", "escape");
    await pi.turn("hello");
    expect([ws.read(CONFIG), existsSync(join(ws.home, ".pi/suggester/local-model"))]).toEqual([before, false]);
  });

  test("each row has its price and saves for the user, and a second visit undoes it", async () => {
    const ws = await workspace(host, { providers });
    ws.writeHome(".codex/history.jsonl", '{"text":"hi"}\n');
    const pi = await ws.start(TALL);
    const sees = (pattern) => pi.until(() => pattern.test(pi.text().replace(/\s+/g, " ")), String(pattern));
    await pi.turn("hello");
    await ws.provider.waitFor("suggestion");
    const screen = await command(pi, "/suggester setup", "Eagerness");
    expect(screen).toMatch(/Learn from Codex off.*321 MB.*400 MB/);
    expect(screen).not.toContain("Claude Code");
    await pi.press("down");
    // 100 prompts of 1,800 tokens in and 120 out, at $5 and $25.
    await sees(/to local\/m. About \$1.20 a day/);
    await pi.press("enter", "up", "enter", "down", "enter", "up", "enter", "down", "enter");
    await sees(/\$5 in.*mini \$1 in/);
    await pi.press("down", "enter", "down", "enter", "up", "enter", "up", "up", "up");
    await sees(/Eagerness quiet.*\$0.24 a day/);
    await pi.press("escape");
    expect(JSON.parse(ws.read(CONFIG))).toMatchObject({
      suggestion: { askWhileTyping: true },
      completion: { importFrom: ["codex"], eagerness: "quiet" },
    });
    expect([join(ws.state, "config.json"), join(ws.home, ".pi/suggester/local-model")].filter(existsSync)).toEqual([]);
    await command(pi, "/suggester model", "suggester session-default (default) Uses local/mini");
    await pi.turn("again");
    expect((await ws.provider.waitFor("suggestion", 2)).body.model).toBe("mini");

    // The cheaper model takes no conversation from another provider.
    const other = await ws.start({ args: ["--model", "elsewhere/tiny"] });
    await other.turn("private");
    expect((await ws.provider.waitFor("suggestion", 3)).body.model).toBe("tiny");

    const chosen = await command(pi, "/suggester setup", "Eagerness");
    expect(chosen).toMatch(/Local model off.*I type on.*Codex on.*suggestions mini.*Eagerness quiet/);
    for (const move of ["down", "down", "up", "down"]) await pi.press("down", "enter", move, "enter");
    await sees(/Eagerness normal/);
    expect(JSON.parse(ws.read(CONFIG))).toMatchObject({
      suggestion: { askWhileTyping: false },
      completion: { importFrom: [], eagerness: "normal" },
      inference: { cheaperModels: "" },
    });
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("Alt+S asks too, unless another extension has it", async () => {
    const ws = await workspace(host);
    ws.provider.always("suggestion", "0.8 zq xv and the walrus");
    const pi = await ws.start();
    await command(pi, "/suggester", "Today");
    pi.type("zq xv");
    await pi.waitForTyped("zq xv");
    pi.type("\x1bs");
    await pi.waitForGhost(" and the walrus");

    const taken = ws.extension(`export default (pi) =>
      pi.registerShortcut("alt+s", { handler: (ctx) => ctx.ui.notify("mine") });`);
    const other = await ws.start({ extensions: [CHECKOUT, taken] });
    await command(other, "/suggester", "Today");
    other.type("\x1bs");
    await other.waitFor("mine");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
  });
});
