import { describe, expect, it } from "vitest";
import { suggestionChart } from "../../machines/suggestion.ts";
import { backoffLeft, wantsHint } from "../../machines/suggestion-rules.ts";
import { startRunner } from "../../src/journal/runner.ts";
import { statePath } from "../../src/journal/saved-state.ts";
import { checkChart, memoryRecorder } from "./model.ts";
import { candidate, failed, replied, SAMPLE_EVENTS, settled, transcript } from "./suggestion-samples.ts";

function start() {
  const runner = startRunner({ chart: suggestionChart, recorder: memoryRecorder(), perform: async () => undefined });
  const chart = {
    send: runner.send,
    state: () => statePath(runner.snapshot().value),
    context: () => runner.snapshot().context,
    job: () => suggestionChart.jobOf(runner.snapshot()),
    offered: () => chart.context().offer?.candidates.map(({ text }) => text.split(" Keep")[0]),
    /** Plays one turn, and says whether it made a request. */
    turn(facts = {}, ...answers) {
      for (const event of [{ type: "PROMPTED" }, { type: "TURN_ENDED", run: "r" }, settled(facts)]) runner.send(event);
      const asked = chart.state().startsWith("generating");
      for (const answer of answers) runner.send(answer);
      return asked;
    },
    askedIn: (turns, answer) => Array.from({ length: turns }, () => (chart.turn({}, answer) ? "x" : ".")).join(""),
  };
  return chart;
}

const tests = replied(candidate("run the tests", { p: 0.6 }));

it("reaches every state and takes every transition on the real runner", async () => {
  const { edges } = await checkChart(suggestionChart, {
    events: SAMPLE_EVENTS,
    abstract: (context) => [
      context.dismissed,
      context.owed,
      context.authPaused,
      backoffLeft(context) > 0,
      !context.compactionOffered && context.turn?.contextTokens !== undefined,
    ],
    check({ snapshot, job }) {
      const { offer, dismissed, authPaused } = snapshot.context;
      expect(snapshot.matches("offered")).toBe(offer !== null);
      expect(offer?.candidates.some(({ risk }) => risk === "destructive")).toBeFalsy();
      expect(job !== undefined).toBe(snapshot.matches("eligible") || snapshot.matches("generating"));
      if (dismissed) expect(snapshot.matches({ offered: "rendered" })).toBe(false);
      if (authPaused) expect(snapshot.matches("generating")).toBe(false);
    },
  });
  expect(edges).toBeGreaterThan(SAMPLE_EVENTS.length);
}, 120_000);

describe("what is shown", () => {
  it.each([
    [[candidate("a", { p: 0.2 }), candidate("b", { p: 0.05 })], ["a", "b"], null],
    [[candidate("a")], ["a"], null],
    [[candidate("a", { p: 0.19 })], undefined, "low_confidence"],
    [[], undefined, "abstained"],
    [[candidate("push", { risk: "destructive" })], undefined, "risky"],
    [[candidate("push", { risk: "destructive" }), candidate("b", { p: 0.3 })], ["b"], null],
    [[candidate("push", { risk: "destructive", precedent: true })], ["push"], null],
    [[candidate("you broke it", { kind: "correction" })], undefined, "filtered"],
  ])("%j", (candidates, offered, silence) => {
    const chart = start();
    chart.turn({}, replied(...candidates));
    expect([chart.offered(), chart.context().silence]).toEqual([offered, silence]);
  });

  it("hints on the first three ghosts that were seen", () => {
    const chart = start();
    const hints = [true, false, true, true, true].map((seen) => {
      chart.turn({}, tests);
      if (seen) chart.send({ type: "SHOWN", leaf: "leaf" });
      return wantsHint(chart.context());
    });
    expect(hints).toEqual([true, true, true, true, false]);
  });
});

describe("spend", () => {
  it("backs off exponentially from 429s, and a success restores the rate", () => {
    const chart = start();
    expect(chart.askedIn(19, failed("rate_limit"))).toBe("x.x..x....x........");
    expect(chart.askedIn(3, tests)).toBe("xxx");
  });

  it("pauses after an authentication error until the settings change", () => {
    const chart = start();
    expect(chart.askedIn(6, failed("auth"))).toBe("x.....");
    chart.send({ type: "SETTINGS_CHANGED" });
    expect(chart.askedIn(2, tests)).toBe("xx");
  });

  it("asks every third turn after 8 empty replies", () => {
    expect(start().askedIn(14, replied())).toBe("xxxxxxxx..x..x");
  });

  it("asks less after 12 seen and unused ghosts, until one is accepted", () => {
    const chart = start();
    for (let turn = 0; turn < 30; turn++) chart.send({ type: "STEERED", accepted: false, seen: false });
    expect(chart.askedIn(2, tests)).toBe("xx");
    for (let turn = 0; turn < 12; turn++) chart.send({ type: "STEERED", accepted: false, seen: true });
    expect(chart.askedIn(3, tests)).toBe("..x");
    chart.send({ type: "STEERED", accepted: true, seen: true });
    expect(chart.askedIn(3, tests)).toBe("xxx");
  });

  it("offers continue at the budget's cap, but not when switched off", () => {
    const chart = start();
    const resume = [candidate("continue", { kind: "continue" })];
    chart.turn({ resume, obstacle: "budget" });
    expect(chart.offered()).toEqual(["continue"]);
    chart.turn({ resume, obstacle: "off" });
    expect(chart.offered()).toBeUndefined();
  });
});

describe("the transcript's guardrails", () => {
  it.each([
    [{}, null],
    [{ rollout: [50, 50] }, "rollout"],
    [{ messages: [0, 2000] }, "no_context"],
    [{ sameModel: false }, "other_model"],
    [{ contextPercent: [71, 70] }, "context_percent"],
    [{ messages: [2001, 2000] }, "too_many_messages"],
    [{ chars: [800_001, 800_000] }, "too_many_chars"],
    [{ cacheAgeMs: 299_000 }, "cache_cold"],
    [{ cacheAgeMs: undefined }, "cache_cold"],
    [{ usd: [0.16, 0.15] }, "too_dear"],
  ])("%j gives %s", (facts, fallback) => {
    const chart = start();
    chart.turn({ transcript: transcript(facts) });
    expect([chart.job().kind, chart.context().fallback]).toEqual([fallback ? "compact" : "transcript", fallback]);
  });

  it.each(["reconstruction", "tool_call", "timeout", "provider"])("falls back after %s", (failure) => {
    const chart = start();
    chart.turn({ transcript: transcript() }, failed(failure));
    expect([chart.state(), chart.context().fallback]).toEqual(["generating.compact", failure]);
  });

  it.each(["rate_limit", "auth"])("makes no second request after %s", (failure) => {
    const chart = start();
    chart.turn({ transcript: transcript() }, failed(failure));
    expect([chart.state(), chart.context().silence]).toEqual(["idle", failure]);
  });

  it("stops for a model after two cache misses in a row", () => {
    const chart = start();
    const fallbacks = [0, 97_000, 48_000, 0, 97_000].map((cacheRead) => {
      chart.turn({ transcript: transcript() });
      chart.send(chart.job().kind === "transcript" ? { ...tests, cacheRead } : tests);
      return chart.context().fallback;
    });
    expect(fallbacks).toEqual([null, null, null, null, "cache_misses"]);
    chart.turn({ transcript: transcript(), model: "local/other" });
    expect(chart.state()).toBe("generating.transcript");
  });
});

describe("interventions", () => {
  const strayed = replied(candidate("commit", { p: 0.5 }), candidate("the tests failed", { kind: "correction" }));

  it("leads with a correction after real work, never twice running", () => {
    const chart = start();
    const leads = [5, 5, 5, 0, 4].map((toolCalls) => {
      chart.turn({ work: { toolCalls, edits: 1 } }, strayed);
      return chart.offered()[0];
    });
    expect(leads).toEqual(["the tests failed", "commit", "the tests failed", "commit", "commit"]);
    chart.turn({ work: { toolCalls: 9, edits: 0 } });
    expect(chart.job().checkCourse).toBe(false);
  });

  it("adds /compact once each crossing, and leads with it only when there is nothing better", () => {
    const chart = start();
    const at = (tokens, answer) => {
      chart.turn({ contextTokens: [tokens, 100_000] }, answer);
      return chart.offered();
    };
    expect(at(100_000, tests)).toEqual(["run the tests"]);
    expect(at(100_001, tests)).toEqual(["run the tests", "/compact"]);
    expect(at(110_000, tests)).toEqual(["run the tests"]);
    expect(at(20_000, replied())).toBeUndefined();
    expect(at(120_000, replied())).toEqual(["/compact"]);
  });
});
