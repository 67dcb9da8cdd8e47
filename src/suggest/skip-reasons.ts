import { EMPTY_STREAK, UNUSED_STREAK } from "../../machines/suggestion-rules.ts";
import type { Fallback, SkipReason } from "../../machines/suggestion-types.ts";

/** Each cause of silence, with what ends it. */
export const SKIP_REASONS: Record<SkipReason, string> = {
  off: "switched off. /suggester on switches it on",
  rival:
    "another suggester, such as pi-prompt-suggester, is loaded too, so this one stands back. Remove one with pi remove, then /reload",
  editor: "another extension's editor has no room for a ghost. /suggester doctor says more",
  busy: "pi had more work queued. The next finished turn gets one",
  no_model: "pi has no model. Choose one with /login or /model",
  model_missing:
    "the chosen model is not available, and no other is used in its place. /suggester model set suggester picks one",
  copilot:
    "GitHub Copilot may bill each side request as one of yours. /suggester model set suggester picks a model and allows it",
  budget:
    "this session's budget is spent; local completion goes on. /suggester config set budget.sessionUsd (budget.sessionTokens for a model with no price) raises it",
  no_turn: "none is stored for this point of the conversation. The next finished turn gets one",
  working: "the agent has not finished",
  compacting: "pi was compacting. The next finished turn gets one",
  auth: "the provider refused the credentials, so requests are paused. Change the model or the config, or /login and then /suggester on",
  backoff: "backing off after provider errors. /suggester on tries again at the next turn",
  paced_empty: `asking less often after ${EMPTY_STREAK} empty replies in a row. /suggester on restores the rate`,
  paced_unused: `asking less often after ${UNUSED_STREAK} unused suggestions in a row. Accepting one, or /suggester on, restores the rate`,
  abstained: "the model had no suggestion. /suggester instruction set can guide it",
  filtered: "the model's reply held nothing that a user would type. /suggester model set suggester tries another model",
  low_confidence:
    "the model's best guess was too unlikely. /suggester config set suggestion.minConfidence lowers the bar",
  risky: "the model's guess was destructive or outward-facing, and you have not asked for that kind of thing",
  rate_limit: "the provider's rate limit was hit, so requests back off. /suggester on ends the wait",
  timeout: "the request timed out after 30 s. /suggester model set suggester picks a faster model",
  provider: "the provider's request failed, so requests back off. /suggester trace suggestion shows the error",
};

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
  too_dear: "the estimated price is over suggestion.transcriptMaxUsd",
  reconstruction: "the conversation could not be rebuilt",
  tool_call: "the model answered with a tool call",
  timeout: "the transcript request timed out",
  provider: "the transcript request failed",
};
