import { appendFileSync, copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { main } from "../../src/cli/main.ts";
import { textOf } from "../../src/conversation/messages.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { timeScoreOf } from "../../src/insight/eval/simulated-typist.ts";
import { countTyping } from "../../src/insight/eval/typing.ts";
import { sandbox } from "../history/sandbox.ts";
import { ghostsAlong } from "./helpers.ts";

async function run(...argv) {
  const output = { stdout: "", stderr: "" };
  const spies = ["stdout", "stderr"].map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += text;
      return true;
    }),
  );
  const code = await main(["eval", ...argv]);
  for (const spy of spies) spy.mockRestore();
  return { code, ...output };
}

describe("the typing score", () => {
  const always = (whole) => (draft) => (whole.startsWith(draft) ? whole.slice(draft.length) : undefined);

  test.each([
    ["a right ghost costs one key", "run the tests", "run the tests", 1, 0],
    ["a partly right one is taken word by word", "run the lint", "run the tests", 7, 1],
    ["a wrong one counts once while it is typed along", "rust", "rush", 4, 1],
    ["a ghost of one character is absent", "ab", "a", 2, 0],
    ["a first word of one character is not accepted", "a b", "a c", 3, 1],
    ["an emoji is one key", "👍👍", "", 2, 0],
  ])("%s", (_, prompt, whole, keys, wrongGhosts) => {
    expect(countTyping(prompt, always(whole))).toMatchObject({
      prompts: 1,
      characters: [...prompt].length,
      keys,
      wrongGhosts,
    });
  });

  test("time is a key's for each character, the accept cost on top for each accept, and 50 ms for a wrong ghost", () => {
    // "run" and " the" are accepted, " tests" is wrong, and five characters are typed.
    const counts = countTyping("run the lint", always("run the tests"));
    const saved = (keyMs, acceptMs) => expect.closeTo(1 - (7 * keyMs + 2 * acceptMs + 50) / (12 * keyMs));
    expect(["slow", "steady", "fast"].map((speed) => timeScoreOf(counts, speed))).toEqual([
      { saved: saved(240, 200), ghostsPerPrompt: 3 },
      { saved: saved(160, 200), ghostsPerPrompt: 3 },
      { saved: saved(120, 400), ghostsPerPrompt: 3 },
    ]);
  });

  test("model candidates come before local completion", () => {
    expect(countTyping("use postgres now", always("use postgres now"), ["use postgres"]).keys).toBe(2);
  });

  test("prompts of over 300 code points are not scored", () => {
    expect([300, 301].map((length) => countTyping("👍".repeat(length), always("")).prompts)).toEqual([1, 0]);
  });
});

describe("the replay", () => {
  test("follows time across files and branches within one, and never looks ahead", async () => {
    const box = sandbox();
    const first = box.session("z.jsonl", [["one", "reply one"], "two"]);
    box.session("a.jsonl", ["feed the monkey", "feed the monkey"]);
    copyFileSync(first, join(box.sessionsDir, "fork.jsonl"));
    const message = { role: "user", content: "sibling" };
    const entry = { type: "message", id: "x", parentId: "00000002", timestamp: "2027-01-01T00:00:00Z", message };
    appendFileSync(first, JSON.stringify(entry));
    const seen = [];
    for await (const { prompt, messages, completer } of replayTurns(await surveyPerson(box.sessionsDir))) {
      seen.push([prompt, messages.map(textOf), completer.complete("feed the mon")?.startsWith("key") ?? false]);
    }
    expect(seen).toEqual([
      ["one", [], false],
      ["two", ["one", "reply one"], false],
      ["feed the monkey", [], false],
      ["feed the monkey", ["feed the monkey", "Done."], true],
      ["sibling", ["one", "reply one"], true],
    ]);
  });

  test("gives the ghosts that a completer loaded from the same files gives", async () => {
    const box = sandbox();
    const talk = (from) =>
      Array.from({ length: 250 }, (_, n) => [`check module${(from + n) % 7} for leaks`, `Saw widget${from + n} leak.`]);
    box.session("other/a.jsonl", talk(0), "/elsewhere");
    box.session("p/b.jsonl", talk(250));
    const [live, prompt] = [await box.loaded(), "check module3 and widget498 for leaks, then widget17"];
    box.session("p/c.jsonl", [prompt]);
    let replayed;
    for await (const turn of replayTurns(await surveyPerson(box.sessionsDir))) {
      if (turn.prompt !== prompt) continue;
      live.setTurn(turn.messages);
      replayed = ghostsAlong(turn.completer, prompt);
    }
    expect(replayed.filter(Boolean).length).toBeGreaterThan(5);
    expect(ghostsAlong(live, prompt)).toEqual(replayed);
  });
});

describe("pi-suggester eval", () => {
  test("pools the folders, and counts damaged lines", async () => {
    const box = sandbox();
    const path = box.session("ann/a.jsonl", Array(4).fill("feed the walrus"));
    box.write(path, `\ufeff${readFileSync(path, "utf8")}null\n\n{"type":"mess`);
    box.session("bob/a.jsonl", ["zq"]);
    const { code, stdout, stderr } = await run("--json", join(box.sessionsDir, "ann"), join(box.sessionsDir, "bob"));
    const report = JSON.parse(stdout);
    expect(code).toBe(0);
    expect(report).toMatchObject({ typing: { prompts: 5 }, damagedLines: 2, sessions: 2 });
    expect(report.folders.map(({ typing }) => typing.prompts)).toEqual([4, 1]);
    expect(report.folders[0].typing.saved).toBeGreaterThan(0.5);
    expect(report.typing.saved).toBeCloseTo((report.folders[0].typing.saved * 60) / 62);
    const { slow, steady, fast } = report.typing.time;
    expect([slow.saved > steady.saved, steady.saved > fast.saved, fast.saved > 0]).toEqual([true, true, true]);
    expect(report.fish.saved).toBeCloseTo(1 - (15 + 3 * 2 + 2) / 62);
    expect(stderr).toContain("Replayed 80%");
  });

  test("reads the user's own sessions by default", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["feed the walrus"]);
    vi.stubEnv("PI_CODING_AGENT_DIR", join(box.home, ".pi", "agent"));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await run()).stdout).toContain(box.sessionsDir);
  });

  test("names what is wrong", async () => {
    const box = sandbox();
    const failure = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });
    expect(await run(join(box.home, "nowhere"))).toEqual(failure(1, "no such folder"));
    expect(await run(box.root)).toEqual(failure(1, "holds no pi session files"));
    expect(await run(box.write(join(box.root, "a.jsonl"), "junk"))).toEqual(failure(1, "not a folder"));
    expect(await run(box.root)).toEqual(failure(1, "damaged lines: 1"));
    expect(await run("--jsno")).toEqual(failure(2, "--jsno"));
  });
});
