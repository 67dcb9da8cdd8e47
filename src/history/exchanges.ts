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
  /** Each with the timestamp of the prompt before it. */
  const typed: [prompt: PastPrompt, before: unknown][] = [];
  let latest: unknown;
  let reply: { text: string; provider?: string } = { text: "" };
  let unanswered: { prompt: PastPrompt; replyProvider?: string } | undefined;
  function take({ message, time }: SessionEntry): void {
    if (message?.role === "assistant") {
      const provider = typeof message.provider === "string" ? message.provider : undefined;
      if (unanswered) unanswered.prompt.provider = provider;
      // The earlier reply is quoted along with the prompt, so one provider must have seen both.
      if (unanswered && provider && provider !== unanswered.replyProvider) unanswered.prompt.reply = "";
      unanswered = undefined;
      if (textOf(message)) reply = { text: textOf(message), provider };
    } else if (message?.role === "user") {
      const sentAt = typeof message.timestamp === "number" ? message.timestamp : undefined;
      const prompt = { ...filter.exchange(typedText(message), reply.text, time, replyLength), sentAt };
      if (wasTyped(message)) typed.push([prompt, latest]);
      unanswered = { prompt, replyProvider: reply.provider };
      reply = { text: "" };
      latest = sentAt;
    }
  }
  const { reasonFor } = await readSessionTree(file, { roles: ["user", "assistant"], withheld, pause, take });
  // A reply may repeat the prompt that it answered, so it is withheld along with that.
  for (const [prompt, before] of typed) if (reasonFor(before)) prompt.reply = "";
  return {
    prompts: typed.flatMap(([prompt]) => (reasonFor(prompt.sentAt) === "off" ? [] : prompt)),
    lastReply: (provider) =>
      reply.provider === provider && !reasonFor(latest) ? filter.reply(reply.text, replyLength) : "",
  };
}
