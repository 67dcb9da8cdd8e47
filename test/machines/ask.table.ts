// The ask chart's specification: when a draft is sent to be finished, and what becomes of the reply.
import { ANY, all, always, NO_JOB, SAME_JOB, STAY, set } from "./table.ts";

const initial = {
  state: "idle",
  trigger: "key",
  offered: [],
  reason: null,
  asks: 0,
  failures: 0,
  failedAt: 0,
  shown: 0,
  accepted: 0,
};

const SECONDS_AFTER_FAILURES = [0, 2, 8, 32, 128];
const isTooSoon = ({ failures, failedAt }, { at }) =>
  failures > 0 && at - failedAt < (SECONDS_AFTER_FAILURES[failures] ?? 5 * 60) * 1000;

/** Why the key is refused. */
const REFUSALS = [
  (_, { blockedBy }) => blockedBy,
  (_, { waitReason }) => waitReason === "auth" && "auth",
  (_, { waitReason, lastFailure }) => waitReason === "backoff" && lastFailure === "rate_limit" && "rate_limit",
  (facts, event) => isTooSoon(facts, event) && "backoff",
];

const isSameDraft = (_, { isRepeat }) => isRepeat;
const isWanted = (_, event) => event.isWanted;
const nothingIsPaused = (facts, event) => !event.blockedBy && !event.waitReason && !isTooSoon(facts, event);
const hasThreeWords = (_, { words }) => words >= 3;
const hasAskedForDraft = ({ asks }) => asks > 0;
const hasAsksLeft = ({ asks }) => asks < 3;
const pauseMayAsk = all(isWanted, hasThreeWords, hasAsksLeft, nothingIsPaused);
const hasFailures = ({ failures }) => failures > 0;
const wasNotSent = (_, { failure }) =>
  ["off", "rival", "editor", "unwatched", "no_model", "model_missing", "copilot", "budget", "daily_budget"].includes(
    failure,
  );

/** The positions of the candidates that are offered. */
function usable({ trigger }, { replies, minConfidence }) {
  const isUsable = ({ fits, risk, precedent, p }) =>
    fits && (risk !== "destructive" || precedent) && (trigger === "key" || p === undefined || p >= minConfidence);
  return [...replies.keys()].filter((position) => isUsable(replies[position]));
}
const hasUsable = (facts, event) => usable(facts, event).length > 0;
const hasCandidates = (_, { replies }) => replies.length > 0;
const hasAbstained = (_, { abstained }) => abstained;
const noneContinuesDraft = (_, { replies }) => replies.length > 0 && replies.every(({ fits }) => !fits);

const ask = (trigger) => set({ trigger, offered: [], reason: null });
/** The key on an empty editor finishes no draft, so typing may still ask. */
const noMoreAsks = (_, { isEmpty }) => (isEmpty ? {} : { asks: 3 });
const newDraft = set({ asks: 0 });
const byKey = set({ trigger: "key" });
const refuse = (why) => (facts, event) => ({ trigger: "key", reason: why(facts, event) });
const endFailures = set({ failures: 0 });
const offer = (facts, event) => ({ offered: usable(facts, event) });
const sayWhy = (_, { failure }) => ({ reason: failure });
const countFailure = ({ failures }, { at }) => ({ failures: failures + 1, failedAt: at });
const count = (name) => (facts) => ({ [name]: facts[name] + 1 });

const ASKING = ["waiting", "ready", "empty", "failed"];

const rows = [
  // The key
  ["waiting", "KEY_PRESSED", isSameDraft, STAY, SAME_JOB, byKey, noMoreAsks],
  ...REFUSALS.map((why) => [ANY, "KEY_PRESSED", why, "failed", NO_JOB, refuse(why)]),
  [ANY, "KEY_PRESSED", always, "waiting", "ask", ask("key"), noMoreAsks],

  // Without the key
  [ANY, "TYPING_PAUSED", pauseMayAsk, "waiting", "ask", ask("pause"), count("asks")],
  [ANY, "STARTED", all(isWanted, nothingIsPaused), "waiting", "ask", ask("session_start"), newDraft],
  [ANY, "STARTED", always, "idle", NO_JOB, newDraft],

  // The request's result
  ["waiting", "STREAMED", always, STAY, SAME_JOB, offer],
  ["waiting", "REPLIED", hasUsable, "ready.unseen", NO_JOB, offer, endFailures],
  ["waiting", "REPLIED", noneContinuesDraft, "idle", NO_JOB, offer, endFailures],
  ["waiting", "REPLIED", hasCandidates, "empty", NO_JOB, offer, endFailures],
  ["waiting", "REPLIED", hasAbstained, "empty", NO_JOB, offer, endFailures, set({ reason: "abstained" })],
  ["waiting", "REPLIED", always, "empty", NO_JOB, offer, endFailures, set({ reason: "filtered" })],
  ["waiting", "FAILED", wasNotSent, "failed", NO_JOB, sayWhy],
  ["waiting", "FAILED", always, "failed", NO_JOB, sayWhy, countFailure],
  [ANY, "SETTINGS_CHANGED", hasFailures, STAY, SAME_JOB, endFailures],
  [ANY, "RETRY_REQUESTED", hasFailures, STAY, SAME_JOB, endFailures],

  // Each ask counts once as shown, and once as accepted
  ["ready.unseen", "SHOWN", always, "ready.seen", NO_JOB, count("shown")],
  ["ready.seen", "ACCEPTED", always, "ready.accepted", NO_JOB, count("accepted")],

  // What ends an ask
  [ASKING, "PROMPTED", always, "idle", NO_JOB, newDraft],
  ["idle", "PROMPTED", hasAskedForDraft, STAY, NO_JOB, newDraft],
  [ASKING, "CONVERSATION_CHANGED", always, "idle", NO_JOB],
  [ASKING, "DISMISSED", always, "idle", NO_JOB],
  [ASKING, "SWITCHED_OFF", always, "idle", NO_JOB],
];

const visible = (facts) => ({ ...facts, jobTrigger: facts.state === "waiting" ? facts.trigger : undefined });

export const table = { name: "ask", initial, rows, visible };
