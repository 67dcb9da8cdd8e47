import { randomUUID } from "node:crypto";

export const MODEL = { provider: "local", id: "m", contextWindow: 200_000 };

export const README = `# Tide

Tide prints tide tables for small harbours from published harmonic constants.
It is for skippers who sail without a network, so it works offline and keeps its data in one file.
Predictions for the next week are finished, and a calendar export is planned for the spring.
`;

export const NEW_PARAGRAPH = `
From now on the main goal is a hosted service with accounts, billing and live storm warnings,
and the offline program becomes a thin client that will be retired next year.
`;

const notFound = { found: false, rationale: "There is none.", files: [] };

export const FIELDS = {
  brief: "Tide tables for small harbours. A calendar export is next.",
  howToTest: "Run npm test.",
  howToCommit: "Short imperative subjects.",
  howToShip: "Tag a version, and CI publishes it.",
  projectIntentSummary: "Tide tables for small harbours.",
  objectivesSummary: "Predict tides and export them.",
  constraintsSummary: "It works offline.",
  principlesGuidelinesSummary: "Each change comes with a test.",
  implementationStatusSummary: "Weekly predictions work.",
  topObjectives: ["Add a calendar export"],
  constraints: ["No network calls"],
  openQuestions: ["Which datum?"],
  keyFiles: [{ path: "README.md", whyImportant: "States the purpose.", category: "vision" }],
  categoryFindings: {
    vision: { found: true, rationale: "The README states it.", files: ["README.md"] },
    architecture: notFound,
    principles_guidelines: notFound,
  },
};

export const call = (name, args = {}) => ({ name, arguments: args });
export const submit = (fields = {}) => call("submit_seed", { ...FIELDS, ...fields });

/** What `callModel` gives for a list of tool calls, a text, `{ failure }` or `{ cutOff: calls }`. */
export function reply(answer) {
  const usage = { calls: 1, input: 900, output: 100, cacheRead: 0, cacheWrite: 0, cost: 0.004 };
  if (answer.failure) return { ok: false, ...answer, detail: `provider: ${answer.failure}`, usage };
  const content =
    typeof answer === "string"
      ? [{ type: "text", text: answer }]
      : (answer.cutOff ?? answer).map((toolCall) => ({ type: "toolCall", id: randomUUID(), ...toolCall }));
  return { ok: true, message: { role: "assistant", content, stopReason: answer.cutOff ? "length" : "stop" }, usage };
}
