import { completeSimple } from "@mariozechner/pi-ai";
import { describe, expect, onTestFinished, test } from "vitest";
import { LastRequest } from "../../src/model/last-request.ts";
import { Forgotten } from "../../src/store/forgotten.ts";
import { transcriptRequest } from "../../src/suggestion/transcript.ts";
import { Provider } from "../support/provider.ts";
import { expectSamePrefix, markedMessages } from "./prefix.ts";

const forgotten = new Forgotten();
const SUFFIX = "[next-prompt request] What next?";
const user = (content) => ({ role: "user", content, timestamp: Date.now() });

function deepFreeze(value) {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}

/** One real exchange through pi's own serialiser, seen by a capture. */
async function exchange({ api = "anthropic-messages", reply = "Done.", thinking = undefined, options = {} } = {}) {
  const provider = await Provider.start();
  onTestFinished(() => provider.stop());
  provider.next("agent", reply);
  const baseUrl = api === "anthropic-messages" ? provider.url : `${provider.url}/v1`;
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id: "m", provider: "local", api, baseUrl, reasoning: true, input: ["text"], maxTokens: 64_000, cost };
  const tools = [{ name: "read", description: "Reads.", parameters: { type: "object", properties: {} } }];
  const conversation = { model, thinking, sessionId: "s", systemPrompt: "Help.", tools, messages: [user("hello")] };
  const call = (context, more) =>
    completeSimple(model, context, { apiKey: "dummy", reasoning: thinking, sessionId: "s", ...options, ...more });

  const lastRequest = new LastRequest();
  let seen;
  const onPayload = (payload) => {
    seen = deepFreeze(structuredClone(payload));
    lastRequest.on({ type: "body_sent", sent: seen });
  };
  const answer = await call(conversation, { onPayload });
  conversation.messages.push(answer);
  lastRequest.on({ type: "agent_replied", message: answer });

  return {
    lastRequest,
    conversation,
    seen,
    answer,
    method: (changes = {}) =>
      transcriptRequest(lastRequest, { ...conversation, ...changes }, SUFFIX, forgotten)?.method,
    async side() {
      const { context, onPayload } = transcriptRequest(lastRequest, conversation, SUFFIX, forgotten);
      expect(await call(context, { onPayload, maxTokens: 4096 })).toMatchObject({ stopReason: "stop" });
      return provider.log.at(-1).body;
    },
    async next() {
      await call({ ...conversation, messages: [...conversation.messages, user("go on")] }, {});
      return provider.log.at(-1).body;
    },
  };
}

describe.each(["anthropic-messages", "openai-completions", "openai-responses"])("on %s", (api) => {
  test("a splice can be repeated, and a rebuild sends the same messages", async () => {
    const { lastRequest, method, side, next } = await exchange({ api, thinking: "high" });
    expect(method()).toBe("splice");
    const spliced = await side();
    expect(await side()).toEqual(spliced);
    expectSamePrefix(spliced, await next(), "splice");
    lastRequest.on({ type: "compacted" });
    expect(method()).toBe("rebuild");
    expectSamePrefix(await side(), await next(), "rebuild");
  });

  test("an empty reply, or one that quotes the marker, is spliced too", async () => {
    for (const reply of [{}, "pi-suggester splice marker"]) {
      const { side, next } = await exchange({ api, reply });
      expectSamePrefix(await side(), await next(), JSON.stringify(reply));
    }
  });
});

test("the cache marker keeps its lifetime, and never lands on a thinking block", async () => {
  const { side } = await exchange({ reply: { thinking: "Hm." }, thinking: "low", options: { cacheRetention: "long" } });
  const body = await side();
  expect(markedMessages(body)).toEqual([0]);
  expect(body.messages[0].content[0].cache_control).toEqual({ type: "ephemeral", ttl: "1h" });
});

test("no cache marker is added when caching is off", async () => {
  const { side } = await exchange({ options: { cacheRetention: "none" } });
  expect(JSON.stringify(await side())).not.toContain("cache_control");
});

test("a warm-up during the run, and any request after it, leave the kept body alone", async () => {
  const { lastRequest, seen, answer, side } = await exchange();
  const before = await side();
  lastRequest.on({ type: "body_sent", sent: seen });
  lastRequest.on({ type: "body_sent", sent: { ...seen, messages: [], max_tokens: 1 } });
  lastRequest.on({ type: "agent_replied", message: answer });
  lastRequest.on({ type: "body_sent", sent: { ...seen, messages: [] } });
  expect(await side()).toEqual(before);
});

test("a reply whose request was not seen is not spliced onto an earlier request", async () => {
  const { lastRequest, answer, method } = await exchange();
  lastRequest.on({ type: "agent_replied", message: answer });
  expect(method()).toBe("rebuild");
});

test("a body from before images were blocked is not spliced", async () => {
  const { method } = await exchange();
  expect(method({ hasBlockedImages: true })).toBe("rebuild");
});

test("a body that the last reply did not answer is not spliced", async () => {
  const { conversation, method } = await exchange();
  const later = { ...conversation.messages[1], timestamp: Date.now() + 1000 };
  expect(method({ messages: [...conversation.messages, user("more"), later] })).toBe("rebuild");
  expect(method({ model: { ...conversation.model, id: "other" } })).toBe("rebuild");
  expect(method({ messages: [user("hello")] })).toBeUndefined();
});

test("a body of an unknown shape, or one that adds to a conversation on the server, is not spliced", async () => {
  const { lastRequest, seen, answer, method } = await exchange();
  for (const body of [null, undefined, "text", 7, [], { prompt: [] }, { ...seen, conversation: "conv_1" }]) {
    lastRequest.on({ type: "body_sent", sent: seen });
    lastRequest.on({ type: "body_sent", sent: body });
    lastRequest.on({ type: "agent_replied", message: answer });
    expect(method()).toBe("rebuild");
  }
});

test("a splice fails rather than send half a conversation", async () => {
  const { lastRequest, conversation } = await exchange();
  const { onPayload } = transcriptRequest(lastRequest, conversation, SUFFIX, forgotten);
  expect(() => onPayload({ messages: [user("no marker")] })).toThrow("cannot be extended");
});
