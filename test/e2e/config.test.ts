import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { CHECKOUT, mainHost, workspace } from "../support/index.ts";

const CONFIG = ".pi/suggester/config.json";
const VARIANTS = ".pi/suggester/variants.json";
/** Tall enough for every view to show in place. */
const TALL = { cols: 120, rows: 120 };
const golden = (name) => readFileSync(join(CHECKOUT, "fixtures/formats", name), "utf8");
const json = (ws, path) => parse(ws.read(path));
const userConfig = (ws) => json(ws, join(ws.home, CONFIG));
const flat = (pi) => pi.text({ scrollback: true }).replace(/\s+/g, " ");
const sees = (pi, text) => pi.until(() => flat(pi).includes(text), JSON.stringify(text));
const times = (pi, text) => flat(pi).split(text).length - 1;

async function run(pi, command, answer) {
  await pi.submit(`/suggester ${command}`);
  await sees(pi, answer);
}

function farProvider(url) {
  const cost = { input: 0.25, output: 1.25, cacheRead: 0, cacheWrite: 0 };
  return {
    far: { api: "openai-completions", baseUrl: `${url}/v1`, apiKey: "dummy", models: [{ id: "org/big", cost }] },
  };
}

describe.each([mainHost])("on the $name host", (host) => {
  test("config shows origins, changes one key, and refuses what is wrong", async () => {
    const ws = await workspace(host);
    const pi = await ws.start(TALL);
    await run(pi, "config", "reseed.enabled = false (user)");
    await sees(pi, "budget.sessionUsd = 2 (default)");
    expect(existsSync(join(ws.project, CONFIG))).toBe(false);

    const mine = '// mine\r\n{ "extra": 1, "suggestion": { "maxToolSignals": "3", }, }\r\n';
    ws.write(CONFIG, mine);
    await sees(pi, "config.json, line 2: There is no key extra");
    await run(pi, "config set suggestion.maxToolSignals 4", "Set suggestion.maxToolSignals to 4");
    expect(ws.read(CONFIG)).toBe(mine.replace('"3"', "4"));
    expect(times(pi, "There is no key extra")).toBe(1);
    await run(pi, "config set user suggestion.maxToolSignals 5", "But 4 (project) still applies");
    await run(pi, "config show suggestion.maxToolSignals", "In ~/.pi/suggester/config.json: 5");
    await run(pi, 'config set suggestion.ghostAcceptKeys ["Space"]', "ghostAcceptKeys to space");
    await run(pi, "config set suggestion.noSuggestionToken 42", "noSuggestionToken to 42");
    expect(json(ws, CONFIG).suggestion).toEqual({
      maxToolSignals: 4,
      ghostAcceptKeys: ["space"],
      noSuggestionToken: "42",
    });

    await run(pi, "config set budget.sesionUsd 1", "Did you mean budget.sessionUsd?");
    await run(pi, "config set suggestion.ghostAcceptKeys enter", "must be one or more of right, end");
    await run(pi, "config set budget.sessionUsd", "Usage: /suggester config");
    await run(pi, "config reset suggestion.maxToolSignals", "It is 5 (user)");
    await run(pi, "config reset all", "Reset ~/.pi/suggester/config.json");
    expect([json(ws, CONFIG), userConfig(ws)]).toEqual([{ extra: 1 }, {}]);
    await run(pi, "config reset project extra", "extra was removed");
    expect(ws.read(CONFIG)).toContain("// mine");

    ws.write(CONFIG, '{\n"a" 1}');
    await run(pi, "config set logging.level warn", "at line 2: colon expected. It was left as it is.");
    expect(ws.read(CONFIG)).toBe('{\n"a" 1}');
    expect([ws.git("status", "--short"), ws.provider.requests("agent")]).toEqual(["", []]);
  });

  test("model, thinking and instruction reach the next request", async () => {
    const ws = await workspace(host, { providers: farProvider });
    const pi = await ws.start(TALL);
    await run(pi, "thinking set seeder high", "Set inference.seederThinking to high");
    await run(pi, "model seeder other", "Set inference.seederModel to local/other");
    expect(json(ws, CONFIG).inference).toEqual({ seederThinking: "high", seederModel: "local/other" });
    await run(pi, "model set suggester local/othr", "pi knows no model local/othr. The nearest is local/other.");
    await run(pi, "thinking suggester hard", "must be one of off, minimal");

    await run(pi, "model set suggester", "far/org/big $0.25 in, $1.25 out");
    pi.type("big");
    await pi.press("enter");
    await sees(pi, "Set inference.suggesterModel to far/org/big");
    await run(pi, "thinking suggester", "The suggester's thinking");
    await pi.press("down", "enter");
    await sees(pi, "Set inference.suggesterThinking to minimal");
    await run(pi, "model", "suggester far/org/big (project)");
    await run(pi, "thinking show", "seeder high (project)");

    await run(pi, "instruction set User prefers Dutch", "User prefers Dutch in .pi/suggester");
    await run(pi, "instruction clear", "was removed");
    await run(pi, "instruction set user Answer in Dutch.", "Answer in Dutch. in ~/.pi");
    await run(pi, "instruction set", "Instruction in .pi/suggester/config.json");
    pi.type("Mention the walrus.");
    await pi.press("enter");
    await sees(pi, "Set suggestion.customInstruction to Mention");
    await run(pi, "instruction", "= Mention the walrus. (project)");

    await pi.turn("fix the bug");
    const request = await ws.provider.waitFor("suggestion");
    expect(request.body.model).toBe("org/big");
    expect(request.raw).toContain("Mention the walrus.");

    await run(pi, "instruction clear", "It is Answer in Dutch. (user)");
    await run(pi, "model clear suggester", "It is session-default (default)");
    await run(pi, "thinking clear suggester", "It is off (default)");
    expect(json(ws, CONFIG)).toEqual({
      schemaVersion: 8,
      inference: { seederThinking: "high", seederModel: "local/other" },
    });
  });

  test("the files of pi-prompt-suggester work once trusted, and variant manages them", async () => {
    const ws = await workspace(host, {
      files: { [CONFIG]: golden("config-8.json"), [VARIANTS]: golden("variants-1.json") },
    });
    const first = await ws.start(TALL);
    await run(first, "trust", "Yes, allow them");
    await first.press("down", "enter");
    await sees(first, "Confirmed.");
    await first.turn("fix the bug");
    await first.waitForGhost("run the tests");
    await first.press("space");
    await first.waitForTyped("run the tests");
    const [request] = ws.provider.requests("suggestion");
    expect(request.body.model).toBe("other");
    expect(request.raw).toContain("Prefer the imperative.");
    await first.quit();
    expect(ws.git("status", "--short")).toBe("");

    const pi = await ws.start(TALL);
    await run(pi, "variant", "brief (active) strategy: compact");
    await run(pi, "variant create fresh", "Created variant fresh");
    await run(pi, "variant duplicate full copy", "Copied variant full to copy");
    await run(pi, "variant use copy", "The active variant is copy");
    await run(pi, "config set variant maxSuggestionChars 33", "to 33 in variant copy");
    await run(pi, "variant rename copy mine", "The active variant is mine");
    await run(pi, "variant delete brief", "Deleted variant brief");
    await run(pi, "variant use brief", "There is no variant brief");
    const { full } = parse(golden("variants-1.json")).variants;
    expect(json(ws, VARIANTS)).toEqual({
      activeVariant: "mine",
      variants: { default: {}, full, fresh: {}, mine: { ...full, maxSuggestionChars: 33 } },
    });
    expect(ws.read(`${VARIANTS}.original`)).toBe(golden("variants-1.json"));
  });

  test("a clone's model and budget wait for trust", async () => {
    const cloned = { budget: { sessionUsd: 50 }, inference: { suggesterModel: "far/org/big" } };
    const ws = await workspace(host, { providers: farProvider, files: { [CONFIG]: JSON.stringify(cloned) } });
    const pi = await ws.start(TALL);
    await sees(pi, "To allow, run /suggester trust");
    await run(pi, "trust", "- budget.sessionUsd = 50");
    await pi.press("enter");
    await sees(pi, "Nothing was confirmed");
    await pi.turn("fix the bug");
    expect((await ws.provider.waitFor("suggestion")).body.model).toBe("m");
    expect(times(pi, "Held back")).toBe(1);

    await run(pi, "trust", "Yes, allow them");
    await pi.press("down", "enter");
    await sees(pi, "Confirmed.");
    await pi.quit();
    const later = await ws.start(TALL);
    await later.turn("and again");
    await later.waitForGhost("run the tests");
    expect(ws.provider.requests("suggestion").at(-1).body.model).toBe("org/big");
    await run(later, "trust", "sets nothing that needs your consent");
  });

  test("off cancels a request in every running pi, and lasts until on", async () => {
    const ws = await workspace(host, { files: { [CONFIG]: '{"enabled": true}' } });
    ws.provider.next("suggestion", { fault: "hang" }, { fault: "hang" });
    const both = [await ws.start(), await ws.start()];
    for (const pi of both) await pi.turn("fix the bug");
    await both[0].until(() => ws.provider.requests("suggestion").length === 2);
    await run(both[0], "off", "The suggester is off");
    // Sooner than the request's own time-out would end it.
    await expect
      .poll(() => ws.provider.requests("suggestion").every((each) => each.aborted), { timeout: 15_000 })
      .toBe(true);
    expect(userConfig(ws).enabled).toBe(false);
    for (const pi of both) await pi.kill();

    const pi = await ws.start();
    await pi.turn("while off");
    await run(pi, "config reset user", "The off switch holds");
    await run(pi, "config set user reseed.enabled false", "Set reseed.enabled to false");
    expect(ws.provider.requests("suggestion")).toHaveLength(2);
    await run(pi, "on", "The suggester is on");
    await pi.turn("while on");
    await pi.waitForGhost("run the tests");
  });

  test.each([
    ["--no-suggester", { args: ["--no-suggester"] }],
    ["PI_SUGGESTER=off", { env: { PI_SUGGESTER: "off" } }],
  ])("%s switches one launch off", async (cause, launch) => {
    const ws = await workspace(host, { seeding: true });
    const pi = await ws.start({ ...TALL, ...launch });
    await pi.turn("fix the bug");
    await pi.during("resources_discover", () => pi.submit("/new"));
    await pi.turn("and again");
    await run(pi, "config show enabled", `enabled = false (${cause})`);
    expect([ws.provider.log.length, existsSync(ws.state)]).toEqual([2, false]);
    await run(pi, "on", "The suggester is on");
    await pi.turn("while on");
    await pi.waitForGhost("run the tests");
  });

  test("the settings screen changes each kind of value, at any width", async () => {
    const ws = await workspace(host, { settings: { tuiMode: "regular" } });
    const pi = await ws.start({ rows: 50 });
    const choose = async (label) => {
      await pi.press("ctrl+u");
      pi.type(label);
      await pi.waitFor(`→ ${label}`);
      await pi.press("enter");
    };
    await pi.submit("/suggesterSettings");
    await pi.waitFor(/→ Suggester +on[\s\S]*Dollars per session +2[\s\S]*Advanced/);
    expect(pi.text()).not.toContain("maxSuggestionChars");
    await pi.press("down", "down", "down", "down", "down", "enter", "down", "enter");
    await pi.waitFor(/→ Completion +off/);
    await sees(pi, "completion.enabled = false (user)");
    await pi.press("down", "down", "down", "down", "enter", "down", "enter");
    await sees(pi, "Changes go to .pi/suggester/config.json");
    await pi.press("down", "enter");
    await choose("completion.importFrom");
    pi.type("codex\r");
    await sees(pi, "completion.importFrom = codex (user)");
    await pi.press("enter", "ctrl+u");
    pi.type("none\r");
    await sees(pi, "completion.importFrom = (none) (user)");
    await choose("guidance.skill");
    await pi.press("up", "enter");
    await sees(pi, "guidance.skill = true (project)");
    await choose("strategy");
    await pi.press("down", "enter");
    await sees(pi, "strategy = transcript-cache (project)");
    await choose("budget.sessionUsd");
    pi.type("x\r");
    await sees(pi, 'must be a number from 0 to 1000000, not "2x"');
    await pi.press("enter");
    pi.type("5\r");
    await sees(pi, "budget.sessionUsd = 25 (project)");
    await pi.press("enter", "ctrl+u", "enter");
    await sees(pi, "budget.sessionUsd = 2 (default)");

    await choose("Save");
    await pi.press("up", "enter");
    await sees(pi, "Changes go to ~/.pi");
    for (const cols of [12, 40, 160]) {
      pi.resize(cols);
      await pi.press("down");
      await pi.settle();
    }
    await pi.press("escape");
    await pi.waitFor("→ Advanced");
    await pi.press("down", "down", "down", "down", "enter");
    await sees(pi, "Instruction in ~/.pi");
    pi.type("短く 🙂\r");
    await sees(pi, "Set suggestion.customInstruction");
    await pi.waitForTyped("");
    expect(json(ws, CONFIG)).toEqual({
      schemaVersion: 8,
      guidance: { skill: true },
      suggestion: { strategy: "transcript-cache" },
    });
    expect(userConfig(ws)).toMatchObject({
      completion: { enabled: false, importFrom: [] },
      suggestion: { customInstruction: "短く 🙂" },
    });
    await run(pi, "settings", "Suggester settings");
  });
});
