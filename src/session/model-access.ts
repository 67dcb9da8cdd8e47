import type { Api, Model } from "@mariozechner/pi-ai";
import type { ModelAccess, Role } from "../config/model-call.ts";
import { findModel, isOfProvider } from "../config/models.ts";
import { type Config, SESSION_DEFAULT } from "../config/schema.ts";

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
  spentUsd: number;
  unpricedTokens: number;
}

/** The model that a role may call now, or what stops it. A missing model is never replaced by another. */
export function modelAccess(
  role: Role,
  { config, models, hasRival, isChosen, spentUsd, unpricedTokens }: AccessFacts,
): ModelAccess {
  if (!config.enabled) return { blockedBy: "off" };
  if (hasRival) return { blockedBy: "rival" };
  const reference = config.inference[`${role}Model`];
  const isOwn = reference !== SESSION_DEFAULT;
  const model = isOwn ? availableModel(reference, models) : models.current;
  if (!model) return { blockedBy: isOwn ? "model_missing" : "no_model" };
  if (model.provider === "github-copilot" && !isChosen) return { blockedBy: "copilot" };
  const isPriced = model.cost.input + model.cost.output > 0;
  if (spentUsd >= config.budget.sessionUsd) return { blockedBy: "budget" };
  if (!isPriced && unpricedTokens >= config.budget.sessionTokens) return { blockedBy: "budget" };
  const chosen = config.inference[`${role}Thinking`];
  const level = chosen === SESSION_DEFAULT ? models.thinking : chosen;
  return { model, thinking: level === "off" || level === SESSION_DEFAULT || !model.reasoning ? undefined : level };
}

function availableModel(reference: string, { available, all, current }: Models): Model<Api> | undefined {
  const found = findModel(reference, available(), current?.provider);
  if (!found || isOfProvider(reference, found.provider)) return found;
  // After a logout from Anthropic, "anthropic/x" must not turn into a router's model with that id.
  return all().some((model) => `${model.provider}/${model.id}` === reference) ? undefined : found;
}
