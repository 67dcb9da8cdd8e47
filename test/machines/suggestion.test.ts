import { describe, expect, it } from "vitest";
import { suggestionChart } from "../../machines/suggestion.ts";
import { reasonToWait, strategyFor } from "../../machines/suggestion-rules.ts";
import { drive, followsItsTable, replayVersion1 } from "./model.ts";
import { NOT_SENT, table } from "./suggestion.table.ts";
import {
  candidate,
  failed,
  OVER_THRESHOLD,
  RESUME,
  replied,
  SAMPLE_EVENTS,
  settled,
  transcript,
} from "./suggestion-samples.ts";

const textsOf = (candidates) => candidates.map(({ text, kind }) => (kind === "compaction" ? text.split(" ")[0] : text));

const subject = {
  chart: suggestionChart,
  table,
  observe: ({ context: { offer, uncompared, pacing, ...context } }, job) => ({
    offer: offer && { run: offer.run, leaf: offer.leaf, texts: textsOf(offer.candidates), seen: offer.seen },
    heldBack: textsOf(context.heldBack),
    dismissed: context.dismissed,
    via: context.via,
    reason: context.skipReason,
    toCompare: uncompared && { texts: textsOf(uncompared.offer.candidates), via: uncompared.via },
    run: context.attempt.run,
    fallback: context.attempt.fallback,
    pause: reasonToWait(pacing),
    lastFailure: pacing.lastFailure,
    asksForCorrection: job?.checkCourse ?? false,
  }),
};

const given = (...events) => drive(subject).when(...events);
const ENDED = { type: "TURN_ENDED", run: "run" };
const turn = (facts = {}, ...results) => [ENDED, settled(facts), ...results];
const steered = (accepted, seen = true) => ({ type: "STEERED", accepted, seen });
const times = (count, events) => Array(count).fill(events);
const likely = replied(candidate("run the tests", { p: 0.6 }));
const correction = (more = {}) => candidate("the tests failed", { kind: "correction", ...more });
const push = (more = {}) => candidate("push", { risk: "destructive", ...more });
const WORK = { work: { toolCalls: 5, edits: 1 } };

/** Plays turns that each end in `result`: `x` for one that made a request, `.` for one that did not. */
function requestsIn(run, turns, result) {
  const play = () => (run.when(turn()).seen().state === "idle" ? "." : run.when(result) && "x");
  return Array.from({ length: turns }, play).join("");
}

const GUARDRAILS = [
  [{ rollout: [49, 50] }, null],
  [{ rollout: [50, 50] }, "rollout"],
  [{ messages: [0, 2000] }, "no_context"],
  [{ sameModel: false }, "other_model"],
  [{ contextPercent: [70, 70], messages: [2000, 2000], chars: [800_000, 800_000], usd: [0.15, 0.15] }, null],
  [{ contextPercent: [71, 70] }, "context_percent"],
  [{ messages: [2001, 2000] }, "too_many_messages"],
  [{ chars: [800_001, 800_000] }, "too_many_chars"],
  [{ cacheAgeMs: 285_000 }, null],
  [{ cacheAgeMs: 285_001 }, "cache_cold"],
  [{ cacheAgeMs: undefined }, "cache_cold"],
  [{ usd: [0.16, 0.15] }, "too_dear"],
];

describe("after a turn", () => {
  it.each(["off", "rival", "editor", "busy"])("offers nothing at all for %s", (obstacle) => {
    const { offer, reason } = given(turn({ obstacle, ...RESUME, ...OVER_THRESHOLD })).seen();
    expect([offer, reason]).toEqual([null, obstacle]);
  });

  it.each(["no_model", "model_missing", "copilot", "budget", "daily_budget"])(
    "makes no request for %s, but offers continue",
    (why) => {
      expect(given(turn({ obstacle: why })).seen()).toMatchObject({ state: "idle", reason: why });
      expect(given(turn({ obstacle: why, ...RESUME })).seen().offer.texts).toEqual(["continue", "fix the parser"]);
    },
  );

  it("keeps no text once the user has had some forgotten", () => {
    const run = given(turn(RESUME), { type: "PROMPTED" }, turn(RESUME));
    expect(run.stored()).toContain("fix the parser");
    expect(run.when({ type: "FORGOTTEN" }).stored()).not.toContain("fix the parser");
  });
});

describe("what is shown, at a minimum confidence of 0.2", () => {
  const [a, b] = [(p) => candidate("a", { p }), (p) => candidate("b", { p })];

  it.each([
    ["a first prompt at the minimum, with the others", [a(0.2), b(0.05)], ["a", "b"], [], null],
    ["a prompt with no probability", [a()], ["a"], [], null],
    ["nothing when the first is just below it", [a(0.19), b(0.9)], undefined, ["a", "b"], "low_confidence"],
    ["nothing when the model abstains", [], undefined, [], "abstained"],
    ["no risky prompt, not even behind Down", [push(), b(0.1)], undefined, ["b"], "risky"],
    ["the next prompt in place of a risky one", [push(), b(0.3)], ["b"], [], null],
    ["a risky prompt of a kind that was raised", [push({ precedent: true })], ["push"], [], null],
    ["a correction first", [a(0.1), correction({ p: 0.2 })], ["the tests failed", "a"], [], null],
    ["no unlikely correction", [correction({ p: 0.19 }), a(0.5)], ["a"], [], null],
    ["no unlikely correction behind Down", [correction({ p: 0.19 })], undefined, [], "low_confidence"],
    ["no risky correction", [correction({ risk: "destructive" })], undefined, [], "risky"],
  ])("%s", (_, candidates, texts, heldBack, reason) => {
    const seen = given(turn(WORK, replied(...candidates))).seen();
    expect([seen.offer?.texts, seen.heldBack, seen.reason]).toEqual([texts, heldBack, reason]);
  });

  it("says that the model abstained only when there is no other reason", () => {
    const reasonFor = (abstained, ...candidates) => given(turn({}, { ...replied(...candidates), abstained })).seen();
    expect(reasonFor(false, correction()).reason).toBe("filtered");
    expect(reasonFor(true, correction()).reason).toBe("abstained");
    expect(reasonFor(true, a(0.1)).reason).toBe("low_confidence");
  });

  it("asks for a correction after five tool calls and an edit, and never straight after one", () => {
    const run = given();
    const leads = (toolCalls, edits) =>
      run.when(turn({ work: { toolCalls, edits } }, replied(a(), correction()))).seen().offer.texts[0] !== "a";
    expect([leads(4, 1), leads(9, 0), leads(5, 1), leads(5, 1), leads(5, 1)]).toEqual([
      false,
      false,
      true,
      false,
      true,
    ]);
    expect(run.when(turn(WORK, replied()), turn(WORK)).seen().asksForCorrection).toBe(true);
  });

  it("offers /compact last, once for each crossing", () => {
    const run = given();
    const at = (tokens, result) => run.when(turn({ contextTokens: tokens && [tokens, 100_000] }, result)).seen().offer;
    expect(at(100_000, likely).texts).toEqual(["run the tests"]);
    expect(at(100_001, likely).texts).toEqual(["run the tests", "/compact"]);
    expect(run.stored()).toContain('"kind":"compaction","risk":"ordinary"');
    expect(at(undefined, likely).texts).toEqual(["run the tests"]);
    expect(at(110_000, likely).texts).toEqual(["run the tests"]);
    expect(at(100_000, replied())).toBeNull();
    expect(at(120_000, failed("provider")).texts).toEqual(["/compact"]);
  });
});

describe("pauses", () => {
  it("skips 1, 2, 4 and up to 32 turns after failures in a row, until a reply", () => {
    const run = given();
    const pattern = [1, 2, 4, 8, 16, 32, 32].map((skipped) => `x${".".repeat(skipped)}`).join("");
    expect(requestsIn(run, pattern.length, failed("rate_limit"))).toBe(pattern);
    expect(requestsIn(run, 3, likely)).toBe("xxx");
  });

  it.each([
    ["a change of settings", { type: "SETTINGS_CHANGED" }, "xx"],
    ["/suggester on", { type: "RETRY_REQUESTED" }, "xx"],
    ["a restart", { type: "BRANCH_OPENED", restarted: true }, ".x"],
    ["another branch", { type: "BRANCH_OPENED" }, ".."],
  ])("after refused credentials and %s", (_, event, requests) => {
    expect(requestsIn(given(turn({}, failed("auth")), event), 2, likely)).toBe(requests);
  });

  it.each([replied(), replied(candidate("a", { p: 0.1 })), failed("cut_off"), failed("thinking_only")])(
    "asks every third turn after 8 replies with nothing to show: %j",
    (result) => expect(requestsIn(given(), 14, result)).toBe("xxxxxxxx..x..x"),
  );

  it("ends that with a reply that is shown, or an accepted suggestion", () => {
    const slowed = () => given(times(8, turn({}, replied())));
    expect(requestsIn(slowed(), 5, likely)).toBe("..xxx");
    expect(requestsIn(slowed().when(steered(true)), 2, replied())).toBe("xx");
    expect(requestsIn(slowed().when(turn(RESUME), { type: "ACCEPTED", via: "word" }), 2, replied())).toBe("xx");
  });

  it("asks every third turn after 12 suggestions that were seen and not used, until one is accepted", () => {
    const run = given(times(11, steered(false)), times(5, steered(false, false)));
    expect(requestsIn(run, 2, likely)).toBe("xx");
    expect(requestsIn(run.when(steered(false)), 6, likely)).toBe("..x..x");
    expect(requestsIn(run.when(steered(true)), 2, likely)).toBe("xx");
  });

  it("ends the back-off with a reply that was cut off", () => {
    expect(requestsIn(given(turn({}, failed("provider"))), 4, failed("cut_off"))).toBe(".xxx");
  });

  it.each(NOT_SENT)("does not count a request that the gateway refused for %s", (why) => {
    expect(requestsIn(given(), 10, failed(why))).toBe("xxxxxxxxxx");
  });

  it.each(["reconstruction", "tool_call"])("takes %s from a compact request for an error of ours", (failure) => {
    expect(given(turn({}, failed(failure))).seen()).toMatchObject({ reason: "internal", pause: "backoff" });
  });
});

describe("the transcript request", () => {
  const asked = { transcript: transcript() };

  it.each(GUARDRAILS)("with %j falls back for %s", (facts, fallback) => {
    const state = fallback ? "generating.compact" : "generating.transcript";
    expect(given(turn({ transcript: transcript(facts) })).seen()).toMatchObject({ state, fallback });
  });

  it("is chosen for an A/B test by the same rules", () => {
    const turns = [{}, asked, { transcript: transcript({ sameModel: false }) }].map((facts) => settled(facts).turn);
    const kinds = turns.map((facts) => strategyFor({ cacheMissStreak: {} }, facts).kind);
    expect(kinds).toEqual(["compact", "transcript", "compact"]);
  });

  it("gives the first of the reasons that hold", () => {
    const broken = GUARDRAILS.filter(([, reason]) => reason);
    const reasons = broken.map((_, at) => {
      const facts = Object.assign(
        {},
        ...broken
          .slice(at)
          .toReversed()
          .map(([each]) => each),
      );
      return given(turn({ transcript: transcript(facts) })).seen().fallback;
    });
    expect(reasons).toEqual(broken.map(([, reason]) => reason));
  });

  it.each(["reconstruction", "tool_call", "overflow", "cut_off", "thinking_only", "timeout", "provider", "internal"])(
    "is followed by the compact one after %s",
    (fallback) =>
      expect(given(turn(asked, failed(fallback))).seen()).toMatchObject({ state: "generating.compact", fallback }),
  );

  it.each(["auth", "no_credit", "rate_limit", "moderation", "aborted", ...NOT_SENT])(
    "is followed by no other after %s",
    (reason) => expect(given(turn(asked, failed(reason))).seen()).toMatchObject({ state: "idle", reason }),
  );

  it("stops for a model that twice in a row read under half from the cache, until /suggester on", () => {
    const read = (cacheRead, facts = asked) => turn(facts, { ...likely, cacheRead });
    const other = { ...asked, model: "local/other" };
    const fallbackAfter = (...events) => given(...events, turn(asked)).seen().fallback;
    expect(fallbackAfter(read(0), read(48_499))).toBe("cache_misses");
    expect(fallbackAfter(read(0), read(48_500), read(0))).toBeNull();
    expect(fallbackAfter(read(0), turn(asked, { ...failed("tool_call"), cacheRead: 0 }, likely))).toBe("cache_misses");
    expect(fallbackAfter(read(0), read(97_000, other), read(97_000, {}), read(0))).toBe("cache_misses");
    expect(fallbackAfter(read(0, other), read(0, other))).toBeNull();
    expect(fallbackAfter(read(0), read(0), { type: "RETRY_REQUESTED" })).toBeNull();
  });
});

describe("a journal of version 1", () => {
  const offer = { run: "run", leaf: "leaf", candidates: [candidate("commit")], seen: true };
  const checkpoint = (state, context = {}) => ({
    state,
    context: {
      ...{ attempt: 4, run: "run", turn: null, checkCourse: false, fallback: null, silence: null, owed: false },
      ...{ offer: null, guesses: [], dismissed: false, via: null, corrected: false, compactionOffered: false },
      ...{ rested: 0, failures: 0, authPaused: false, empties: 0, unused: 0, misses: {}, ghostsSeen: 0 },
      ...context,
    },
  });
  const replayed = (...journal) => replayVersion1(subject, ...journal);
  const played = (facts, to) => [
    [ENDED, "eligible"],
    [settled(facts), to],
  ];

  it.each([
    ["idle", { silence: "off" }, { state: "off", reason: null }],
    ["idle", { silence: "compacting" }, { state: "compacting", reason: null }],
    ["idle", { silence: "abstained" }, { state: "idle", reason: "abstained", pause: undefined, lastFailure: null }],
    ["idle", { failures: 1, authPaused: true }, { pause: "auth" }],
    ["idle", { failures: 3, rested: 3 }, { pause: "backoff" }],
    ["idle", { failures: 3, rested: 4 }, { pause: undefined }],
    ["idle", { empties: 8 }, { pause: "paced_empty" }],
    ["idle", { unused: 12 }, { pause: "paced_unused" }],
    ["offered.hidden", { offer, dismissed: true, via: "key" }, { offer: { seen: true }, dismissed: true, via: "key" }],
    ["generating.compact", { fallback: "too_dear", checkCourse: true }, { run: "run", asksForCorrection: true }],
  ])("opens at %s with %j", async (state, context, expected) => {
    expect(await replayed(checkpoint(state, context))).toMatchObject({ state, ...expected });
  });

  it("remembers its advice, its cache misses, and a turn that a compaction interrupted", async () => {
    const context = { silence: "compacting", owed: true, corrected: true, compactionOffered: true };
    const seen = await replayed(checkpoint("idle", { ...context, misses: { "local/m": 2 } }), [
      [{ type: "COMPACTED" }, "eligible"],
      [settled({ ...WORK, ...OVER_THRESHOLD, transcript: transcript() }), "generating.compact"],
      [replied(correction()), "idle"],
    ]);
    expect(seen).toMatchObject({ fallback: "cache_misses", offer: null });
  });

  it("reads SWITCHED_ON as the end of the pauses", async () => {
    const paused = checkpoint("idle", { failures: 1, authPaused: true });
    expect(await replayed(paused, [[{ type: "SWITCHED_ON" }, "idle"]])).toMatchObject({ pause: undefined, run: "run" });
  });

  it.each([
    [[[{ type: "BRANCH_OPENED", offer }, "offered.hidden"]], "offered.hidden"],
    [[[{ type: "PROMPTED" }, "idle"]], "idle"],
    [played({ obstacle: "off" }, "idle"), "idle"],
    [[[steered(false), "idle"]], "off"],
  ])("follows the conversation while it is off: %j", async (history, state) => {
    const seen = await replayed(checkpoint("idle"), [[{ type: "SWITCHED_OFF" }, "idle"], ...history]);
    expect(seen.state).toBe(state);
  });
});

const hasAdvice = ({ state, turn }) => state.startsWith("generating") && turn.contextTokens !== undefined;

followsItsTable(subject, [
  {
    events: SAMPLE_EVENTS,
    tell: (facts) => [
      facts.dismissed,
      facts.heldBack.length > 0,
      facts.wasInterrupted,
      facts.reason === "working",
      hasAdvice(facts),
      facts.state === "idle" && facts.toCompare !== null,
      facts.via,
    ],
  },
  {
    events: [
      ENDED,
      settled(),
      likely,
      failed("provider"),
      failed("auth"),
      failed("cut_off"),
      failed("budget"),
      { type: "SETTINGS_CHANGED" },
      { type: "BRANCH_OPENED", restarted: true },
    ],
    tell: ({ failures, lastFailure, turnsSkipped }) => [Math.min(failures, 2), lastFailure, Math.min(turnsSkipped, 2)],
  },
  {
    events: [ENDED, settled(), replied()],
    tell: ({ empties, turnsSkipped }) => [Math.min(empties, 8), turnsSkipped],
  },
  {
    events: [ENDED, settled(), steered(false)],
    tell: ({ unused, turnsSkipped }) => [Math.min(unused, 12), turnsSkipped],
  },
  {
    events: [
      ENDED,
      ...GUARDRAILS.map(([facts]) => settled({ transcript: transcript(facts) })),
      { ...replied(), cacheRead: 0 },
    ],
    tell: ({ cacheMisses }) => Math.min(cacheMisses["local/m"] ?? 0, 2),
  },
  {
    events: [ENDED, settled(), settled(WORK), likely, replied(correction(), candidate("commit", { p: 0.1 }))],
    tell: ({ asksForCorrection, gotCorrection }) => [asksForCorrection, gotCorrection],
  },
]);
