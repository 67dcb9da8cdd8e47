import { onTestFinished } from "vitest";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { EMPTY_LEDGER, foldLedger } from "../../src/journal/ledger.ts";
import { Gateway } from "../../src/model/index.ts";
import { callModel } from "../../src/pi/call-model.ts";
import { Provider } from "../support/provider.ts";

export const APIS = ["anthropic-messages", "openai-completions", "openai-responses"];
export const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const NO_DAILY_SPEND = { today: () => ({ usd: 0, tokens: 0 }), add() {}, refresh() {} };
export const user = (content) => ({ role: "user", content, timestamp: 1 });

/** A gateway in front of pi 0.73's own providers and a scripted server. Every request is the `agent`'s to the server. */
export async function openGateway({
  api = "openai-completions",
  registry = {},
  told = new Set(),
  dailySpend = NO_DAILY_SPEND,
  ...fields
} = {}) {
  const provider = await Provider.start();
  onTestFinished(() => provider.stop());
  const baseUrl = api === "anthropic-messages" ? provider.url : `${provider.url}/v1`;
  const limits = { contextWindow: 200_000, maxTokens: 64_000 };
  const model = { id: "m", provider: "local", api, baseUrl, input: ["text"], cost: PRICES, ...limits, ...fields };
  const state = {
    config: structuredClone(DEFAULT_CONFIG),
    ledger: EMPTY_LEDGER,
    models: [model],
    notices: [],
    defects: [],
  };
  const getApiKeyAndHeaders = async () => ({ ok: true, apiKey: "dummy" });
  const gateway = new Gateway({
    host: {
      models: () => ({ current: model, thinking: "off", available: () => state.models, all: () => state.models }),
      hasOtherSuggester: () => false,
      editorProblem() {},
      watchProblem() {},
      callModel: (request) => callModel({ getApiKeyAndHeaders, ...registry }, request),
      notify: (notice) => state.notices.push(notice),
    },
    settings: {
      current: () => state.config,
      modelChosen: () => false,
      dailySpend,
      remembered: { firstTime: (id) => !told.has(id) && told.add(id) },
    },
    journal: {
      ledger: () => state.ledger,
      keep() {},
      note(machine, topic, data) {
        state.ledger = foldLedger(state.ledger, { kind: "note", machine, topic, data });
      },
      defect: (error) => state.defects.push(error),
    },
    project: { forgotten: { refresh() {}, mask: (text) => text } },
  });
  /** By default, 4,000 characters: 1,000 tokens. */
  const call = (purpose = "compact", more = {}, variant = undefined) => {
    const context = { messages: [user("word".repeat(1000))] };
    return gateway.callFor(purpose, variant)({ model, context, signal: new AbortController().signal, ...more });
  };
  /** A call that is cancelled once the server has it. */
  async function cancelled(purpose = "compact", more = {}) {
    const controller = new AbortController();
    provider.next("agent", () => {
      controller.abort();
      return { fault: "hang" };
    });
    return call(purpose, { ...more, signal: controller.signal });
  }
  return { provider, gateway, model, state, call, cancelled };
}
