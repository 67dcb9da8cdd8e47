import { EMPTY_STREAK, isBlockReason, UNUSED_STREAK } from "../../machines/suggestion-rules.ts";
import type { Fallback, SkipReason } from "../../machines/suggestion-types.ts";
import type { Role } from "../config/schema.ts";

/** Why a call is not made, or gives nothing: the cause and its remedy, in lower case and with no final stop. */
const REASONS: Record<SkipReason, string> = {
  off: "switched off. /suggester on switches it on",
  rival:
    "another suggester, such as pi-prompt-suggester, is loaded too, so this one is paused. Remove one with pi remove, then /reload",
  no_model: "pi has no model. Choose one with /login or /model",
  model_missing:
    "the chosen model is not available, and no other is used in its place. /suggester model set {role} picks one",
  copilot:
    "GitHub Copilot bills the {role}'s tokens to your AI credits (on a legacy annual plan, each request as a premium request). /suggester model set {role} session-default allows that",
  budget:
    "this session's budget is spent; local completion goes on. /suggester config set budget.sessionUsd (budget.sessionTokens for a model with no price) raises it",
  daily_budget:
    "today's budget for all your windows is spent, so requests resume tomorrow; local completion goes on. /suggester config set user budget.dailyUsd (budget.dailyTokens for a model with no price) raises it",
  rate_limit: "the provider's rate limit was hit, so requests back off. /suggester on ends the wait",
  auth: "the provider refused the credentials, so requests are paused. Change the model or the config, or /login and then /suggester on",
  no_credit:
    "the account has no credit left, or its plan has reached a usage limit. /suggester on tries again, and /suggester model set {role} picks another model",
  moderation:
    "the provider's content filter refused the request. If that keeps happening, /suggester model set {role} picks another model",
  overflow:
    "the request did not fit the model's context window. /suggester model set {role} picks a model with a larger one",
  cut_off:
    "the reply was cut off at the output limit, so the next request allows more. If that keeps happening, /suggester model set {role} picks another model",
  thinking_only:
    "the model's reply was all thinking and no answer, so the next request allows more. If that keeps happening, /suggester model set {role} picks a model that thinks less",
  timeout: "the request timed out. /suggester model set {role} picks a faster model",
  aborted: "the request was cancelled",
  provider: "the provider's request failed, so requests back off. /suggester trace {chart} shows the error",
  internal: "pi-suggester itself hit an error. /suggester doctor shows it, in a form fit for a bug report",
  editor: "no editor was found that can show a ghost, so no request is made. /suggester doctor says more",
  unwatched:
    "this pi does not show what other extensions mask, so no suggestion is requested; local completion goes on. Update pi-suggester",
  busy: "pi had more work queued. The next finished turn gets one",
  no_turn: "none is stored for this point of the conversation. The next finished turn gets one",
  working: "the agent has not finished",
  shell: "you ran a command after the last turn. The next finished turn gets one",
  backoff: "backing off after provider errors. /suggester on tries again at the next turn",
  paced_empty: `asking less often after ${EMPTY_STREAK} empty replies in a row. /suggester on restores the rate`,
  paced_unused: `asking less often after ${UNUSED_STREAK} unused suggestions in a row. Accepting one, or /suggester on, restores the rate`,
  abstained: "the model had no suggestion. /suggester instruction set can guide it",
  filtered: "the reply held only forgotten text, or nothing that a user would type. /suggester why shows the rest",
  low_confidence:
    "the model's best guess was too unlikely. The list shows it, and /suggester config set suggestion.minConfidence lowers the bar",
  risky: "the model's guess was destructive or outward-facing, and you have not asked for that kind of thing",
};

/** The same in a few words, for the editor. */
const BRIEF: Partial<Record<SkipReason, string>> = {
  off: "switched off",
  no_model: "no model",
  model_missing: "model not available",
  copilot: "Copilot not allowed yet",
  budget: "budget spent",
  daily_budget: "today's budget spent",
  rate_limit: "rate limit",
  auth: "credentials refused",
  no_credit: "no credit",
  timeout: "timed out",
  unwatched: "not with this pi",
  backoff: "wait a moment",
};

export function explainReason(reason: SkipReason, role: Role = "suggester"): string {
  return REASONS[reason].replaceAll("{role}", role).replace("{chart}", role === "seeder" ? "reseed" : "suggestion");
}

export function briefReason(reason: SkipReason): string {
  return `${BRIEF[reason] ?? "request failed"} (/suggester why)`;
}

/** Whether it lasts until the user acts, so that a notice tells of it, once. */
export function isLasting(reason: SkipReason): boolean {
  return isBlockReason(reason)
    ? reason !== "off" && reason !== "no_model"
    : reason === "auth" || reason === "no_credit";
}

/** Why a turn that asked for the transcript got the compact request. */
export const FALLBACKS: Record<Fallback, string> = {
  rollout: "the turn is outside suggestion.transcriptRolloutPercent",
  no_context: "there is no conversation to send",
  other_model: "the suggester's model is not the conversation's",
  context_percent: "context use is above suggestion.transcriptMaxContextPercent",
  too_many_messages: "the branch is over suggestion.transcriptMaxMessages",
  too_many_chars: "the branch is over suggestion.transcriptMaxChars",
  cache_misses:
    "two transcript requests in a row missed the cache, so they are stopped for this model. /suggester on tries again",
  cache_cold: "the provider's cache is probably cold",
  too_dear: "it would cost more than suggestion.transcriptMaxUsd",
  reconstruction: "the conversation could not be rebuilt",
  tool_call: "the model answered with a tool call",
  overflow: "the conversation did not fit the model's context window",
  cut_off: "the reply to the transcript request was cut off",
  thinking_only: "the reply to the transcript request was all thinking",
  internal: "pi-suggester hit an error of its own",
  timeout: "the transcript request timed out",
  provider: "the transcript request failed",
};
