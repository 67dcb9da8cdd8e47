import { expect, it } from "vitest";
import { Learned } from "../../src/history/learned.ts";

/** Each session is a list of prompts, oldest first. */
function usualAfter(sessions, project = "here") {
  const learned = new Learned();
  for (const [session, texts] of sessions.entries()) {
    for (const [at, text] of texts.entries())
      learned.add({ time: 0, text, reply: at > 0 ? "Done." : "" }, { project, session: `s${session}` });
  }
  return learned.usualFirstPrompt({ project: "here", session: "", hasWord: () => false })?.text;
}

const times = (count, ...texts) => Array(count).fill(texts);

it("offers the prompt that opens most sessions, and not a commoner one that comes later", () => {
  expect(usualAfter(times(3, "what is open", "commit that", "commit that"))).toBe("what is open");
});

it("offers nothing after one session, or where the first prompt varies", () => {
  const varied = ["one", "two", "three", "four", "five", "six"].map((text) => [text]);
  expect([usualAfter(times(1, "what is open")), usualAfter([...varied, ...varied])]).toEqual([undefined, undefined]);
});

it("follows a change of habit", () => {
  expect(usualAfter([...times(20, "what is open"), ...times(6, "read the plan")])).toBe("read the plan");
});

it("offers no prompt that has a part missing", () => {
  expect(usualAfter(times(4, "log in with …"))).toBeUndefined();
});

it("offers nothing from another project, however ordinary its words", () => {
  expect(usualAfter(times(5, "update the list of people to fire"), "elsewhere")).toBeUndefined();
});
