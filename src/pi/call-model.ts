import {
  type AssistantMessage,
  type AssistantMessageEventStream,
  type SimpleStreamOptions,
  streamSimple,
} from "@mariozechner/pi-ai";
import type { ModelRegistry } from "@mariozechner/pi-coding-agent";
import type { Failure, ModelRequest, ModelResult } from "../config/model-call.ts";
import { NO_USAGE, type Usage } from "../journal/usage.ts";
import { messageOf } from "../safety/text.ts";

const RATE_LIMIT = /\b429\b|rate.?limit|too many requests|quota|usage limit/i;
const AUTH =
  /\b40[13]\b|unauthori[sz]ed|authentication|forbidden|credentials|(?:no|invalid|incorrect|missing).{0,12}api.?key|not configured/i;

/** One try at a model through pi's own providers. Never rejects, and resolves at once when aborted. */
export async function callModel(registry: ModelRegistry, request: ModelRequest): Promise<ModelResult> {
  const controller = new AbortController();
  let latest: AssistantMessage | undefined;
  const failed = (failure: Failure, detail: string): ModelResult => ({
    ok: false,
    failure,
    detail,
    usage: usageOf(latest),
  });
  const failedWith = (detail: string): ModelResult => failed(failureOf(detail), detail);

  async function read(): Promise<ModelResult> {
    const stream = await open(registry, request, controller.signal);
    let chars = 0;
    for await (const event of stream) {
      if ("partial" in event) latest = event.partial;
      // An empty delta counts too, or a stream of them would never end.
      if ("delta" in event) chars += event.delta.length || 1;
      if (chars > request.maxReplyChars)
        return failed("provider", `the reply ran past ${request.maxReplyChars} characters`);
    }
    latest = await stream.result();
    const isError = latest.stopReason === "error" || latest.stopReason === "aborted";
    return isError
      ? failedWith(messageOf(latest.errorMessage ?? "no reason given"))
      : { ok: true, message: latest, usage: usageOf(latest) };
  }

  if (request.signal.aborted) return { ok: false, failure: "aborted", detail: "cancelled", usage: NO_USAGE };
  // A provider that another extension registered may ignore the signal, so we do not wait for it to.
  return new Promise<ModelResult>((resolve) => {
    const cancel = (): void => finish(failed("aborted", "cancelled"));
    const timer = setTimeout(
      () => finish(failed("timeout", `no reply in ${request.timeoutMs / 1000} s`)),
      request.timeoutMs,
    ).unref();
    function finish(result: ModelResult): void {
      clearTimeout(timer);
      request.signal.removeEventListener("abort", cancel);
      resolve(result);
      if (!result.ok) controller.abort();
    }
    request.signal.addEventListener("abort", cancel);
    read().then(finish, (error: unknown) => finish(failedWith(messageOf(error))));
  });
}

async function open(
  registry: ModelRegistry,
  request: ModelRequest,
  signal: AbortSignal,
): Promise<AssistantMessageEventStream> {
  const { model, context, thinking, maxTokens, temperature, sessionId, onPayload, oneOff } = request;
  const options: SimpleStreamOptions & { disableContinuation: boolean } = {
    signal,
    reasoning: thinking,
    maxTokens: maxTokens && Math.min(maxTokens, model.maxTokens || maxTokens),
    temperature,
    sessionId,
    onPayload,
    cacheRetention: oneOff ? "none" : undefined,
    maxRetries: 0,
    // Without these two, a side request takes over the real conversation's thread or socket.
    disableContinuation: true,
    transport: "sse",
  };
  // On pi 1.x only the registry knows the providers that extensions register.
  const own = registry as ModelRegistry & { streamSimple?: typeof streamSimple };
  if (own.streamSimple) return own.streamSimple(model, context, options);
  const auth = await registry.getApiKeyAndHeaders(model);
  if (!auth.ok) throw new Error(`no credentials: ${auth.error}`);
  return streamSimple(model, context, { ...options, apiKey: auth.apiKey, headers: auth.headers });
}

function failureOf(detail: string): Failure {
  if (RATE_LIMIT.test(detail)) return "rate_limit";
  return AUTH.test(detail) ? "auth" : "provider";
}

function usageOf(message: AssistantMessage | undefined): Usage {
  const amount = (value: unknown): number =>
    typeof value === "number" && Number.isFinite(value) && value > 0 ? value : 0;
  const usage = message?.usage;
  return {
    calls: 1,
    input: amount(usage?.input),
    output: amount(usage?.output),
    cacheRead: amount(usage?.cacheRead),
    cacheWrite: amount(usage?.cacheWrite),
    cost: amount(usage?.cost?.total),
  };
}
