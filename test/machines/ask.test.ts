import { describe, expect, it } from "vitest";
import { transition } from "xstate";
import { askChart } from "../../machines/ask.ts";
import { chartUpgrade } from "../../src/migrations/index.ts";
import { table } from "./ask.table.ts";
import { drive, followsItsTable } from "./model.ts";

const subject = {
  chart: askChart,
  table,
  observe: ({ context: { trigger, offered, skipReason, totals } }, job) => ({
    trigger,
    offered,
    reason: skipReason,
    shown: totals.shown,
    accepted: totals.accepted,
    jobTrigger: job?.trigger,
  }),
};

const given = (...events) => drive(subject).when(...events);
const key = (more = {}) => ({ type: "KEY_PRESSED", at: 0, isRepeat: false, ...more });
const pause = (more = {}) => ({ type: "TYPING_PAUSED", at: 0, isWanted: true, words: 3, ...more });
const started = (more = {}) => ({ type: "STARTED", at: 0, isWanted: true, ...more });
const reply = (more = {}) => ({ risk: "ordinary", fits: true, ...more });
const replied = (...replies) => ({ type: "REPLIED", replies, minConfidence: 0.2 });
const failed = (failure, at = 0) => ({ type: "FAILED", at, failure });

/** What stands in the way, and why the key is refused for it, if it is. */
const OBSTACLES = [
  [{ blockedBy: "budget" }, "budget"],
  [{ waitReason: "auth", lastFailure: "auth" }, "auth"],
  [{ waitReason: "backoff", lastFailure: "rate_limit" }, "rate_limit"],
  [{ waitReason: "backoff", lastFailure: "timeout" }, null],
  [{ waitReason: "paced_unused", lastFailure: "rate_limit" }, null],
];

describe("the key", () => {
  it.each(OBSTACLES)("with %j is refused for %s", (facts, reason) => {
    expect(given(key(facts)).seen()).toMatchObject({ state: reason ? "failed" : "waiting", reason });
  });

  it("is refused for 2 s after a failure, four times longer after each further one, and 5 minutes at most", () => {
    const run = given(key());
    let now = 0;
    for (const seconds of [2, 8, 32, 128, 300, 300]) {
      run.when(failed("provider", now));
      now += seconds * 1000;
      expect(run.when(key({ at: now - 1 })).seen().reason).toBe("backoff");
      expect(run.when(key({ at: now })).seen().state).toBe("waiting");
    }
  });

  it("is not refused after a request that the gateway did not send", () => {
    expect(given(key(), failed("budget"), key()).seen().state).toBe("waiting");
  });

  it.each([replied(), { type: "RETRY_REQUESTED" }])("waits only 2 s again after $type", (event) => {
    const run = given(key(), failed("provider"), key({ at: 2000 }), event, key({ at: 2000 }), failed("timeout", 2000));
    expect(run.when(key({ at: 4000 })).seen().state).toBe("waiting");
  });
});

describe("without the key", () => {
  it.each(OBSTACLES)("nothing is asked with %j", (facts) => {
    expect(given(started(facts), pause(facts)).seen().state).toBe("idle");
  });

  it("a pause asks from three words on, three times for each prompt", () => {
    const stateAfter = (...events) => given(...events).seen().state;
    expect([stateAfter(pause({ words: 2 })), stateAfter(pause())]).toEqual(["idle", "waiting"]);
    const twice = [pause(), replied(), pause(), replied()];
    expect([stateAfter(...twice, pause()), stateAfter(...twice, pause(), replied(), pause())]).toEqual([
      "waiting",
      "empty",
    ]);
    expect(stateAfter(started(), key({ isRepeat: true }), replied(), pause())).toBe("empty");
    expect(stateAfter(key({ isEmpty: true }), replied(), pause())).toBe("waiting");
    expect(stateAfter(started(), key({ isRepeat: true, isEmpty: true }), replied(), pause())).toBe("waiting");
    expect(stateAfter(started(), replied(), pause())).toBe("waiting");
    expect(stateAfter(pause(), replied(), { type: "PROMPTED" }, pause())).toBe("waiting");
    expect(stateAfter(pause(), { type: "DISMISSED" }, { type: "PROMPTED" }, pause())).toBe("waiting");
    expect(stateAfter(pause(), started({ isWanted: false }), pause())).toBe("waiting");
  });
});

describe("what is offered, at a minimum confidence of 0.2", () => {
  const mixed = replied(
    reply({ p: 0.19 }),
    reply({ p: 0.2 }),
    reply(),
    reply({ fits: false }),
    reply({ risk: "destructive" }),
    reply({ risk: "destructive", precedent: true }),
  );

  it.each([
    ["the key", [key()], [0, 1, 2, 5]],
    ["a pause", [pause()], [1, 2, 5]],
    ["the session's start", [started()], [1, 2, 5]],
    ["a pause, and the key while its request is awaited", [pause(), key({ isRepeat: true })], [0, 1, 2, 5]],
  ])("after %s", (_, events, offered) => {
    expect(given(events, mixed).seen().offered).toEqual(offered);
  });

  it.each([
    ["drops a reply that the user has typed past", [reply({ fits: false })], "idle"],
    ["says that a reply is empty", [], "empty"],
    ["says so too when all that fits is risky", [reply({ fits: false }), reply({ risk: "destructive" })], "empty"],
  ])("%s", (_, replies, state) => {
    expect(given(key(), replied(...replies)).seen().state).toBe(state);
  });

  it("counts each ask once as shown, and once as accepted", () => {
    const [shown, accepted] = [{ type: "SHOWN" }, { type: "ACCEPTED" }];
    const run = given(key(), mixed, shown, shown, accepted, accepted, key(), mixed, shown);
    expect(run.seen()).toMatchObject({ shown: 2, accepted: 1 });
  });
});

it.each([
  [true, "empty"],
  [false, "waiting"],
])("a checkpoint of version 1 with hasAskedForDraft %s is %s after a pause", (hasAskedForDraft, state) => {
  const { machine } = askChart;
  const upgrade = chartUpgrade(askChart, 1);
  const { asksLeft: _, ...context } = machine.config.context;
  const upgraded = upgrade.checkpoint({ state: "empty", context: { ...context, hasAskedForDraft } });
  const [next] = transition(
    machine,
    machine.resolveState({ value: upgraded.state, context: upgraded.context }),
    pause(),
  );
  expect(next.value).toBe(state);
  expect([upgrade.events(pause()), upgrade.oldName("ready.seen")]).toEqual([[pause()], "ready.seen"]);
});

followsItsTable(subject, [
  {
    events: [
      key(),
      key({ isRepeat: true }),
      key({ isEmpty: true }),
      key({ at: 60_000 }),
      ...OBSTACLES.slice(0, 3).map(([facts]) => key(facts)),
      pause(),
      pause({ isWanted: false }),
      started(),
      started({ isWanted: false }),
      replied(),
      { ...replied(), abstained: true },
      replied(reply()),
      replied(reply({ p: 0.1 })),
      replied(reply({ fits: false })),
      { ...replied(reply()), type: "STREAMED" },
      failed("provider"),
      failed("budget"),
      ...[
        "SHOWN",
        "ACCEPTED",
        "DISMISSED",
        "PROMPTED",
        "CONVERSATION_CHANGED",
        "SWITCHED_OFF",
        "SETTINGS_CHANGED",
        "RETRY_REQUESTED",
      ].map((type) => ({ type })),
    ],
    tell: ({ state, trigger, asks, failures }) => [state === "waiting" && trigger, asks, failures > 0],
  },
]);
