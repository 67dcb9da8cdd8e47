import type {
  Api,
  AssistantMessage,
  Context,
  Message,
  Model,
  ThinkingLevel,
  ToolResultMessage,
  UserMessage,
} from "@mariozechner/pi-ai";
import type { BlockReason } from "../../machines/suggestion-types.ts";
import type { CallFailure, ProviderRequest, RoleModel } from "../host.ts";
import type { Usage } from "../journal/usage.ts";
import type { CheckedText } from "../safety/checked.ts";

/** `thinksAnyway`: thinking is off, but the model has been seen to think all the same. */
export type ModelAccess = (RoleModel & { blockedBy?: undefined; thinksAnyway?: boolean }) | { blockedBy: BlockReason };

declare const seen: unique symbol;

/** What the provider wrote itself, or gets from pi anyway. It is sent as it is, since a change would miss the cache. */
export type Seen<T> = T & { readonly [seen]: true };

type CheckedBlock = { type: "text"; text: CheckedText };

export type CheckedMessage =
  | Seen<Message>
  | (Omit<UserMessage, "content"> & { content: CheckedText | CheckedBlock[] })
  | (Omit<ToolResultMessage, "content"> & { content: CheckedBlock[] });

/** All the text of a request. */
export interface CheckedContext extends Context {
  systemPrompt?: CheckedText | Seen<string>;
  messages: CheckedMessage[];
}

export interface ModelRequest extends RoleModel {
  context: CheckedContext;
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
  onLine?: ProviderRequest["onLine"];
}

/** What is known of every call, answered or not. */
export interface CallSummary {
  /** As provider/id. */
  model: string;
  thinking: ThinkingLevel | "off";
  latencyMs: number;
  usage: Usage;
}

/** A reply that hit the output limit is `ok` if it holds a tool call or a finished line: see its `stopReason`. */
export type ModelResult = CallSummary & ({ ok: true; message: Seen<AssistantMessage> } | CallFailure);

/** One try, no retries. Never rejects. */
export type CallModel = (request: ModelRequest) => Promise<ModelResult>;

export function modelName(model: Pick<Model<Api>, "provider" | "id">): string {
  return `${model.provider}/${model.id}`;
}
