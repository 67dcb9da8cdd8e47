import type { AssistantMessage, UserMessage } from "@mariozechner/pi-ai";
import { digestOf, type TurnContext, turnContextOf } from "../conversation/digest.ts";
import { type BranchMessage, textOf, typedText } from "../conversation/messages.ts";
import { redactedEnd } from "../safety/secrets.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { TypedTest } from "./automated.ts";
import { ConversationFilter } from "./learnable.ts";
import type { LearnedPrompt, PastSessions } from "./past-sessions.ts";
import type { Withheld } from "./withheld.ts";

/** More than any prompt that is learned. */
const KEY_CHARS = 2000;
const REPLY_CHARS = 20_000;

/** What may be learned from the conversation that is going on. */
export class PresentSession {
  wasTyped: TypedTest;
  private readonly withheld: Withheld;
  private readonly forgotten: Forgotten;
  private readonly filter = new ConversationFilter();
  /** Each user message is filtered once. */
  private filtered = new Map<string, string>();

  constructor({ automated, withheld }: PastSessions, forgotten: Forgotten) {
    this.wasTyped = ({ timestamp }) => !automated.timestamps.has(timestamp);
    this.withheld = withheld;
    this.forgotten = forgotten;
  }

  /** The conversation without its secrets, what no person typed, what was typed while off, and what is forgotten. */
  turnContext(messages: readonly BranchMessage[]): TurnContext {
    const { forgotten } = this;
    const digest = digestOf(messages);
    const { files, prompts } = turnContextOf(messages);
    const isOff = (message?: UserMessage): boolean => this.withheld.reasonFor(message?.timestamp) === "off";
    const userMessages = messages.filter((message) => message.role === "user").slice(-prompts.length);
    const before = this.filtered;
    this.filtered = new Map();
    const typed = userMessages.flatMap((message, at) => {
      const key = `${message.timestamp} ${typedText(message).slice(0, KEY_CHARS)}`;
      const text =
        before.get(key) ?? this.filter.prompt(typedText(message), digest.cues[userMessages.length - 1 - at] ?? "");
      this.filtered.set(key, text);
      return text && this.wasTyped(message) && !isOff(message) && !forgotten.isIn(text, message.timestamp) ? text : [];
    });
    const { known } = this.filter;
    const since = userMessages.at(-1)?.timestamp ?? 0;
    const reply = known.length > 0 ? redactedEnd(digest.reply, REPLY_CHARS, { known }) : digest.reply;
    return {
      prompts: typed,
      reply: isOff(userMessages.at(-1)) ? "" : forgotten.mask(reply, since),
      files: files.filter((path) => !forgotten.isIn(path, since)),
    };
  }

  /** A prompt that has just been sent to a provider, with the reply that it answers in the `earlier` messages. */
  exchange(message: UserMessage, earlier: readonly BranchMessage[], provider: string | undefined): LearnedPrompt {
    const at = earlier.findLastIndex((each) => each.role === "assistant" && textOf(each) !== "");
    const reply = earlier[at] as AssistantMessage | undefined;
    const answered = earlier.slice(0, at).findLast((each) => each.role === "user");
    const prompt = this.filter.exchange(typedText(message), textOf(reply ?? {}), Date.now());
    const said = this.forgotten.mask(prompt.reply, reply?.timestamp);
    // The reply is quoted along with the prompt.
    const keepsReply = reply?.provider === provider && !this.withheld.reasonFor(answered?.timestamp);
    return { ...prompt, reply: keepsReply ? said : "", provider, sentAt: message.timestamp, isOwn: true };
  }
}
