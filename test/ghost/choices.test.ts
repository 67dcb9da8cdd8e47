import { expect, it } from "vitest";
import { DOWN, ESC, RIGHT, rig } from "./rig.ts";

const [UP, ASK] = ["\x1b[A", "\x00"];
const counts = { ghostsAccepted: 3 };
const PROMPTS = ["fix the parser", "fix the tests and commit", "fix it and push"];
const alternatives = (draft) => PROMPTS.filter((prompt) => draft && prompt.startsWith(draft));

it("Down lists the candidates together, and Up goes back and then recalls the history", () => {
  const pi = rig({ counts });
  pi.editor.addToHistory("an old prompt");
  pi.offer(["use sqlite", "use postgres", "ask me later"]);
  expect(pi.list()).toEqual([]);
  pi.tap(DOWN);
  expect(pi.list()).toEqual(["  use sqlite", "→ use postgres", "  ask me later", "  (2/3) Right accepts"]);
  pi.tap(DOWN, UP, UP);
  expect([pi.frame(), pi.draft()]).toEqual(["use sqlite  ‹suggested›", ""]);
  pi.tap(UP);
  expect([pi.draft(), pi.list()]).toEqual(["an old prompt", []]);
});

it("Down after a draft goes through what continues it, and the chosen one stays while it is typed along", () => {
  const pi = rig({ counts, alternatives, complete: (draft) => (draft === "fix " ? "the" : undefined) });
  pi.type("fix ");
  pi.tap(DOWN, DOWN, DOWN);
  expect(pi.frame()).toBe("fix it and push  ‹push›");
  expect(pi.list().slice(0, 4)).toEqual([
    "  fix the",
    "  fix the parser",
    "  fix the tests and commit",
    "→ ‹push› fix it and push",
  ]);
  pi.tap(UP, ..."th");
  expect([pi.frame(), pi.list()]).toEqual(["fix the tests and commit", []]);
  pi.tap(RIGHT);
  expect(pi.draft()).toBe("fix the tests and commit");
});

it("Enter sends the draft alone while the list is open, and Up closes a list that began with no ghost", () => {
  const pi = rig({ counts, alternatives });
  pi.tap(..."fix", DOWN, UP);
  expect([pi.frame(), pi.editor.getCursor().col]).toEqual(["fix", 3]);
  pi.tap(DOWN, "\r");
  expect([pi.sent, pi.list()]).toEqual([["fix"], []]);
});

it("Up and Down keep their jobs in pi's history, and with nothing to offer", () => {
  const pi = rig({ counts, alternatives });
  for (const prompt of ["fix", "fix the"]) pi.editor.addToHistory(prompt);
  pi.tap(UP, UP, DOWN);
  expect([pi.draft(), pi.list()]).toEqual(["fix the", []]);
  pi.tap(DOWN, ..."one", "\n", ..."two", DOWN, UP);
  expect(pi.editor.getCursor().line).toBe(0);
});

it.each([
  ["a suggestion", (pi) => pi.offer(["run the tests"]), "run the tests"],
  ["a completion", (pi) => pi.type("run"), "run the tests"],
  ["an answer", (pi) => [pi.tap(..."go", ASK), pi.answer("ready", ["go on", "go back"])], "go on"],
])("Down brings back %s that Esc hid, with no request", (_what, show, whole) => {
  const pi = rig({ counts, complete: (draft) => (draft === "run" ? " the tests" : undefined) });
  show(pi);
  const requests = pi.asks.request.mock.calls.length;
  pi.tap(ESC, "x", "\x7f");
  expect(pi.frame()).toBe(pi.draft());
  pi.tap(DOWN, RIGHT);
  expect([pi.draft(), pi.asks.request.mock.calls.length]).toEqual([whole, requests]);
});
