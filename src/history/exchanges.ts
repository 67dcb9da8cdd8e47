import { textOf, typedText } from "../conversation/messages.ts";
import type { Pause } from "../store/async.ts";
import type { TypedTest } from "./automated.ts";
import { ConversationFilter, type PastPrompt } from "./learnable.ts";
import { readSessionTree, type SessionEntry } from "./session-file.ts";
import type { Withheld } from "./withheld.ts";

interface Exchanges {
  /** Each typed prompt with the reply before it, but none that was typed while the suggester was off. */
  prompts: PastPrompt[];
  /** The reply that ends the session, if it may be quoted to this provider. */
  lastReply(provider: string): string;
}

interface ExchangeOptions {
  withheld: Withheld;
  wasTyped: TypedTest;
  replyLength: number;
  pause: Pause;
}

/** What may be learned from one of pi's session files. */
export async function readExchanges(
  file: string,
  { withheld, wasTyped, replyLength, pause }: ExchangeOptions,
): Promise<Exchanges> {
  const filter = new ConversationFilter();
  const prompts: PastPrompt[] = [];
  let reply: { text: string; provider?: string } = { text: "" };
  let unanswered: { prompt: PastPrompt; replyProvider?: string } | undefined;
  // A reply may repeat the prompt that it answered, so it is withheld along with that.
  let isWithheld = false;
  function take({ message, time, withheld: reason }: SessionEntry): void {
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
      const prompt = { ...filtered, sentAt };
      if (reason !== "off" && wasTyped(message)) prompts.push(prompt);
      unanswered = { prompt, replyProvider: reply.provider };
      reply = { text: "" };
      isWithheld = reason !== undefined;
    }
  }
  await readSessionTree(file, { roles: ["user", "assistant"], withheld, pause, take });
  return {
    prompts,
    lastReply: (provider) => (reply.provider === provider && !isWithheld ? filter.reply(reply.text, replyLength) : ""),
  };
}
