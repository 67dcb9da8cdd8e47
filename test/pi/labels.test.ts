import { expect, it } from "vitest";
import { labelsFor } from "../../src/pi/editor/labels.ts";
import { RIGHT, rig } from "../ghost/rig.ts";

const local = { source: "local" };
const risky = { ...local, mark: "careful" };
const suggestion = { source: "suggestion", kind: "prediction" };
const correction = { source: "suggestion", kind: "correction" };

it.each([
  ["auto", true, local, ""],
  ["auto", false, local, "‹completion›"],
  ["auto", true, suggestion, "‹suggested›"],
  ["auto", true, risky, "‹careful›"],
  ["auto", true, correction, "‹course correction›"],
  ["always", true, local, "‹completion›"],
  ["never", false, local, ""],
  ["never", true, suggestion, ""],
  ["never", true, { ...risky, ...suggestion }, "‹careful›"],
  ["never", true, correction, "‹course correction›"],
])("labels %s, styles %s: %j has %j, however little room there is", (setting, hasStyles, ghost, label) => {
  expect(new Set(labelsFor(ghost, { setting, hasStyles }))).toEqual(new Set([label]));
});

/** Which of a session's suggestions carry the hint. */
function hintsInSession(counts, accepts) {
  const pi = rig({ counts });
  return ["a1", "b2", "c3", "d4"].map((text) => {
    const isHinted = pi.offer([text]).includes("Right accepts");
    if (accepts) pi.tap(RIGHT, "\x15");
    return isHinted;
  });
}

it("the hint ends for good once three ghosts are accepted", () => {
  const counts = {};
  expect(hintsInSession(counts, true)).toEqual([true, true, true, false]);
  expect(hintsInSession(counts, false)).not.toContain(true);
});

it("the hint gives up on a user who accepts nothing, after three sessions", () => {
  const counts = {};
  const hinted = [1, 2, 3, 4].map(() => hintsInSession(counts, false).filter(Boolean).length);
  expect(hinted).toEqual([3, 3, 3, 0]);
});

it("the hint names the user's own key", () => {
  expect(rig({ bindings: { "tui.editor.cursorRight": "alt+l" } }).offer(["go"])).toContain("Alt+L accepts");
});

it("a local yes is as risky as what the agent has asked", () => {
  const pi = rig({ complete: () => "es", lastReply: "Shall I run `git reset --hard`?", counts: { ghostsAccepted: 3 } });
  pi.type("y");
  expect(pi.frame()).toBe("yes  ‹careful›");
});
