import { expect, test } from "vitest";
import { openGateway } from "./setup.ts";

const anthropic = (type, message) => ({ api: "anthropic-messages", body: { type: "error", error: { type, message } } });
const chat = (message, fields = {}) => ({ api: "openai-completions", body: { error: { message, ...fields } } });
const responses = (message, code) => ({ ...chat(message, { code }), api: "openai-responses" });

/** Error bodies as providers' documentation and public bug reports give them, with ids and links shortened. */
const BODIES = [
  ["auth", "Anthropic", 401, anthropic("authentication_error", "invalid x-api-key")],
  ["auth", "OpenAI", 401, responses("Incorrect API key provided: sk-abc***xyz.", "invalid_api_key")],
  ["auth", "OpenRouter", 401, chat("User not found.", { code: 401 })],
  ["auth", "xAI", 400, chat("Incorrect API key provided: xa***yz. You can obtain an API key from the console.")],
  [
    "no_credit",
    "Anthropic",
    400,
    anthropic(
      "invalid_request_error",
      "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits.",
    ),
  ],
  [
    "no_credit",
    "Anthropic's plans",
    400,
    anthropic("invalid_request_error", "You're out of extra usage. Add more and keep going."),
  ],
  [
    "no_credit",
    "OpenAI",
    429,
    responses("You exceeded your current quota, please check your plan and billing details.", "insufficient_quota"),
  ],
  [
    "no_credit",
    "OpenRouter",
    402,
    chat(
      "This request requires more credits, or fewer max_tokens. You requested up to 4352 tokens, but can only afford 429.",
    ),
  ],
  ["no_credit", "OpenRouter's key limit", 403, chat("Key limit exceeded (total limit).", { code: 403 })],
  ["no_credit", "OpenCode", 401, chat("No payment method. Add a payment method here", { type: "CreditsError" })],
  ["no_credit", "OpenCode Go", 429, chat("Monthly usage limit reached.", { type: "GoUsageLimitError" })],
  ["no_credit", "DeepSeek", 402, chat("Insufficient Balance")],
  ["no_credit", "Z.ai", 429, chat("Insufficient balance or no resource package. Please recharge.", { code: "1113" })],
  [
    "no_credit",
    "Z.ai's weekly limit",
    429,
    chat("Weekly/Monthly Limit Exhausted. Your limit will reset at 2026-09-23 05:53:09", { code: "1310" }),
  ],
  [
    "no_credit",
    "Z.ai's weekly limit in Anthropic's form",
    429,
    anthropic("rate_limit_error", "[1310][Weekly/Monthly Limit Exhausted. Your limit will reset at 2026-07-14]"),
  ],
  ["no_credit", "Z.ai's ended plan", 429, chat("Your GLM Coding Plan package has expired.", { code: "1309" })],
  [
    "rate_limit",
    "Anthropic",
    429,
    anthropic(
      "rate_limit_error",
      "This request would exceed the rate limit for your organization of 30,000 input tokens per minute. You can reduce the prompt length or the maximum tokens requested.",
    ),
  ],
  [
    "rate_limit",
    "OpenAI",
    429,
    responses(
      "Rate limit reached on requests per min. Limit: 3 / min. Please try again in 20s. Please add a payment method to your account to increase your rate limit. Visit /account/billing",
      "rate_limit_exceeded",
    ),
  ],
  [
    "moderation",
    "OpenRouter",
    403,
    chat('m requires moderation on OpenAI. Your input was flagged for "violence". No credits were charged.', {
      code: 403,
    }),
  ],
  [
    "moderation",
    "OpenAI",
    400,
    responses("Invalid prompt: your prompt was flagged as potentially violating our usage policy.", "invalid_prompt"),
  ],
  [
    "moderation",
    "Azure",
    400,
    chat("The response was filtered due to the prompt triggering Azure OpenAI's content management policy.", {
      code: "content_filter",
    }),
  ],
  [
    "moderation",
    "Z.ai",
    400,
    chat("System detected potentially unsafe or sensitive content in input or generation.", { code: "1301" }),
  ],
  [
    "moderation",
    "Alibaba",
    400,
    chat("Input data may contain inappropriate content.", { code: "data_inspection_failed" }),
  ],
  [
    "overflow",
    "Anthropic",
    400,
    anthropic("invalid_request_error", "prompt is too long: 200429 tokens > 200000 maximum"),
  ],
  [
    "overflow",
    "OpenAI",
    400,
    responses("Your input exceeds the context window of this model.", "context_length_exceeded"),
  ],
  [
    "overflow",
    "OpenRouter",
    400,
    chat(
      "This endpoint's maximum context length is 8192 tokens. However, you requested about 9,401 tokens (403 of tool input, 429 in the output).",
    ),
  ],
  ["overflow", "llama.cpp", 400, chat("the request exceeds the available context size, try increasing it")],
  [
    "provider",
    "a wrong parameter",
    400,
    responses("Unsupported parameter: 'temperature' is not supported with this model.", "unsupported_parameter"),
  ],
  [
    "provider",
    "OpenRouter's privacy settings",
    404,
    chat("No endpoints available matching your guardrail restrictions and data policy.", { code: 404 }),
  ],
  ["provider", "Anthropic's overload", 529, anthropic("overloaded_error", "Overloaded")],
  ["provider", "a proxy", 502, chat("Bad Gateway")],
];

test.each(BODIES)("%s: %s answers %i", async (failure, _provider, status, { api, body }) => {
  const { provider, call } = await openGateway({ api });
  provider.always("agent", { status, body });
  expect(await call()).toMatchObject({ failure, retryable: failure === "rate_limit" || status >= 500 });
  expect(provider.log).toHaveLength(1);
});

/** For APIs that the scripted server does not speak: the text that pi makes of the error. */
test.each([
  [
    "auth",
    '{"error":{"code":400,"message":"API key not valid. Please pass a valid API key.","status":"INVALID_ARGUMENT"}}',
  ],
  ["auth", "UnrecognizedClientException: The security token included in the request is invalid."],
  [
    "rate_limit",
    '{"error":{"code":429,"message":"You exceeded your current quota, please check your plan and billing details.","status":"RESOURCE_EXHAUSTED"}}',
  ],
  [
    "no_credit",
    '{"error":{"code":429,"message":"Your prepayment credits are depleted.","status":"RESOURCE_EXHAUSTED"}}',
  ],
  ["no_credit", "You have hit your ChatGPT usage limit (plus plan). Try again in ~120 min."],
  ["rate_limit", "Throttling error: Too many tokens, please wait before trying again."],
  ["overflow", "Validation error: Input is too long for requested model."],
  ["moderation", "Provider finish_reason: content_filter"],
  [
    "overflow",
    '400 {"error":{"message":"Your request exceeded model token limit: 262144","type":"invalid_request_error"}}',
  ],
  ["provider", `Unexpected token '<', "<!DOCTYPE "... is not valid JSON`],
  ["provider", "503 The authentication service is unavailable"],
  ["provider", "no credentials: Failed to refresh the OAuth token: fetch failed"],
])("%s: %s", async (failure, errorMessage) => {
  const streamSimple = () =>
    Object.assign([], { result: async () => ({ content: [], stopReason: "error", errorMessage }) });
  const { call } = await openGateway({ registry: { streamSimple } });
  expect(await call()).toMatchObject({ failure });
});
