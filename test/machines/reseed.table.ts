// The reseed chart's specification: when the seeder runs. Triggers that are held merge, and one run serves them all.
import { all, always, NO_JOB, not, SAME_JOB, STAY, set } from "./table.ts";

const NONE = { reasons: [], files: [] };
const NEVER = { at: 0, failures: 0, error: "" };

const initial = { state: "idle", runs: 0, current: NONE, pending: NONE, held: null, lastRun: NEVER, isPaused: false };

const once = (items) => items.filter((item, at) => items.indexOf(item) === at);
const merged = (first, second) => ({
  reasons: once([...first.reasons, ...second.reasons]),
  files: once([...first.files, ...second.files]).slice(0, 20),
});
const isManual = ({ reasons }) => reasons.includes("manual");

// The reasons that hold a trigger back

/** The later of the chart's record and the project's, its own on a tie, and neither if dated after the event. */
function lastRunOf(facts, event) {
  const known = [facts.lastRun, event.facts.lastRun].filter(({ at }, whose) => at <= event.at && (at || whose === 0));
  return known.toSorted((a, b) => b.at - a.at)[0] ?? NEVER;
}

const BACK_OFF_MINUTES = [0, 5, 20, 80, 320];
function isWaiting(facts, event) {
  const { at, failures } = lastRunOf(facts, event);
  const backOffMs = (BACK_OFF_MINUTES[failures] ?? 6 * 60) * 60_000;
  return at !== 0 && (event.at - at < backOffMs || event.at - at < event.facts.cooldownMs);
}

/** The reason, when it holds, and whether it also holds `/suggester reseed`. The first that applies is reported. */
const HOLDS = [
  ["no_access", (_, event) => !event.facts.hasModelAccess, true],
  ["seed_file", (_, event) => !event.facts.canReplaceSeed, true],
  ["no_repository", (_, event) => !event.facts.isRepository, true],
  ["home", (_, event) => event.facts.isHome, false],
  ["no_session", (_, event) => !event.facts.hasSession, false],
  ["no_tools", (_, event) => !event.facts.hasTools, false],
  ["disabled", (_, event) => !event.facts.isEnabled, false],
  ["may_mask", (_, event) => event.facts.mayMask, false],
  ["auth", ({ isPaused }) => isPaused, false],
  ["backoff", (facts, event) => isWaiting(facts, event) && lastRunOf(facts, event).failures > 0, false],
  ["cooldown", isWaiting, false],
];
const firstOf = (holds, trigger, facts, event) =>
  holds.find(([, applies, holdsManual]) => (holdsManual || !isManual(trigger)) && applies(facts, event))?.[0] ?? null;

const triggerHold = (facts, event) => firstOf(HOLDS, event, facts, event);
/** The pause and the waits keep a run from starting, but stop none. */
const currentHold = (facts, event) => firstOf(HOLDS.slice(0, 8), facts.current, facts, event);
const followUpHold = (facts, event) => firstOf(HOLDS, NONE, { ...facts, ...succeed(facts, event) }, event);

// Facts

const hasReason = ({ pending }, { reasons }) => pending.reasons.length + reasons.length > 0;
const isRequest = (_, event) => isManual(event);
const addsToPending = ({ pending }, event) => JSON.stringify(merged(pending, event)) !== JSON.stringify(pending);
const isNews = (facts, event) => addsToPending(facts, event) || triggerHold(facts, event) !== facts.held;
const isHeldBy = (reason) => (facts, event) => hasReason(facts, event) && triggerHold(facts, event) === reason;
const pendingIsManual = ({ pending }) => isManual(pending);
const isStale = (_, { stale }) => stale.length > 0;
const isPaused = (facts) => facts.isPaused;

// What is remembered

const merge = ({ pending }, event) => ({ pending: merged(pending, event) });
const mergeStale = (facts, { stale }) => merge(facts, { reasons: stale, files: [] });
const hold = (why) => (facts, event) => ({ held: why(facts, event) });
const keepLastRun = (facts, event) => ({ lastRun: lastRunOf(facts, event) });
const start = ({ runs, pending }) => ({ runs: runs + 1, current: pending, pending: NONE, held: null, isPaused: false });
const putBack = ({ current, pending }) => ({ current: NONE, pending: merged(current, pending), held: null });
const stopAndHold = (facts, event) => ({ ...putBack(facts), held: currentHold(facts, event) });
const dropBoth = set({ current: NONE, pending: NONE, held: null });
const succeed = (_, { at }) => ({ current: NONE, lastRun: { at, failures: 0, error: "" } });
const fail = ({ lastRun }, { at, auth, detail }) => ({
  lastRun: { at: auth ? 0 : at, failures: lastRun.failures + 1, error: detail },
  isPaused: auth,
});

const RUNNING = "busy.running";
const WAITING = "busy.pendingCoalesced";

const rows = [
  ["idle", "TRIGGERED", all(hasReason, not(triggerHold)), RUNNING, "run", merge, keepLastRun, start],
  ["idle", "TRIGGERED", isRequest, STAY, NO_JOB, hold(triggerHold)],
  ...HOLDS.map(([held]) => ["idle", "TRIGGERED", all(isHeldBy(held), isNews), STAY, NO_JOB, merge, set({ held })]),
  ["idle", "STARTED", isPaused, STAY, NO_JOB, set({ isPaused: false })],
  ["idle", "SETTINGS_CHANGED", isPaused, STAY, NO_JOB, set({ isPaused: false })],

  ["busy", "TRIGGERED", addsToPending, WAITING, SAME_JOB, merge, set({ held: "running" })],

  ["busy", "SUCCEEDED", pendingIsManual, RUNNING, "run", succeed, mergeStale, start],
  [WAITING, "SUCCEEDED", all(isStale, not(followUpHold)), RUNNING, "run", succeed, mergeStale, start],
  [WAITING, "SUCCEEDED", isStale, "idle", NO_JOB, succeed, mergeStale, hold(followUpHold)],
  ["busy", "SUCCEEDED", always, "idle", NO_JOB, succeed, dropBoth],

  ["busy", "SKIPPED", pendingIsManual, RUNNING, "run", start],
  ["busy", "SKIPPED", isStale, "idle", NO_JOB, putBack],
  ["busy", "SKIPPED", always, "idle", NO_JOB, dropBoth],

  ["busy", "FAILED", pendingIsManual, RUNNING, "run", fail, putBack, start],
  ["busy", "FAILED", always, "idle", NO_JOB, fail, putBack],

  ["busy", "CANCELLED", always, "idle", NO_JOB, putBack],
  ["busy", "STARTED", always, "idle", NO_JOB, putBack],
  ["busy", "SETTINGS_CHANGED", currentHold, "idle", NO_JOB, stopAndHold],
];

function visible(facts) {
  const { state, runs, current, lastRun } = facts;
  return {
    ...facts,
    job: state === "idle" ? undefined : { key: `run-${runs}`, trigger: current, lastRunAt: lastRun.at },
  };
}

export const table = { name: "reseed", initial, rows, visible };
