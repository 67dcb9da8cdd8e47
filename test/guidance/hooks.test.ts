import { afterEach, expect, test, vi } from "vitest";
import { hookGuidance } from "../../src/pi/guidance.ts";
import { scratch, standIn } from "./cgc.ts";

afterEach(() => vi.unstubAllEnvs());

/** The hooks alone, for the moment before the session has loaded, which real pi passes too quickly to test. */
function hooked(access, entries = []) {
  const hooks = [];
  hookGuidance({ on: (name, handler) => hooks.push({ name, handler }) }, access);
  const ctx = { sessionManager: { getEntries: () => entries, getLeafEntry: () => undefined } };
  const fire = async (list) => {
    const results = [];
    for (const { handler } of list) results.push(await handler({ systemPrompt: "Base." }, ctx));
    return results.filter(Boolean);
  };
  return { all: () => fire(hooks), emit: (event) => fire(hooks.filter(({ name }) => name === event)) };
}

test.each([
  ["a fresh session", [], true, 0],
  ["a resumed session without cgc", [{ type: "message" }], false, 0],
  ["a resumed session with cgc", [{ type: "message" }], true, 1],
])("the first prompt of %s waits for the journal only if it may hold a card", async (_name, entries, onPath, waits) => {
  vi.stubEnv("PATH", onPath ? standIn(scratch()).folder : "");
  const restored = vi.fn(async () => ({ card: () => "Card." }));
  const pi = hooked({ gate: () => undefined, restored }, entries);
  await pi.emit("session_start");
  expect(await pi.emit("before_agent_start")).toHaveLength(waits);
  expect(restored).toHaveBeenCalledTimes(waits);
});

test("no failure of the gate reaches pi", async () => {
  const broken = () => {
    throw new Error("broken");
  };
  expect(await hooked({ gate: broken, restored: broken }).all()).toEqual([]);
  expect(await hooked({ gate: () => undefined, restored: async () => broken() }).all()).toEqual([]);
});
