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

/** What `callModel` gives for a list of tool calls, a text or `{ failure }`. */
export function reply(answer) {
  const usage = { calls: 1, input: 900, output: 100, cacheRead: 0, cacheWrite: 0, cost: 0.004 };
  if (answer.failure) return { ok: false, failure: answer.failure, detail: `provider: ${answer.failure}`, usage };
  const content =
    typeof answer === "string"
      ? [{ type: "text", text: answer }]
      : answer.map((toolCall) => ({ type: "toolCall", id: randomUUID(), ...toolCall }));
  return { ok: true, message: { role: "assistant", content }, usage };
}
