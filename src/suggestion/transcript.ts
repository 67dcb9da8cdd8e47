import type {
  Api,
  AssistantMessage,
  Context,
  Message,
  Model,
  ThinkingLevel,
  Tool,
  UserMessage,
} from "@mariozechner/pi-ai";
import type { BranchMessage } from "../conversation/messages.ts";
import { SentContext } from "../conversation/sent-context.ts";
import type { ModelRequest, RequestHeaders } from "../model/call.ts";
import { cacheBeforeSuffix, isWarmUp, type Payload, readPayload, SPLICE_MARKER, splice } from "../model/payload.ts";

/** What pi sends in place of an image while `images.blockImages` is on. */
export const BLOCKED_IMAGE = "Image reading is disabled.";

export interface Conversation {
  model: Model<Api>;
  thinking: ThinkingLevel | undefined;
  sessionId: string;
  systemPrompt: string;
  /** The active tools, in order. */
  tools: Tool[];
  /** The branch as the model gets it. On pi 1.x it may hold system messages. */
  messages: Message[];
  /** Images were taken out of `messages`. */
  hasBlockedImages?: boolean;
}

export type TranscriptRequest = Omit<ModelRequest, "signal"> & { method: "splice" | "rebuild" };

/** A request of pi's own, as other extensions' hooks left it. */
interface SentRequest {
  payload?: Payload;
  headers?: RequestHeaders;
}

/** Keeps pi's last request with its reply, so that a side request can have the same prefix and headers. */
export class TranscriptCapture {
  /** What other extensions made of the conversation in the last request. */
  sent: SentContext | undefined;
  #pending: SentRequest = {};
  #answered: (SentRequest & { reply: AssistantMessage }) | undefined;

  sawContext(given: BranchMessage[], sent: BranchMessage[]): void {
    this.sent = new SentContext(given, sent);
  }

  /** The body after every hook, and the strings that it had before them. Takes constant time, and changes nothing. */
  sawPayload(body: unknown, given: string[] = []): void {
    if (isWarmUp(body)) return;
    this.#pending.payload = readPayload(body);
    this.sent?.sawBody(given, body);
  }

  /** From `before_provider_headers`. Extensions edit this very object, so the edits of later ones are seen too. */
  sawHeaders(headers: RequestHeaders): void {
    this.#pending.headers = headers;
  }

  /** From `message_end`: the request that was seen last is the one that this reply answers. */
  sawReply(reply: AssistantMessage): void {
    this.#answered = { ...this.#pending, reply };
    this.#pending = {};
  }

  /** The kept body no longer starts the conversation, as after a compaction. */
  drop(): void {
    if (this.#answered) this.#answered.payload = undefined;
  }

  headersFor(model: Model<Api>): RequestHeaders | undefined {
    return this.lastReplyOf(model) && this.#answered?.headers;
  }

  /** The agent's last reply, if this model gave it. */
  lastReplyOf({ provider, id }: Model<Api>): AssistantMessage | undefined {
    const reply = this.#answered?.reply;
    return reply?.provider === provider && reply.model === id ? reply : undefined;
  }

  /** The conversation, then `suffix` as one more user message. Undefined until the agent has answered once. */
  request(conversation: Conversation, suffix: string): TranscriptRequest | undefined {
    const { model, thinking, sessionId, messages, tools } = conversation;
    const replyIndex = messages.findLastIndex((message) => message.role === "assistant");
    if (replyIndex < 0) return undefined;
    const shared = { model, thinking, sessionId };

    const isLatest = this.lastReplyOf(model)?.timestamp === messages[replyIndex]?.timestamp;
    const kept = isLatest ? this.#answered?.payload : undefined;
    // Images may have been blocked since the kept body was sent.
    if (!kept || (conversation.hasBlockedImages && !JSON.stringify(kept.items).includes(`"${BLOCKED_IMAGE}"`))) {
      return { ...shared, method: "rebuild", context: rebuild(conversation, suffix), onPayload: cacheBeforeSuffix };
    }
    const unsent = messages.slice(replyIndex).filter((message) => !isSystem(message));
    return {
      ...shared,
      method: "splice",
      // The kept body has the tools already, but pi also derives headers from them.
      context: { tools, messages: [fromUser(SPLICE_MARKER), ...unsent, fromUser(suffix)] },
      onPayload: (built) => cacheBeforeSuffix(splice(kept, built)),
    };
  }
}

function rebuild({ systemPrompt, tools, messages }: Conversation, suffix: string): Context {
  const extended = [...messages, fromUser(suffix)];
  // pi 1.x records its prompt and tools in the branch, with details that it shows to no extension.
  return messages.some(isSystem) ? { messages: extended } : { systemPrompt, tools, messages: extended };
}

function isSystem(message: { role: string }): boolean {
  return message.role === "system";
}

function fromUser(text: string): UserMessage {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}
