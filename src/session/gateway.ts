import { randomUUID } from "node:crypto";
import type { Api, AssistantMessage, Model } from "@mariozechner/pi-ai";
import {
  type CallFailure,
  type CallModel,
  type CallSummary,
  explainFailure,
  type ModelAccess,
  type ModelRequest,
  type ModelResult,
  modelName,
  type ProviderRequest,
  type ProviderResult,
  type Purpose,
  type Role,
} from "../config/model-call.ts";
import type { Config } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { textOf } from "../history/messages.ts";
import type { Journal } from "../journal/journal.ts";
import { charsOf, estimateUsage, NO_USAGE, totalTokens, type Usage } from "../journal/usage.ts";
import { messageOf } from "../safety/text.ts";
import { withRoomAfterThinking } from "../suggest/transcript/payload.ts";
import { TranscriptCapture } from "../suggest/transcript/transcript.ts";
import { CostAdvice } from "./cost-advice.ts";
import type { Host } from "./host.ts";
import { modelAccess } from "./model-access.ts";

const TIMEOUT_MS = 30_000;
const ANSWER_TOKENS = 256;
/** Thinking counts against the output limit. Any reasoning model gets this room, since some think when told not to. */
const THINKING_TOKENS = 4096;
const HARD_THINKING_TOKENS = 12_288;
const MAX_THINKING_TOKENS = 32_768;
/** Alibaba's servers derive a budget from the thinking level, and refuse an output limit that is not above it. */
const SERVER_BUDGET_PROVIDER = /^qwen|aliyuncs\.com/;
const SERVER_BUDGET_ERROR = /greater than thinking_budget \[(\d+)\]/;
const SUGGESTION_PURPOSES: Purpose[] = ["compact", "transcript", "fallback"];
/** Servers that do not separate thinking leave it in the text. Some templates open the tag in the prompt. */
const INLINE_THINKING = /^[\s\S]*<\/think(?:ing)?>|<think(?:ing)?>[\s\S]*$/gi;

/** The one way to a model: it checks that a call is allowed, shapes it, times it out and books what it used. */
export class Gateway {
  readonly capture = new TranscriptCapture();
  private readonly costAdvice = new CostAdvice();
  private readonly host: Host;
  private readonly settings: Settings;
  private readonly journal: Journal;
  /** Some providers require a session id. The conversation's own would send other prefixes to its cache. */
  private readonly oneOffSessionId = randomUUID();
  /** The room for thinking that a model has turned out to need. */
  private readonly neededRoom = new Map<string, number>();
  private readonly thinkWhenOff = new Set<string>();

  constructor(host: Host, settings: Settings, journal: Journal) {
    this.host = host;
    this.settings = settings;
    this.journal = journal;
  }

  /** The model that a role may call now, or what stops it. A variant's config gives the model and thinking only. */
  access(role: Role, variant?: Config): ModelAccess {
    const current = this.settings.current();
    const { inference } = variant ?? current;
    const access = modelAccess(role, {
      config: { ...current, inference },
      models: this.host.models(),
      hasRival: this.host.hasRival(),
      isChosen: this.settings.modelChosen(role) && inference[`${role}Model`] === current.inference[`${role}Model`],
      spend: this.journal.ledger().spend,
    });
    if (access.blockedBy || access.thinking || !this.thinkWhenOff.has(modelName(access.model))) return access;
    return { ...access, thinksAnyway: true };
  }

  callFor(purpose: Purpose, variant?: Config): CallModel {
    return (request) => this.call(purpose, request, variant);
  }

  /** What to do if this model's suggestions are expensive or slow. */
  adviceAbout(model: Model<Api>): string | undefined {
    return this.costAdvice.about(model, this.host.models().available);
  }

  private async call(purpose: Purpose, request: ModelRequest, variant: Config | undefined): Promise<ModelResult> {
    const startedAt = Date.now();
    const role = purpose === "seeder" ? "seeder" : "suggester";
    let result: ProviderResult;
    try {
      const refusal = request.signal.aborted ? "aborted" : this.access(role, variant).blockedBy;
      result = refusal
        ? { ok: false, failure: refusal, detail: explainFailure(refusal, role), usage: NO_USAGE }
        : await this.send(request);
    } catch (error) {
      this.journal.defect(error);
      result = { ok: false, failure: "internal", detail: messageOf(error), usage: NO_USAGE };
    }
    const { usage } = result;
    if (usage.calls > 0) this.journal.note(role === "seeder" ? "reseed" : "suggestion", "usage", { ...usage, purpose });
    const latencyMs = Date.now() - startedAt;
    const summary: CallSummary = {
      model: modelName(request.model),
      thinking: request.thinking ?? "off",
      latencyMs,
      usage,
    };
    const ranItsCourse = totalTokens(usage) > 0 && !request.signal.aborted;
    if (ranItsCourse && SUGGESTION_PURPOSES.includes(purpose)) this.adviseOnce(request.model, summary);
    return { ...result, ...summary };
  }

  private adviseOnce(model: Model<Api>, summary: CallSummary): void {
    this.costAdvice.add(summary);
    try {
      const advice = this.adviceAbout(model);
      if (advice && this.settings.memory.firstTime(`cost-advice:${summary.model}`)) {
        this.host.notify(`suggester: ${advice}`, "warning");
      }
    } catch (error) {
      this.journal.defect(error);
    }
  }

  private async send(request: ModelRequest): Promise<ProviderResult> {
    const { model, timeoutMs = TIMEOUT_MS } = request;
    const room = this.thinkingRoom(request);
    const timeout = new AbortController();
    const shaped = this.shape(request, room, AbortSignal.any([request.signal, timeout.signal]));
    const timer = setTimeout(() => timeout.abort(), timeoutMs).unref();
    const result: ProviderResult = await this.host.callModel(shaped).finally(() => clearTimeout(timer));
    const usage = usageToBook(request, result);
    if (!result.ok) {
      const serverBudget = Number(SERVER_BUDGET_ERROR.exec(result.detail)?.[1]);
      if (serverBudget > room) {
        this.neededRoom.set(modelName(model), serverBudget);
        return { ...result, failure: "cut_off", retryable: true };
      }
      const timedOut = result.failure === "aborted" && timeout.signal.aborted;
      return { ...result, usage, ...(timedOut && { failure: "timeout", detail: `no reply in ${timeoutMs / 1000} s` }) };
    }
    if (!request.thinking && hasThinking(result.message)) this.thinkWhenOff.add(modelName(model));
    const failure = missingAnswer(result.message, shaped.maxTokens);
    if (failure || (result.message.stopReason === "length" && hasThinking(result.message))) {
      this.neededRoom.set(modelName(model), Math.max(THINKING_TOKENS, room, Math.min(2 * room, MAX_THINKING_TOKENS)));
    }
    return { ...(failure ?? result), usage };
  }

  private shape(request: ModelRequest, room: number, signal: AbortSignal): ProviderRequest {
    const { model, thinking, context, temperature, sessionId, onPayload, answerTokens = ANSWER_TOKENS } = request;
    const modelLimit = model.maxTokens || Infinity;
    return {
      model,
      thinking,
      context,
      signal,
      maxTokens: Math.min((request.maxTokens ?? answerTokens) + room, modelLimit),
      temperature: model.reasoning ? undefined : temperature,
      sessionId: sessionId ?? this.oneOffSessionId,
      oneOff: sessionId === undefined,
      extraHeaders: this.capture.headersFor(model),
      onPayload: (body) => withRoomAfterThinking(onPayload ? onPayload(body) : body, modelLimit),
    };
  }

  private thinkingRoom({ model, thinking }: ModelRequest): number {
    if (thinking && SERVER_BUDGET_PROVIDER.test(`${model.provider} ${model.baseUrl}`)) return model.maxTokens;
    const needed = this.neededRoom.get(modelName(model)) ?? 0;
    if (thinking && thinking !== "minimal" && thinking !== "low") return Math.max(needed, HARD_THINKING_TOKENS);
    // A local model that is declared by its id alone may think, though pi does not know it.
    const lastReply = this.capture.lastReplyOf(model);
    const mayThink =
      model.reasoning || this.thinkWhenOff.has(modelName(model)) || (lastReply && hasThinking(lastReply));
    return Math.max(needed, mayThink ? THINKING_TOKENS : 0);
  }
}

/** Most providers report usage last, or never, yet bill for a request that was cancelled or broke off. */
function usageToBook(request: ModelRequest, result: ProviderResult): Usage {
  const { usage, message } = result;
  if (result.ok) return totalTokens(usage) > 0 ? usage : estimateUsage(request, usage, message);
  const wasInterrupted = result.failure === "aborted" || (message !== undefined && charsOf(message) > 0);
  return wasInterrupted ? estimateUsage(request, usage, message) : usage;
}

function missingAnswer(message: AssistantMessage, maxTokens: number): CallFailure | undefined {
  if (message.content.some(({ type }) => type === "toolCall")) return undefined;
  const answer = textOf(message).replace(INLINE_THINKING, "").trimStart();
  const wasCutOff = message.stopReason === "length";
  const limit = wasCutOff ? ` within the limit of ${maxTokens} tokens` : "";
  // With no text at all, the limit went on thinking that the provider does not show.
  if (answer === "" && (wasCutOff || hasThinking(message))) {
    return { ok: false, failure: "thinking_only", detail: `only thinking${limit}`, retryable: true };
  }
  if (!wasCutOff || answer.includes("\n")) return undefined;
  return { ok: false, failure: "cut_off", detail: `no whole line${limit}`, retryable: true };
}

function hasThinking(message: AssistantMessage): boolean {
  return message.content.some(({ type }) => type === "thinking") || /<\/?think(?:ing)?>/i.test(textOf(message));
}
