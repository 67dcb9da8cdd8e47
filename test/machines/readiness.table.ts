// The readiness chart's specification. The agent hears of cgc only while cgc is available, and this workspace's index
// exists or is being created.
import { all, always, NO_JOB, not, SAME_JOB, STAY, set } from "./table.ts";

const initial = {
  state: "probing",
  cgc: "unknown",
  index: "unknown",
  version: "",
  problem: "",
  probes: 0,
  touchesLeft: 3,
  card: "",
  placement: "none",
};

// Facts

const isReady = ({ cgc, index }) => cgc === "available" && ["exists", "creating"].includes(index);
const isOnPath = (_, { onPath }) => onPath;
const cgcIs = (cgc) => (facts) => facts.cgc === cgc;
const indexIs = (index) => (facts) => facts.index === index;
const signIs = (sign) => (_, event) => event.sign === sign;
const hasTouchesLeft = ({ touchesLeft }) => touchesLeft > 0;
const findsItReady = (facts, event) => isReady(takeFinding(facts, event));
const findsNoCgc = (_, { cgc }) => cgc === "missing";
const isInPrompt = (_, { inPrompt }) => inPrompt;
const wasAdded = (_, { added }) => added;
const hasUI = (_, event) => event.hasUI;
const isPlaced = ({ placement }) => placement !== "none";

// What is remembered

const restart = ({ index }, { onPath }) => ({
  cgc: onPath ? "unknown" : "missing",
  index: index === "creating" ? "unknown" : index,
  problem: "",
  probes: 0,
  touchesLeft: 3,
});
const NOT_REPLACED_BY = { unknown: ["exists", "creating"], absent: ["creating"] };
const takeFinding = (facts, { cgc, index, version, problem }) => ({
  cgc,
  index: NOT_REPLACED_BY[index]?.includes(facts.index) ? facts.index : index,
  version,
  problem,
});
const takeIndex = (_, { index }) => ({ index });
const doubtIndex = set({ index: "unknown" });
const probeAgain = ({ probes }) => ({ probes: probes + 1, touchesLeft: 3 });
const probeForTouch = ({ probes, touchesLeft }) => ({ probes: probes + 1, touchesLeft: touchesLeft - 1 });
/** The first text that is placed is kept. `message` puts it at the head of the run's requests. */
const place = (facts, { card, inPrompt }) => ({ card: facts.card || card, placement: inPrompt ? "prompt" : "message" });
const unplace = set({ placement: "none" });
const followPath = (_, { onPath }) => ({ cgc: onPath ? "available" : "missing" });

const DELIVERING = "open.delivering";
const RETRYING = "open.retrying";
const DELIVERED = "open.delivered";
const ABANDONED = "open.abandoned";

const rows = [
  [["probing", "waiting", DELIVERING], "STARTED", isOnPath, "probing", "probe", restart],
  [["probing", "waiting", DELIVERING], "STARTED", always, "waiting", NO_JOB, restart],

  ["probing", "PROBED", findsItReady, DELIVERING, NO_JOB, takeFinding],
  ["probing", "PROBED", findsNoCgc, "waiting", NO_JOB, takeFinding],
  ["probing", "PROBED", always, "waiting", "watch", takeFinding],
  ["probing", "INDEX_SEEN", cgcIs("available"), DELIVERING, NO_JOB, takeIndex],
  ["probing", "INDEX_SEEN", not(indexIs("exists")), STAY, SAME_JOB, takeIndex],
  [["probing", DELIVERING], "INDEXING_FAILED", indexIs("creating"), "probing", "probe", doubtIndex, probeAgain],

  ["waiting", "CHANGED", signIs("resized"), "probing", "probe", probeAgain],
  ["waiting", "CHANGED", all(signIs("touched"), hasTouchesLeft), "probing", "probe", probeForTouch],
  ["waiting", "CHANGED", all(signIs("installed"), cgcIs("missing")), "probing", "probe", probeAgain],
  ["waiting", "INDEX_SEEN", cgcIs("available"), DELIVERING, NO_JOB, takeIndex],
  ["waiting", "INDEX_SEEN", always, "probing", "probe", takeIndex, probeAgain],
  ["waiting", "INDEXING_FAILED", indexIs("creating"), STAY, SAME_JOB, doubtIndex],

  [DELIVERING, "INDEX_SEEN", not(indexIs("exists")), STAY, NO_JOB, takeIndex],
  [[DELIVERING, RETRYING], "REQUESTING", isInPrompt, DELIVERED, NO_JOB, place],
  [DELIVERING, "REQUESTING", wasAdded, RETRYING, NO_JOB],
  [RETRYING, "REQUESTING", wasAdded, ABANDONED, NO_JOB],
  [DELIVERING, "REQUESTING", not(hasUI), DELIVERED, NO_JOB, place],
  [DELIVERED, "REQUESTING", wasAdded, STAY, NO_JOB, place],
  [DELIVERED, "REQUESTING", not(isPlaced), STAY, NO_JOB, place],
  [DELIVERED, "RUN_ENDED", isPlaced, STAY, NO_JOB, unplace],
  [[RETRYING, DELIVERED, ABANDONED], "STARTED", always, STAY, NO_JOB, followPath, unplace],
];

const PAUSE_SECONDS_BY_PROBES = [0, 0, 0, 0, 0, 0, 5, 10, 20, 40, 80, 160];

function jobOf({ state, cgc, probes, touchesLeft }) {
  if (state === "probing") return { kind: "probe", key: `probe:${probes}` };
  if (state !== "waiting" || cgc === "missing") return undefined;
  const pauseMs = (PAUSE_SECONDS_BY_PROBES[probes] ?? 5 * 60) * 1000;
  return { kind: "watch", key: `watch:${probes}`, pauseMs, watchMtime: touchesLeft > 0 };
}

const visible = (facts) => ({
  ...facts,
  job: jobOf(facts),
  promptsCarryCard: isReady(facts) && [DELIVERING, RETRYING, DELIVERED].includes(facts.state),
});

export const table = { name: "readiness", initial, rows, visible };
