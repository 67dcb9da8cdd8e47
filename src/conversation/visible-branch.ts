import type { UserMessage } from "@mariozechner/pi-ai";
import type { Quotable } from "../safety/checked.ts";
import { isOrdinaryEnglish } from "../safety/ordinary-words.ts";
import { GAP } from "../safety/text.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { Branch } from "./digest.ts";
import { type BranchMessage, mapText, textOf, timeOf, type WithheldReason } from "./messages.ts";
import { type SentContext, WORD, wordsOf } from "./sent-context.ts";

/** The provider wrote the replies, and pi the rest. */
const MASKABLE = ["user", "toolResult", "bashExecution"];

/** All that decides what a request may hold of the conversation. */
export interface Visibility {
  /** The session's. It has not seen what was said to another since it last answered. */
  provider: string | undefined;
  sent: SentContext | undefined;
  withheld: { reasonFor(timestamp: unknown): WithheldReason | undefined };
  forgotten: Forgotten;
}

export interface VisibleBranch extends Branch {
  /** The prompts, by entry id, that the provider saw as they were typed, and made the suggestion for. */
  wholePrompts: Set<string>;
  /** `masked`: only another extension has changed it, so pi's own last request may be sent again. */
  change: "none" | "masked" | "withheld";
}

/**
 * The one gate between the conversation and a request: the branch as the provider saw it, less what was typed while
 * off and what is forgotten. A message that may not be quoted keeps its place, and loses its text.
 */
export function visibleBranch(
  branch: Branch,
  { provider, sent, withheld, forgotten }: Visibility,
): Quotable<VisibleBranch> {
  const visible: VisibleBranch = { ...branch, messages: [], wholePrompts: new Set(), change: "none" };
  const compacted = branch.compaction?.after ?? 0;
  const exchanges = exchangesOf(branch.messages);
  const isAnswered = (exchange: Exchange | undefined): boolean =>
    exchange?.messages.some((message) => message.role === "assistant" && message.provider === provider) === true;
  const lastAnswered = exchanges.findLastIndex(isAnswered);
  const lastReply = branch.messages.findLastIndex(({ role }) => role === "assistant");
  const withoutNames = nameRemover(branch.messages);
  let prompts = 0;
  if (branch.compaction) {
    // A summary repeats what was said from the first message on.
    const summary = forgotten.mask(branch.compaction.summary, timeOf(branch.messages[0]));
    visible.compaction = { ...branch.compaction, summary };
  }

  for (const [place, exchange] of exchanges.entries()) {
    const reason = withheld.reasonFor(exchange.prompt?.timestamp);
    const isSeen = isAnswered(exchange) || (place < lastAnswered && visible.messages.length >= compacted);
    const isCovered = exchange.prompt !== undefined && sent?.versionOf(exchange.prompt) !== undefined;
    const isHidden = !isSeen || reason === "off" || (reason === "masked" && !isCovered);
    if (isHidden && exchange.prompt && visible.messages.length < compacted) visible.compaction = undefined;

    for (const message of exchange.messages) {
      const edited = branch.edits?.get(message) ?? message;
      const version = sent?.versionOf(message);
      // No provider has seen what a tool or a `!` command printed after the last reply.
      const isUnsent = visible.messages.length > lastReply && message.role !== "user";
      const seen = version === null ? mapText(message, () => "") : edited === message ? (version ?? message) : edited;
      // Most of a conversation is old tool output, which no summary quotes.
      const isQuoted = message.role !== "toolResult" || exchange === exchanges.at(-1);
      const allowed = mapText(seen, (text) =>
        isHidden || isUnsent ? "" : isQuoted ? forgotten.mask(text, timeOf(message)) : text,
      );
      // Any extension may have masked what no observed request held, as in a session that has just been resumed.
      const isUnobserved = version === undefined && MASKABLE.includes(message.role);
      const kept =
        isUnobserved && isQuoted ? mapText(allowed, message.role === "user" ? withoutNames : () => "") : allowed;
      if (allowed !== seen || (isUnobserved && visible.messages.length >= compacted)) visible.change = "withheld";
      else if (seen !== message && visible.change === "none") visible.change = "masked";
      if (message.role === "user" && kept === message && isAnswered(exchanges[place - 1]))
        visible.wholePrompts.add(branch.promptIds[prompts] ?? "");
      if (message.role === "user") prompts++;
      visible.messages.push(kept);
    }
  }
  return visible as Quotable<VisibleBranch>;
}

/** Leaves only ordinary words, and those that the provider has written itself. */
function nameRemover(messages: BranchMessage[]): (text: string) => string {
  let written: Set<string> | undefined;
  const isKnown = (word: string): boolean => {
    if (isOrdinaryEnglish(word)) return true;
    written ??= wordsOf(messages.flatMap((message) => (message.role === "assistant" ? textOf(message) : [])));
    return written.has(word);
  };
  return (text) => text.replace(WORD, (word) => (isKnown(word) ? word : GAP));
}

/** The prompts whose exchange another extension has changed, or may have, by their timestamps. */
export function maskedPrompts({ messages, edits }: Branch, sent: SentContext | "unknown" | undefined): number[] {
  const isChanged = (message: BranchMessage): boolean => {
    if (sent === "unknown") return true;
    // pi itself drops a failed reply before it tries again.
    if (message.role === "assistant" && message.stopReason === "error") return false;
    const version = sent?.versionOf(message);
    return edits?.has(message) === true || (version !== undefined && version !== message);
  };
  return exchangesOf(messages).flatMap(({ prompt, messages }) =>
    prompt && messages.some(isChanged) ? prompt.timestamp : [],
  );
}

/** A prompt, and all that follows it up to the next. */
interface Exchange {
  prompt: UserMessage | undefined;
  messages: BranchMessage[];
}

function exchangesOf(messages: BranchMessage[]): Exchange[] {
  const exchanges: Exchange[] = [{ prompt: undefined, messages: [] }];
  for (const message of messages) {
    if (message.role === "user") exchanges.push({ prompt: message, messages: [] });
    exchanges.at(-1)?.messages.push(message);
  }
  return exchanges;
}
