import { beforeAll, describe, expect, test } from "vitest";
import { adapterHosts } from "../support/index.ts";
import { defaultModels, sweep } from "./sweep.ts";

// The rules here come from the providers' documentation and public reports. Nothing is imported from the code under test.

/** Models that refuse "thinking off" or ignore it, with the least effort that they take. */
const LEAST_EFFORT = [
  [/claude-opus-5-5|gpt-6\.[12]-sol|grok-4\.7|gpt-oss|gemini-(?:2\.5-pro|3\.1-pro|4)/, "low"],
  [/glm-5\.3|kimi-k2\.7-code|kimi-k3\.1|fireworks.*kimi-k3/i, "low"],
  [/muse-spark|gemini-helium/, "minimal"],
];
/** The same, where only one host's pi cannot ask for none. */
const LEAST_ON_HOST = { old: /^gpt-5\.[45]$/, new: /^kimi-for-coding$/ };
/** pi sends these no thinking field at any level, so only the room for an answer can be checked. */
const NO_THINKING_FIELD = {
  old: ["xai", "moonshotai", "moonshotai-cn", "cloudflare-ai-gateway"],
  new: ["nvidia", "cloudflare-ai-gateway"],
};
/** Alibaba's servers take a thinking budget of up to this from the effort, and refuse a limit that is not above it. */
const ALIBABA_BUDGET = 32_768;
/** Beside the defaults: models whose thinking budget is a number in the request. */
const BUDGETED = [
  ["google", "gemini-2.5-pro", "high"],
  ["google", "gemini-2.5-flash", "high"],
  ["anthropic", "claude-haiku-4-5", "high"],
  ["amazon-bedrock", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "high"],
];
const KINDS = ["compact", "transcript", "rebuild", "seeder"];

const listOf = (body) => body.messages ?? body.input ?? body.contents ?? body.context.messages;
const limitOf = (body) =>
  body.max_tokens ??
  body.max_completion_tokens ??
  body.max_output_tokens ??
  body.maxTokens ??
  body.inferenceConfig?.maxTokens ??
  body.generation_config?.max_output_tokens ??
  body.config?.maxOutputTokens ??
  body.options?.maxTokens;

/** What a body says about thinking: an effort, a budget in tokens, "on", "off", or nothing. */
function thinkingOf(body) {
  const fields = body.additionalModelRequestFields ?? body;
  const marker = listOf(body).findLast((item) => item.output_config ?? item.type === "configuration_update");
  const gemini = body.config?.thinkingConfig;
  const isOn = fields.thinking
    ? fields.thinking.type !== "disabled"
    : (body.enable_thinking ?? body.reasoning?.enabled);
  const said =
    (marker?.output_config ?? marker?.reasoning ?? fields.output_config ?? fields.reasoning)?.effort ??
    fields.reasoning_effort ??
    body.reasoningEffort ??
    body.options?.reasoning ??
    body.generation_config?.thinking_level ??
    gemini?.thinkingLevel?.toLowerCase() ??
    gemini?.thinkingBudget ??
    fields.thinking?.budget_tokens ??
    { true: "on", false: "off" }[isOn];
  return said === "none" || said === 0 ? "off" : said;
}

const markedItems = (body) =>
  listOf(body).flatMap((item) => (/cache_control|cachePoint/.test(JSON.stringify(item)) ? [item.role] : []));

describe.each(adapterHosts)("side requests on the $name host", (host) => {
  const defaults = defaultModels(host);
  let results;
  beforeAll(async () => {
    results = await sweep(host, [...defaults.map((model) => [...model, "medium"]), ...BUDGETED]);
  });
  /** Reports every model that breaks a rule, not only the first. */
  const forEachModel = (check) => {
    for (const result of results)
      check(result, (value) => expect.soft(value, `${result.model.provider} ${result.model.id}`));
  };

  test("every provider is swept", () => {
    expect(results).toHaveLength({ old: 31, new: 43 }[host.name] + BUDGETED.length);
  });

  test("a compact request asks for the least thinking, and reports that level", () => {
    forEachModel(({ model, compact }, check) => {
      const least = LEAST_ON_HOST[host.name].test(model.id)
        ? "low"
        : LEAST_EFFORT.find(([id]) => id.test(model.id))?.[1];
      const sent = thinkingOf(compact.body);
      check(compact.reported).toBe(least ?? "off");
      if (!least) check(["off", undefined]).toContain(sent);
      else if (NO_THINKING_FIELD[host.name].includes(model.provider)) check(sent).toBeUndefined();
      else if (typeof sent === "number") check(sent).toBeLessThanOrEqual(2048);
      // Moonshot's own API has a switch and no levels.
      else check(sent).toBe(model.provider.startsWith("moonshotai") ? "on" : least);
    });
  });

  test("transcript and seeder requests think as the conversation does", () => {
    forEachModel(({ agent, transcript, rebuild, seeder }, check) => {
      for (const { body } of [transcript, rebuild, seeder]) check(thinkingOf(body)).toBe(thinkingOf(agent));
    });
  });

  test("the output limit leaves room for an answer, and is far below the model's own", () => {
    forEachModel((result, check) => {
      const { model } = result;
      for (const kind of KINDS) {
        const { body } = result[kind];
        const [limit, thinking] = [limitOf(body), thinkingOf(body)];
        if (host.name === "old" && model.provider === "openai-codex") {
          check(limit).toBeUndefined();
          continue;
        }
        const hasServerBudget = model.provider.startsWith("qwen") && thinking !== "off";
        const budget = hasServerBudget ? ALIBABA_BUDGET : typeof thinking === "number" ? thinking : 0;
        check(limit).toBeGreaterThanOrEqual(Math.max(budget, model.reasoning ? 2048 : 0) + 256);
        check(limit).toBeLessThanOrEqual(model.maxTokens);
        if (!hasServerBudget) check(limit).toBeLessThanOrEqual(budget + (kind === "compact" ? 5000 : 17_000));
      }
    });
  });

  test("a transcript request is the conversation's request, its reply and our message", () => {
    forEachModel(({ model, agent, transcript }, check) => {
      check(transcript.method).toBe(model.api === "pi-messages" ? "rebuild" : "splice");
      check(JSON.stringify(listOf(transcript.body))).toMatch(/"hello".*"The answer\.".*"What next\?"/);
      check(JSON.stringify(transcript.body)).not.toContain("splice marker");
      for (const field of ["tools", "toolConfig", "system", "prompt_cache_key", "promptCacheKey"]) {
        check(transcript.body[field]).toEqual(agent[field]);
      }
    });
  });

  test("the cache marker moves to the agent's reply, and a compact request writes no cache", () => {
    forEachModel(({ model, agent, transcript, rebuild, compact }, check) => {
      if (["anthropic", "amazon-bedrock"].includes(model.provider)) check(markedItems(agent)).toEqual(["user"]);
      const expected = markedItems(agent).map((role) => (role === "user" ? "assistant" : role));
      check([markedItems(transcript.body), markedItems(rebuild.body)]).toEqual([expected, expected]);
      check(JSON.stringify(compact.body)).not.toMatch(/cache_control|cachePoint/);
    });
  });

  test("each request is sent once, and only a transcript carries the conversation's session id", () => {
    forEachModel((result, check) => {
      const isSent = !["amazon-bedrock", "google-vertex"].includes(result.model.provider);
      for (const kind of KINDS) {
        const { body, headers } = result[kind];
        check(headers).toHaveLength(isSent ? 1 : 0);
        if (kind === "compact" || kind === "seeder")
          check(JSON.stringify([body, headers])).not.toContain('"conversation"');
      }
      if (!result.model.provider.startsWith("opencode")) return;
      const sessions = KINDS.map((kind) => result[kind].headers[0]["x-opencode-session"]);
      check(sessions).toEqual([expect.stringMatching(/^[\w-]{8,64}$/), "conversation", "conversation", "seed"]);
    });
  });
});

test.each(adapterHosts)("an ask's cache marker is on the part that repeats, on the $name host", async (host) => {
  const results = await sweep(host, [], "/sweep-asks");
  expect(results.filter(({ body }) => !body)).toEqual([]);
  const marked = results.filter(({ body }) => /cache_control|cachePoint/.test(JSON.stringify(body)));
  for (const { name } of results.filter(({ name }) => name.startsWith("anthropic/")))
    expect(marked.map((each) => each.name)).toContain(name);
  expect(marked.length).toBeGreaterThan(20);
  const misplaced = marked.filter(({ body }) => {
    const [, between, after] = /What repeats\.(.*)The draft\.(.*)/.exec(JSON.stringify(listOf(body)));
    return !/cache_control|cachePoint/.test(between) || /cache_control|cachePoint/.test(after);
  });
  expect(misplaced.map(({ name }) => name)).toEqual([]);
});
