import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, events, NO_COMPLETION, settledTurn, TALL } from "./helpers.ts";

const bash = (line) => ({ toolCalls: [{ name: "bash", arguments: { command: line } }] });

describe.each(adapterHosts)("when to suggest, on the $name host", (host) => {
  test("once after the whole completion, with nothing of ours in the session or the model's context", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const pi = await ws.start();
    ws.provider.next(
      "agent",
      bash("echo one"),
      bash("echo broken >&2; exit 3"),
      { text: "First.", hold: true },
      "Shall I commit?",
    );
    await pi.submit("look around");
    const held = await ws.provider.waitFor("agent", 3);
    await pi.type("and then this");
    await pi.type("\x1b\r");
    await pi.waitFor("Follow-up");
    held.release();
    await pi.waitForGhost("run the tests");
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent", "agent", "agent", "suggestion"]);
    const [request] = ws.provider.requests("suggestion");
    expect(request.prompt).toMatch(/user: look around\nagent: First.\nuser: and then this[\s\S]*Shall I commit\?/);
    expect(request.toolNames).toEqual([]);

    ws.provider.next("agent", bash("echo fine"), bash("echo broken >&2; exit 3"), "It failed.");
    await settledTurn(ws, pi, "something else entirely");
    const second = ws.provider.requests("suggestion")[1].prompt;
    expect(second).toMatch(/FAILED bash echo broken.*\nok bash echo fine/);
    expect(second).toContain("predicted: run the tests => typed: something else entirely");

    await pi.quit();
    const theirs = [readFileSync(ws.sessionFiles()[0], "utf8"), ...ws.provider.requests("agent").map(({ raw }) => raw)];
    for (const text of theirs) expect(text).not.toMatch(/run the tests|next-prompt request/);
    expect(ws.read(".pi/suggester/logs/events.ndjson")).toContain("suggestion.replied");
    expect(ws.git("status", "--porcelain")).toBe("");
  });

  test("continue is offered after an error, but not while pi retries", async () => {
    const retry = { maxRetries: 2, baseDelayMs: 400, provider: { maxRetries: 0 } };
    const ws = await workspace(host, { config: NO_COMPLETION, settings: { retry } });
    const pi = await ws.start();
    await settledTurn(ws, pi, "warm up");
    ws.provider.next("agent", { status: 500 }, { status: 500 }, "Recovered.");
    ws.provider.next("suggestion", "0.5 carry on");
    await pi.submit("flaky");
    await pi.waitForGhost("carry on");
    await pi.until(() => events(ws, "REPLIED").length === 2);
    expect(events(ws, "SETTLED").map(({ to }) => to)).toEqual(["generating.compact", "generating.compact"]);

    ws.provider.always("agent", { status: 500 });
    await pi.submit("hopeless");
    await pi.waitForGhost("continue");
    expect(ws.provider.requests("agent")).toHaveLength(7);
    expect(ws.provider.requests("suggestion")).toHaveLength(2);
  });

  test("an automatic compaction comes first", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION, settings: { compaction: { keepRecentTokens: 1 } } });
    const pi = await ws.start({
      args: [
        "--session",
        ws.writeSession([
          ["a ".repeat(300), "b ".repeat(300)],
          ["c", "d"],
        ]),
      ],
    });
    await settledTurn(ws, pi, "warm up");
    ws.provider.log.length = 0;
    ws.provider.next("agent", { text: "Full.", usage: { input: 195_000 } });
    ws.provider.always("agent", { text: "A summary.", delayMs: 300 });
    ws.provider.next("suggestion", "0.5 after the summary");
    await pi.during("session_compact", () => pi.submit("fill it up"));
    await pi.waitForGhost("after the summary");
    const kinds = ws.provider.log.map(({ kind }) => kind);
    expect(kinds.indexOf("suggestion")).toBe(kinds.length - 1);
    expect(pi.text()).not.toContain("1/2");
  });

  test("print, JSON and RPC modes make no request and leave no file", async () => {
    const ws = await workspace(host, { seeding: true });
    expect((await ws.run({ args: ["-p", "hi"] })).stdout.trim()).toBe("Done.");
    const json = await ws.run({ args: ["--mode", "json", "hi"] });
    for (const line of json.stdout.trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("type");
    const rpc = await ws.rpc();
    rpc.send({ type: "prompt", message: "hi" });
    await expect.poll(() => rpc.events().some(({ type }) => type === "agent_end"), { timeout: 60_000 }).toBe(true);
    rpc.send({ type: "prompt", message: "/suggester" });
    await expect.poll(() => JSON.stringify(rpc.events()), { timeout: 60_000 }).toContain("terminal UI only");
    await rpc.end();
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent", "agent"]);
    expect(ws.git("status", "--porcelain", "--ignored")).toBe("");
  });

  test("a provider that another extension registers gives suggestions too", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const provider = ws.extension(`
      import { createAssistantMessageEventStream } from "@mariozechner/pi-ai";
      const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
      export default (pi) => pi.registerProvider("own", {
        api: "own-api", baseUrl: "${ws.provider.url}", apiKey: "dummy",
        models: [{ id: "x", name: "x", reasoning: false, input: ["text"], cost, contextWindow: 99999, maxTokens: 999 }],
        streamSimple(model, context) {
          const stream = createAssistantMessageEventStream();
          const text = JSON.stringify(context).includes("[next-prompt request]") ? "0.9 from the extension" : "Done.";
          const usage = { ...cost, totalTokens: 0, cost: { ...cost, total: 0 } };
          const message = { role: "assistant", content: [{ type: "text", text }], api: model.api, provider: "own", model: "x", usage, stopReason: "stop", timestamp: Date.now() };
          stream.push({ type: "done", reason: "stop", message });
          return stream;
        },
      });
    `);
    const pi = await ws.start({ extensions: [CHECKOUT, provider], args: ["--model", "own/x"] });
    await pi.turn("hello");
    await pi.waitForGhost("from the extension");
  });
});

describe.each(adapterHosts)("state by session and branch, on the $name host", (host) => {
  test("/reload, /tree, /fork and a restart bring back the branch's suggestion and steering, with no request", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const goTo = ws.extension(`
      export default (pi) => {
        const reply = (ctx, n) => ctx.sessionManager.getEntries().filter((entry) => entry.message?.role === "assistant")[n].id;
        pi.registerCommand("to", { handler: async (n, ctx) => void (await ctx.navigateTree(reply(ctx, n))) });
        pi.registerCommand("split", { handler: async (n, ctx) => void (await ctx.fork(reply(ctx, n), { position: "at" })) });
      };
    `);
    const options = { ...TALL, extensions: [CHECKOUT, goTo] };
    let pi = await ws.start(options);
    ws.provider.next("suggestion", "0.5 first guess", "0.5 second guess", "0.5 sibling guess");
    await pi.turn("start");
    await pi.waitForGhost("first guess");
    await pi.turn("take the left road");
    await pi.waitForGhost("second guess");
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await pi.waitForGhost("second guess");

    await pi.during("session_tree", () => pi.submit("/to 0"));
    await pi.waitForGhost("first guess");
    await pi.turn("go right instead");
    await pi.waitForGhost("sibling guess");
    expect(ws.provider.requests("suggestion")[2].prompt).toContain("typed: go right instead");
    expect(ws.provider.requests("suggestion")[2].prompt).not.toContain("left road");
    await pi.quit();

    pi = await ws.start({ ...options, args: ["--continue"] });
    await pi.waitForGhost("sibling guess");
    await command(pi, "/suggester status all", "Suggestions 3 calls");
    await pi.during("resources_discover", () => pi.submit("/split 1"));
    await pi.waitForGhost("second guess");
    expect(ws.provider.requests("suggestion")).toHaveLength(3);
    await pi.turn("onward");
    const afterFork = (await ws.provider.waitFor("suggestion", 4)).prompt;
    expect(afterFork).toContain("typed: take the left road");
    expect(afterFork).not.toContain("go right");
    await pi.waitForGhost("run the tests");
    await command(pi, "/suggester status all", "Suggestions 1 call,");

    await pi.press("escape");
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await command(pi, "/suggester status", "you hid it");
    expect(pi.editor().ghost).toBe("");
  });

  test("a ghost that a draft kept hidden does not flash up while that prompt is leaving", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const slowInput = ws.extension(
      'export default (pi) => pi.on("input", () => new Promise((resolve) => setTimeout(resolve, 300)));',
    );
    const pi = await ws.start({ extensions: [slowInput, CHECKOUT] });
    ws.provider.next("suggestion", { text: "0.6 never shown", hold: true });
    await pi.turn("fix the bug");
    const request = await ws.provider.waitFor("suggestion", 1);
    pi.type("something else");
    await pi.waitForTyped("something else");
    request.release();
    await pi.until(() => events(ws, "REPLIED").length === 1);
    await pi.during("agent_end", () => pi.press("enter"));
    await pi.waitForGhost("run the tests");
    await pi.until(() => events(ws, "STEERED").length === 1);
    expect(events(ws, "STEERED")[0].event).toMatchObject({ seen: false });
    expect(pi.output).not.toContain("ever shown");
  });
});

describe.each([mainHost])("on the $name host", (host) => {
  test("a provider that never answers holds up nothing, and a late reply is dropped", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const pi = await ws.start(TALL);
    ws.provider.next("suggestion", { text: "0.9 too late", hold: true });
    ws.provider.always("suggestion", { fault: "hang" });
    await pi.turn("one");
    const late = await ws.provider.waitFor("suggestion");

    ws.provider.next("agent", { fault: "hang" });
    await pi.submit("two");
    await ws.provider.waitFor("agent", 2);
    late.release();
    await pi.until(() => late.aborted);
    await pi.press("escape");
    await pi.waitForGhost("continue");
    await pi.press("down");
    await pi.waitForGhost("two");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);

    await pi.turn("three");
    const reloaded = await ws.provider.waitFor("suggestion", 2);
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await pi.until(() => reloaded.aborted);
    expect(await command(pi, "/suggester status all", "Suggestions 2 calls")).not.toMatch(/too late|Error/);
    expect(pi.editor().ghost).toBe("");

    await pi.turn("four");
    const last = await ws.provider.waitFor("suggestion", 3);
    await pi.quit();
    await pi.until(() => last.aborted).catch(() => expect(last.aborted).toBe(true));
    expect(ws.journal().filter(({ topic }) => topic === "usage")).toHaveLength(3);
  });
});
