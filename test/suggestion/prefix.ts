import { expect } from "vitest";

/** A body as a provider's cache sees it: markers move, and a string is the same as one text block. */
function cached(body) {
  const { messages, input, max_tokens, max_completion_tokens, max_output_tokens, ...settings } = body;
  const plain = (key, value) => {
    if (key === "cache_control") return undefined;
    return key === "content" && typeof value === "string" ? [{ type: "text", text: value }] : value;
  };
  // Compared as text, because the order of keys is part of the prefix.
  const items = (messages ?? input).map((item) => JSON.stringify(item, plain));
  const lastPrompt = (messages ?? input).findLastIndex((item) => item.role === "user");
  return { settings: JSON.stringify(settings, null, 1), prefix: items.slice(0, lastPrompt) };
}

/** Both bodies are the same up to their last user message, in every field but the output limit. */
export function expectSamePrefix(side, next, situation: string) {
  expect(side.tools.length, situation).toBeGreaterThan(0);
  expect(cached(side), situation).toEqual(cached(next));
}

/** The indexes of the messages that carry a cache marker. */
export function markedMessages(body) {
  return body.messages.flatMap((message, index) => (JSON.stringify(message).includes("cache_control") ? [index] : []));
}
