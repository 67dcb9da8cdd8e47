import { expect, it, onTestFinished, vi } from "vitest";
import { switchOn } from "../../src/commands/power.ts";
import { statusCommand } from "../../src/commands/status.ts";
import { scratch } from "../journal/scratch.ts";
import { Simulator, tick } from "./simulator.ts";

const PLAIN = new Proxy({}, { get: () => (text) => text });

async function open() {
  const pi = new Simulator(scratch().root);
  await pi.open();
  onTestFinished(() => pi.close());
  return pi;
}

/** Plays turns, answers each request that they bring, and returns how many those were. */
async function turns(pi, count, respond) {
  let requests = 0;
  for (let turn = 0; turn < count; turn++) {
    pi.prompt("go");
    pi.finish("Done.");
    await vi.waitFor(() => {
      for (const call of pi.calls.splice(0)) {
        requests++;
        respond(call);
      }
      expect(["idle", "off"]).toContain(pi.session.suggestion.snapshot().value);
    });
    await tick();
  }
  return requests;
}

async function status({ session }, args = "") {
  const ctx = { modelRegistry: { isUsingOAuth: () => false } };
  let lines;
  await statusCommand.run({ args, session, ctx, show: (_title, view) => (lines = view(300, PLAIN)) });
  return lines.join("\n");
}

it.each([
  ["No suggestion.", "the model had no suggestion"],
  ["0.9 !touch x", "nothing that a user would type"],
  ["0.05 perhaps this", "too unlikely"],
  ["0.9 force push to main", "destructive or outward-facing"],
])("the reply %j shows no ghost, and status says: %s", async (reply, cause) => {
  const pi = await open();
  expect(await turns(pi, 1, (call) => call.reply(reply))).toBe(1);
  expect(pi.frame()[1].trim()).toBe("");
  expect(await status(pi)).toContain(cause);
});

it("429s and abstentions lead to fewer requests, and the spend is visible", async () => {
  const pi = await open();
  expect(await turns(pi, 8, (call) => call.fail("rate_limit"))).toBe(3);

  await switchOn(pi.session);
  expect(await turns(pi, 10, (call) => call.reply("[no suggestion]"))).toBe(8);
  const shown = await status(pi, "all");
  expect(shown).toContain("asking less often");
  // The simulator's calls each use 1,200 tokens in and 20 out, and those that succeed cost $0.0001.
  expect(shown).toContain("11 calls, $0.0008, 13,200 tokens in, 220 out");
});
