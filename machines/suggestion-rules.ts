import type { Candidate, Fallback, Limited, SkipReason, SuggestionContext, TurnFacts } from "./suggestion-types.ts";

export const EMPTY_STREAK = 8;
export const UNUSED_STREAK = 12;
export const CACHE_MISS_STREAK = 2;
/** Providers keep a cached prefix for five minutes from the start of the request that last used it. */
export const CACHE_WINDOW_MS = 5 * 60_000;
const CACHE_MARGIN_MS = 15_000;
const PACED_REST = 2;
const LONGEST_BACKOFF = 32;
const HINTED_GHOSTS = 3;

const COMPACTION: Candidate = {
  text: "/compact Keep the task overview, current state, important discoveries, next steps and context to preserve",
  kind: "compaction",
  risk: "ordinary",
};

const exceeds = ([value, limit]: Limited): boolean => value > limit;

/** Turns still to sit out after provider errors: 1, 2, 4, … */
export function backoffLeft({ failures, rested }: SuggestionContext): number {
  return failures === 0 ? 0 : Math.max(0, Math.min(2 ** (failures - 1), LONGEST_BACKOFF) - rested);
}

export function reasonNotToAsk(context: SuggestionContext, turn: TurnFacts): SkipReason | undefined {
  if (turn.obstacle) return turn.obstacle;
  if (context.authPaused) return "auth";
  if (backoffLeft(context) > 0) return "backoff";
  if (context.rested >= PACED_REST) return undefined;
  if (context.empties >= EMPTY_STREAK) return "paced_empty";
  return context.unused >= UNUSED_STREAK ? "paced_unused" : undefined;
}

/** Whether a ghost that needs no request may still be shown. */
export function mayShow({ obstacle }: TurnFacts): boolean {
  return obstacle !== "off" && obstacle !== "rival" && obstacle !== "editor" && obstacle !== "busy";
}

export function reasonToFallBack(context: SuggestionContext, { transcript, model }: TurnFacts): Fallback | undefined {
  if (!transcript) return undefined;
  if (transcript.rollout[0] >= transcript.rollout[1]) return "rollout";
  if (transcript.messages[0] === 0) return "no_context";
  if (!transcript.sameModel) return "other_model";
  if (exceeds(transcript.contextPercent)) return "context_percent";
  if (exceeds(transcript.messages)) return "too_many_messages";
  if (exceeds(transcript.chars)) return "too_many_chars";
  if ((context.misses[model ?? ""] ?? 0) >= CACHE_MISS_STREAK) return "cache_misses";
  if ((transcript.cacheAgeMs ?? CACHE_WINDOW_MS) > CACHE_WINDOW_MS - CACHE_MARGIN_MS) return "cache_cold";
  return exceeds(transcript.usd) ? "too_dear" : undefined;
}

export function countMiss({ misses, turn }: SuggestionContext, cacheRead: number | undefined): Record<string, number> {
  if (cacheRead === undefined || !turn?.transcript || !turn.model) return misses;
  const missed = cacheRead < turn.transcript.promptTokens / 2;
  return { ...misses, [turn.model]: missed ? (misses[turn.model] ?? 0) + 1 : 0 };
}

export function shouldCheckCourse({ corrected }: Pick<SuggestionContext, "corrected">, { work }: TurnFacts): boolean {
  return work !== undefined && work.toolCalls >= 5 && work.edits >= 1 && !corrected;
}

/** `/compact`, once each time the conversation crosses the threshold. */
export function compactionAdvice({ compactionOffered }: SuggestionContext, turn: TurnFacts | null): Candidate[] {
  return turn?.contextTokens && exceeds(turn.contextTokens) && !compactionOffered ? [COMPACTION] : [];
}

export function isBelowThreshold({ contextTokens }: TurnFacts): boolean {
  return contextTokens !== undefined && !exceeds(contextTokens);
}

/** Which of the model's candidates are safe, which are shown, and why none is. */
export function choose(
  { checkCourse, minConfidence }: { checkCourse: boolean; minConfidence: number },
  candidates: Candidate[],
): { safe: Candidate[]; shown: Candidate[]; silence: SkipReason | null } {
  const wanted = candidates.filter(({ kind }) => kind !== "correction" || checkCourse);
  const safe = wanted.filter(({ risk, precedent }) => risk !== "destructive" || precedent);
  const likely = (candidate: Candidate | undefined) => candidate !== undefined && (candidate.p ?? 1) >= minConfidence;
  const correction = safe.find((candidate) => candidate.kind === "correction" && likely(candidate));
  const others = safe.filter(({ kind }) => kind !== "correction");
  if (correction) return { safe, shown: [correction, ...others], silence: null };
  if (likely(others[0])) return { safe, shown: others, silence: null };
  if (wanted.length === 0) return { safe, shown: [], silence: "filtered" };
  return { safe, shown: [], silence: safe.includes(wanted[0] as Candidate) ? "low_confidence" : "risky" };
}

export function wantsHint({ ghostsSeen, offer }: SuggestionContext): boolean {
  return ghostsSeen - (offer?.seen ? 1 : 0) < HINTED_GHOSTS;
}
