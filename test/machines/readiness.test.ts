import { describe, expect, it } from "vitest";
import { isCardDue, readinessChart } from "../../machines/readiness.ts";
import { drive, followsItsTable, replayVersion1 } from "./model.ts";
import { table } from "./readiness.table.ts";

const subject = {
  chart: readinessChart,
  table,
  observe(snapshot, job) {
    const { cgc, index, version, problem, card, placement } = snapshot.context;
    return { cgc, index, version, problem, card, placement, job, promptsCarryCard: isCardDue(snapshot) };
  },
};

const probed = (cgc, index) => ({
  type: "PROBED",
  cgc,
  index,
  version: "0.6.13",
  problem: index === "unknown" ? "no answer" : "",
});
const started = { type: "STARTED", onPath: true };
const absent = probed("available", "absent");
const exists = probed("available", "exists");
const locked = probed("available", "unknown");
const touched = { type: "CHANGED", sign: "touched" };
const resized = { type: "CHANGED", sign: "resized" };
const creating = { type: "INDEX_SEEN", index: "creating" };
const request = (facts) => ({
  type: "REQUESTING",
  card: "first",
  added: false,
  inPrompt: false,
  hasUI: true,
  ...facts,
});
const failed = request({ added: true });
const carried = request({ added: true, inPrompt: true });
const ended = { type: "RUN_ENDED" };
const events = [
  started,
  { type: "STARTED", onPath: false },
  probed("missing", "unknown"),
  probed("broken", "unknown"),
  absent,
  exists,
  locked,
  touched,
  resized,
  { type: "CHANGED", sign: "installed" },
  creating,
  { type: "INDEX_SEEN", index: "exists" },
  { type: "INDEXING_FAILED" },
  carried,
  { ...carried, card: "second" },
  request(),
  request({ hasUI: false }),
  ended,
  failed,
];
const seenAfter = (...list) =>
  drive(subject)
    .when(started, ...list)
    .seen();

describe("the gate", () => {
  it("opens only for cgc with an index that exists or is being created", () => {
    const findings = ["missing", "broken", "available"].flatMap((cgc) =>
      ["unknown", "absent", "creating", "exists"].map((index) => [cgc, index]),
    );
    expect(findings.filter((finding) => seenAfter(probed(...finding)).promptsCarryCard)).toEqual([
      ["available", "creating"],
      ["available", "exists"],
    ]);
  });

  it("is not shut by a lock, which leaves the index unknown only if none was known", () => {
    expect(seenAfter(absent, resized, locked).index).toBe("unknown");
    expect(seenAfter(creating, locked).state).toBe("open.delivering");
    expect(seenAfter(exists, started, locked).state).toBe("open.delivering");
  });

  it("shuts on an undelivered card when the index turns out not to be there", () => {
    expect(seenAfter(exists, started, absent).state).toBe("waiting");
    expect(seenAfter(absent, creating, started, absent).state).toBe("waiting");
    expect(seenAfter(absent, creating, { type: "INDEXING_FAILED" }, absent).state).toBe("waiting");
  });
});

describe("probes", () => {
  it("follow three touches, and then only a real change", () => {
    const spent = [absent, ...Array(3).fill([touched, absent])];
    expect(seenAfter(spent, touched)).toMatchObject({ state: "waiting", job: { watchMtime: false } });
    expect(seenAfter(spent, resized, absent, touched).state).toBe("probing");
    expect(seenAfter(spent, started, absent, touched).state).toBe("probing");
  });

  it("wait 5 s from the sixth on, doubling up to 5 minutes", () => {
    const pauseAfter = (probes) => seenAfter(absent, Array(probes).fill([resized, absent])).job.pauseMs;
    expect([5, 6, 7, 11, 12, 13].map(pauseAfter)).toEqual([0, 5000, 10_000, 160_000, 300_000, 300_000]);
  });
});

describe("the card", () => {
  it("is placed by a run's first request", () => {
    const placement = (...list) => seenAfter(exists, ...list).placement;
    expect(placement(request())).toBe("none");
    expect(placement(request({ hasUI: false }))).toBe("message");
    expect(placement(carried, request())).toBe("prompt");
    expect(placement(carried, ended, request())).toBe("message");
    expect(placement(carried, ended, failed)).toBe("message");
  });

  it("keeps its first text", () => {
    expect(seenAfter(exists, carried, ended, started, { ...carried, card: "second" }).card).toBe("first");
  });

  it("is tried once more, and a restart grants no third try", () => {
    expect(seenAfter(exists, failed, started).promptsCarryCard).toBe(true);
    expect(seenAfter(exists, failed, started, failed, started).promptsCarryCard).toBe(false);
  });

  it("is withheld from a resumed session while cgc is not on PATH", () => {
    const gone = [exists, carried, { type: "STARTED", onPath: false }];
    expect([seenAfter(gone).promptsCarryCard, seenAfter(gone, started).promptsCarryCard]).toEqual([false, true]);
  });
});

describe("a journal of version 1", () => {
  const context = { cgc: "unknown", index: "unknown", version: "", problem: "", probes: 0, touchesLeft: 3, card: "" };
  const removed = { type: "DELIVERY_FAILED" };

  it.each([
    [{ type: "DELIVERED", card: "old" }, "open.delivered", "old"],
    [removed, "open.abandoned", ""],
  ])("replays a retry that ended in %j", async (event, state, card) => {
    const history = [
      [exists, "open.delivering"],
      [removed, "open.retrying"],
      [event, state],
    ];
    expect(await replayVersion1(subject, { state: "probing", context }, history)).toMatchObject({ state, card });
  });

  it("keeps a delivered card", async () => {
    const checkpoint = { state: "open.delivered", context: { ...context, card: "old" } };
    expect(await replayVersion1(subject, checkpoint)).toMatchObject({ state: checkpoint.state, card: "old" });
  });
});

followsItsTable(subject, [{ events, tell: ({ cgc, index, placement }) => [cgc, index, placement] }]);
