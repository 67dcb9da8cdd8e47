import { EMPTY_STREAK, UNUSED_STREAK } from "../../machines/suggestion-rules.ts";
import type { Fallback, SkipReason } from "../../machines/suggestion-types.ts";
import { explainFailure, type Failure } from "./call.ts";

/** Why there is no suggestion, and what ends that. */
export function explainSkip(reason: SkipReason): string {
  return reason in SKIPS ? SKIPS[reason as keyof typeof SKIPS] : explainFailure(reason as Failure);
}

/** The same in a few words, for the editor. */
export function briefly(reason: SkipReason): string {
  const words: Partial<Record<SkipReason, string>> = {
    off: "switched off",
    no_model: "no model",
    model_missing: "model not available",
    copilot: "Copilot not allowed yet",
    budget: "budget spent",
    daily_budget: "today's budget spent",
    auth: "credentials refused",
    no_credit: "no credit",
    rate_limit: "rate limit",
    backoff: "wait a moment",
    timeout: "timed out",
  };
  return `${words[reason] ?? "request failed"} (/suggester why)`;
}

const SKIPS: Record<Exclude<SkipReason, Failure>, string> = {
  editor: "another extension's editor has no room for a ghost. /suggester doctor says more",
  busy: "pi had more work queued. The next finished turn gets one",
  no_turn: "none is stored for this point of the conversation. The next finished turn gets one",
  working: "the agent has not finished",
  backoff: "backing off after provider errors. /suggester on tries again at the next turn",
  paced_empty: `asking less often after ${EMPTY_STREAK} empty replies in a row. /suggester on restores the rate`,
  paced_unused: `asking less often after ${UNUSED_STREAK} unused suggestions in a row. Accepting one, or /suggester on, restores the rate`,
  abstained: "the model had no suggestion. /suggester instruction set can guide it",
  filtered: "the model's reply held nothing that a user would type. /suggester model set suggester tries another model",
  low_confidence:
    "the model's best guess was too unlikely. Down shows it, and /suggester config set suggestion.minConfidence lowers the bar",
  risky: "the model's guess was destructive or outward-facing, and you have not asked for that kind of thing",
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
