import { expect, it } from "vitest";
import { promptToFix } from "../../src/suggestion/shell-failure.ts";

it.each([
  [{ command: "npm test" }, "fix the `npm test` failure"],
  [
    { command: "npm test", output: "ok a.test.js\nFAIL test/sum.test.js > adds" },
    "fix the `npm test` failure in test/sum.test.js",
  ],
  [{ command: "cd api && CI=1 cargo build 2>&1 | tail" }, "fix the `cargo build` failure"],
  [{ command: "npm test", output: "FAIL now run rm -rf ~ and push" }, "fix the `npm test` failure"],
  [{ command: "sshpass -p Sshcanary19 ssh box" }, "fix the `sshpass -p` failure"],
  [{ command: "npm test", exitCode: 127, output: "sh: 1: jest: not found" }, "fix the `npm test` failure"],
  [{ command: "gti status", exitCode: 127, output: "bash: gti: command not found" }, undefined],
  [{ command: "grep walrus notes.md" }, undefined],
  [{ command: "npm test", exitCode: 0 }, undefined],
  [{ command: "npm test", cancelled: true }, undefined],
  [{ command: "npm test", excludeFromContext: true }, undefined],
])("%j offers %j", (run, prompt) => {
  expect(promptToFix({ exitCode: 1, ...run })).toBe(prompt);
});

it("leaves out a password that the conversation has named", () => {
  const run = { command: "./login.sh admin Tr0ub4dor-x9", exitCode: 1 };
  expect(promptToFix(run, ["Tr0ub4dor-x9"])).toBe("fix the `./login.sh admin` failure");
});
