import { textOf, typedText } from "../conversation/messages.ts";
import type { Pause } from "../store/async.ts";
import { ConversationFilter, type PastPrompt } from "./learnable.ts";
import { readSessionTree } from "./session-file.ts";
import type { Withheld } from "./withheld.ts";

interface Exchanges {
  /** Each prompt with the reply before it, but none that was typed while the suggester was off. */
  prompts: (PastPrompt & { message: { content?: unknown; timestamp?: unknown } })[];
  /** The reply that ends the session, if it may be quoted to this provider. */
  lastReply(provider: string): string;
}

/** What may be learned from one of pi's session files. Each reply is cut to `replyLength`. */
export async function readExchanges(
  file: string,
  withheld: Withheld,
  replyLength: number,
  pause: Pause,
): Promise<Exchanges> {
  const { entries } = await readSessionTree(file, { roles: ["user", "assistant"], withheld, pause });
  const filter = new ConversationFilter();
  const prompts: Exchanges["prompts"] = [];
  let reply: { text: string; provider?: string } = { text: "" };
  let unanswered: { prompt: PastPrompt; replyProvider?: string } | undefined;
  // A reply may repeat the prompt that it answered, so it is withheld along with that.
  let isWithheld = false;
  for (const { message, time, withheld: reason } of entries.values()) {
    await pause();
    if (message?.role === "assistant") {
      const provider = typeof message.provider === "string" ? message.provider : undefined;
      if (unanswered) unanswered.prompt.provider = provider;
      // The earlier reply is quoted along with the prompt, so one provider must have seen both.
      if (unanswered && provider && provider !== unanswered.replyProvider) unanswered.prompt.reply = "";
      unanswered = undefined;
      if (textOf(message)) reply = { text: textOf(message), provider };
    } else if (message?.role === "user") {
      const sentAt = typeof message.timestamp === "number" ? message.timestamp : undefined;
      const filtered = filter.exchange(typedText(message), reply.text, time, isWithheld ? 0 : replyLength);
      const prompt = { ...filtered, sentAt, message };
      if (reason !== "off") prompts.push(prompt);
      unanswered = { prompt, replyProvider: reply.provider };
      reply = { text: "" };
      isWithheld = reason !== undefined;
    }
  }
  return {
    prompts,
    lastReply: (provider) => (reply.provider === provider && !isWithheld ? filter.reply(reply.text, replyLength) : ""),
  };
}
