import type { Message } from "@mariozechner/pi-ai";
import { stringsIn, timeOf } from "../conversation/messages.ts";
import type { Conversation } from "../host.ts";
import type { CheckedContext, CheckedMessage, ModelRequest, Seen } from "../model/call.ts";
import type { LastRequest } from "../model/last-request.ts";
import { cacheBeforeSuffix, SPLICE_MARKER, splice } from "../model/payload.ts";
import type { CheckedText } from "../safety/checked.ts";
import type { Forgotten } from "../store/forgotten.ts";

/** What pi sends in place of an image while `images.blockImages` is on. */
export const BLOCKED_IMAGE = "Image reading is disabled.";

type TranscriptRequest = Omit<ModelRequest, "signal"> & { method: "splice" | "rebuild" };

type SeenConversation = Omit<Conversation, "messages"> & { systemPrompt: Seen<string>; messages: Seen<Message>[] };

/**
 * pi's own conversation, then `suffix` as one more user message. The conversation cannot be masked, so there is no
 * request if it holds something forgotten, nor until the agent has answered once.
 */
export function transcriptRequest(
  lastRequest: LastRequest,
  given: Conversation,
  text: string,
  forgotten: Forgotten,
): TranscriptRequest | undefined {
  const holdsForgotten = (message: object): boolean =>
    stringsIn(message).some((each) => forgotten.isIn(each, timeOf(message)));
  if (forgotten.revision && given.messages.some(holdsForgotten)) return undefined;
  const conversation = given as SeenConversation;
  const suffix = forgotten.clean(text);
  const { model, thinking, sessionId, messages, tools } = conversation;
  const replyIndex = messages.findLastIndex((message) => message.role === "assistant");
  if (replyIndex < 0) return undefined;
  const shared = { model, thinking, sessionId };
  // Tools lead a cached prefix, and other extensions edit the body, so only pi's own body is sure to hit the cache.
  const last = lastRequest.to(model);
  const kept = last?.reply.timestamp === messages[replyIndex]?.timestamp ? last?.payload : undefined;
  // Images may have been blocked since the kept body was sent.
  if (!kept || (conversation.hasBlockedImages && !JSON.stringify(kept.items).includes(`"${BLOCKED_IMAGE}"`))) {
    return { ...shared, method: "rebuild", context: rebuild(conversation, suffix), onPayload: cacheBeforeSuffix };
  }
  const unsent = messages.slice(replyIndex).filter((message) => !isSystem(message));
  return {
    ...shared,
    method: "splice",
    // The kept body has the tools already, but pi also derives headers from them.
    context: { tools, messages: [fromUser(forgotten.clean(SPLICE_MARKER)), ...unsent, fromUser(suffix)] },
    onPayload: (built) => cacheBeforeSuffix(splice(kept, built)),
  };
}

function rebuild({ systemPrompt, tools, messages }: SeenConversation, suffix: CheckedText): CheckedContext {
  const extended = [...messages, fromUser(suffix)];
  // pi 1.x records its prompt and tools in the branch, with details that it shows to no extension.
  return messages.some(isSystem) ? { messages: extended } : { systemPrompt, tools, messages: extended };
}

function isSystem(message: { role: string }): boolean {
  return message.role === "system";
}

function fromUser(text: CheckedText): CheckedMessage {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}
