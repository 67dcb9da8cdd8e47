import { EMPTY_STREAK, UNUSED_STREAK } from "../../machines/suggestion-rules.ts";
import type { Fallback, SkipReason } from "../../machines/suggestion-types.ts";
import type { Role } from "../config/schema.ts";

interface Wording {
  /** The cause and its remedy. It starts in lower case and has no final stop. */
  says: string;
  /** The same in a few words, for the editor. */
  brief?: string;
  /** It lasts until the user acts, so a notice tells of it, once. */
  isLasting?: boolean;
}

/** Every reason for which a call is not made, or gives nothing. */
const REASONS: Record<SkipReason, Wording> = {
  off: { says: "switched off. /suggester on switches it on", brief: "switched off" },
  rival: {
    says: "another suggester, such as pi-prompt-suggester, is loaded too, so this one is paused. Remove one with pi remove, then /reload",
    isLasting: true,
  },
  no_model: { says: "pi has no model. Choose one with /login or /model", brief: "no model" },
  model_missing: {
    says: "the chosen model is not available, and no other is used in its place. /suggester model set {role} picks one",
    brief: "model not available",
    isLasting: true,
  },
  copilot: {
    says: "GitHub Copilot bills the {role}'s tokens to your AI credits (on a legacy annual plan, each request as a premium request). /suggester model set {role} session-default allows that",
    brief: "Copilot not allowed yet",
    isLasting: true,
  },
  budget: {
    says: "this session's budget is spent; local completion goes on. /suggester config set budget.sessionUsd (budget.sessionTokens for a model with no price) raises it",
    brief: "budget spent",
    isLasting: true,
  },
  daily_budget: {
    says: "today's budget for all your windows is spent, so requests resume tomorrow; local completion goes on. /suggester config set user budget.dailyUsd (budget.dailyTokens for a model with no price) raises it",
    brief: "today's budget spent",
    isLasting: true,
  },
  rate_limit: {
    says: "the provider's rate limit was hit, so requests back off. /suggester on ends the wait",
    brief: "rate limit",
  },
  auth: {
    says: "the provider refused the credentials, so requests are paused. Change the model or the config, or /login and then /suggester on",
    brief: "credentials refused",
    isLasting: true,
  },
  no_credit: {
    says: "the account has no credit left, or its plan has reached a usage limit. /suggester on tries again, and /suggester model set {role} picks another model",
    brief: "no credit",
    isLasting: true,
  },
  moderation: {
    says: "the provider's content filter refused the request. If that keeps happening, /suggester model set {role} picks another model",
  },
  overflow: {
    says: "the request did not fit the model's context window. /suggester model set {role} picks a model with a larger one",
  },
  cut_off: {
    says: "the reply was cut off at the output limit, so the next request allows more. If that keeps happening, /suggester model set {role} picks another model",
  },
  thinking_only: {
    says: "the model's reply was all thinking and no answer, so the next request allows more. If that keeps happening, /suggester model set {role} picks a model that thinks less",
  },
  timeout: { says: "the request timed out. /suggester model set {role} picks a faster model", brief: "timed out" },
  aborted: { says: "the request was cancelled" },
  provider: { says: "the provider's request failed, so requests back off. /suggester trace {chart} shows the error" },
  internal: { says: "pi-suggester itself hit an error. /suggester doctor shows it, in a form fit for a bug report" },
  editor: {
    says: "no editor was found that can show a ghost, so no request is made. /suggester doctor says more",
    isLasting: true,
  },
  unwatched: {
    says: "this pi does not show what other extensions mask, so no suggestion is requested; local completion goes on. Update pi-suggester",
    brief: "not with this pi",
    isLasting: true,
  },
  busy: { says: "pi had more work queued. The next finished turn gets one" },
  no_turn: { says: "none is stored for this point of the conversation. The next finished turn gets one" },
  working: { says: "the agent has not finished" },
  shell: { says: "you have run a command since. The ask key gets a new one" },
  backoff: {
    says: "backing off after provider errors. /suggester on tries again at the next turn",
    brief: "wait a moment",
  },
  paced_empty: {
    says: `asking less often after ${EMPTY_STREAK} empty replies in a row. /suggester on restores the rate`,
  },
  paced_unused: {
    says: `asking less often after ${UNUSED_STREAK} unused suggestions in a row. Accepting one, or /suggester on, restores the rate`,
  },
  abstained: { says: "the model had no suggestion. /suggester instruction set can guide it" },
  filtered: {
    says: "the reply held only forgotten text, or nothing that a user would type. /suggester why shows the rest",
  },
  low_confidence: {
    says: "the model's best guess was too unlikely. Down shows it, and /suggester config set suggestion.minConfidence lowers the bar",
  },
  risky: { says: "the model's guess was destructive or outward-facing, and you have not asked for that kind of thing" },
};

export function explainReason(reason: SkipReason, role: Role = "suggester"): string {
  return REASONS[reason].says
    .replaceAll("{role}", role)
    .replace("{chart}", role === "seeder" ? "reseed" : "suggestion");
}

export function briefReason(reason: SkipReason): string {
  return `${REASONS[reason].brief ?? "request failed"} (/suggester why)`;
}

export function isLasting(reason: SkipReason): boolean {
  return REASONS[reason].isLasting === true;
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
