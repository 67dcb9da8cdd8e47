import type { Api, AssistantMessage, Model, ThinkingLevel } from "@mariozechner/pi-ai";
import { textOf } from "../conversation/messages.ts";
import type { CallFailure, ProviderResult, RoleModel } from "../host.ts";
import { modelName } from "./call.ts";

/** Least first. Only pi 1.x has `max`. */
const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
/** On some providers pi takes these to be able to stop thinking, but they refuse that or think at their default. */
const ALWAYS_THINKS = /gemini-2\.5-pro|gpt-oss|glm-5\.3|kimi-k2\.7-code/i;
/** Any reasoning model gets this room, since some think when told not to. */
const USUAL_ROOM = 4096;
const ROOM_FROM_MEDIUM = 12_288;
const ROOM_FOR_LONG_ANSWER = 1024;
const MAX_ROOM = 32_768;
/** Alibaba's servers derive a budget from the thinking level, and refuse an output limit that is not above it. */
const SERVER_BUDGET_PROVIDER = /^qwen|aliyuncs\.com/;
const SERVER_BUDGET_ERROR = /greater than thinking_budget \[(\d+)\]/;
const INLINE_THINKING = /<(think|thinking|thought|reasoning|analysis)>[\s\S]*?(?:<\/\1>|$)/gi;
/** Some templates open the tag in the prompt. */
const OPENED_THINKING = /^[\s\S]*<\/think(?:ing)?>/i;

/** Servers that do not separate thinking leave it in the text. */
export function withoutThinking(text: string): string {
  return text.replace(INLINE_THINKING, "").replace(OPENED_THINKING, "");
}

/**
 * The lowest level at or above `wanted` that the model has, or else its highest. Undefined is off.
 * Sending no level to a model that cannot stop thinking would get the provider's default, which is often high.
 */
export function supportedThinking(model: Model<Api>, wanted: string): ThinkingLevel | undefined {
  if (!model.reasoning) return undefined;
  const sentAs: Record<string, string | null | undefined> = model.thinkingLevelMap ?? {};
  const supported = LEVELS.filter((level) => {
    if (level === "off") return canStopThinking(model);
    // Many providers reject `minimal`, so it is only sent if the user chose it or pi lists it for this model.
    if (level === "minimal" && wanted === "off") return sentAs.minimal?.toLowerCase() === "minimal";
    return level === "xhigh" || level === "max" ? Boolean(sentAs[level]) : sentAs[level] !== null;
  });
  const level = supported.find((each) => LEVELS.indexOf(each) >= LEVELS.indexOf(wanted)) ?? supported.at(-1);
  return level === "off" ? undefined : (level as ThinkingLevel | undefined);
}

function canStopThinking({ id, api, provider, thinkingLevelMap }: Model<Api>): boolean {
  // pi has no way to tell Copilot to stop, nor a Codex model that has no value listed for it.
  if (provider === "github-copilot" && api === "openai-responses") return false;
  if (thinkingLevelMap?.off !== undefined) return thinkingLevelMap.off !== null;
  return api !== "openai-codex-responses" && !ALWAYS_THINKS.test(id);
}

/** Thinking counts against the output limit. This knows how many tokens to add for it, and learns from replies. */
export class ThinkingRoom {
  private readonly learned = new Map<string, number>();
  private readonly thinkWhenOff = new Set<string>();

  thinksWhenOff(model: Model<Api>): boolean {
    return this.thinkWhenOff.has(modelName(model));
  }

  /** `agentReply` is the model's last in the conversation: a local model may think though pi does not know it. */
  tokensFor({ model, thinking }: RoleModel, agentReply: AssistantMessage | undefined): number {
    if (thinking && SERVER_BUDGET_PROVIDER.test(`${model.provider} ${model.baseUrl}`)) return model.maxTokens;
    const learned = this.learned.get(modelName(model)) ?? 0;
    if (thinking && thinking !== "minimal" && thinking !== "low") return Math.max(learned, ROOM_FROM_MEDIUM);
    const isKnownToThink = model.reasoning || this.thinksWhenOff(model) || (agentReply && hasThinking(agentReply));
    // A virtual model may pass the request on to any other.
    return Math.max(learned, isKnownToThink || model.api === "pi-virtual" ? USUAL_ROOM : 0);
  }

  /** Takes the result of a request that had `room`. Returns a failure if it holds no answer for lack of more. */
  check({ model, thinking }: RoleModel, room: number, result: ProviderResult): CallFailure | undefined {
    const name = modelName(model);
    if (!result.ok) {
      const serverBudget = Number(SERVER_BUDGET_ERROR.exec(result.detail)?.[1] ?? 0);
      if (serverBudget <= room) return undefined;
      this.learned.set(name, serverBudget);
      return { ok: false, failure: "cut_off", detail: result.detail, retryable: true };
    }
    const { message } = result;
    if (!thinking && hasThinking(message)) this.thinkWhenOff.add(name);
    const failure = missingAnswer(message);
    if (failure || (message.stopReason === "length" && (hasThinking(message) || hasToolCall(message)))) {
      const least = failure?.failure === "thinking_only" ? USUAL_ROOM : ROOM_FOR_LONG_ANSWER;
      this.learned.set(name, Math.max(least, room, Math.min(2 * room, MAX_ROOM)));
    }
    return failure;
  }
}

function missingAnswer(message: AssistantMessage): CallFailure | undefined {
  if (hasToolCall(message)) return undefined;
  const answer = withoutThinking(textOf(message)).trimStart();
  const wasCutOff = message.stopReason === "length";
  // With no text at all, the limit went on thinking that the provider does not show.
  if (answer === "" && (wasCutOff || hasThinking(message))) {
    return { ok: false, failure: "thinking_only", detail: "the reply was all thinking", retryable: true };
  }
  if (!wasCutOff || answer.includes("\n")) return undefined;
  return { ok: false, failure: "cut_off", detail: "the reply was cut off in its first line", retryable: true };
}

function hasToolCall({ content }: AssistantMessage): boolean {
  return content.some(({ type }) => type === "toolCall");
}

function hasThinking(message: AssistantMessage): boolean {
  const text = textOf(message);
  return message.content.some(({ type }) => type === "thinking") || withoutThinking(text) !== text;
}
