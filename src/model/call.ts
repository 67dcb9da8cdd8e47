import type { Api, AssistantMessage, Context, Model, ThinkingLevel } from "@mariozechner/pi-ai";
import type { BlockReason, RequestFailure } from "../../machines/suggestion-types.ts";
import type { Usage } from "../journal/usage.ts";

export type Role = "suggester" | "seeder";

/** What a call is for. Usage is booked under it. */
export type Purpose = "compact" | "transcript" | "fallback" | "ask" | "seeder" | "ab" | "eval";

export interface RoleModel {
  model: Model<Api>;
  /** The level that is sent, which the model supports. Undefined is thinking off. */
  thinking: ThinkingLevel | undefined;
}

/** `thinksAnyway`: thinking is off, but the model has been seen to think all the same. */
export type ModelAccess = (RoleModel & { blockedBy?: undefined; thinksAnyway?: boolean }) | { blockedBy: BlockReason };

export interface ModelRequest extends RoleModel {
  context: Context;
  signal: AbortSignal;
  /** 30 s by default. */
  timeoutMs?: number;
  /** The tokens that the answer may take, 256 by default. The gateway adds room for thinking. */
  answerTokens?: number;
  /** Left out for a reasoning model, since many of them reject it. */
  temperature?: number;
  /** The provider's cache key, for requests that share a prefix. Without one, nothing is written to the cache. */
  sessionId?: string;
  /** Returns the body to send in place of the one that pi built. */
  onPayload?: (payload: unknown) => unknown;
}

/** Why a call gave no answer. With a `BlockReason`, nothing was sent. */
export type Failure = BlockReason | RequestFailure;

/** What is known of every call, answered or not. */
export interface CallSummary {
  /** As provider/id. */
  model: string;
  thinking: ThinkingLevel | "off";
  latencyMs: number;
  usage: Usage;
}

export interface CallFailure {
  ok: false;
  failure: Failure;
  /** The provider's words, or ours. It may hold secrets and control characters. */
  detail: string;
  /** The same request may well work in a moment: a 429, a 5xx, a lost connection, or a reply that needed more room. */
  retryable?: boolean;
}

/** A reply that hit the output limit is `ok` if it holds a tool call or a finished line: see its `stopReason`. */
export type ModelResult = CallSummary & ({ ok: true; message: AssistantMessage } | CallFailure);

/** One try, no retries. Never rejects. */
export type CallModel = (request: ModelRequest) => Promise<ModelResult>;

/** A request as the gateway has shaped it. */
export interface ProviderRequest extends Omit<ModelRequest, "timeoutMs" | "answerTokens"> {
  maxTokens: number;
  sessionId: string;
  /** No later request shares this one's prefix, so writing it to the provider's cache would only cost more. */
  oneOff: boolean;
  /** Sent along with pi's own, which win. Null removes a header. */
  extraHeaders?: RequestHeaders;
}

export type RequestHeaders = Record<string, string | null>;

/** `usage` is what the provider reported. A failure's `message` is as much of the reply as had arrived. */
export type ProviderResult = { usage: Usage } & (
  | { ok: true; message: AssistantMessage }
  | (CallFailure & { message?: AssistantMessage })
);

/** For the gateway alone. It resolves at once when aborted, and rejects only if `onPayload` throws. */
export type CallProvider = (request: ProviderRequest) => Promise<ProviderResult>;

export function modelName(model: Pick<Model<Api>, "provider" | "id">): string {
  return `${model.provider}/${model.id}`;
}

/** The cause and its remedy, for the screen. It starts in lower case and has no final stop. */
export function explainFailure(failure: Failure, role: Role = "suggester"): string {
  const pick = `/suggester model set ${role}`;
  const explanations: Record<Failure, string> = {
    off: "switched off. /suggester on switches it on",
    rival:
      "another suggester, such as pi-prompt-suggester, is loaded too, so this one is paused. Remove one with pi remove, then /reload",
    no_model: "pi has no model. Choose one with /login or /model",
    model_missing: `the chosen model is not available, and no other is used in its place. ${pick} picks one`,
    copilot: `GitHub Copilot bills the ${role}'s tokens to your AI credits (on a legacy annual plan, each request as a premium request). ${pick} session-default allows that`,
    budget:
      "this session's budget is spent; local completion goes on. /suggester config set budget.sessionUsd (budget.sessionTokens for a model with no price) raises it",
    daily_budget:
      "today's budget for all your windows is spent, so requests resume tomorrow; local completion goes on. /suggester config set user budget.dailyUsd (budget.dailyTokens for a model with no price) raises it",
    rate_limit: "the provider's rate limit was hit, so requests back off. /suggester on ends the wait",
    auth: "the provider refused the credentials, so requests are paused. Change the model or the config, or /login and then /suggester on",
    no_credit: `the account has no credit left, or its plan has reached a usage limit. /suggester on tries again, and ${pick} picks another model`,
    moderation: `the provider's content filter refused the request. If that keeps happening, ${pick} picks another model`,
    overflow: `the request did not fit the model's context window. ${pick} picks a model with a larger one`,
    cut_off: `the reply was cut off at the output limit, so the next request allows more. If that keeps happening, ${pick} picks another model`,
    thinking_only: `the model's reply was all thinking and no answer, so the next request allows more. If that keeps happening, ${pick} picks a model that thinks less`,
    timeout: `the request timed out. ${pick} picks a faster model`,
    aborted: "the request was cancelled",
    provider: `the provider's request failed, so requests back off. /suggester trace ${role === "seeder" ? "reseed" : "suggestion"} shows the error`,
    internal: "pi-suggester itself hit an error. /suggester doctor shows it, in a form fit for a bug report",
  };
  return explanations[failure];
}
