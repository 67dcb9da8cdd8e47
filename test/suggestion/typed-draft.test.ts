import { expect, it, vi } from "vitest";
import { finishedWords } from "../../src/suggestion/typed-draft.ts";
import { RIGHT, rig, UNDO } from "../ghost/rig.ts";

const BACKSPACE = "\x7f";
const config = { suggestion: { askWhileTyping: true } };

it.each([
  ["now fix the ", "now fix the "],
  ["now fix the par", "now fix the "],
  ["ok, that's good. Now fix it.", "ok, that's good. Now fix "],
  ["теперь исправь этот те", "теперь исправь этот "],
  ["现在修复这个测试", "现在修复这个"],
  ["现在修复测试。", "现在修复测试。"],
  ["现在修复hunter", "现在修复"],
  ["密码是1234然后登录", ""],
  ["log in with postgres://app:S3cretpw9", ""],
  ["the code is 4821 and ", ""],
  ["log in with xekqa-wuzfop and ", ""],
  ["write to jane@example.org and ", ""],
  ["open the host db.internal and ", ""],
])("the finished words of %j are %j", (draft, words) => {
  expect(finishedWords(draft)).toBe(words);
});

/** Whether typing on, after `begin`, would have the draft sent. */
function isReported(begin) {
  const pi = rig({ config, complete: (draft) => (draft === "fix" ? " the parser" : undefined) });
  pi.editor.addToHistory("an old prompt");
  begin(pi);
  pi.asks.paused.mockClear();
  pi.tap("s", BACKSPACE, ..." and then ");
  vi.advanceTimersByTime(1000);
  return pi.asks.paused.mock.calls.length > 0;
}

it.each(
  Object.entries({
    "a bracketed paste": (pi) => pi.tap(..."use ", "\x1b[200~a private sentence\x1b[201~"),
    "a pasted letter": (pi) => pi.tap("\x1b[200~a\x1b[201~"),
    "a paste without brackets": (pi) => pi.burst(..."a private sentence"),
    "a Chinese sentence without brackets": (pi) => pi.burst(..."这是一个不应发送的句子"),
    "a prompt recalled with Up": (pi) => pi.tap("\x1b[A", "\x05"),
    "text that something else set": (pi) => pi.editor.setText("an old prompt"),
    "text that something else added": (pi) => [pi.type("use "), pi.editor.insertTextAtCursor("this")],
    "a paste that was cut and yanked": (pi) => pi.tap("\x1b[200~private\x1b[201~", "\x15", "\x19"),
    "a paste that undo brought back": (pi) => pi.tap("\x1b[200~private\x1b[201~", "\x15", UNDO),
  }),
)("a draft with %s is not reported", (_name, begin) => {
  expect(isReported(begin)).toBe(false);
});

it.each(
  Object.entries({
    "corrections in its middle": (pi) => pi.tap(..."fx it", "\x01", RIGHT, "i", "\x05", "\x17"),
    "an accepted ghost": (pi) => [pi.tap(..."fix", RIGHT), expect(pi.draft()).toBe("fix the parser")],
    "a second line": (pi) => pi.tap(..."one", "\x1b[13;2u", ..."two"),
    "keys in kitty's form": (pi) => pi.tap("\x1b[97u", "\x1b[98u"),
    "words from an input method": (pi) => [pi.burst(..."现在"), pi.burst(..."修复")],
    "a paste that was cleared": (pi) => pi.tap("\x1b[200~private\x1b[201~", "\x15", ..."go"),
  }),
)("a typed draft with %s is reported", (_name, begin) => {
  expect(isReported(begin)).toBe(true);
});
