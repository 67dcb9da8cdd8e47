import { expect, it } from "vitest";
import { DOWN, RIGHT, rig, UNDO } from "./rig.ts";

const REPLY = `## Report
I moved the parser. The **cache** is now cold at start.

\`\`\`ts
const hidden = true;
\`\`\`

1. Rename the flag. It is misleading.
2. Drop the cache

Should I keep the old tests?`;
const quoting = (lastReply = REPLY) => rig({ lastReply, counts: { ghostsAccepted: 3 } });
const rows = (pi) =>
  pi
    .list()
    .slice(0, -1)
    .map((row) => row.slice(4));

it("Down after > lists questions, then items, then sentences, and Enter takes one onto that line", () => {
  const pi = quoting();
  pi.tap(">", DOWN);
  expect(rows(pi)).toEqual([
    "Should I keep the old tests?",
    "1. Rename the flag.",
    "2. Drop the cache",
    "Report",
    "I moved the parser.",
  ]);
  pi.tap("\r", ..."no");
  expect([pi.draft(), pi.sent, pi.asks.request.mock.calls]).toEqual(["> Should I keep the old tests?\nno", [], []]);
});

it("typed words narrow the list, in any order and on any line, and one undo brings them back", () => {
  const pi = quoting();
  pi.tap(..."ok\n>start CACHE", DOWN);
  expect(rows(pi)).toEqual(["The cache is now cold at start."]);
  pi.tap(RIGHT);
  expect(pi.draft()).toBe("ok\n> The cache is now cold at start.\n");
  pi.tap(UNDO);
  expect(pi.draft()).toBe("ok\n>start CACHE");
});

it.each([
  [REPLY, "> should", "> should I keep the old tests?  ‹quote›"],
  [REPLY, "> Ren", "> Rename the flag.  ‹quote›"],
  [REPLY, "> hidden", "> hidden"],
  ["解析器已经移动。要保留旧测试吗？", ">要保", ">要保留旧测试吗？  ‹quote›"],
  ["Shall I run git reset --hard now?", "> sh", "> shall I run git reset --hard now?  ‹quote · careful›"],
])("where the typed words begin a passage, it is the ghost: %#", (reply, typed, frame) => {
  const pi = quoting(reply);
  pi.type(typed);
  expect(pi.frame()).toBe(frame);
});

it("a word is found inside a passage in a script without spaces", () => {
  const pi = quoting("解析器已经移动。要保留旧测试吗？");
  pi.tap(...">移动", DOWN, "\r");
  expect(pi.draft()).toBe("> 解析器已经移动。\n");
});
