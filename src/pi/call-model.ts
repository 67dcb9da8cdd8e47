import type { AssistantMessage, AssistantMessageEventStream, SimpleStreamOptions } from "@mariozechner/pi-ai";
import { isContextOverflow, parseJsonWithRepair, streamSimple } from "@mariozechner/pi-ai";
import type { ModelRegistry } from "@mariozechner/pi-coding-agent";
import type { RequestHeaders } from "../events.ts";
import type { CallFailure, Failure, ProviderRequest, ProviderResult } from "../host.ts";
import { totalTokens, type Usage } from "../journal/usage.ts";
import { anyOf, messageOf } from "../safety/text.ts";

/** Some providers ignore the output limit. A reply that is far past it is stopped. */
const MAX_CHARS_PER_TOKEN = 10;
const MIN_REPLY_CHARS = 40_000;

/** pi passes on a provider's error as text only, with the HTTP status in one of a few places. */
const HTTP_STATUS = /(?:^|\((?=\d+\))|(?:code|status|HTTP|error)\W{1,4})([45]\d\d)\b/i;
const NO_CREDIT = anyOf(
  /payment required|no payment method|CreditsError|arrearage|good standing/i,
  /insufficient[ _](?:quota|credits?|balance|funds)|credit balance|credits are depleted/i,
  /(?:more|out of|any|available) credits|out of extra usage|(?:spend|spending|billing hard|key) limit|usage.?limit/i,
  // Z.ai's plans, with a 429.
  /(?:weekly|monthly) limit exhausted|package has expired/i,
  // Google uses OpenAI's words for an empty account to report a rate limit.
  /exceeded your current (?:token )?quota(?![\s\S]*(?:RESOURCE_EXHAUSTED|rate-limits))/i,
);
const RATE_LIMIT = /rate.?limit|too many requests|throttl|quota|RESOURCE_EXHAUSTED/i;
const MODERATION = anyOf(
  /moderation|flagged|content[ _]?(?:filter|policy|management)|usage polic|guardrail|\bsafety\b|\brefusal\b/i,
  /(?:inappropriate|sensitive|prohibited)[ _]content|data_?inspection|content exists risk|high risk|model refused/i,
);
const AUTH = anyOf(
  /unauthori[sz]ed|authentication|forbidden|credentials|AccessDenied|not configured/i,
  /(?:no|invalid|incorrect|missing).{0,12}api.?key|(?:api.?key|(?<!unexpected )\btoken\b).{0,30}(?:invalid|not valid|expired)/i,
);
/** Server and connection errors that come with no status. */
const TRANSIENT =
  /overloaded|unavailable|(?:server|internal|api|network|connection)_error|(?:server|network|connection) error|fetch failed|terminated|socket|ECONN|timed? ?out|stream ended/i;

/** One try at a model through pi's own providers. Resolves at once when aborted, and rejects only if `onPayload` throws. */
export function callModel(registry: ModelRegistry, request: ProviderRequest): Promise<ProviderResult> {
  return new Promise((resolve, reject) => {
    const controller = new AbortController();
    const isOldHost = !("streamSimple" in registry);
    let message: AssistantMessage | undefined;

    // A provider that another extension registered may ignore the signal, so we do not wait for it to.
    const cancel = (): void => fail({ ok: false, failure: "aborted", detail: "cancelled" });
    function fail(failure: CallFailure): void {
      resolve({ ...failure, message, usage: usageOf(message) });
      controller.abort();
    }

    // pi would report an exception in here as the provider's failure.
    function onPayload(body: unknown): unknown {
      try {
        return request.onPayload?.(body);
      } catch (error) {
        reject(error);
        throw error;
      }
    }

    // pi 0.73 retries any Codex error three times, whatever `maxRetries` says.
    function onResponse({ status }: { status: number }): void {
      if (status >= 400 && request.model.api === "openai-codex-responses" && isOldHost) {
        fail(classifyError(`${status} from Codex`));
      }
    }

    async function read(): Promise<void> {
      const stream = await open(registry, request, { signal: controller.signal, onPayload, onResponse });
      const maxChars = Math.max(MIN_REPLY_CHARS, request.maxTokens * MAX_CHARS_PER_TOKEN);
      const toolJson = new Map<number, string>();
      let chars = 0;
      for await (const event of stream) {
        if ("partial" in event) message = event.partial;
        if (!("delta" in event)) continue;
        const { type, contentIndex, delta } = event;
        if (type === "toolcall_delta") toolJson.set(contentIndex, (toolJson.get(contentIndex) ?? "") + delta);
        if (type === "text_delta" && delta.includes("\n") && !controller.signal.aborted)
          request.onLine?.(event.partial);
        // An empty delta counts too, or a stream of them would never end.
        chars += delta.length || 1;
        if (chars > maxChars) {
          return fail({ ok: false, failure: "provider", detail: `the reply ran past ${maxChars} characters` });
        }
      }
      message = await stream.result();
      if (message.stopReason === "error" || message.stopReason === "aborted") {
        return fail(classifyError(message.errorMessage ?? "no reason given"));
      }
      const usage = usageOf(message);
      // pi 0.73 ignores the event that ends a cut-off Responses stream, and so gets no usage either.
      if (isOldHost && request.model.api.endsWith("openai-responses") && totalTokens(usage) === 0) {
        message.stopReason = "length";
      }
      markBrokenToolCalls(message, toolJson);
      resolve({ ok: true, message, usage });
    }

    request.signal.addEventListener("abort", cancel);
    read()
      .catch((error: unknown) => fail(classifyError(messageOf(error))))
      .finally(() => request.signal.removeEventListener("abort", cancel));
  });
}

async function open(
  registry: ModelRegistry,
  { model, context, thinking, maxTokens, temperature, sessionId, oneOff, extraHeaders }: ProviderRequest,
  hooks: Pick<SimpleStreamOptions, "signal" | "onPayload" | "onResponse">,
): Promise<AssistantMessageEventStream> {
  const options = {
    ...hooks,
    reasoning: thinking,
    maxTokens,
    temperature,
    sessionId,
    cacheRetention: oneOff ? ("none" as const) : undefined,
    maxRetries: 0,
    // Without these two, a side request takes over the real conversation's thread or socket.
    disableContinuation: true,
    transport: "sse" as const,
    transformHeaders: (own: RequestHeaders) => withExtraHeaders(own, extraHeaders),
  };
  // On pi 1.x only the registry knows the providers that extensions register.
  const own = registry as ModelRegistry & { streamSimple?: typeof streamSimple };
  if (own.streamSimple) return own.streamSimple(model, context, options);
  const auth = await registry.getApiKeyAndHeaders(model);
  if (!auth.ok) throw new Error(`no credentials: ${auth.error}`);
  // OpenCode Go refuses a request without this header, which only pi 1.x adds.
  const session = model.provider.startsWith("opencode") ? { "x-opencode-session": sessionId } : undefined;
  return streamSimple(model, context, { ...options, apiKey: auth.apiKey, headers: { ...session, ...auth.headers } });
}

/** pi's own values win, because they hold this request's session id and fresh credentials. */
function withExtraHeaders(own: RequestHeaders, extra: RequestHeaders = {}): RequestHeaders {
  const removed = Object.entries(extra).filter(([, value]) => value === null);
  return { ...extra, ...own, ...Object.fromEntries(removed) };
}

function classifyError(errorMessage: string): CallFailure {
  const status = Number(HTTP_STATUS.exec(errorMessage)?.[1]);
  const isTransient = status ? status >= 500 || status === 408 : TRANSIENT.test(errorMessage);
  const failure = failureOf(errorMessage, status, isTransient);
  const retryable = failure === "rate_limit" || (failure === "provider" && isTransient);
  return { ok: false, failure, detail: messageOf(errorMessage), retryable };
}

/** The order matters, since a 401, a 403 or a 429 can mean several things. */
function failureOf(errorMessage: string, status: number, isTransient: boolean): Failure {
  // No model was reached, whatever the words: OpenRouter blames the account's "guardrail restrictions".
  if (status === 404) return "provider";
  if (status === 402 || NO_CREDIT.test(errorMessage)) return "no_credit";
  if (status === 429 || RATE_LIMIT.test(errorMessage)) return "rate_limit";
  if (MODERATION.test(errorMessage)) return "moderation";
  if (status === 401 || status === 403) return "auth";
  if (isContextOverflow({ stopReason: "error", errorMessage } as AssistantMessage)) return "overflow";
  // `auth` pauses requests until the user acts, so a mere word does not outweigh another cause.
  return !isTransient && AUTH.test(errorMessage) ? "auth" : "provider";
}

/** pi 0.73 completes broken JSON by guessing. This marks such a call in the way that pi 1.x does. */
function markBrokenToolCalls({ content }: AssistantMessage, toolJson: Map<number, string>): void {
  for (const [index, json] of toolJson) {
    const call = content[index];
    if (call?.type !== "toolCall" || "argumentsError" in call || json.trim() === "") continue;
    try {
      parseJsonWithRepair(json);
    } catch (error) {
      Object.assign(call, { argumentsError: messageOf(error) });
    }
  }
}

/** A provider that an extension registered may report anything. */
function usageOf(message: AssistantMessage | undefined): Usage {
  const amount = (value = 0): number => (Number.isFinite(value) && value > 0 ? value : 0);
  const { input, output, cacheRead, cacheWrite, cost }: Partial<AssistantMessage["usage"]> = message?.usage ?? {};
  const cached = { cacheRead: amount(cacheRead), cacheWrite: amount(cacheWrite) };
  return { calls: 1, input: amount(input), output: amount(output), ...cached, cost: amount(cost?.total) };
}
