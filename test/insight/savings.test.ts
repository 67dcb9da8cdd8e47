import { existsSync, readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DraftTracker } from "../../src/completion/typist/draft-tracker.ts";
import { DEFAULT_PROFILE } from "../../src/completion/typist/profile.ts";
import { isCommand } from "../../src/conversation/commands.ts";
import { countTyping, keystrokes } from "../../src/insight/eval/typing.ts";
import { buildReport } from "../../src/insight/report/report.ts";
import { reportView } from "../../src/insight/report/view.ts";
import { Savings } from "../../src/insight/savings/index.ts";
import { savingsLine, summed } from "../../src/insight/savings/report.ts";
import { NO_PAINT } from "../../src/insight/view.ts";
import { totalKeysSaved } from "../../src/tally.ts";
import { project } from "./setup.ts";

/** The events that the editor reports for a user's keys. */
function editor(report) {
  let [draft, ghost] = ["", undefined];
  const self = {
    edit(next) {
      draft = next;
      report({ type: "draft_changed", draft });
      return self;
    },
    type: (text) => [...text].reduce((_, key) => self.edit(draft + key), self),
    show(text, source = "local") {
      ghost = { id: source + draft + text, source, text };
      report({ type: "frame_painted", ghost: { ...ghost, draft } });
      return self;
    },
    accept(text = ghost.text, result = draft + text) {
      report({ type: "ghost_accepted", ghost: { ...ghost, draft }, text });
      return self.edit(result);
    },
    send() {
      const sent = draft;
      draft = "";
      return report({ type: "draft_sent", draft: sent, isCommand: isCommand(sent, () => [{ name: "suggester" }]) });
    },
  };
  return self;
}

function counting() {
  const tracker = new DraftTracker();
  return editor((event) => tracker.take(event, 0)?.tally);
}

test("the live count equals the evaluation's for the same typing", () => {
  const word = fc.constantFrom("run", "the", "tests", "then", "commit", "aa", "aaa", "直して", "🙂🙂");
  const prompt = fc.array(word, { minLength: 1, maxLength: 8 }).map((words) => words.join(" "));
  let savedInAll = 0;
  const check = (typed, history) => {
    const complete = (draft) => {
      const rest = history.find((each) => each.startsWith(draft))?.slice(draft.length) ?? "";
      return [...rest].length > 1 ? rest : undefined;
    };
    const keys = counting();
    for (const { ghost, action, text } of keystrokes(typed, complete)) {
      if (ghost) keys.show(ghost);
      if (action === "type") keys.type(text);
      else keys.accept(text);
    }
    const [live, expected] = [keys.send(), countTyping(typed, complete)];
    expect([live.characters, totalKeysSaved(live), live.ghosts.local?.typedOver ?? 0]).toEqual([
      expected.characters,
      expected.characters - expected.keys,
      expected.wrongGhosts,
    ]);
    savedInAll += totalKeysSaved(live);
  };
  fc.assert(fc.property(prompt, fc.array(prompt, { minLength: 5, maxLength: 30 }), check), { seed: 5, numRuns: 300 });
  expect(savedInAll).toBeGreaterThan(300);
});

describe("keys saved", () => {
  test.each([
    ["a whole ghost", (keys) => keys.show("run the tests").accept(), 12, 13],
    ["word by word", (keys) => keys.show("run tests").accept("run").show(" tests").accept(), 7, 9],
    ["partly deleted", (keys) => keys.show("run the tests").accept().edit("run the").type(" linter"), 6, 14],
    ["deleted and typed again", (keys) => keys.show("commit").accept().edit("").type("commit"), 0, 6],
    [
      "edited inside and before",
      (keys) => keys.show("run tests").accept().edit("run 2 tests").edit("!run 2 tests"),
      8,
      12,
    ],
    ["with its case repaired", (keys) => keys.type("atomicw").show("rite").accept("rite", "atomicWrite"), 3, 11],
    ["before a typed space", (keys) => keys.type("fix t").show("he").accept().type(" zq"), 1, 10],
    ["beside a paste", (keys) => keys.show("explain").accept().edit("explain TypeError: x is null"), 6, 7],
    ["replaced from history", (keys) => keys.show("commit").accept().edit("an earlier prompt."), 0, 0],
  ])("%s", (_name, act, saved, characters) => {
    const tally = act(counting()).send();
    expect([totalKeysSaved(tally), tally.characters]).toEqual([saved, characters]);
  });

  test("are kept apart by source, and a ghost that is typed along counts once", () => {
    const keys = counting().show("run it", "suggestion").type("r").show("un it", "suggestion").type("e");
    expect(keys.show("name", "local").accept().show(" the file", "asked").accept().send().ghosts).toEqual({
      suggestion: { shown: 1, accepted: 0, typedOver: 1, characters: 0, keys: 0 },
      local: { shown: 1, accepted: 1, typedOver: 0, characters: 4, keys: 1 },
      asked: { shown: 1, accepted: 1, typedOver: 0, characters: 9, keys: 1 },
    });
  });

  test("a command counts only when a ghost gave it", () => {
    expect(counting().type("/suggester status").send()).toBeUndefined();
    expect(totalKeysSaved(counting().show("/compact", "suggestion").accept().send())).toBe(7);
  });
});

describe("a session's count", () => {
  const usage = (calls, cost) => ({ calls, input: 900 * calls, output: 0, cacheRead: 0, cacheWrite: 0, cost });
  const lineOf = async ({ savings }) => savingsLine(summed(await savings.total(), DEFAULT_PROFILE));

  function open(folder, state) {
    const savings = new Savings({
      project: { folder },
      host: { sessionId: state.id },
      journal: { ledger: () => ({ spend: { byPurpose: state.spend } }) },
      settings: { current: () => ({ enabled: !state.isOff }) },
    });
    const tracker = new DraftTracker();
    const keys = editor((event) => {
      const seen = tracker.take(event, 0);
      if (seen) savings.on({ type: "prompt_counted", tally: seen.tally });
    });
    return { savings, keys };
  }

  test("stores no text, survives a resume, and books each dollar once", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    const { folder } = project();
    const state = { id: "one", spend: {} };
    const first = open(folder, state);
    state.spend = { compact: usage(1, 0.25) };
    first.keys.show("walrus dance", "suggestion").accept().type(" and now").send();
    expect(await lineOf(first)).toMatch(
      /^Saved about 2 s and 11 keys \(55% of your prompts, pastes not counted\). Spent \$0.250*$/,
    );
    const other = open(folder, { id: "two", spend: {} });
    other.keys.show("elsewhere").accept().send();
    await other.savings.flush();

    vi.advanceTimersByTime(1000);
    const resumed = open(folder, state);
    state.spend = { compact: usage(2, 0.5), seeder: usage(1, 1) };
    resumed.keys.type("xx").send();
    expect(await lineOf(resumed)).toBe(
      "Saved about 2 s and 11 keys (50% of your prompts, pastes not counted). Spent $1.50",
    );
    expect(readFileSync(folder.path("savings.ndjson"), "utf8")).not.toMatch(/walrus|elsewhere|xx/);
  });

  test("leaves no file while the suggester is off, or before a prompt", async () => {
    const { folder } = project();
    const [off, idle] = [open(folder, { id: "one", spend: {}, isOff: true }), open(folder, { id: "two", spend: {} })];
    off.keys.type("fix it").send();
    idle.keys.type("fix").show(" it");
    await Promise.all([off.savings.flush(), idle.savings.flush()]);
    expect(existsSync(folder.path())).toBe(false);
  });
});

test("the report opens with the golden savings of format 1, by day and by source, at any width", async () => {
  const at = project();
  const { folder } = at;
  const golden = readFileSync(new URL("../../fixtures/formats/savings.v1.ndjson", import.meta.url), "utf8");
  await folder.append("savings.ndjson", golden);
  const report = await buildReport(at);
  expect(report).toMatchObject({ problems: [], savings: { days: [{ keysSaved: 22 }, { keysSaved: 28 }] } });
  for (const width of [38, 78, 158]) {
    const lines = reportView(report)(width, NO_PAINT);
    expect(lines.filter((line) => line.length > width)).toEqual([]);
    const text = lines.join(" ").replace(/\s+/g, " ");
    expect(text).toMatch(
      /^Saved about 9 s and 50 keys \(50% of your prompts, pastes not counted\) Suggestions \d+ taken of \d+ shown/,
    );
    expect(text).toMatch(
      /Completions .* Asks .* Spent \$0.10 in all .* on the seed .* 3 prompts on 2 days.* 28 .* 22 /,
    );
  }
});

test.each([
  [{ typedOver: 20, characters: 0, keys: 0 }, "Nothing saved yet. Spent $0.00"],
  [
    { typedOver: 100, characters: 3, keys: 1 },
    "Saved 2 keys (2% of your prompts, pastes not counted), but the ghosts cost about 5 s more than they saved. Spent $0.00",
  ],
])("the savings line never speaks of saving what was lost: %j", (counts, line) => {
  const tally = { prompts: 1, characters: 100, ghosts: { local: { shown: 100, accepted: 1, ...counts } }, spend: {} };
  expect(savingsLine(summed(tally, DEFAULT_PROFILE))).toBe(line);
});
