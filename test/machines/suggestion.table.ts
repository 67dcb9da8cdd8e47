// The suggestion chart's specification: whether a turn gets a request, which one, and what becomes of the reply.
import { ANY, all, always, NO_JOB, not, SAME_JOB, STAY, set } from "./table.ts";

const NOTHING_OFFERED = { offer: null, heldBack: [], dismissed: false, via: null, wasInterrupted: false };
const NO_PAUSE = { failures: 0, lastFailure: null, empties: 0, unused: 0, cacheMisses: {} };

const initial = {
  state: "idle",
  ...NOTHING_OFFERED,
  ...NO_PAUSE,
  reason: "no_turn",
  run: "",
  turn: null,
  fallback: null,
  toCompare: null,
  turnsSkipped: 0,
  asksForCorrection: false,
  gotCorrection: false,
  gotCompact: false,
};

// After a turn

const obstacleIs =
  (...obstacles) =>
  (_, { turn }) =>
    obstacles.includes(turn.obstacle);
const noGhostIsWanted = obstacleIs("off", "rival", "editor", "busy");
const noModelMayBeCalled = obstacleIs("unwatched", "no_model", "model_missing", "copilot", "budget", "daily_budget");
const endedInErrorOrAbort = (_, { turn }) => turn.resume !== undefined;

const beginTurn = (_, { run }) => ({ ...NOTHING_OFFERED, run, reason: null, fallback: null });
const takeTurnUpAgain = (facts) => beginTurn(facts, { run: `${facts.run}+` });
const noteTurn = ({ gotCorrection, gotCompact }, { turn }) => ({
  turn,
  asksForCorrection: turn.work?.toolCalls >= 5 && turn.work.edits > 0 && !gotCorrection,
  gotCorrection: false,
  gotCompact: gotCompact && (turn.contextTokens === undefined || isOver(turn.contextTokens)),
});
const skipTurn = (facts, event) => ({
  ...noteTurn(facts, event),
  reason: event.turn.obstacle ?? pauseOf(facts),
  turnsSkipped: facts.turnsSkipped + 1,
});
const request = (fallback) => (facts, event) => ({ ...noteTurn(facts, event), fallback, turnsSkipped: 0 });

// Pauses

const TURNS_SKIPPED_AFTER_FAILURES = [0, 1, 2, 4, 8, 16, 32];
const PAUSES = Object.entries({
  auth: ({ lastFailure }) => lastFailure === "auth",
  backoff: ({ failures, turnsSkipped }) => turnsSkipped < (TURNS_SKIPPED_AFTER_FAILURES[failures] ?? 32),
  paced_empty: ({ empties, turnsSkipped }) => empties >= 8 && turnsSkipped < 2,
  paced_unused: ({ unused, turnsSkipped }) => unused >= 12 && turnsSkipped < 2,
});
const pauseOf = (facts) => PAUSES.find(([, holds]) => holds(facts))?.[0];
const makesNoRequest = (facts, event) => noModelMayBeCalled(facts, event) || pauseOf(facts) !== undefined;

const failureIs =
  (...failures) =>
  (_, { failure }) =>
    failures.includes(failure);
export const NOT_SENT = [
  "off",
  "rival",
  "editor",
  "unwatched",
  "no_model",
  "model_missing",
  "copilot",
  "budget",
  "daily_budget",
];
const wasNotSent = failureIs(...NOT_SENT);
const wouldFailAlike = failureIs("auth", "no_credit", "rate_limit", "moderation", "aborted");
const ranOutOfRoom = failureIs("cut_off", "thinking_only");
const hasFailures = ({ failures }) => failures > 0;

const endFailures = set({ failures: 0, lastFailure: null });
const countEmpty = ({ empties }) => ({ empties: empties + 1 });
const countAccepted = set({ empties: 0, unused: 0 });
const countUnused = ({ unused }) => ({ unused: unused + 1 });
const compared = set({ toCompare: null });

function takeFailure(facts, event) {
  const reason = failureIs("reconstruction", "tool_call")(facts, event) ? "internal" : event.failure;
  if (wasNotSent(facts, event)) return { reason };
  if (ranOutOfRoom(facts, event)) return { reason, ...endFailures(), ...countEmpty(facts) };
  return { reason, failures: facts.failures + 1, lastFailure: reason };
}

/** Only the result of a transcript request says how much was read from the cache. */
function countCache({ turn, cacheMisses }, { cacheRead }) {
  if (cacheRead === undefined || !turn.transcript) return {};
  const missed = cacheRead * 2 < turn.transcript.promptTokens;
  return { cacheMisses: { ...cacheMisses, [turn.model]: missed ? (cacheMisses[turn.model] ?? 0) + 1 : 0 } };
}

// Why a turn that asks for the transcript gets the compact request

const isOver = ([value, limit]) => value > limit;
const asksForTranscript = (_, { turn }) => turn.transcript !== undefined;
const GUARDRAILS = Object.entries({
  rollout: ({ rollout: [bucket, percent] }) => !(bucket < percent),
  no_context: ({ messages: [count] }) => count === 0,
  other_model: ({ sameModel }) => !sameModel,
  context_percent: ({ contextPercent }) => isOver(contextPercent),
  too_many_messages: ({ messages }) => isOver(messages),
  too_many_chars: ({ chars }) => isOver(chars),
  cache_misses: (_, missesOfThisModel) => missesOfThisModel >= 2,
  cache_cold: ({ cacheAgeMs }) => cacheAgeMs === undefined || cacheAgeMs > (4 * 60 + 45) * 1000,
  too_dear: ({ usd }) => isOver(usd),
}).map(([reason, holds]) => [reason, ({ cacheMisses }, { turn }) => holds(turn.transcript, cacheMisses[turn.model])]);
const fallBack = (_, { failure }) => ({ fallback: failure });

// What is shown

const isRisky = ({ risk, precedent }) => risk === "destructive" && !precedent;
const isCorrection = ({ kind }) => kind === "correction";
const reachesConfidence = ({ turn }, { p }) => p === undefined || p >= turn.minConfidence;
const askedFor = (facts, { candidates }) => candidates.filter((each) => facts.asksForCorrection || !isCorrection(each));
const promptsOf = (_, { candidates }) => candidates.filter((each) => !isRisky(each) && !isCorrection(each));
const correctionOf = (facts, event) =>
  askedFor(facts, event).find((each) => isCorrection(each) && !isRisky(each) && reachesConfidence(facts, each));
const firstIsLikely = (facts, event) =>
  promptsOf(facts, event)
    .slice(0, 1)
    .some((first) => reachesConfidence(facts, first));
const compactIsDue = (facts, { turn = facts.turn }) =>
  turn.contextTokens !== undefined && isOver(turn.contextTokens) && !facts.gotCompact;

const textsOf = (candidates) => candidates.map(({ text }) => text);
const append = ({ offer, run, turn }, texts) => ({
  offer: offer ? { ...offer, texts: [...offer.texts, ...texts] } : { run, leaf: turn.leaf, texts, seen: false },
});
const addCompact = (facts) => (compactIsDue(facts, {}) ? { ...append(facts, ["/compact"]), gotCompact: true } : {});
const offerContinue = (facts, { turn }) => append(facts, textsOf(turn.resume));
const offerCorrection = (facts, event) => ({
  ...append(facts, [correctionOf(facts, event).text]),
  gotCorrection: true,
});
const offerPrompts = (facts, event) => ({ ...append(facts, textsOf(promptsOf(facts, event))), empties: 0 });
const takeReply = (facts, event) => ({ ...endFailures(), ...countCache(facts, event) });

function holdBack(facts, event) {
  const [first] = askedFor(facts, event);
  const noPrompt = event.abstained ? "abstained" : "filtered";
  const reason = first === undefined ? noPrompt : isRisky(first) ? "risky" : "low_confidence";
  return { reason, heldBack: textsOf(promptsOf(facts, event)), ...countEmpty(facts) };
}

// What becomes of a suggestion

const hasStoredOffer = (_, { offer }) => offer !== undefined;
const hasHidden = ({ heldBack, dismissed, offer }) => heldBack.length > 0 || (dismissed && offer !== null);
const isThisOffer = ({ offer, dismissed }, { leaf }) => offer.leaf === leaf && !dismissed;
const isWorking = ({ reason }) => reason === "working";
const wasInterrupted = (facts) => facts.wasInterrupted;
const wasAccepted = (_, { accepted }) => accepted;
const wasSeen = (_, { seen }) => seen;

const withdraw = (reason) => set({ ...NOTHING_OFFERED, reason });
const restore = (_, { offer, dismissed }) => ({
  ...NOTHING_OFFERED,
  offer: offer ? { run: offer.run, leaf: offer.leaf, texts: textsOf(offer.candidates), seen: offer.seen } : null,
  dismissed: dismissed === true,
  reason: offer ? null : "no_turn",
});
const doubtRefusal = (_, { restarted }) => (restarted ? { lastFailure: null } : {});
const keepToCompare = ({ offer, via }) => ({ toCompare: offer && { texts: offer.texts, via } });
const reveal = (facts) => ({ ...append(facts, facts.heldBack), heldBack: [], dismissed: false, reason: null });
const markSeen = ({ offer }) => ({ offer: { ...offer, seen: true } });
const markAccepted = (_, { via }) => ({ via });
const dismiss = set({ dismissed: true });

const ON = ["idle", "eligible", "generating", "offered", "compacting"];
const UNDER_WAY = ["eligible", "generating"];
const OFFERED = "offered.hidden";
const COMPACT = "generating.compact";
const TRANSCRIPT = "generating.transcript";

const rows = [
  // After a turn
  [ON, "TURN_ENDED", always, "eligible", "settle", beginTurn],
  ["eligible", "SETTLED", noGhostIsWanted, "idle", NO_JOB, skipTurn],
  ["eligible", "SETTLED", endedInErrorOrAbort, OFFERED, NO_JOB, noteTurn, offerContinue, addCompact],
  ["eligible", "SETTLED", all(makesNoRequest, compactIsDue), OFFERED, NO_JOB, skipTurn, addCompact],
  ["eligible", "SETTLED", noModelMayBeCalled, "idle", NO_JOB, skipTurn],
  ...PAUSES.map(([, isPaused]) => ["eligible", "SETTLED", isPaused, "idle", NO_JOB, skipTurn]),
  ["eligible", "SETTLED", not(asksForTranscript), COMPACT, "compact", request(null)],
  ...GUARDRAILS.map(([reason, holds]) => ["eligible", "SETTLED", holds, COMPACT, "compact", request(reason)]),
  ["eligible", "SETTLED", always, TRANSCRIPT, "transcript", request(null)],
  ["eligible", "FAILED", always, "idle", NO_JOB, set({ reason: "internal" })],

  // The request's result
  ["generating", "REPLIED", correctionOf, OFFERED, NO_JOB, takeReply, offerCorrection, offerPrompts, addCompact],
  ["generating", "REPLIED", firstIsLikely, OFFERED, NO_JOB, takeReply, offerPrompts, addCompact],
  ["generating", "REPLIED", compactIsDue, OFFERED, NO_JOB, takeReply, holdBack, addCompact],
  ["generating", "REPLIED", always, "idle", NO_JOB, takeReply, holdBack],
  [TRANSCRIPT, "FAILED", all(not(wouldFailAlike), not(wasNotSent)), COMPACT, "compact", fallBack, countCache],
  ["generating", "FAILED", compactIsDue, OFFERED, NO_JOB, takeFailure, addCompact],
  ["generating", "FAILED", always, "idle", NO_JOB, takeFailure],

  // What becomes of a suggestion
  ["offered.hidden", "SHOWN", isThisOffer, "offered.rendered", NO_JOB, markSeen],
  ["offered.rendered", "HIDDEN", always, "offered.hidden", NO_JOB],
  ["offered", "ACCEPTED", always, STAY, NO_JOB, markAccepted, countAccepted],
  ["idle", "REVEALED", hasHidden, OFFERED, NO_JOB, reveal],
  ["offered", "REVEALED", hasHidden, STAY, NO_JOB, reveal],
  ["offered", "DISMISSED", always, "offered.hidden", NO_JOB, dismiss],
  [["idle", ...UNDER_WAY], "DISMISSED", always, "idle", NO_JOB, dismiss],
  [ON, "PROMPTED", always, "idle", NO_JOB, keepToCompare, withdraw("working")],
  ["offered", "COMMAND_SENT", always, "idle", NO_JOB, keepToCompare, withdraw("no_turn")],
  [ON, "AGENT_STARTED", not(isWorking), "idle", NO_JOB, withdraw("working")],
  [ON, "BRANCH_OPENED", hasStoredOffer, OFFERED, NO_JOB, restore, doubtRefusal],
  [ON, "BRANCH_OPENED", always, "idle", NO_JOB, restore, doubtRefusal],
  [ON, "SHELL_STARTED", not(isWorking), "idle", NO_JOB, withdraw("shell")],
  [ON, "FORGOTTEN", always, "idle", NO_JOB, withdraw("no_turn"), compared],
  ["off", "FORGOTTEN", always, STAY, NO_JOB, withdraw("no_turn"), compared],

  // A compaction
  [UNDER_WAY, "COMPACTING", always, "compacting", NO_JOB, set({ wasInterrupted: true })],
  [["idle", "offered"], "COMPACTING", always, "compacting", NO_JOB, withdraw(null)],
  ["compacting", "COMPACTED", wasInterrupted, "eligible", "settle", takeTurnUpAgain],
  ["compacting", "COMPACTED", hasStoredOffer, OFFERED, NO_JOB, restore],
  ["compacting", "COMPACTED", always, "idle", NO_JOB, restore],

  // The switch
  [ON, "SWITCHED_OFF", always, "off", NO_JOB, withdraw(null)],
  ["off", "SWITCHED_ON", hasStoredOffer, OFFERED, NO_JOB, restore],
  ["off", "SWITCHED_ON", always, "idle", NO_JOB, restore],

  // What starts and ends a pause
  [ANY, "STEERED", wasAccepted, STAY, SAME_JOB, compared, countAccepted],
  [ANY, "STEERED", wasSeen, STAY, SAME_JOB, compared, countUnused],
  [ANY, "STEERED", always, STAY, SAME_JOB, compared],
  [ANY, "SETTINGS_CHANGED", hasFailures, STAY, SAME_JOB, endFailures],
  [ANY, "RETRY_REQUESTED", always, STAY, SAME_JOB, set({ ...NO_PAUSE, turnsSkipped: 0 })],
];

const visible = (facts) => ({
  ...facts,
  pause: pauseOf(facts),
  asksForCorrection: facts.state.startsWith("generating") && facts.asksForCorrection,
});

export const table = { name: "suggestion", initial, rows, visible };
