import { backOff } from "./chart.ts";
import {
  BLOCK_REASONS,
  type BlockReason,
  type Candidate,
  type Fallback,
  type Limited,
  MENDABLE_FAILURES,
  type Pacing,
  type SkipReason,
  type SuggestionContext,
  type TranscriptFailure,
  type TurnFacts,
} from "./suggestion-types.ts";

export const EMPTY_STREAK = 8;
export const UNUSED_STREAK = 12;
/** Providers keep a cached prefix for five minutes from the start of the request that last used it. */
export const CACHE_WINDOW_MS = 5 * 60_000;
const CACHE_MARGIN_MS = 15_000;
const CACHE_MISS_STREAK = 2;
const PACED_TURNS_SKIPPED = 2;
const BACK_OFF_TURNS = { first: 1, factor: 2, longest: 32 };
const COMPACT_COMMAND =
  "/compact Keep the task overview, current state, important discoveries, next steps and context to preserve";

export const exceeds = ([value, limit]: Limited): boolean => value > limit;
export const isBlockReason = (reason: string): reason is BlockReason => BLOCK_REASONS.some((each) => each === reason);
export const isTranscriptFailure = (failure: string): failure is TranscriptFailure =>
  failure === "reconstruction" || failure === "tool_call";
export const isWorthAFallback = (failure: string): failure is Fallback =>
  isTranscriptFailure(failure) || MENDABLE_FAILURES.some((each) => each === failure);

/** Why the next turn would make no request. After failures in a row, 1, 2, 4, … turns are skipped. */
export function reasonToWait(pacing: Pacing): SkipReason | undefined {
  const { lastFailure, failureStreak, turnsSinceRequest, emptyStreak, unusedStreak } = pacing;
  // An empty account only backs off: a plan's limit resets, and credit is topped up, with no event that we could see.
  if (lastFailure === "auth") return "auth";
  if (turnsSinceRequest < backOff(failureStreak, BACK_OFF_TURNS)) return "backoff";
  if (turnsSinceRequest >= PACED_TURNS_SKIPPED) return undefined;
  if (emptyStreak >= EMPTY_STREAK) return "paced_empty";
  return unusedStreak >= UNUSED_STREAK ? "paced_unused" : undefined;
}

/** Whether a ghost that needs no request may still be shown. */
export function mayShow({ obstacle }: TurnFacts): boolean {
  return obstacle !== "off" && obstacle !== "rival" && obstacle !== "editor" && obstacle !== "busy";
}

/** Which request a turn gets. `fallback` is why it is not the transcript, where that was asked for. */
type Strategy = { kind: "transcript" | "compact"; fallback: Fallback | null };

export function strategyFor(pacing: Pacing, turn: TurnFacts): Strategy {
  const fallback = reasonToFallBack(pacing, turn);
  return { kind: turn.transcript && !fallback ? "transcript" : "compact", fallback };
}

function reasonToFallBack(pacing: Pacing, { transcript, model }: TurnFacts): Fallback | null {
  if (!transcript) return null;
  if (transcript.rollout[0] >= transcript.rollout[1]) return "rollout";
  if (transcript.messages[0] === 0) return "no_context";
  if (!transcript.sameModel) return "other_model";
  if (exceeds(transcript.contextPercent)) return "context_percent";
  if (exceeds(transcript.messages)) return "too_many_messages";
  if (exceeds(transcript.chars)) return "too_many_chars";
  if (keepsMissingCache(pacing, model)) return "cache_misses";
  if ((transcript.cacheAgeMs ?? CACHE_WINDOW_MS) > CACHE_WINDOW_MS - CACHE_MARGIN_MS) return "cache_cold";
  return exceeds(transcript.usd) ? "too_dear" : null;
}

export function keepsMissingCache({ cacheMissStreak }: Pacing, model: string | undefined): boolean {
  return (cacheMissStreak[String(model)] ?? 0) >= CACHE_MISS_STREAK;
}

/** After real work, and never two turns in a row. */
export function shouldCheckCourse({ corrected }: { corrected: boolean }, { work }: TurnFacts): boolean {
  return work !== undefined && work.toolCalls >= 5 && work.edits >= 1 && !corrected;
}

/** `/compact`, once each time the conversation crosses the threshold. */
export function compactionAdvice({ advised, attempt: { turn } }: SuggestionContext): Candidate[] {
  const isDue = turn?.contextTokens && exceeds(turn.contextTokens) && !advised.compaction;
  return isDue ? [{ text: COMPACT_COMMAND, kind: "compaction", risk: "ordinary" }] : [];
}

/** A destructive candidate is shown, marked, only where the user or the agent has raised that kind of thing. */
export function isAllowed({ risk, precedent }: Pick<Candidate, "risk" | "precedent">): boolean {
  return risk !== "destructive" || precedent === true;
}

export function isLikely({ p = 1 }: Pick<Candidate, "p">, minConfidence: number): boolean {
  return p >= minConfidence;
}

export interface Choice {
  shown: Candidate[];
  heldBack: Candidate[];
  skipReason: SkipReason | null;
}

/** Which of the model's candidates are shown. Only the first must be likely: the others wait behind Down. */
export function choose(
  { checkCourse, minConfidence }: { checkCourse: boolean; minConfidence: number },
  candidates: readonly Candidate[],
): Choice {
  const wanted = candidates.filter(({ kind }) => kind !== "correction" || checkCourse);
  const allowed = wanted.filter(isAllowed);
  const correction = allowed.find((each) => each.kind === "correction" && isLikely(each, minConfidence));
  const others = allowed.filter(({ kind }) => kind !== "correction");
  if (correction) return { shown: [correction, ...others], heldBack: [], skipReason: null };
  if (others[0] && isLikely(others[0], minConfidence)) return { shown: others, heldBack: [], skipReason: null };
  const skipReason = !wanted[0] ? "filtered" : isAllowed(wanted[0]) ? "low_confidence" : "risky";
  return { shown: [], heldBack: others, skipReason };
}
