import type { Api, AssistantMessage, Context, Message, Model } from "@mariozechner/pi-ai";
import * as z from "zod";
import { addFields, count, counted, dollars, sum } from "../safety/numbers.ts";

const amount = z.number().nonnegative();

/** What one or more model calls used. `input` excludes cached tokens; `cost` is in US dollars. */
export const usageSchema = z.object({
  calls: amount,
  input: amount,
  output: amount,
  cacheRead: amount,
  cacheWrite: amount,
  cost: amount,
  /** How many of the calls were booked by estimate, because the provider did not report all that they used. */
  estimated: amount.optional(),
});

/** What a call may be for. Usage is booked under it. */
export const PURPOSES = ["compact", "transcript", "fallback", "ask", "seeder", "ab", "eval"] as const;

export type Purpose = (typeof PURPOSES)[number];
export type Usage = z.infer<typeof usageSchema>;
export type Tokens = Pick<Usage, "input" | "output" | "cacheRead" | "cacheWrite">;

export const NO_USAGE: Usage = { calls: 0, input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

export function totalUsage(usages: readonly (Usage | undefined)[]): Usage {
  return usages.reduce<Usage>((total, each = NO_USAGE) => addFields(total, each), NO_USAGE);
}

export function totalTokens(usage: Tokens): number {
  return usage.input + usage.output + usage.cacheRead + usage.cacheWrite;
}

/** `3 calls, $0.012, 3,600 tokens in, 60 out` */
export function describeUsage({ calls, input, output, cacheRead, cacheWrite, cost, estimated }: Usage): string {
  const tokens = { "tokens in": input, out: output, "read from cache": cacheRead, "written to cache": cacheWrite };
  const parts = Object.entries(tokens).flatMap(([name, amount]) => (amount > 0 ? `${count(amount)} ${name}` : []));
  return [counted(calls, "call"), `${dollars(cost)}${estimated ? " (estimated)" : ""}`, ...parts].join(", ");
}

/** Tokens that cost nothing as far as pi knows. Cache reads count a tenth, as they are priced. */
export function unpricedTokens({ cost, input, output, cacheRead, cacheWrite }: Usage): number {
  return cost > 0 ? 0 : input + output + cacheWrite + Math.ceil(cacheRead / 10);
}

/** Dollars per million tokens. On pi 1.x, a long prompt moves the whole request to a tier's prices. */
type Prices = Model<Api>["cost"] & { tiers?: (Model<Api>["cost"] & { inputTokensAbove: number })[] };

/** The price of one request, in dollars. Cached tokens with no price of their own cost as much as other input. */
export function costOf({ cost }: { cost: Prices }, tokens: Partial<Tokens>): number {
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0 } = tokens;
  const reached = cost.tiers?.filter((tier) => input + cacheRead + cacheWrite > tier.inputTokensAbove);
  const price = reached?.toSorted((a, b) => b.inputTokensAbove - a.inputTokensAbove)[0] ?? cost;
  const cached = cacheRead * (price.cacheRead || price.input) + cacheWrite * (price.cacheWrite || price.input);
  return (input * price.input + output * price.output + cached) / 1e6;
}

export const CHARS_PER_TOKEN = 4;
export const FILE_BYTES_PER_TOKEN = 3.5;

export function tokensOfChars(chars: number): number {
  return Math.ceil(chars / CHARS_PER_TOKEN);
}

export function tokensOfFileBytes(bytes: number): number {
  return Math.ceil(bytes / FILE_BYTES_PER_TOKEN);
}

/** The length of a message's text, thinking and tool calls. */
export function charsOf({ content }: Message): number {
  if (!Array.isArray(content)) return typeof content === "string" ? content.length : 0;
  let chars = 0;
  for (const block of content) {
    if (block.type === "text") chars += block.text.length;
    if (block.type === "thinking") chars += block.thinking.length;
    if (block.type === "toolCall") chars += JSON.stringify(block.arguments ?? {}).length;
  }
  return chars;
}

/** Fills in what the provider did not report of a call that it worked on. `reply` is as much as arrived. */
export function estimateUsage(
  { model, context }: { model: Model<Api>; context: Context },
  reported: Usage,
  reply: AssistantMessage | undefined,
): Usage {
  const hasInput = totalTokens(reported) > reported.output;
  const output = Math.max(reported.output, reply ? tokensOfChars(charsOf(reply)) : 0);
  const tokens = { ...reported, ...(!hasInput && estimateInput(context)), output };
  return { ...tokens, cost: Math.max(reported.cost, costOf(model, tokens)), estimated: 1 };
}

/** The last reply in a conversation has the provider's own count of all that came before it. */
function estimateInput({ systemPrompt = "", tools, messages }: Context): Partial<Tokens> {
  const tokensFrom = (start: number): number => tokensOfChars(sum(messages.slice(start), charsOf));
  const index = messages.findLastIndex((each) => each.role === "assistant" && totalTokens(each.usage) > 0);
  const counted = messages[index];
  if (counted?.role !== "assistant") {
    return { input: tokensOfChars(systemPrompt.length + (tools ? JSON.stringify(tools).length : 0)) + tokensFrom(0) };
  }
  const { input, output, cacheRead, cacheWrite } = counted.usage;
  const prefix = input + cacheRead + cacheWrite;
  const added = output + tokensFrom(index + 1);
  return cacheRead + cacheWrite > 0 ? { cacheRead: prefix, input: added } : { input: prefix + added };
}
