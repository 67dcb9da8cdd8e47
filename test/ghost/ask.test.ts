import { describe, expect, it, vi } from "vitest";
import { DOWN, ESC, HOME, RIGHT, rig } from "./rig.ts";

const [ASK, CTRL_R] = ["\x00", "\x12"];
const counts = { ghostsAccepted: 3 };

describe("the ask key", () => {
  it("says that it waits, and then shows, cycles and accepts the answer", () => {
    const pi = rig({ complete: (draft) => (draft === "fix" ? "ture" : undefined), counts });
    pi.type("fix");
    pi.tap(HOME, ASK);
    expect(pi.asks.request.mock.calls).toEqual([["fix"]]);
    expect(pi.frame()).toBe("fix   ‹asking…›");
    expect(pi.answer("ready", ["fix the parser", "fix the test"])).toBe("fix the parser  ‹suggested 1/2›");
    pi.tap(DOWN, RIGHT);
    expect(pi.draft()).toBe("fix the test");
    expect(pi.asks.accepted).toHaveBeenCalledOnce();
  });

  it.each([
    [" th", "fix the parser  ‹suggested›"],
    [" it", "fix it"],
  ])("does not hold up typing %j", (typed, shown) => {
    const pi = rig({ counts });
    pi.tap(..."fix", ASK, ...typed);
    expect(pi.answer("ready", ["fix the parser"])).toBe(shown);
  });

  it("answers a draft that is too long for other ghosts", () => {
    const pi = rig({ complete: () => "ture", counts });
    const draft = `${"word ".repeat(900)}\nfix`;
    pi.editor.setText(draft);
    pi.frame();
    pi.tap(RIGHT, ASK);
    pi.answer("ready", [`${draft} the parser`]);
    pi.tap(RIGHT);
    expect(pi.draft()).toBe(`${draft} the parser`);
  });

  it("reports a failure until the next key, and Esc ends the wait", () => {
    const pi = rig({ counts });
    pi.tap(..."fix", ASK, " ");
    expect(pi.answer("failed", [], "no answer")).toBe("fix    ‹no answer›");
    pi.type("i");
    expect(pi.frame()).toBe("fix i");
    pi.tap(ASK, ESC);
    expect(pi.frame()).toBe("fix i");
  });

  it("asks once when held, and accepts where it is an accept key", () => {
    const pi = rig({ config: { suggestion: { ghostAcceptKeys: ["ctrl+space"] } } });
    pi.offer(["run the tests"]);
    pi.tap(ASK);
    expect([pi.draft(), pi.asks.request.mock.calls]).toEqual(["run the tests", []]);
    pi.every(2000, [ASK]);
    pi.every(30, [ASK, ASK, ASK]);
    expect(pi.asks.request).toHaveBeenCalledTimes(1);
  });
});

it.each([true, false])("a finished word or a pause is reported only if askWhileTyping is on (%s)", (askWhileTyping) => {
  const pi = rig({ config: { suggestion: { askWhileTyping } } });
  pi.editor.addToHistory("an old prompt of mine");
  for (const keys of [["\x1b[A"], ["\x15", ..."now fix the"], ["m", HOME]]) {
    pi.tap(...keys);
    vi.advanceTimersByTime(1000);
  }
  expect(pi.asks.paused.mock.calls).toEqual(askWhileTyping ? [["now "], ["now fix "], ["now fix the"]] : []);
});

it("an answer that replaces a ghost leaves its place empty for a moment", () => {
  const pi = rig({ complete: (draft) => (draft === "fix the" ? " bug" : undefined), counts });
  pi.type("fix the");
  expect(pi.answer("ready", ["fix the parser"])).toBe("fix the");
  pi.tap(RIGHT);
  expect(pi.draft()).toBe("fix the");
  vi.advanceTimersByTime(500);
  expect(pi.frame()).toBe("fix the parser  ‹suggested›");
});

it("Down goes on to the candidates that were held back, also when none was shown", () => {
  const pi = rig({ counts });
  expect(pi.offer(["commit"], ["add a test"])).toBe("commit  ‹suggested›");
  pi.tap(DOWN);
  expect(pi.frame()).toBe("add a test  ‹unlikely›");
  pi.tap(DOWN, DOWN);
  expect(pi.frame()).toBe("commit  ‹suggested›");
  pi.offer([]);
  pi.tap(ESC, ..."go\r");
  expect(pi.offer([], ["explain"])).toBe("");
  pi.tap(DOWN, RIGHT);
  expect(pi.draft()).toBe("explain");
});

it.each([
  ["nothing else uses it", {}, undefined, 1],
  ["the setting is off", { config: { completion: { historyKey: "off" } } }, undefined, 0],
  ["it is bound in pi", { bindings: { "tui.editor.undo": "ctrl+r" } }, undefined, 0],
  ["it is another extension's shortcut", {}, (data) => data === CTRL_R, 0],
])("Ctrl+R when %s", (_when, options, shortcut, opened) => {
  const pi = rig(options);
  pi.editor.onExtensionShortcut = shortcut;
  pi.tap(CTRL_R);
  expect(pi.openHistory).toHaveBeenCalledTimes(opened);
  expect(pi.editor.onExtensionShortcut).toBe(shortcut);
});
