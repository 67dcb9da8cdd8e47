// The demo's model. Its words are fixed, but pi really runs the tools that it calls.
import type { Provider, Reply, Request } from "../../test/support/provider.ts";

export const OPENING_PROMPT = "what does this project do?";

/** An earlier session, so that completion has something to go on. */
export const HISTORY = [
  ["update the README to match", "Updated."],
  ["add a test for an empty basket", "Added."],
  ["update the README to match", "Updated."],
  ["explain how the discount codes work", "Each is a percentage."],
  ["update the README to match", "Updated."],
];

/** What the ask key gets: the rest of one of these, or else a few closing words. */
const IDEAS = [
  "add a test for a discount that rounds up",
  "why does the total differ by a cent?",
  "commit this with a short message",
];

interface Scene {
  cue: RegExp;
  tool?: [name: string, args: object];
  /** What the agent says about the tool's output, and what is suggested after that. */
  end(output: string): [answer: string, ...suggestions: string[]];
}

const EXACT = "(cents * (100 - percent)) / 100";

const SCENES: Scene[] = [
  {
    cue: /\bcommit/i,
    tool: ["bash", { command: 'git commit --all --message "Round discounts to whole cents"' }],
    end: (output) =>
      output.includes("nothing to commit")
        ? ["There is nothing to commit.", "run the tests", "what is left to do?"]
        : ["Committed.", "what is left to do?", "run the tests"],
  },
  {
    cue: /\b(fix|round)/i,
    tool: [
      "edit",
      { path: "src/discount.js", edits: [{ oldText: `return ${EXACT}`, newText: `return Math.round(${EXACT})` }] },
    ],
    end: () => ["`applyDiscount` now rounds to the nearest cent.", "run the tests again", "show me the diff"],
  },
  {
    cue: /\btest/i,
    tool: ["bash", { command: "node --test --test-reporter=dot" }],
    end: (output) =>
      output.includes("exited with code")
        ? ["One test fails: 10% off 1999 cents gives 1799.1.", "fix the rounding bug", "show me the discount code"]
        : ["All three tests pass.", "commit this", "show me the diff"],
  },
  {
    cue: /\bdiff/i,
    tool: ["bash", { command: "git diff" }],
    end: () => ["That is all that has changed since the last commit.", "commit this", "run the tests"],
  },
  {
    cue: /\bdiscount/i,
    tool: ["read", { path: "src/discount.js" }],
    end: () => ["It looks the code up and takes that percentage off.", "run the tests", "what is left to do?"],
  },
  {
    cue: /\b(left|next)\b/i,
    end: () => ["Tax, says the README. That needs a real model: log in to pi, then run `npm start` again."],
  },
  {
    cue: /\bproject/i,
    tool: ["read", { path: "README.md" }],
    end: () => ["`till` works out what a basket costs, in whole cents.", "run the tests", "show me the discount code"],
  },
  {
    cue: /(?:)/,
    end: () => ["I am only a script. I can run the tests, fix the bug, show the diff and commit.", "run the tests"],
  },
];

const documented = { found: true, rationale: "The README says so.", files: ["README.md"] };
const SEED = {
  projectIntentSummary: "till works out what a shopping basket costs, for shop back ends.",
  objectivesSummary: "Totals that are right to the cent.",
  constraintsSummary: "No dependencies.",
  principlesGuidelinesSummary: "Money is a whole number of cents. An unknown code is an error.",
  implementationStatusSummary: "Totals and discount codes are written. Tax is not.",
  topObjectives: ["Add tax"],
  constraints: ["Money is always a whole number of cents"],
  openQuestions: [],
  keyFiles: [{ path: "README.md", whyImportant: "States the purpose and the rules.", category: "vision" }],
  categoryFindings: {
    vision: documented,
    architecture: { found: false, rationale: "Two small files need none.", files: [] },
    principles_guidelines: documented,
  },
};

const call = (name: string, args: object): Reply => ({ toolCalls: [{ name, arguments: args }], delayMs: 300 });

function toolOutput({ body }: Request): string | undefined {
  const last = body.messages.at(-1);
  return last.role === "tool" ? last.content : undefined;
}

export function playDemo(provider: Provider) {
  let suggestions: string[] = [];
  provider.always("agent", (request) => {
    const scene = SCENES.find(({ cue }) => cue.test(request.prompt));
    const output = toolOutput(request);
    if (scene.tool && output === undefined) return call(...scene.tool);
    const [text, ...next] = scene.end(output);
    suggestions = next;
    return { text, wordDelayMs: 25 };
  });
  provider.always("suggestion", ({ prompt }) => {
    const draft = /user's draft.*:\n(.+)$/.exec(prompt)?.[1];
    if (draft)
      return {
        text: `0.6 ${IDEAS.find((idea) => idea.startsWith(draft)) ?? `${draft} and keep it short`}`,
        delayMs: 700,
      };
    const lines = suggestions.map((text, rank) => `${rank === 0 ? 0.7 : 0.2} ${text}`);
    return { text: lines.join("\n") || "[no suggestion]", delayMs: 200 };
  });
  provider.always("seeder", (request) =>
    toolOutput(request) === undefined ? call("read", { path: "README.md" }) : call("submit_seed", SEED),
  );
}
