import type { Api, Context, Message, Model, ThinkingLevel, Tool, UserMessage } from "@mariozechner/pi-ai";
import type { ModelRequest } from "../../config/model-call.ts";
import { replyTokens } from "../reply.ts";
import { cacheBeforeSuffix } from "./cache-marker.ts";
import { type Payload, readPayload } from "./payload.ts";
import { canSplice, isWarmUp, SPLICE_MARKER, splice } from "./splice.ts";

export interface Conversation {
  model: Model<Api>;
  thinking: ThinkingLevel | undefined;
  sessionId: string;
  systemPrompt: string;
  /** The active tools, in order. */
  tools: Tool[];
  /** The branch as the model gets it. On the new host it may hold system messages. */
  messages: Message[];
}

export type TranscriptRequest = Pick<
  ModelRequest,
  "model" | "thinking" | "context" | "sessionId" | "onPayload" | "maxTokens"
> & { method: "splice" | "rebuild" };

/** Keeps the last body that pi sent, so that a side request can begin with the very same prefix. */
export class TranscriptCapture {
  #kept: { payload: Payload; at: number } | undefined;
  #frozen = false;

  /** For each request of pi's, with `Date.now()`. Takes constant time, never throws, and changes nothing. */
  observe(body: unknown, at: number): void {
    if (this.#frozen) return;
    const payload = readPayload(body);
    if (payload && isWarmUp(payload)) return;
    this.#kept = payload && { payload, at };
  }

  /** A run begins. */
  thaw(): void {
    this.#frozen = false;
    this.#kept = undefined;
  }

  /** The run has ended: what pi sends while idle is not the conversation. */
  freeze(): void {
    this.#frozen = true;
  }

  /** The kept body no longer starts the conversation. */
  drop(): void {
    this.#kept = undefined;
  }

  /** The conversation, then `suffix` as one more user message. Undefined until the agent has answered once. */
  request(conversation: Conversation, suffix: string): TranscriptRequest | undefined {
    const { model, thinking, sessionId, messages, tools } = conversation;
    const replyIndex = messages.findLastIndex((message) => message.role === "assistant");
    if (replyIndex < 0) return undefined;
    const maxTokens = replyTokens(model);
    const shared = { model, thinking, sessionId, maxTokens };

    const kept = this.#payloadAnsweredBy(messages[replyIndex], model);
    if (!kept) {
      return { ...shared, method: "rebuild", context: rebuild(conversation, suffix), onPayload: cacheBeforeSuffix };
    }
    const unsent = messages.slice(replyIndex).filter((message) => !isSystem(message));
    return {
      ...shared,
      method: "splice",
      // The kept body has the tools already, but pi also derives headers from them.
      context: { tools, messages: [fromUser(SPLICE_MARKER), ...unsent, fromUser(suffix)] },
      onPayload: (built) => cacheBeforeSuffix(splice(kept, built, maxTokens)),
    };
  }

  #payloadAnsweredBy(reply: Message | undefined, model: Model<Api>): Payload | undefined {
    const kept = this.#kept;
    if (!kept || reply?.role !== "assistant") return undefined;
    const sameModel = reply.provider === model.provider && reply.model === model.id;
    // pi stamps a reply just before it shows us the request. A later stamp answers one that we did not keep.
    return sameModel && reply.timestamp <= kept.at && canSplice(kept.payload) ? kept.payload : undefined;
  }
}

function rebuild({ systemPrompt, tools, messages }: Conversation, suffix: string): Context {
  const extended = [...messages, fromUser(suffix)];
  // The new host records its prompt and tools in the branch, with details that it shows to no extension.
  return messages.some(isSystem) ? { messages: extended } : { systemPrompt, tools, messages: extended };
}

function isSystem(message: { role: string }): boolean {
  return message.role === "system";
}

function fromUser(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}
