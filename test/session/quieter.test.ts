import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { switchOn } from "../../src/commands/power.ts";
import { statusCommand } from "../../src/commands/status.ts";
import { scratch } from "../journal/scratch.ts";
import { Simulator } from "./simulator.ts";

const PLAIN = new Proxy({}, { get: () => (text) => text });
const [TAB, ENTER, CLEAR] = ["\t", "\r", "\x15"];
const QUIETEST = { v: 1, keyMs: 240, keys: 400, acceptMs: 1500, accepts: 30, minLength: 12, excess: 60 };
const REPLY =
  "`splitShortFlags` is the new helper. `parseNumber` is in lib/options.ts and needs MAX_DEPTH set. It is on fix-flag-order for now.";

async function open(root = scratch().root) {
  // The speed of this machine must not pass for a typist's.
  const clock = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => clock.mockRestore());
  const pi = new Simulator(root);
  await pi.open();
  onTestFinished(() => pi.close());
  pi.prompt("work");
  pi.finish(REPLY);
  await vi.waitFor(() => expect(pi.session.completion.audience().hasWord("parsenumber")).toBe(true));
  return pi;
}

/** A window of someone for whom all that is learned speaks against ghosts. */
async function trainedOff(root = scratch().root) {
  const path = (await open(root)).session.project.userFolder.path("typing.json");
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, JSON.stringify(QUIETEST));
  const pi = await open(root);
  await vi.waitFor(() => expect(pi.session.completion.typist.profile.excess).toBe(60));
  return pi;
}

/** Types with a frame after each key, and returns the row of the draft with its ghost. */
function type(pi, keys) {
  for (const key of keys) {
    pi.press(key);
    pi.frame();
  }
  return pi.frame()[1].trim();
}

async function status({ session }) {
  let lines;
  await statusCommand.run({ args: "", session, show: (_title, view) => (lines = view(300, PLAIN)) });
  return lines.join("\n");
}

const NAMES = [
  ["inline splitS", "inline splitShortFlags"],
  ["add a test for parseN", "add a test for parseNumber"],
  ["open lib/o", "open lib/options.ts"],
  ["raise MAX_D", "raise MAX_DEPTH"],
  ["merge fix-f", "merge fix-flag-order"],
];

it.each([
  ["a stranger", open],
  ["someone who has trained ghosts off", trainedOff],
])("%s gets the name, and nothing after it", async (_who, start) => {
  const pi = await start();
  for (const [typed, whole] of NAMES) {
    expect(type(pi, typed + TAB)).toBe(whole);
    expect(pi.editor.getText()).toBe(whole);
    type(pi, CLEAR);
  }
});

it("status says that ghosts are quieter, and what it advises brings them back, also after a restart", async () => {
  const { root } = scratch();
  const pi = await trainedOff(root);
  expect(type(pi, "the new hel")).toBe("the new hel");
  expect(await status(pi)).toMatch(/fewer ghosts.*\/suggester on/);
  type(pi, CLEAR);
  await switchOn(pi.session);
  expect(type(pi, "the new hel")).toContain("the new helper");
  expect(await status(pi)).not.toContain("fewer ghosts");
  await pi.session.completion.stop();
  const next = await open(root);
  await vi.waitFor(() => expect(next.session.completion.typist.profile.keyMs).toBe(240));
  expect(type(next, "the new hel")).toContain("the new helper");
});

it("ghosts come back by themselves, though none is ever taken", async () => {
  const pi = await trainedOff();
  expect(type(pi, "is the new h")).toBe("is the new h");
  type(pi, CLEAR);
  for (let n = 0; n < 50; n++) type(pi, `zq${ENTER}`);
  await pi.session.completion.stop();
  expect(await status(pi)).not.toContain("fewer ghosts");
  expect(type(pi, "is the new h")).toContain("the new helper");
});

it("a draft that was cleared teaches nothing", async () => {
  const excessAfter = async (drafts) => {
    const pi = await open();
    for (let n = 0; n < drafts; n++) {
      expect(type(pi, "inline splitS")).toContain("inline splitShortFlags");
      type(pi, `x${CLEAR}`);
    }
    type(pi, `zq${ENTER}`);
    return pi.session.completion.typist.profile.excess;
  };
  expect(await excessAfter(5)).toBe(await excessAfter(0));
});
