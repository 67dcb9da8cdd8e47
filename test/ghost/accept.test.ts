import { describe, expect, it } from "vitest";
import { END, ESC, HOME, RIGHT, rig, UNDO, WORD } from "./rig.ts";

const TAUGHT = { ghostsAccepted: 3 };
/** There is always another ghost. */
const endless = () => rig({ complete: (draft) => draft && " and more", counts: TAUGHT });
const completing = (start, ghost, more = {}) =>
  rig({ complete: (draft) => (draft.endsWith(start) ? ghost : undefined), counts: TAUGHT, ...more });

describe("only what was seen", () => {
  it("a key in the same burst as the draft does its usual job", () => {
    const pi = endless();
    pi.type("fix");
    pi.burst(" ", "i", "t", END, "\r");
    expect(pi.sent).toEqual(["fix it"]);
  });

  it("accept and Enter in one burst send the ghost that is showing, and no later one", () => {
    const pi = endless();
    pi.type("fix");
    pi.burst(END, RIGHT, "\r");
    expect(pi.sent).toEqual(["fix and more"]);
  });

  it("words are taken from the ghost on screen until it runs out", () => {
    const pi = endless();
    pi.type("fix");
    pi.burst(WORD, WORD, WORD);
    expect(pi.draft()).toBe("fix and more");
  });

  it("a late answer fills an empty place, and replaces no ghost", () => {
    let answer: string;
    const pi = rig({ complete: () => answer, counts: TAUGHT });
    pi.type("fix");
    answer = " it";
    expect(pi.frame()).toBe("fix it");
    answer = " that";
    expect(pi.offer(["fix the bug"])).toBe("fix it");
    pi.type(" ");
    expect(pi.frame()).toBe("fix the bug  ‹suggested›");
  });
});

describe("a Tab in one read with", () => {
  it.each([
    ["text", ["\t", "x"], {}, "fix    x"],
    ["a line feed", ["\t", "\n"], {}, "fix    \n"],
    ["text, while the suggester is off", ["\t", "x"], { enabled: false }, "fixx"],
    ["the release of a key", ["\x1b[1;1:3C", "\t"], {}, "fix the bug"],
    ["Home", ["\t", "\x1bOH"], {}, "fix the bug"],
    ["Backspace", ["\t", "\x7f"], {}, "fix the bu"],
  ])("%s", (_name, read, config, draft) => {
    const pi = completing("fix", " the bug", { config });
    pi.type("fix");
    pi.burst(...read);
    expect(pi.draft()).toBe(draft);
  });
});

describe("a held key", () => {
  it.each([RIGHT, END, WORD, "\x06"])("%j stops at the end of the draft, wherever it started", (key) => {
    for (const [firstRepeatMs, repeatMs] of [
      [30, 30],
      [250, 40],
      [660, 90],
    ]) {
      for (const start of [[HOME], ["\x1b[D"], ["\x1b[D", "\x1b[D"]]) {
        const pi = endless();
        pi.type("fix the bug");
        pi.tap(...start);
        pi.hold(key, firstRepeatMs, repeatMs);
        expect(pi.draft()).toBe("fix the bug");
      }
    }
  });

  it.each([RIGHT, END, WORD, "\t"])("%j takes one ghost", (key) => {
    const pi = endless();
    pi.type("fix");
    pi.hold(key);
    expect(pi.draft()).toBe("fix and more");
  });

  it("is known by the Kitty protocol's repeats, however slow", () => {
    const pi = endless();
    pi.type("fix");
    pi.every(300, [RIGHT, "\x1b[1;1:2C", "\x1b[1;1:2C", "\x1b[1;1:3C"]);
    expect(pi.draft()).toBe("fix and more");
  });

  it("is not mistaken for quick taps", () => {
    const pi = endless();
    pi.type("fix");
    pi.every(120, [RIGHT, RIGHT, RIGHT]);
    expect(pi.draft()).toBe("fix and more and more and more");
  });
});

describe("keys", () => {
  const bindings = {
    "tui.editor.cursorRight": "alt+l",
    "tui.editor.cursorLineEnd": "alt+e",
    "tui.editor.cursorWordRight": "alt+w",
  };
  const chosen = { suggestion: { ghostAcceptKeys: ["right", "ctrl+right"] } };
  it.each([
    ["Ctrl+E", "\x05", {}, "fix the bug"],
    ["Ctrl+F", "\x06", {}, "fix the bug"],
    ["Ctrl+Right", "\x1b[1;5C", {}, "fix the"],
    ["Alt+F", "\x1bf", {}, "fix the"],
    ["the user's right", "\x1bl", { bindings }, "fix the bug"],
    ["the user's line end", "\x1be", { bindings }, "fix the bug"],
    ["the user's word right", "\x1bw", { bindings }, "fix the"],
    ["Ctrl+F, when it also deletes", "\x06", { bindings: { "tui.editor.deleteCharBackward": "ctrl+f" } }, "fi"],
    ["an unbound Right", RIGHT, { bindings }, "fix"],
    ["a chosen Right that is unbound", RIGHT, { bindings, config: chosen }, "fix the bug"],
    ["a chosen Ctrl+Right", "\x1b[1;5C", { config: chosen }, "fix the bug"],
    ["Ctrl+F, when others are chosen", "\x06", { config: chosen }, "fix"],
    ["Alt+Right, when others are chosen", WORD, { config: chosen }, "fix the"],
  ])("%s", (_name, key, options, draft) => {
    const pi = completing("fix", " the bug", options);
    pi.type("fix");
    pi.tap(key);
    expect(pi.draft()).toBe(draft);
  });
});

describe("case", () => {
  it.each([
    ["see atomicw", "riteJson now", "atomicWriteJson", "see atomicWriteJson now"],
    ["open rea", "DME.md", "README.md", "open README.md"],
    ["rename max_c", "ount to MAX_COUNT", "MAX_COUNT", "rename max_count to MAX_COUNT"],
    ["!echo max_c", "OUNT", "MAX_COUNT", "!echo max_cOUNT"],
    ["open src/but", "ton.tsx", "src/Button.tsx", "open src/Button.tsx"],
    ["set max_r", "ETRIES", "MAX_RETRIES", "set MAX_RETRIES"],
    ["Expl", "ain", "explain", "Explain"],
    ["then impl", "ement", "Implement", "then implement"],
  ])("%s + %s", (typed, ghost, known, expected) => {
    const pi = completing(typed, ghost, { words: [known], lastReply: `See ${known}.` });
    pi.type(typed);
    pi.tap(RIGHT);
    expect(pi.draft()).toBe(expected);
    pi.tap(UNDO);
    expect(pi.draft()).toBe(typed);
  });

  it("is repaired without losing a large paste", () => {
    const pi = completing("atomicw", "riteJson", { words: ["atomicWriteJson"] });
    pi.tap(`\x1b[200~${"line\n".repeat(30)}\x1b[201~`);
    pi.type("atomicw");
    pi.tap(RIGHT, "\r");
    expect(pi.sent).toEqual([`${"line\n".repeat(30)}atomicWriteJson`]);
  });
});

it.each([
  ["a completion", "Length ", []],
  ["a candidate", undefined, ["lcsLength \u3000"]],
])("%s that ends in whitespace is taken without it", (_name, completion, candidates) => {
  const pi = completing("lcs", completion);
  pi.offer(candidates);
  pi.type("lcs");
  pi.tap(RIGHT);
  expect(pi.draft()).toBe("lcsLength");
  pi.tap(RIGHT);
  expect(pi.draft()).toBe("lcsLength");
});

describe("Esc", () => {
  it("hides the ghost for its word, and the suggestion for the turn", () => {
    const pi = endless();
    pi.offer(["run the tests"]);
    pi.tap(ESC);
    pi.type("fi");
    expect(pi.frame()).toBe("fi and more");
    pi.tap(ESC, "x");
    expect(pi.frame()).toBe("fix");
    pi.type(" i");
    expect(pi.frame()).toBe("fix i and more");
    pi.tap("\x15");
    expect(pi.frame()).toBe("");
  });

  it("hides nothing when no ghost is showing", () => {
    const pi = rig({ counts: TAUGHT });
    pi.offer(["run the tests"]);
    pi.tap("x", ESC, "\x7f");
    expect(pi.frame()).toBe("run the tests  ‹suggested›");
  });
});

it("observers hear of the ghost, and of each accept, change and send once", () => {
  const pi = completing("f", "ix");
  pi.type("f");
  pi.frame();
  pi.tap(RIGHT, "\r");
  const ghost = { source: "local", draft: "f", text: "ix" };
  const frame = pi.events.find((event) => event.type === "frame_painted" && event.ghost);
  expect(pi.events.filter((event) => event.type !== "frame_painted" || event === frame)).toMatchObject([
    { type: "draft_changed", draft: "f" },
    { type: "frame_painted", ghost },
    { type: "ghost_accepted", ghost, text: "ix" },
    { type: "draft_changed", draft: "fix" },
    { type: "draft_sent", draft: "fix" },
  ]);
});

it("a `!` line that cannot be drawn whole has no ghost", () => {
  const pi = completing("!echo", ` ${"word ".repeat(300)}end`);
  pi.type("!echo");
  pi.tap(RIGHT);
  expect([pi.frame(), pi.draft()]).toEqual(["!echo", "!echo"]);
});
