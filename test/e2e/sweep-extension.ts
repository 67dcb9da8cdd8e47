// Runs inside real pi. For each model in sweep-input.json it makes the side requests through the gateway and pi's own
// serialisers, and writes what would be sent to sweep-output.json.

import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { streamSimple } from "@mariozechner/pi-ai";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { EMPTY_LEDGER } from "../../src/journal/ledger.ts";
import { Gateway } from "../../src/model/index.ts";
import { cacheFirstBlock } from "../../src/model/payload.ts";
import { supportedThinking } from "../../src/model/thinking.ts";
import { callModel } from "../../src/pi/call-model.ts";
import { Forgotten } from "../../src/store/forgotten.ts";
import { transcriptRequest } from "../../src/suggestion/transcript.ts";

/** Their SDKs may look for cloud credentials or choose their own address, so they are stopped before they send. */
const NEVER_SENT = ["bedrock-converse-stream", "google-vertex"];
const TOOLS = [{ name: "read", description: "Reads.", parameters: { type: "object", properties: {} } }];
const user = (content) => ({ role: "user", content, timestamp: 1 });

export default (pi) => {
  pi.registerCommand("sweep-asks", { handler: (_args, { modelRegistry }) => sweepAsks(modelRegistry) });
  pi.registerCommand("sweep", {
    async handler(_args, { modelRegistry }) {
      const received = [];
      const server = createServer((request, response) => {
        received.push(request.headers);
        request.resume().on("end", () => response.writeHead(400, { connection: "close" }).end("{}"));
      });
      await once(server.listen(0, "127.0.0.1"), "listening");
      const results = [];
      for (const [provider, id, level] of JSON.parse(readFileSync("sweep-input.json", "utf8"))) {
        const listed = modelRegistry.find(provider, id);
        // pi recognises some providers by their address, so that stays in the path.
        const baseUrl = `http://127.0.0.1:${server.address().port}/${listed.baseUrl.replace(/^https:\/\/|[{}]/g, "")}`;
        const requests = await sweep(modelRegistry, { ...listed, baseUrl }, level, received);
        results.push({ model: listed, ...requests });
      }
      server.close();
      writeFileSync("sweep-output.json", JSON.stringify(results));
    },
  });
};

/** The body of an ask for every listed model that may take a cache marker. Each is stopped before it is sent. */
async function sweepAsks(registry) {
  const blocks = ["What repeats.", "The draft."].map((text) => ({ type: "text", text }));
  const context = { systemPrompt: "Help.", messages: [user(blocks)] };
  const results = [];
  for (const model of registry.getAll()) {
    const { api, provider, id, compat } = model;
    if (!/anthropic|bedrock/.test(api) && !/claude/.test(id) && !compat?.cacheControlFormat) continue;
    let body;
    const onPayload = (built) => {
      body = cacheFirstBlock(built);
      throw new Error("captured");
    };
    const baseUrl = `http://127.0.0.1:1/${model.baseUrl.replace(/^https:\/\/|[{}]/g, "")}`;
    const options = { apiKey: "dummy", sessionId: "side", onPayload };
    const { errorMessage } = await streamSimple({ ...model, baseUrl }, context, options).result();
    results.push({ name: `${provider}/${id}`, body, errorMessage });
  }
  writeFileSync("sweep-output.json", JSON.stringify(results));
}

async function sweep(registry, model, level, received) {
  const thinking = supportedThinking(model, level);
  let body;
  const send = (request) =>
    callModel(registry, {
      ...request,
      onPayload(built) {
        body = request.onPayload(built);
        if (NEVER_SENT.includes(model.api)) throw new Error("captured");
        return body;
      },
    });
  const models = () => ({ current: model, thinking: level, available: () => [model], all: () => [model] });
  const gateway = new Gateway({
    host: { models, hasOtherSuggester: () => false, editorProblem() {}, watchProblem() {}, callModel: send },
    settings: {
      current: () => DEFAULT_CONFIG,
      modelChosen: () => true,
      dailySpend: { today: () => ({ usd: 0, tokens: 0 }), add() {}, refresh() {} },
    },
    journal: { ledger: () => EMPTY_LEDGER, keep() {}, note() {}, defect() {} },
    project: { forgotten: { refresh() {}, mask: (text) => text } },
  });
  async function record(purpose, request) {
    body = undefined;
    const result = await gateway.callFor(purpose)({ ...request, signal: new AbortController().signal });
    if (!body) throw new Error(`${model.provider}: ${result.detail}`);
    return { body, headers: received.splice(0), reported: result.thinking, method: request.method };
  }

  /** What pi's own loop would send. */
  async function agentBody(context) {
    let captured;
    const onPayload = (payload) => {
      captured = payload;
      throw new Error("captured");
    };
    const options = { reasoning: thinking, sessionId: "conversation", transport: "sse", onPayload };
    const stream = registry.streamSimple
      ? registry.streamSimple(model, context, options)
      : streamSimple(model, context, { ...options, ...(await registry.getApiKeyAndHeaders(model)) });
    const { errorMessage } = await stream.result();
    if (!captured) throw new Error(`${model.provider}: ${errorMessage}`);
    return captured;
  }

  const first = { systemPrompt: "Help.", tools: TOOLS, messages: [user("hello")] };
  const reply = {
    role: "assistant",
    content: [{ type: "text", text: "The answer." }],
    api: model.api,
    provider: model.provider,
    model: model.id,
    usage: { input: 10, output: 3, cacheRead: 0, cacheWrite: 0, totalTokens: 13, cost: { total: 0 } },
    stopReason: "stop",
    timestamp: 2,
  };
  const conversation = { ...first, model, thinking, sessionId: "conversation", messages: [...first.messages, reply] };
  const agent = await agentBody(first);
  gateway.lastRequest.on({ type: "body_sent", sent: agent });
  gateway.lastRequest.on({ type: "agent_replied", message: reply });
  const transcript = await record(
    "transcript",
    transcriptRequest(gateway.lastRequest, conversation, "What next?", new Forgotten()),
  );
  gateway.lastRequest.on({ type: "compacted" });
  return {
    agent,
    transcript,
    rebuild: await record(
      "transcript",
      transcriptRequest(gateway.lastRequest, conversation, "What next?", new Forgotten()),
    ),
    compact: await record("compact", { ...gateway.access("suggester"), context: { ...first, tools: undefined } }),
    seeder: await record("seeder", {
      ...gateway.access("seeder"),
      context: first,
      sessionId: "seed",
      answerTokens: 4096,
    }),
  };
}
