import * as rules from "./suggestion-rules.ts";
import type { Candidate, EventOf, Pacing, SkipReason, StoredOffer, SuggestionContext } from "./suggestion-types.ts";

// How each event changes the suggestion chart's context.

type Context = SuggestionContext;

export const FULL_RATE: Pacing = {
  turnsSinceRequest: 0,
  failureStreak: 0,
  lastFailure: null,
  emptyStreak: 0,
  unusedStreak: 0,
  cacheMissStreak: {},
};

export function withdraw(context: Context, skipReason: SkipReason | null): Context {
  const nothingOffered = { offer: null, heldBack: [], dismissed: false, via: null };
  return { ...context, ...nothingOffered, retryAfterCompaction: false, skipReason };
}

export function restore(context: Context, { offer, dismissed = false }: StoredOffer): Context {
  return { ...withdraw(context, offer ? null : "no_turn"), offer: offer ?? null, dismissed };
}

export function openBranch(context: Context, event: EventOf<"BRANCH_OPENED">): Context {
  // The credentials may have been fixed while pi was closed.
  return withPacing(restore(context, event), event.restarted ? { lastFailure: null } : {});
}

export function submit(context: Context, skipReason: SkipReason): Context {
  const { offer, via } = context;
  return { ...withdraw(context, skipReason), uncompared: offer && { offer, via } };
}

export function countUse(context: Context, { accepted, seen }: EventOf<"STEERED">): Context {
  const change = accepted
    ? { emptyStreak: 0, unusedStreak: 0 }
    : { unusedStreak: context.pacing.unusedStreak + Number(seen) };
  return { ...withPacing(context, change), uncompared: null };
}

export function accept(context: Context, { via }: EventOf<"ACCEPTED">): Context {
  return { ...withPacing(context, { emptyStreak: 0, unusedStreak: 0 }), via };
}

export function beginAttempt(context: Context, run: string): Context {
  const attempt = { number: context.attempt.number + 1, run, turn: null, checkCourse: false, fallback: null };
  return { ...withdraw(context, null), attempt };
}

/** Offers `continue` after a turn that was cut short, skips the turn, or prepares its request. */
export function settle(before: Context, { turn }: EventOf<"SETTLED">): Context {
  const isBelowThreshold = turn.contextTokens !== undefined && !rules.exceeds(turn.contextTokens);
  const checkCourse = rules.shouldCheckCourse({ corrected: before.advised.correction }, turn);
  const context: Context = {
    ...before,
    attempt: { ...before.attempt, turn, checkCourse },
    advised: { correction: false, compaction: before.advised.compaction && !isBelowThreshold },
  };
  if (turn.resume && rules.mayShow(turn)) return offer(context, turn.resume, null);
  const skipReason = turn.obstacle ?? rules.reasonToWait(context.pacing);
  if (skipReason)
    return withPacing(offer(context, [], skipReason), { turnsSinceRequest: before.pacing.turnsSinceRequest + 1 });
  const attempt = { ...context.attempt, fallback: rules.strategyFor(context.pacing, turn).fallback };
  return withPacing({ ...context, attempt }, { turnsSinceRequest: 0 });
}

export function takeReply(context: Context, { candidates, abstained, cacheRead }: EventOf<"REPLIED">): Context {
  const { checkCourse, turn } = context.attempt;
  const { shown, heldBack, skipReason } = rules.choose(
    { checkCourse, minConfidence: turn?.minConfidence ?? 0 },
    candidates,
  );
  const emptyStreak = shown.length === 0 ? context.pacing.emptyStreak + 1 : 0;
  return {
    ...offer(context, shown, abstained && skipReason === "filtered" ? "abstained" : skipReason),
    heldBack,
    pacing: { ...countCacheMiss(context, cacheRead), failureStreak: 0, lastFailure: null, emptyStreak },
  };
}

export function fallBack(context: Context, { failure, cacheRead }: EventOf<"FAILED">): Context {
  const attempt = { ...context.attempt, fallback: rules.isWorthAFallback(failure) ? failure : null };
  return { ...context, attempt, pacing: countCacheMiss(context, cacheRead) };
}

export function takeFailure(context: Context, event: EventOf<"FAILED">): Context {
  const failure = rules.isTranscriptFailure(event.failure) ? "internal" : event.failure;
  const failed = offer(context, [], failure);
  // Nothing was sent, so there is nothing to back off from.
  if (rules.isBlockReason(failure)) return failed;
  // The provider did reply, and the next request leaves more room.
  if (failure === "cut_off" || failure === "thinking_only")
    return withPacing(failed, { failureStreak: 0, lastFailure: null, emptyStreak: context.pacing.emptyStreak + 1 });
  return withPacing(failed, { failureStreak: context.pacing.failureStreak + 1, lastFailure: failure });
}

export function reveal(context: Context): Context {
  const { offer, heldBack, attempt } = context;
  const candidates = [...(offer?.candidates ?? []), ...heldBack];
  const revealed = { run: attempt.run, leaf: String(attempt.turn?.leaf), seen: false, ...offer, candidates };
  return { ...context, offer: revealed, heldBack: [], dismissed: false, skipReason: null };
}

export function forget(context: Context): Context {
  return { ...withdraw(context, "no_turn"), uncompared: null, attempt: { ...context.attempt, turn: null } };
}

export function withPacing(context: Context, change: Partial<Pacing>): Context {
  return { ...context, pacing: { ...context.pacing, ...change } };
}

/** A transcript request missed when it read under half of the conversation from the cache. */
function countCacheMiss({ pacing, attempt: { turn } }: Context, cacheRead: number | undefined): Pacing {
  if (cacheRead === undefined || !turn?.transcript) return pacing;
  const model = String(turn.model);
  const streak = cacheRead < turn.transcript.promptTokens / 2 ? (pacing.cacheMissStreak[model] ?? 0) + 1 : 0;
  return { ...pacing, cacheMissStreak: { ...pacing.cacheMissStreak, [model]: streak } };
}

/** Offers the candidates, then `/compact` where it is due. With neither, only the reason is recorded. */
function offer(context: Context, candidates: Candidate[], skipReason: SkipReason | null): Context {
  const { run, turn } = context.attempt;
  const advice = rules.compactionAdvice(context);
  if (!turn || !rules.mayShow(turn) || candidates.length + advice.length === 0) return { ...context, skipReason };
  return {
    ...context,
    skipReason,
    offer: { run, leaf: turn.leaf, candidates: [...candidates, ...advice], seen: false },
    advised: {
      correction: candidates[0]?.kind === "correction",
      compaction: context.advised.compaction || advice.length > 0,
    },
  };
}
