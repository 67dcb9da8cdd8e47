import type { Api, Model, ThinkingLevel } from "@mariozechner/pi-ai";
import type { ModelAccess, Role } from "../config/model-call.ts";
import { findModel, isOfProvider } from "../config/models.ts";
import { type Config, SESSION_DEFAULT } from "../config/schema.ts";
import { type Spend, totalSpend } from "../journal/ledger.ts";

/** Least first. Only pi 1.x has `max`. */
const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];
/** On some providers pi takes these to be able to stop thinking, but they refuse that or think at their default. */
const ALWAYS_THINKS = /gemini-2\.5-pro|gpt-oss|glm-5\.3|kimi-k2\.7-code/i;

/** What pi knows of models now. */
export interface Models {
  current: Model<Api> | undefined;
  thinking: Config["inference"]["seederThinking"];
  /** Those with credentials. */
  available(): Model<Api>[];
  all(): Model<Api>[];
}

export interface AccessFacts {
  config: Config;
  models: Models;
  hasRival: boolean;
  /** The user has chosen this role's model themselves. */
  isChosen: boolean;
  spend: Spend;
}

/** The model that a role may call now, or what stops it. A missing model is never replaced by another. */
export function modelAccess(role: Role, { config, models, hasRival, isChosen, spend }: AccessFacts): ModelAccess {
  if (!config.enabled) return { blockedBy: "off" };
  if (hasRival) return { blockedBy: "rival" };
  const reference = config.inference[`${role}Model`];
  const isOwn = reference !== SESSION_DEFAULT;
  const model = isOwn ? availableModel(reference, models) : models.current;
  if (!model) return { blockedBy: isOwn ? "model_missing" : "no_model" };
  if (model.provider === "github-copilot" && !isChosen) return { blockedBy: "copilot" };
  const isPriced = model.cost.input + model.cost.output > 0;
  if (totalSpend(spend).cost >= config.budget.sessionUsd) return { blockedBy: "budget" };
  if (!isPriced && spend.unpricedTokens >= config.budget.sessionTokens) return { blockedBy: "budget" };
  const chosen = config.inference[`${role}Thinking`];
  return { model, thinking: supportedThinking(model, chosen === SESSION_DEFAULT ? models.thinking : chosen) };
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

function availableModel(reference: string, { available, all, current }: Models): Model<Api> | undefined {
  const found = findModel(reference, available(), current?.provider);
  if (!found || isOfProvider(reference, found.provider)) return found;
  // After a logout from Anthropic, "anthropic/x" must not turn into a router's model with that id.
  return all().some((model) => `${model.provider}/${model.id}` === reference) ? undefined : found;
}
