import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { expectSamePrefix, markedMessages } from "../suggestion/prefix.ts";
import { STEERING_EXTENSION } from "../suggestion/steering-extension.ts";
import { adapterHosts, CHECKOUT, casesFor, mainHost, workspace } from "../support/index.ts";

const APIS = ["anthropic-messages", "openai-completions", "openai-responses"];
const WARM = { input: 100, cacheRead: 5000 };
/** Sends the ghost. Were none ever used, suggestions would slow down. */
const ACCEPT = Symbol();
const call = (name, args = {}) => ({ toolCalls: [{ name, arguments: args }], usage: WARM });

/** The suggester, on a provider that never shows its requests to extensions. */
const BLINDED = `import suggester from ${JSON.stringify(join(CHECKOUT, "src", "index.ts"))};
  export default (pi) => suggester({ ...pi, on: (name, f) => name === "before_provider_request" || pi.on(name, f) });`;

async function conversation(host, options, wrapper = undefined) {
  const ws = await workspace(host, {
    config: { suggestion: { strategy: "transcript-cache" } },
    settings: { compaction: { keepRecentTokens: 20 } },
    ...options,
  });
  const { provider } = ws;
  provider.always("agent", () => ({ text: `Answer ${provider.log.length} is done.`, usage: WARM }));
  provider.always("suggestion", () => ({ text: `0.9 take step ${provider.log.length}`, usage: WARM }));
  const pi = await ws.start({ extensions: [wrapper ? ws.extension(wrapper) : CHECKOUT, STEERING_EXTENSION] });

  /** One run of the agent: its first request, and the side request that followed the run. */
  async function run(prompt, ...replies) {
    const first = provider.log.length;
    provider.next("agent", ...replies.map((reply) => ({ usage: WARM, ...reply })));
    await (prompt === ACCEPT ? pi.during("agent_end", () => pi.press("right", "enter")) : pi.turn(prompt));
    const index = () => provider.log.findIndex((request, n) => n > first && request.kind === "suggestion");
    await pi.until(() => index() > 0, "a side request");
    await pi.waitForGhost(`take step ${index() + 1}`);
    return { real: provider.log.slice(first).find(({ kind }) => kind === "agent"), side: provider.log[index()] };
  }

  /** Runs the agent twice, and holds the side request between the runs against the second one's request. */
  async function check(situation, prompt, ...replies) {
    const { side } = await run(prompt, ...replies);
    const { real } = await run(ACCEPT);
    expectSamePrefix(side.body, real.body, situation);
    for (const header of ["anthropic-beta", "session_id", "x-client-request-id"]) {
      expect(side.headers[header], header).toEqual(real.headers[header]);
    }
    return side;
  }

  async function command(line) {
    await pi.submit(line);
    await pi.waitFor(`did ${line.slice(1).split(" ")[0]}`);
  }

  return { ws, pi, provider, run, check, command };
}

describe.each(adapterHosts)("the transcript request on the $name host", (host) => {
  test.each(APIS)("has all of the next real request's prefix on %s", async (api) => {
    const { ws, pi, provider, check, command } = await conversation(host, { api });
    const read = call("read", { path: "README.md" });

    expect((await check("plain", "hello")).raw).toContain("Answer 1 is done.");
    expect((await check("tool calls", "read it", read)).raw).toContain("# A sample project");
    expect((await check("images", "/picture", call("screenshot"))).raw.match(/iVBOR/g)).toHaveLength(2);

    await command("/think medium");
    const thoughts = [
      { ...read, thinking: "First look." },
      { thinking: "Now say so.", text: "Thought through." },
    ];
    const thinking = await check("thinking", "think hard", ...thoughts);
    expect(thinking.raw).toContain("Now say so.");
    expect(thinking.raw).toMatch(/"budget_tokens":8192|effort":"medium"/);

    const abandoned = provider.requests("agent").at(-1).prompt;
    await pi.during("session_tree", () => pi.submit("/back"));
    expect((await check("/tree", "another way")).raw).not.toContain(`"${abandoned}"`);

    await pi.during("session_compact", () => pi.submit("/compact"));
    const compacted = await check("compaction", "go on");
    expect(compacted.raw).toContain("<summary>");
    expect(compacted.raw).not.toContain("Answer 1 is done.");

    await command("/edit-context");
    expect((await check("an edited context", "once more", read)).raw).toContain("An inserted note.");

    for (const { raw, body, prompt } of provider.requests("suggestion")) {
      expect(raw).not.toContain("splice marker");
      expect(raw.match(/\[next-prompt request\]/g)).toHaveLength(1);
      expect(prompt).toContain("[no suggestion]");
      if (api === "openai-responses") expect(body.prompt_cache_key).toBeTruthy();
      if (api !== "anthropic-messages") continue;
      expect(markedMessages(body)).toEqual([body.messages.length - 2]);
      expect(body.max_tokens).toBeGreaterThan(body.thinking.budget_tokens ?? 0);
    }
    const real = [...provider.requests("agent").map(({ raw }) => raw), ...ws.sessionFiles().map(ws.read, ws)];
    expect(real.join()).not.toContain("next-prompt request");
  });

  test.each(casesFor(host, APIS))(
    "is rebuilt to the same prefix on %s when no request of pi's was seen",
    async (api) => {
      const { pi, run, check, command } = await conversation(host, { api }, BLINDED);

      await check("plain", "hello");
      await command("/think low");
      const thoughts = [call("screenshot"), { thinking: "Now say so.", text: "Thought through." }];
      const side = await check("tool calls, images and thinking", "look", ...thoughts);
      if (api === "anthropic-messages") expect(markedMessages(side.body)).toEqual([side.body.messages.length - 2]);
      await pi.during("session_compact", () => pi.submit("/compact"));
      await check("compaction", "go on");

      // A rebuild cannot see another extension's edits, which shows that these requests were not spliced.
      await command("/edit-context");
      const edited = await run("once more");
      expect(edited.real.raw).toContain("An inserted note.");
      expect(edited.side.raw).not.toContain("An inserted note.");
    },
  );

  test("moves the cache marker on chat completions that take Anthropic's", async () => {
    const { check } = await conversation(host, { model: { compat: { cacheControlFormat: "anthropic" } } });
    const { body } = await check("tool calls", "read it", call("read", { path: "README.md" }));
    expect(markedMessages(body)).toEqual([0, body.messages.length - 2]);
  });
});

describe.each(adapterHosts.filter((host) => host.name === "new"))("with the features of the $name host", (host) => {
  const compat = {
    supportsStrictTools: true,
    supportsStrictMode: true,
    supportsMidConvoEffort: true,
    supportsMidConvoSystemMessages: true,
    supportsMidConvoToolChanges: true,
    forceAdaptiveThinking: true,
  };

  test.each([
    ["spliced", "anthropic-messages", undefined],
    ["spliced", "openai-responses", undefined],
    ["rebuilt", "anthropic-messages", BLINDED],
  ])("the %s prefix holds on %s with strict tools, effort markers and a tool change", async (_, api, wrapper) => {
    const { check, command } = await conversation(host, { api, model: { compat } }, wrapper);
    await command("/think low");
    expect((await check("plain", "hello")).raw).toContain('"strict":true');
    await command("/tools read,bash");
    await command("/think high");
    const { body } = await check("another effort", "read it", call("read", { path: "README.md" }));
    const efforts = (body.messages ?? body.input).flatMap(
      (item) => (item.output_config ?? item.reasoning)?.effort ?? [],
    );
    expect(efforts).toEqual(["low", "low", "high", "high", "high"]);
  });

  test("the conversation keeps its thread on the server", async () => {
    const model = { compat: { supportsMessageThreads: true } };
    const { run } = await conversation(host, { api: "anthropic-messages", model });
    const [first, second] = [await run("hello"), await run("go on")];
    expect(first.real.body.thread).toEqual({ type: "create" });
    expect(second.real.body.thread).toEqual({ type: "continue", previous_message_id: "msg_1" });
    expect([first.side.body.thread, second.side.body.thread]).toEqual([undefined, undefined]);
    expect(second.side.body.messages).toHaveLength(5);
  });
});

describe.each([mainHost])("on the $name host", (host) => {
  test("gives way to the summary when a run ends on a tool's result, which no provider has seen", async () => {
    const { run } = await conversation(host, {});
    const { side } = await run("wrap up", call("finish"));
    expect([side.raw.includes("user: wrap up"), side.raw.includes("Finished by a tool.")]).toEqual([true, false]);
  });

  test("runs no tool that the model calls", async () => {
    const { ws, pi, provider } = await conversation(host, {});
    provider.next("suggestion", call("write", { path: "written.txt", content: "x" }), "0.9 from the summary");
    await pi.turn("hello");
    await pi.waitForGhost("from the summary");
    expect(provider.requests("suggestion").map(({ toolNames }) => toolNames.includes("write"))).toEqual([true, false]);
    expect(existsSync(join(ws.project, "written.txt"))).toBe(false);
  });
});
