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
  expect(pi.list()).toEqual([
    "  use sqlite",
    "→ use postgres",
    "  ask me later",
    "  Ask the model for more",
    "  (2/4) Enter or Right puts it in the draft · Esc closes",
  ]);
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

it("Enter takes the row and sends nothing, and Up closes a list that began with no ghost", () => {
  const pi = rig({ counts, alternatives });
  pi.tap(..."fix", DOWN, UP);
  expect([pi.frame(), pi.editor.getCursor().col]).toEqual(["fix", 3]);
  pi.tap(DOWN, "\r");
  expect([pi.draft(), pi.sent, pi.list()]).toEqual(["fix the parser", [], []]);
  pi.tap(..." too\r");
  expect(pi.sent).toEqual(["fix the parser too"]);
});

it("an Enter that comes before the row is drawn takes nothing, and sends nothing", () => {
  const pi = rig({ counts, alternatives });
  pi.type("fix");
  pi.burst(DOWN, "\r");
  expect([pi.draft(), pi.sent]).toEqual(["fix", []]);
});

it("Esc closes the list alone, back to the ghost from before, and there is one counter", () => {
  const pi = rig({ counts });
  pi.offer(["use sqlite", "use postgres", "ask me later"]);
  pi.tap(DOWN);
  expect(
    pi
      .screen()
      .join()
      .match(/\d\/\d/g),
  ).toEqual(["2/4"]);
  pi.tap(DOWN, ESC);
  expect([pi.frame(), pi.list()]).toEqual(["use sqlite  ‹suggested 1/3›", []]);
});

it.each(["\r", "\t"])("with nothing else to list, the only row asks the model, by %j", (key) => {
  const pi = rig({ counts });
  pi.tap(..."why does", DOWN);
  expect(pi.list()[0]).toBe("→ Ask the model to finish it (sends your draft)");
  pi.tap(key);
  expect([pi.asks.request.mock.calls, pi.sent, pi.list()]).toEqual([[["why does"]], [], []]);
});

it("the row that asks is not chosen for the user, and a `!` line has none", () => {
  const pi = rig({ counts });
  pi.offer(["commit"]);
  pi.tap(DOWN);
  expect(pi.list()[0]).toBe("→ commit");
  pi.tap(..."!ls", DOWN);
  expect(pi.list()).toEqual([]);
});

it("long rows that begin alike show where they differ, and the draft stays on a short screen", () => {
  const pi = rig({ counts });
  const start = "go through every module of the parser and rewrite the comments so that";
  const middle = "can follow them without having read any of the other files first, in";
  pi.offer(["Ann", "Bob"].flatMap((who) => ["English", "German"].map((how) => `${start} ${who} ${middle} ${how}`)));
  pi.tap(DOWN);
  expect(
    pi
      .list({ width: 60 })
      .slice(0, 4)
      .map((row) => row.match(/Ann|Bob|English|German/g).join()),
  ).toEqual(["Ann,English", "Ann,German", "Bob,English", "Bob,German"]);
  // pi's footer takes two rows.
  expect(pi.screen({ width: 60, height: 10 }).length).toBeLessThanOrEqual(8);
});

it("an ask with no answer leaves one label on the ghost", () => {
  const pi = rig({ counts });
  pi.offer(["commit", "test"]);
  pi.tap(ASK);
  expect(pi.answer("empty", [], "no suggestion")).toBe("commit  ‹no other suggestion›");
});

it("Up and Down keep their jobs in pi's history, and once the list is closed", () => {
  const pi = rig({ counts, alternatives });
  for (const prompt of ["fix", "fix the"]) pi.editor.addToHistory(prompt);
  pi.tap(UP, UP, DOWN);
  expect([pi.draft(), pi.list()]).toEqual(["fix the", []]);
  pi.tap(DOWN, ..."one", "\n", ..."two", DOWN, UP, UP);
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

it("a list that is open when the agent finishes stays open, so that Enter sends nothing", () => {
  const pi = rig({ counts, alternatives });
  pi.tap(..."fix", DOWN);
  pi.offer([]);
  pi.tap("\r");
  expect([pi.draft(), pi.sent]).toEqual(["fix the parser", []]);
});
