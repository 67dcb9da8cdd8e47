import type { Api, AssistantMessage, Context, Model, ThinkingLevel } from "@mariozechner/pi-ai";
import type { Usage } from "./usage.ts";

export type Role = "suggester" | "seeder";

/** Why a role may make no request now. */
export type Blocker = "off" | "rival" | "no_model" | "model_missing" | "copilot" | "budget";

export interface RoleModel {
  model: Model<Api>;
  /** Undefined is thinking off. */
  thinking: ThinkingLevel | undefined;
}

export type Permit = (RoleModel & { blocker?: undefined }) | { blocker: Blocker };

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

export type Failure = "rate_limit" | "auth" | "timeout" | "aborted" | "provider";

export type ModelResult =
  { ok: true; message: AssistantMessage; usage: Usage } | { ok: false; failure: Failure; detail: string; usage: Usage };

/** One try, no retries. Never rejects. The session's own function also books the usage. */
export type CallModel = (request: ModelRequest) => Promise<ModelResult>;

export function modelName(model: Pick<Model<Api>, "provider" | "id">): string {
  return `${model.provider}/${model.id}`;
}
