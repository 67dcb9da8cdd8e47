import type { Api, AssistantMessage, Context, Model, ThinkingLevel } from "@mariozechner/pi-ai";
import type { Usage } from "../journal/usage.ts";

export type Role = "suggester" | "seeder";

/** What a call is for. Usage is booked under it. */
export type Purpose = "compact" | "transcript" | "fallback" | "ask" | "seeder" | "ab" | "eval";

/** Why a role may make no request now. */
export type BlockReason = "off" | "rival" | "no_model" | "model_missing" | "copilot" | "budget";

export interface RoleModel {
  model: Model<Api>;
  /** Undefined is thinking off. */
  thinking: ThinkingLevel | undefined;
}

export type ModelAccess = (RoleModel & { blockedBy?: undefined }) | { blockedBy: BlockReason };

export interface ModelRequest extends RoleModel {
  context: Context;
  signal: AbortSignal;
  timeoutMs: number;
  maxTokens?: number;
  /** A reply that streams past this many characters is cut off and fails. */
  maxReplyChars: number;
  temperature?: number;
  /** The provider's cache key. */
  sessionId?: string;
  /** No later request shares this one's prefix, so writing it to the provider's cache would only cost more. */
  oneOff?: boolean;
  /** Returns the body to send in place of the one that pi built. A throw fails the request. */
  onPayload?: (payload: unknown) => unknown;
}

/** Why a call gave no answer. With a `BlockReason`, nothing was sent. */
export type Failure =
  | BlockReason
  | "rate_limit"
  | "auth"
  | "no_credit"
  | "moderation"
  | "overflow"
  | "cut_off"
  | "thinking_only"
  | "timeout"
  | "aborted"
  | "provider";

export type ModelResult =
  { ok: true; message: AssistantMessage; usage: Usage } | { ok: false; failure: Failure; detail: string; usage: Usage };

/** One try, no retries. Never rejects. The session's own function also books the usage. */
export type CallModel = (request: ModelRequest) => Promise<ModelResult>;

export function modelName(model: Pick<Model<Api>, "provider" | "id">): string {
  return `${model.provider}/${model.id}`;
}
