import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { DEFAULT_PROFILE } from "../../src/completion/typist/profile.ts";
import { readProfile, updateProfile } from "../../src/completion/typist/profile-file.ts";
import { Typist } from "../../src/completion/typist/typist.ts";
import { SimulatedTypist } from "../../src/insight/eval/simulated-typist.ts";
import { sandbox } from "../history/sandbox.ts";
import { completerWith } from "./helpers.ts";

const PROMPT = "make sure the walrus importer skips no rows";
const LONG_HABIT = "run the integration tests and commit if they pass";

/** A person at the editor, with a clock. */
function person() {
  const typist = new Typist();
  let [now, draft] = [0, ""];
  const add = (text, ms) => {
    now += ms;
    draft += text;
    typist.take({ type: "draft_changed", draft }, now);
  };
  const send = () => {
    typist.take({ type: "draft_sent", draft, isCommand: false }, now);
    draft = "";
  };
  /** Types the start, sees the ghost, and takes it or types through it. */
  const meet = (start, text, isTaken) => {
    for (const character of start) add(character, 150);
    const ghost = { id: now, source: "local", draft, text };
    typist.take({ type: "frame_painted", ghost }, now);
    if (isTaken) typist.take({ type: "ghost_accepted", ghost, text, via: "key" }, now + 350);
    for (const part of isTaken ? [text] : text) add(part, isTaken ? 350 : 150);
    send();
  };
  const ghostAfter = (history, start) => {
    const completer = completerWith(Array(6).fill(history));
    completer.costs = () => typist.costs();
    return completer.complete(start);
  };
  return { typist, add, send, meet, ghostAfter };
}

describe("what is learned of a person", () => {
  test.each([
    ["slow", 240, 200],
    ["fast", 120, 400],
  ])("a %s typist's key time and accept cost", async (speed, keyMs, acceptMs) => {
    const typist = new SimulatedTypist(speed);
    for (let n = 0; n < 30; n++)
      await typist.type(`${LONG_HABIT} zq xv kj ${n}`, completerWith([LONG_HABIT, LONG_HABIT]));
    expect(Math.abs(typist.learned.profile.keyMs - keyMs)).toBeLessThan(keyMs / 10);
    expect(Math.abs(typist.learned.profile.acceptMs - acceptMs)).toBeLessThan(acceptMs / 10);
  });

  test.each([
    ["pauses", ({ add }, text) => [...text].map((character, at) => add(character, at % 5 ? 150 : 9000))],
    ["a paste", ({ add }, text) => [add("x".repeat(900), 5), ...[...text].map((character) => add(character, 150))]],
    // Four keys' worth arrives at once.
    ["a slow link", ({ add }, text) => [...text].map((character, at) => add(character, at % 4 ? 1 : 597))],
  ])("the key time is not thrown by %s", (_, type) => {
    const someone = person();
    for (let n = 0; n < 10; n++) {
      type(someone, "a quick brown fox jumps over the lazy dog");
      someone.send();
    }
    expect(Math.abs(someone.typist.profile.keyMs - 150)).toBeLessThan(15);
  });

  test("short ghosts stop for someone who types through them, long ones stay, and taking those brings them back", () => {
    const { meet, ghostAfter } = person();
    expect(ghostAfter("make sure", "make s")).toBe("ure");
    for (let n = 0; n < 15; n++) meet("make s", "ure", false);
    expect(ghostAfter("make sure", "make s")).toBeUndefined();
    for (let n = 0; n < 200; n++) meet("make s", "ure the walrus", false);
    expect(ghostAfter(PROMPT, "make s")).toBe(PROMPT.slice(6));
    for (let n = 0; n < 60; n++) meet("make s", "ure the walrus".slice(0, n < 20 ? 14 : 6), true);
    expect(ghostAfter("make sure", "make s")).toBe("ure");
  });
});

describe("the stored profile", () => {
  const GOLDEN = readFileSync("fixtures/formats/typing.v1.json", "utf8");

  test("of format 1 opens whole, and is written back as numbers alone", async () => {
    const box = sandbox();
    const { userFolder } = box.project;
    const path = box.write(userFolder.path("typing.json"), GOLDEN);
    const { v: _, ...profile } = JSON.parse(GOLDEN);
    expect(await readProfile(userFolder)).toEqual(profile);
    await updateProfile(userFolder, (stored) => stored);
    expect(JSON.parse(readFileSync(path, "utf8"))).toEqual(JSON.parse(GOLDEN));
  });

  test("is a stranger's when damaged, and is left alone when newer", async () => {
    const box = sandbox();
    const { userFolder } = box.project;
    const path = box.write(userFolder.path("typing.json"), '{"v":1,"keyMs":-5');
    expect(await readProfile(userFolder)).toEqual(DEFAULT_PROFILE);
    box.write(path, '{"v":2}');
    await expect(updateProfile(userFolder, (stored) => stored)).rejects.toThrow("newer release");
    expect(readFileSync(path, "utf8")).toBe('{"v":2}');
  });
});
