import { describe, expect, onTestFinished, test, vi } from "vitest";
import { spendSchema, totalSpend } from "../../src/journal/ledger.ts";
import { costOf } from "../../src/journal/usage.ts";
import { APIS, openGateway, PRICES, user } from "./setup.ts";

const limitOf = ({ body }) => body.max_tokens ?? body.max_completion_tokens ?? body.max_output_tokens;

describe("before sending", () => {
  test.each(["compact", "transcript", "fallback", "ask", "seeder", "ab", "eval"])(
    "a call for %s is booked under that, and is stopped by the off switch and the budget",
    async (purpose) => {
      const { provider, state, call } = await openGateway();
      const variant = structuredClone(state.config);
      provider.always("agent", { text: "ok", usage: { input: 1000, output: 100 } });
      expect(await call(purpose, {}, variant)).toMatchObject({ ok: true, model: "local/m", thinking: "off" });
      const { spend } = state.ledger;
      expect(spend.byPurpose).toEqual({ [purpose]: expect.objectContaining({ calls: 1, input: 1000, output: 100 }) });
      expect(totalSpend(spend).cost).toBeCloseTo(0.0045, 8);
      expect([spend.suggester.calls, spend.seeder.calls]).toEqual({ ask: [0, 0], seeder: [0, 1] }[purpose] ?? [1, 0]);

      state.config.budget.sessionUsd = 0.004;
      expect(await call(purpose, {}, variant)).toMatchObject({ failure: "budget", usage: { calls: 0 } });
      state.config = { ...variant, enabled: false };
      expect(await call(purpose, {}, variant)).toMatchObject({ failure: "off" });
      expect(provider.log).toHaveLength(1);
    },
  );

  test("a call that is already cancelled costs nothing", async () => {
    const { provider, state, call } = await openGateway();
    expect(await call("compact", { signal: AbortSignal.abort() })).toMatchObject({ failure: "aborted" });
    expect([provider.log.length, state.ledger.spend.suggester.calls]).toEqual([0, 0]);
  });

  test("an exception of ours is reported as ours, and nothing is sent or booked", async () => {
    const { provider, state, call } = await openGateway();
    const error = new Error("429 in our own code");
    const onPayload = () => {
      throw error;
    };
    expect(await call("transcript", { onPayload })).toMatchObject({ failure: "internal", usage: { calls: 0 } });
    expect([state.defects, provider.log]).toEqual([[error], []]);
  });

  test("a spliced limit stays above a thinking budget that the user set", async () => {
    const { provider, call } = await openGateway({ api: "anthropic-messages", reasoning: true });
    await call("transcript", {
      onPayload: (body) => ({ ...body, thinking: { type: "enabled", budget_tokens: 20_000 } }),
    });
    expect(limitOf(provider.log[0])).toBeGreaterThan(20_256);
    expect(limitOf(provider.log[0])).toBeLessThan(25_000);
  });
});

describe("estimates", () => {
  test.each(APIS)("cancelled calls count toward the budget on %s", async (api) => {
    const { provider, state, cancelled } = await openGateway({ api });
    state.config.budget.sessionUsd = 0.01;
    for (let n = 0; n < 12; n++) await cancelled();
    // 1,000 tokens at $3 a million each time.
    expect(provider.log).toHaveLength(4);
    expect(state.ledger.spend.suggester).toMatchObject({ calls: 4, estimated: 4, input: 4000 });
    expect(spendSchema.parse(state.ledger.spend), "what a checkpoint keeps").toEqual(state.ledger.spend);
  });

  test("a time-out keeps the input that Anthropic reported, and adds the output that arrived", async () => {
    const { provider, call } = await openGateway({ api: "anthropic-messages" });
    provider.next("agent", { fault: "stall", text: "x".repeat(400), usage: { input: 777, cacheRead: 50 } });
    const result = await call("compact", { timeoutMs: 3000 });
    expect(result).toMatchObject({
      failure: "timeout",
      usage: { input: 777, cacheRead: 50, output: 100, estimated: 1 },
    });
  });

  test("a provider that ignores the abort is not waited for", async () => {
    const signals = [];
    const streamSimple = (_model, _context, { signal }) => new Promise(() => signals.push(signal));
    const { call } = await openGateway({ registry: { streamSimple } });
    expect(await call("compact", { timeoutMs: 5 })).toMatchObject({ failure: "timeout", usage: { input: 1000 } });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true]);
  });

  test("a cancelled transcript is priced as a cache read, in the tier that its length reaches", async () => {
    const tiers = [{ inputTokensAbove: 100_000, input: 6, output: 30, cacheRead: 0.6, cacheWrite: 7.5 }];
    const { model, cancelled } = await openGateway({ cost: { ...PRICES, tiers } });
    const usage = { input: 0, cacheRead: 150_000, cacheWrite: 0, output: 500 };
    const reply = { role: "assistant", content: [{ type: "text", text: "Done." }], usage, stopReason: "stop" };
    const result = await cancelled("transcript", {
      context: { messages: [user("hi"), reply, user("x".repeat(2000))] },
    });
    expect(result.usage).toMatchObject({ cacheRead: 150_000, input: 1000 });
    expect(result.usage.cost).toBeCloseTo(0.09 + 0.006, 8);
    expect(costOf(model, { input: 100_000 })).toBeCloseTo(0.3, 8);
  });

  test("a broken stream and a server that reports no usage are estimated; a refusal is free", async () => {
    const { provider, call } = await openGateway();
    provider.next("agent", { fault: "cut" }, { text: "fine", usage: { input: 0, output: 0 } }, { status: 429 });
    expect(await call()).toMatchObject({ failure: "provider", retryable: true, usage: { input: 1000, estimated: 1 } });
    expect(await call()).toMatchObject({ ok: true, usage: { input: 1000, output: 1, estimated: 1 } });
    expect((await call()).usage).toEqual({ calls: 1, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 });
  });
});

describe("replies with no answer", () => {
  test.each([
    ["thinking_only", { thinking: "Let me see", truncated: true }],
    ["thinking_only", { thinking: "0.6 run the tests" }],
    ["thinking_only", { text: "<think>Let me see\nand see", truncated: true }],
    ["thinking_only", { text: "", truncated: true }],
    ["cut_off", { text: "0.6 run the", truncated: true }],
    ["cut_off", { text: "Let me see.\n</think>\n\n0.6 run the", truncated: true }],
  ])("%s for %j, and the next request has room", async (failure, reply) => {
    const { provider, call } = await openGateway();
    provider.next("agent", reply, reply);
    expect(await call()).toMatchObject({ failure, retryable: true, usage: { calls: 1 } });
    await call();
    await call();
    const [first, second, third] = provider.log.map(limitOf);
    expect(first).toBe(256);
    expect(second).toBeGreaterThan(failure === "thinking_only" ? 4096 : 1024);
    expect(third).toBeGreaterThan(second);
  });

  test.each(APIS)("a reply that is cut off is seen as that on %s", async (api) => {
    const { provider, call } = await openGateway({ api });
    provider.next("agent", { text: "0.6 run the", truncated: true, usage: { output: 256 } });
    expect(await call()).toMatchObject({ failure: "cut_off" });
  });

  test("an empty reply and a whole first line are answers", async () => {
    const { provider, call } = await openGateway();
    provider.next("agent", { text: "" }, { text: "0.6 run the tests\n0.2 comm", truncated: true });
    expect([(await call()).ok, (await call()).ok]).toEqual([true, true]);
  });

  test("a model that pi does not know to think gets room once it is seen to, and status is told", async () => {
    const { provider, gateway, call } = await openGateway();
    const content = [{ type: "thinking", thinking: "Hm." }];
    gateway.lastRequest.on({
      type: "agent_replied",
      message: { role: "assistant", provider: "local", model: "m", content },
    });
    provider.next("agent", { thinking: "Hm.", text: "0.6 run the tests" });
    await call();
    expect(limitOf(provider.log[0])).toBeGreaterThan(4096);
    expect(gateway.access("suggester").thinksAnyway).toBe(true);
  });

  test("a server's own thinking budget is allowed for once it has named it", async () => {
    const { provider, call } = await openGateway({ reasoning: true });
    provider.next("agent", {
      status: 400,
      text: "max_completion_tokens [4352] must be greater than thinking_budget [8192]",
    });
    expect(await call()).toMatchObject({ failure: "cut_off" });
    await call();
    expect(limitOf(provider.log[1])).toBeGreaterThan(8192);
  });

  test.each(APIS)("a tool call with broken JSON is marked on %s, and a whole one is not", async (api) => {
    const { provider, call } = await openGateway({ api });
    const calls = ['{"path": "READ', { path: "a" }].map((json) => ({ name: "read", arguments: json }));
    provider.next("agent", { toolCalls: calls });
    const { message } = await call("seeder");
    expect(message.content.map((block) => "argumentsError" in block)).toEqual([true, false]);
  });
});

describe("the notice about an expensive or slow model", () => {
  test("comes once ever, points to the picker, and switches nothing", async () => {
    const told = new Set();
    const notices = [];
    for (let session = 0; session < 2; session++) {
      const { provider, gateway, model, state, call } = await openGateway({ told });
      provider.always("agent", { text: "ok", usage: { input: 1000, output: 600 } });
      for (const purpose of ["seeder", "eval", "ask", "compact", "compact"]) await call(purpose);
      expect(state.notices).toEqual([]);
      for (let n = 0; n < 3; n++) await call();
      notices.push(...state.notices);
      expect(gateway.adviceAbout(model)).toContain("$0.012");
      expect(gateway.access("suggester").model).toBe(model);
    }
    expect(notices).toEqual([expect.stringMatching(/average \$0\.012.*\/suggester model set suggester$/)]);
  });

  test.each([
    [4000, []],
    [6000, [expect.stringMatching(/average 6\.0 s\. To pick another model: \/suggester model set suggester$/)]],
  ])("for cheap replies that take %i ms", async (ms, expected) => {
    const { provider, state, call } = await openGateway();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    provider.always("agent", () => vi.setSystemTime(Date.now() + ms) && "ok");
    for (let n = 0; n < 4; n++) await call();
    expect(state.notices).toEqual(expected);
  });
});
