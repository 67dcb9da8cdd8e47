import { describe, expect, test } from "vitest";
import { STEERING_EXTENSION } from "../suggestion/steering-extension.ts";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, NO_COMPLETION, TALL } from "./helpers.ts";
import { defaultModels } from "./sweep.ts";

const TRANSCRIPT = { ...NO_COMPLETION, suggestion: { strategy: "transcript-cache" } };
const WARM = { input: 100, cacheRead: 5000 };
/** The level that status shows for each default model, and what the request says of it. */
const LEAST_THINKING = {
  old: {
    anthropic: ["off", /"thinking":\{"type":"disabled"\}/],
    openai: ["low", /"effort":"low"/],
    "opencode-go": ["off", /^(?!.*reasoning_effort)/],
  },
  new: {
    anthropic: ["low", /^(?!.*"effort":"(?:medium|high)").*"effort":"low"/],
    openai: ["low", /"configuration_update".*"effort":"low"/],
    "opencode-go": ["low", /"reasoning_effort":"low"/],
  },
};

/** One of pi's own providers with its default model, pointed at loopback. */
function builtIn(host, name, options = {}) {
  const [, defaultModel] = defaultModels(host).find(([provider]) => provider === name);
  return workspace(host, {
    config: NO_COMPLETION,
    settings: { defaultProvider: name, defaultModel, defaultThinkingLevel: "high" },
    providers: (url) => ({ [name]: { baseUrl: name === "anthropic" ? url : `${url}/v1`, apiKey: "dummy" } }),
    ...options,
  });
}

describe.each(adapterHosts)("providers on the $name host", (host) => {
  test.each(["anthropic", "openai", "opencode-go"])("pi's default for %s gives a ghost that is sent", async (name) => {
    const ws = await builtIn(host, name);
    const { provider } = ws;
    provider.always("agent", { thinking: "Hm.", text: "Done.", usage: WARM });
    provider.next("suggestion", { thinking: "They will test.", text: "0.8 run the tests" });
    const pi = await ws.start(TALL);
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    const [level, inRequest] = LEAST_THINKING[host.name][name];
    const [compact] = provider.requests("suggestion");
    expect(compact.raw).toMatch(inRequest);
    if (name === "opencode-go") expect(compact.headers["x-opencode-session"]).toBeTruthy();

    provider.next("suggestion", { thinking: "Let me see", truncated: true });
    await pi.during("agent_end", () => pi.press("right", "enter"));
    expect(provider.requests("agent").at(-1).prompt).toBe("run the tests");
    await pi.until(() => ws.journal().filter(({ topic }) => topic === "usage").length === 2);
    const status = await command(pi, "/suggester status all", "all thinking and no answer");
    expect(status).toContain(level === "off" ? "pi cannot turn it off" : "thinking low (the least that it allows)");
    expect(status.includes("notional")).toBe(name === "opencode-go");

    await command(pi, "/suggester config set suggestion.strategy transcript-cache", "Set suggestion.strategy");
    provider.next("suggestion", { text: "0.8 commit it", usage: WARM });
    await pi.turn("and now?");
    await pi.waitForGhost("commit it");
    expect(provider.requests("suggestion").at(-1).toolNames).toEqual(provider.requests("agent").at(-1).toolNames);
  });

  test("Copilot gets no request until the command in its notice is given", async () => {
    const local = (url) => ({
      api: "openai-completions",
      baseUrl: `${url}/v1`,
      apiKey: "dummy",
      models: [{ id: "m" }],
    });
    const ws = await workspace(host, {
      config: NO_COMPLETION,
      settings: { defaultProvider: "github-copilot" },
      providers: (url) => ({ "github-copilot": local(url) }),
    });
    const pi = await ws.start({ rows: 60, cols: 260 });
    await pi.turn("hello");
    await pi.waitFor("AI credits");
    expect(ws.provider.requests("suggestion")).toEqual([]);
    await command(pi, /\/suggester model set suggester \S+/.exec(pi.text())[0], "Set inference");
    await pi.turn("again");
    await pi.waitForGhost("run the tests");
  });

  test("blocked images are never sent, and other extensions' headers are", async () => {
    const ws = await workspace(host, { config: TRANSCRIPT, settings: { images: { blockImages: true } } });
    const { provider } = ws;
    // Loaded first, it makes the suggester rebuild while the prompt says so.
    const before = ws.extension(`export default (pi) => pi.on("before_provider_request", ({ payload }) =>
      JSON.stringify(payload.messages.at(-1)).includes("rebuild") ? { ...payload, conversation: "held" } : undefined);`);
    const after = ws.extension(`export default (pi) => pi.on("before_provider_headers", ({ headers }) => {
      headers["x-team"] = "tides"; });`);
    provider.always("agent", { text: "Done.", usage: WARM });
    provider.always("suggestion", () => ({
      text: `0.8 take step ${provider.requests("suggestion").length}`,
      usage: WARM,
    }));
    const pi = await ws.start({ ...TALL, extensions: [before, CHECKOUT, after, STEERING_EXTENSION] });
    await pi.turn("/picture");
    await pi.waitForGhost("take step 1");
    provider.next("agent", { toolCalls: [{ name: "screenshot", arguments: {} }], usage: WARM });
    await pi.turn("look");
    await pi.waitForGhost("take step 2");
    await pi.turn("now rebuild");
    await pi.waitForGhost("take step 3");
    const blocked = provider.requests("suggestion").map(({ raw }) => raw.match(/Image reading is disabled/g)?.length);
    expect(blocked).toEqual([1, 2, 2]);

    await command(pi, "/suggester config set suggestion.strategy compact", "Set suggestion.strategy");
    await pi.turn("once more");
    await pi.waitForGhost("take step 4");
    for (const { raw, headers } of provider.log) {
      expect(raw).not.toContain("iVBOR");
      expect(headers["x-team"]).toBe(host.name === "new" ? "tides" : undefined);
    }
    await command(pi, "/suggester doctor", "hooks");
  });
});

describe.each([mainHost])("on the $name host", (host) => {
  test("the command in the notice about an expensive model works; cancelled calls reach the budget", async () => {
    // Room for the four answered requests at the default model's price, and half a cent more.
    const budget = { sessionUsd: { old: 0.063, new: 0.05 }[host.name] };
    const ws = await builtIn(host, "anthropic", { config: { ...NO_COMPLETION, budget } });
    const { provider } = ws;
    const pi = await ws.start({ rows: 60, cols: 220 });
    for (const step of ["one", "two", "three"]) {
      provider.next("suggestion", { text: `0.8 do step ${step}`, usage: { input: 1200, output: 500 } });
      await pi.turn("go on");
      await pi.waitForGhost(`do step ${step}`);
    }
    await pi.waitFor("To pick another model");
    await pi.submit(/\/suggester model set suggester/.exec(pi.text())[0]);
    await pi.waitFor("Type to search");
    // The session's provider leads, with its cheapest model first.
    const offers = [...pi.text().matchAll(/anthropic\/(\S+) +\$([\d.]+) in/g)];
    const prices = offers.map(([, , price]) => Number(price));
    expect([prices.length, prices]).toEqual([7, prices.toSorted((a, b) => a - b)]);
    const [[, cheaper]] = offers;
    await pi.press("down", "enter");
    await pi.waitFor("Set inference");
    await pi.turn("go on");
    expect((await provider.waitFor("suggestion", 4)).body.model).toBe(cheaper);
    await pi.waitForGhost("run the tests");

    await command(pi, "/suggester model clear suggester", "session-default");
    provider.always("suggestion", { fault: "hang" });
    for (let n = 0; n < 8; n++) {
      await pi.turn("go on");
      await pi.until(() => provider.log.at(-1).kind === "suggestion" || pi.text().includes("budget is spent"));
    }
    expect(provider.requests("suggestion").length).toBeLessThan(4 + 8);
    expect(await command(pi, "/suggester status all", "Suggester status")).toMatch(/\d \(estimated\)/);
  });

  test("no fallback is sent once the transcript request has spent the budget", async () => {
    const ws = await workspace(host, { config: { ...TRANSCRIPT, budget: { sessionUsd: 0.001 } } });
    ws.provider.always("agent", { text: "Done.", usage: WARM });
    ws.provider.next("suggestion", { toolCalls: [{ name: "read", arguments: { path: "x" } }], usage: WARM });
    const pi = await ws.start(TALL);
    await pi.turn("hello");
    await pi.waitFor("budget is spent");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
  });
});
