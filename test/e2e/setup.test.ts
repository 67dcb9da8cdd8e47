import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { applySetup, command, TALL } from "./helpers.ts";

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
    await pi.waitFor("applies all");
    expect(ws.provider.log).toEqual([]);
  });

  test("an Enter that comes at once applies nothing, and drafts are not chosen for the user", async () => {
    const ws = await workspace(host);
    const before = ws.read(CONFIG);
    const pi = await ws.start(TALL);
    expect(await command(pi, "/suggester setup", "applies all")).toContain("Finish my drafts off");
    pi.type("\r");
    await pi.press("right");
    await pi.waitFor("‹ off ›");
    await applySetup(pi);
    await pi.waitFor("Saved.");
    expect([ws.read(CONFIG), existsSync(join(ws.home, ".pi/suggester/local-model"))]).toEqual([before, false]);
  });

  test("Esc changes nothing, Enter applies all for the user, and a second visit undoes it", async () => {
    const ws = await workspace(host, { providers });
    ws.writeHome(".codex/history.jsonl", '{"text":"hi"}\n');
    const before = ws.read(CONFIG);
    const pi = await ws.start(TALL);
    const screen = await command(pi, "/suggester setup", "applies all");
    // 100 prompts of 1,800 tokens in and 120 out, at $5 and $25.
    expect(screen).toMatch(/321 MB.*400 MB.*to local\/m. About \$1.20 a day.*Learn from Codex on.*\$5 in/);
    expect(screen).not.toContain("Claude Code");
    await pi.press("escape");
    await pi.turn("hello");
    expect(ws.read(CONFIG)).toBe(before);

    await command(pi, "/suggester setup", "applies all");
    await pi.press("right", "down", "right", "down", "down", "right", "down", "left");
    await pi.waitFor("$0.24 a day");
    await applySetup(pi);
    await pi.waitFor("Saved.");
    expect(JSON.parse(ws.read(CONFIG))).toMatchObject({
      suggestion: { askWhileTyping: true },
      completion: { importFrom: ["codex"], eagerness: "quiet" },
    });
    expect([join(ws.state, "config.json"), join(ws.home, ".pi/suggester/local-model")].filter(existsSync)).toEqual([]);
    await pi.turn("again");
    expect((await ws.provider.waitFor("suggestion", 2)).body.model).toBe("mini");

    // The cheaper model takes no conversation from another provider.
    const other = await ws.start({ args: ["--model", "elsewhere/tiny"] });
    await other.turn("private");
    expect((await ws.provider.waitFor("suggestion", 3)).body.model).toBe("tiny");

    const chosen = await command(pi, "/suggester setup", "applies all");
    expect(chosen).toMatch(/Local model ‹ off ›.*drafts on.*Codex on.*suggestions mini.*Ghosts quieter/);
    await pi.press("down", "right", "down", "right", "down", "right", "down", "right");
    await applySetup(pi);
    await pi.until(() => ws.read(CONFIG).includes('"askWhileTyping": false'));
    expect(JSON.parse(ws.read(CONFIG))).toMatchObject({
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
