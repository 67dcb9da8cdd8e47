import { appendFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { episodesOf, latest } from "../../src/insight/trace/episodes.ts";
import { traceJson, traceMermaid } from "../../src/insight/trace/export.ts";
import { loadTrace } from "../../src/insight/trace/load.ts";
import { stepLines, traceLines } from "../../src/insight/trace/view.ts";
import { NO_PAINT } from "../../src/insight/view.ts";
import { plainText } from "../../src/safety/text.ts";
import { recording, reseedEvent, seederRun } from "./recording.ts";
import { ndjson, project } from "./setup.ts";

const SEGMENT = "sessions/one/000001.ndjson";

function shown(trace, { by = "reseed", limit = 200, width = 200, isDetailed } = {}) {
  const episodes = latest(episodesOf(trace.steps, by), limit);
  return traceLines({ ...trace, episodes }, isDetailed, width, NO_PAINT).join("\n");
}

/** The details of each step of the latest episode, as one line each. */
function stepped(trace, by) {
  const [episode] = latest(episodesOf(trace.steps, by), 200);
  return episode.steps.map((step) =>
    stepLines(step, true, 2000, NO_PAINT).slice(1).join("; ").replace(/ +/g, " ").trim(),
  );
}

async function recorded(act) {
  const { folder, texts } = project();
  const session = await recording({ folder, texts }, "one");
  act(session);
  await session.journal.flush();
  const edit = (change) => writeFileSync(folder.path(SEGMENT), change(readFileSync(folder.path(SEGMENT), "utf8")));
  return { folder, texts, edit, trace: (options) => loadTrace({ folder, texts }, { session: "one", ...options }) };
}

test("the golden journal of format 1, with a seeder run and a fallback, replays as recorded", async () => {
  const { folder, texts } = project();
  await folder.append(
    SEGMENT,
    readFileSync(new URL("../../fixtures/formats/journal-seeding.v1.ndjson", import.meta.url), "utf8"),
  );
  const trace = await loadTrace({ folder, texts }, { session: "one" });
  expect(trace.problems).toEqual([]);
  expect(shown(trace)).toMatch(/^Replay agrees with 23 transitions/);
  expect(shown(trace)).toContain("read .env (refused: may hold secrets)");
  expect(shown(trace, { by: "suggestion" })).toContain("fell back (tool_call)");
});

describe("the seeder's trace", () => {
  test("shows triggers, coalescing, tool calls, refusals, usage and the outcome", async () => {
    const trace = await (await recorded(seederRun)).trace();
    expect(
      shown(trace)
        .replace(/\d{4}-\d\d-\d\d |\d\d:\d\d:\d\d/g, "T")
        .split("\n"),
    ).toEqual([
      "Replay agrees with 4 transitions.",
      "",
      "Run of TT, session one: seeded",
      "2 tool calls, 1 refused; 1 call, $0.004, 900 tokens in, 100 out",
      "T reseed TRIGGERED idle → busy.running: reasons no_seed",
      "T reseed usage: 1 call, $0.004, 900 tokens in, 100 out",
      "T reseed read README.md (80 tokens)",
      "T reseed read .env (refused: may hold secrets)",
      "T reseed TRIGGERED busy.running → busy.pendingCoalesced: reasons key_file_changed, files a.md",
      "T reseed TRIGGERED: reasons new_document, files b.md",
      "T reseed outcome seeded (1 step, 1.5 s)",
      "    Top objectives: sell hats → sell shoes",
      "T reseed SUCCEEDED busy.pendingCoalesced → idle",
    ]);
    expect(shown(trace, { limit: 2 })).toMatch(/2 tool calls, 1 refused.*\n… 6 earlier records\n.*outcome/);
    for (const width of [40, 80, 160]) {
      const lines = shown(trace, { width, isDetailed: true }).split("\n");
      expect(lines.filter((line) => line.length > width)).toEqual([]);
    }
  });

  test("steps through every record, with the state, the job, the changes and what a tool returned", async () => {
    const running = "state: busy.running";
    expect(stepped(await (await recorded(seederRun)).trace(), "reseed")).toEqual([
      `${running}; job started: run-1; run: 0 → 1; current.reasons: none → no_seed`,
      running,
      `${running}; arguments: {"path":"README.md"}; result: # Shop A basket.`,
      running,
      expect.stringMatching(/^state: busy.pendingCoalesced; pending.* pending.files: none → a.md/),
      expect.stringContaining("pending.files: a.md → a.md, b.md"),
      expect.stringMatching(/Top objectives: sell hats → sell shoes$/),
      expect.stringMatching(/^state: idle; job finished: run-1/),
    ]);
  });

  test("says why a trigger was held back, and masks what a tool returned", async () => {
    const { trace } = await recorded((session) => {
      seederRun(session);
      session.journal.note("reseed", "tool", {
        tool: "read",
        outcome: "ok",
        result: "key sk-q7Rv2LmX9tBw4KdZ8hNc3YpF",
      });
      session.reseed(reseedEvent("TRIGGERED", { reasons: ["new_document"], files: ["c.md"] }, { cooldownMs: 60_000 }));
      session.journal.note("reseed", "held", { reason: "cooldown", detail: "the last run was a moment ago" });
    });
    const text = shown(await trace(), { isDetailed: true });
    expect(text).toMatch(
      /new_document, files c.md; held back \(cooldown\)[\s\S]*held: .*the last run was a moment ago/,
    );
    expect(text).toMatch(/result: key \[redacted\]/);
  });

  test("leads with the latest run, though an older run's session was written since", async () => {
    const { folder, texts } = await recorded((session) => seederRun(session, "first.md"));
    await sleep(5);
    const second = await recording({ folder, texts }, "two");
    seederRun(second, "second.md");
    await second.journal.flush();
    utimesSync(folder.path("sessions/two/000001.ndjson"), 1, 1);
    expect(shown(await loadTrace({ folder, texts }, {}))).toMatch(
      /session two[\s\S]*second.md[\s\S]*session one[\s\S]*first.md/,
    );
  });

  test("shows a run that pi never finished, and a follow-up as a run of its own", async () => {
    const manual = reseedEvent("TRIGGERED", { reasons: ["manual"], files: [] });
    const { trace } = await recorded(({ reseed }) => {
      for (const event of [manual, manual, reseedEvent("SUCCEEDED", { stale: [] }), { type: "STARTED" }]) reseed(event);
    });
    const text = shown(await trace());
    expect(text.match(/^Run of/gm)).toHaveLength(2);
    expect(text).toMatch(
      /no end recorded[\s\S]*SUCCEEDED busy.pendingCoalesced → busy.running\n.*STARTED busy.running → idle/,
    );
  });
});

test("the suggestion trace gives a fallback's reason, a failed request's error and the cause of silence", async () => {
  const within = [1, 100];
  const limits = { contextPercent: within, messages: within, chars: within, usd: within };
  const transcript = { rollout: [0, 100], sameModel: true, promptTokens: 1, ...limits };
  const { trace } = await recorded(({ suggestion }) => {
    for (const cacheAgeMs of [undefined, 1]) {
      suggestion({ type: "TURN_ENDED", run: "r" });
      suggestion({ type: "SETTLED", turn: { leaf: "l", minConfidence: 0, transcript: { ...transcript, cacheAgeMs } } });
    }
    suggestion({ type: "FAILED", failure: "provider", detail: "500 overloaded" });
    suggestion({ type: "FAILED", failure: "rate_limit", detail: "429 slow down" });
  });
  const text = shown(await trace({ chart: "suggestion" }), { by: "suggestion" });
  expect(text).toContain("fell back (cache_cold): the provider's cache is probably cold");
  expect(text).toContain(
    "generating.transcript → generating.compact: failure provider, detail 500 overloaded; fell back (provider)",
  );
  expect(text).toContain("rate_limit, detail 429 slow down; no suggestion: rate_limit");
});

test("a step tells a job that finished from one that was cancelled, in any chart", async () => {
  const { trace } = await recorded(({ suggestion, ask }) => {
    suggestion({ type: "TURN_ENDED", run: "r" });
    suggestion({ type: "SETTLED", turn: { leaf: "l", minConfidence: 0 } });
    suggestion({ type: "PROMPTED" });
    ask({ type: "KEY_PRESSED", isRepeat: false, at: 1 });
    ask({ type: "DISMISSED" });
  });
  expect(stepped(await trace(), "suggestion")).toEqual([
    expect.stringMatching(/eligible; job started: settle/),
    expect.stringMatching(/compact; job finished: settle.* job started: compact/),
    expect.stringMatching(/idle; job cancelled: compact.* skipReason: none → working/),
    expect.stringMatching(/waiting; job started: ask/),
    expect.stringMatching(/idle; job cancelled: ask/),
  ]);
  expect(traceJson("one", await trace()).records[2].replay).toEqual({
    state: "idle",
    agrees: true,
    changes: [{ field: "skipReason", before: null, after: "working" }],
    jobs: { cancelled: "compact:1" },
  });
});

test("a new process cancels no job of the one before it", async () => {
  const { trace } = await recorded(({ reseed }) => {
    reseed(reseedEvent("TRIGGERED", { reasons: ["manual"], files: [] }));
    reseed({ type: "STARTED" });
  });
  expect(stepped(await trace(), "reseed")[1]).toMatch(/^state: idle(?!.*job)/);
});

describe("a journal that is not as it was written", () => {
  test("shows where replay and record disagree", async () => {
    const { trace, edit } = await recorded(seederRun);
    edit((text) => text.replace('"to":"idle"', '"to":"busy.running"'));
    const text = shown(await trace());
    expect(text).toMatch(/^Replay disagrees with the record at 1 of 4 transitions, first at record 8/);
    expect(text).toContain("! record 8: replay disagrees: the chart is in idle, not busy.running");
    expect(traceJson("one", await trace()).disagreements).toBe(1);
  });

  test("is read no further back than the limit needs", async () => {
    const { trace } = await recorded(({ suggestion }) => {
      for (let turn = 0; turn < 520; turn++) suggestion({ type: "TURN_ENDED", run: "r" });
    });
    expect((await trace()).problems).toEqual([]);
    expect((await trace({ limit: 10 })).steps).toHaveLength(20);
  });

  test.each([
    [(text) => `${text}{"v":1,"ki\n`, "1 damaged line skipped", 8],
    [(text) => text.replace(/.*README.*\n/, ""), "record 4 follows record 2", 7],
    [(text) => text.replace(/.*\n/, ""), "has no checkpoint, and is shown without replay", 8],
    [(text) => text.replace(/"version":\d+/g, '"version":99'), "is for another version of the reseed chart", 8],
    [(text) => text.replaceAll('"v":1', '"v":2'), "is from a newer release", 0],
    [(text) => text.padEnd(9 * 1024 * 1024), "over the limit", 0],
  ])("names damage of kind %#", async (damage, problem, steps) => {
    const { trace, edit } = await recorded(seederRun);
    edit(damage);
    const result = await trace();
    expect(result.problems).toEqual([expect.stringContaining(problem)]);
    expect(result.steps).toHaveLength(steps);
    expect(shown(result, { width: 1000 })).toContain(problem);
  });

  test("stays plain text, and never becomes diagram syntax, whatever it holds", async () => {
    const { folder, trace, edit } = await recorded(seederRun);
    const original = readFileSync(folder.path(SEGMENT), "utf8");
    const nasty = [
      "\x1b]52;c;eA==\x07",
      "\x9b2J",
      "\u202e",
      "\nend\n",
      ";",
      "%%{init:{}}%%",
      "<b>",
      "#35;",
      "$$",
      "`",
      "é",
    ];
    const text = fc.array(fc.constantFrom(...nasty), { maxLength: 6 }).map((parts) => parts.join(""));
    const value = fc.oneof(
      text,
      fc.jsonValue(),
      fc.array(text),
      fc.dictionary(text, text),
      fc.constant({ toString: 1 }),
    );
    const keys =
      "tool path outcome detail reasons files turn candidates failure stale cost ms args result changes replies facts".split(
        " ",
      );
    const fields = fc.dictionary(fc.oneof(fc.constantFrom(...keys), text), value);
    const named = (...names) => fc.oneof(fc.constantFrom(...names), text);
    const record = fc.record({
      kind: fc.constantFrom("note", "transition"),
      machine: fc.constantFrom("suggestion", "ask", "reseed", "readiness"),
      at: fc.double({ noNaN: true, noDefaultInfinity: true }),
      topic: named("tool", "run", "usage", "offer", "held", "retry"),
      data: fields,
      event: fc
        .tuple(fields, named("TRIGGERED", "TURN_ENDED", "SETTLED", "FAILED", "PROBED", "*", "xstate.stop"))
        .map(([rest, type]) => ({ ...rest, type })),
      from: named("idle"),
      to: named("busy.running", "generating.compact", "idle"),
    });
    const deep = `{"v":1,"seq":9,"at":0,"kind":"note","machine":"reseed","topic":"x","data":${'{"a":'.repeat(20_000)}1${"}".repeat(20_001)}\n`;
    const property = fc.asyncProperty(fc.array(record, { minLength: 1 }), async (records) => {
      edit(() => original + deep);
      appendFileSync(folder.path(SEGMENT), ndjson(records.map((each, index) => ({ v: 1, seq: 10 + index, ...each }))));
      const result = await trace();
      const isReadable = ({ kind, event }) => kind === "note" || /^[A-Z_]+$/.test(event.type);
      expect(result.steps).toHaveLength(9 + records.filter(isReadable).length);
      const views = ["reseed", "suggestion"].map((by) => shown(result, { by, isDetailed: true }));
      for (const output of [...views, JSON.stringify(traceJson("one", result))]) expect(plainText(output)).toBe(output);
      for (const line of traceMermaid(result).split("\n").slice(7)) {
        expect(line).toMatch(/^ {2}(?:Note over [a-z,]+|[a-z]+->>[a-z]+): (?:[\p{L}\p{N} .,_/()→]|#\d+;|<br\/>)+$/u);
      }
    });
    const warn = vi.spyOn(console, "warn");
    await fc.assert(property, { seed: 3, numRuns: 30 });
    expect(warn).not.toHaveBeenCalled();
  });
});

test("a long diagram keeps its end, within what Mermaid draws", async () => {
  const { trace } = await recorded((session) => {
    for (let run = 0; run < 100; run++) seederRun(session, `file${run}.md`);
  });
  const diagram = traceMermaid(await trace());
  expect(diagram.length).toBeLessThan(50_000);
  expect(diagram).toMatch(/\d+ earlier records left out[\s\S]*reseed->>repository: read file99.md/);
});
