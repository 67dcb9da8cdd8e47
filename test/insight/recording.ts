import { CHARTS } from "../../machines/charts.ts";
import { openJournal } from "../../src/journal/journal.ts";
import { startRunner } from "../../src/journal/runner.ts";

/** The production journal and charts, with jobs that never answer: the test sends every event. */
export async function recording({ folder, texts }, sessionId) {
  const journal = await openJournal({ folder, texts, sessionId, logLevel: () => "error" });
  journal.keep();
  const start = (chart) => startRunner({ chart, recorder: journal, perform: async () => undefined }).send;
  return { journal, ...Object.fromEntries(CHARTS.map((chart) => [chart.name, start(chart)])) };
}

const USAGE = { calls: 1, input: 900, output: 100, cacheRead: 0, cacheWrite: 0, cost: 0.004 };

const FACTS = {
  hasModelAccess: true,
  canReplaceSeed: true,
  isHome: false,
  isRepository: true,
  hasSession: true,
  hasTools: true,
  isEnabled: true,
  cooldownMs: 0,
  lastRun: { at: 0, failures: 0, error: "" },
};

export const reseedEvent = (type, fields, facts) => ({
  type,
  at: Date.now(),
  facts: { ...FACTS, ...facts },
  ...fields,
});

export function seederRun({ journal, reseed }, path = "README.md") {
  reseed(reseedEvent("TRIGGERED", { reasons: ["no_seed"], files: [] }));
  journal.note("reseed", "usage", USAGE);
  const read = { tool: "read", path, args: JSON.stringify({ path }), result: "# Shop\n\nA basket." };
  journal.note("reseed", "tool", { ...read, outcome: "ok", tokens: 80 });
  journal.note("reseed", "tool", { tool: "read", path: ".env", outcome: "refused", detail: "may hold secrets" });
  reseed(reseedEvent("TRIGGERED", { reasons: ["key_file_changed"], files: ["a.md"] }));
  reseed(reseedEvent("TRIGGERED", { reasons: ["new_document"], files: ["b.md"] }));
  const changes = [{ field: "Top objectives", before: "sell hats", after: "sell shoes" }];
  journal.note("reseed", "run", { outcome: "seeded", steps: 1, usage: USAGE, ms: 1500, changes });
  reseed(reseedEvent("SUCCEEDED", { stale: [] }));
}
