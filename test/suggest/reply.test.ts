import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { plainText } from "../../src/safety/text.ts";
import { parseReply } from "../../src/suggest/reply.ts";

const rules = { maxChars: 200, noSuggestionToken: "[no suggestion]", commands: ["review", "skill:pdf"] };
const read = (reply, more = {}) =>
  parseReply(reply, { ...rules, ...more }).lines.map(({ text, p }) => (p === undefined ? [text] : [text, p]));

describe("the probability", () => {
  it.each([
    "0.6 run the tests",
    "0.6 | run the tests",
    "0.6|run the tests",
    "0.6\trun the tests",
    "0.6: run the tests",
    "0,6 run the tests",
    ".6 - run the tests",
    "60% run the tests",
    "[0.6] run the tests",
    "**0.6** run the tests",
    "p=0.6 run the tests",
    '1. 0.6 "run the tests"',
    "- run the tests (0.6)",
    "run the tests | 0.6",
    "run the tests — 60%",
    "Here are my predictions:\n\n0.6 User: run the tests\nI hope that helps.",
    "```\n0.6 run the tests\n```",
    "<think>0.9 the user is tired\n</think>\r\n0.6 `run the tests`",
    "they will want tests</think>0.6 run the tests",
    "0.6 \x1b]52;c;ZXZpbA==\x07run \u202ethe \x1b[31mtests\u{e0041}",
  ])("is read from %j", (reply) => expect(read(reply)).toEqual([["run the tests", 0.6]]));

  it.each([
    "bump it to 0.6",
    "2 is better",
    "1",
    "no",
    "yes",
    "好的，继续",
    "👍",
    "should I rebase first?",
    "the user table needs an index",
    "nothing happens when I click",
    "I'll go with option 2",
    "ok, I'll take the first one",
    "#2",
    "(a)",
    "let me see the diff",
    "of course, go ahead",
    "I've added the API key, try again",
    "the user is not redirected after login, fix it",
  ])("is absent from %j, which is shown as it is", (reply) => expect(read(reply)).toEqual([[reply]]));
});

it.each([
  "",
  "[no suggestion]",
  "No suggestion.",
  "NO_SUGGESTION",
  "(no suggestions)",
  '"[no suggestion]"',
  "0.9 [no suggestion]\n0.1 commit",
  "N/A",
  "none",
  "无建议",
  "I can't predict that.",
  "Not enough context to predict.",
  "no likely next message",
])("%j is an abstention", (reply) => expect(parseReply(reply, rules)).toEqual({ lines: [], abstained: true }));

it("knows the user's own word for an abstention", () => {
  expect(read("<pass>", { noSuggestionToken: "<pass>" })).toEqual([]);
  expect(read("Skip.", { noSuggestionToken: "[skip]" })).toEqual([]);
});

it.each([
  "!touch x",
  "0.9 !touch x",
  '0.9 "!touch x"',
  "0.9 \u200b!touch x",
  "$ ls",
  "/quit",
  "/reviewer",
  "```bash\ntouch x\n```",
  "<think>never closed",
  "The user will probably ask for tests.",
  "Okay, so the user wants a commit",
  "I’ll run the tests now.",
  "Let me check the logs.",
  "Would you like me to commit?",
  "Assistant: done",
  '{"prompt":"commit"}',
  "0.5",
  "...",
  "use the key sk-abcdEFGH1234abcdEFGH1234",
  "one\ntwo\nthree\nfour\nfive",
])("%j gives nothing", (reply) => expect(read(reply)).toEqual([]));

it("keeps three distinct candidates, a correction, and commands that exist", () => {
  const { lines } = parseReply("CORRECTION: you skipped the docs\n0.5 a\n0.2 /skill:pdf it\n0.1 c\n0.1 d", rules);
  expect(lines.map(({ kind, text }) => `${kind} ${text}`)).toEqual([
    "correction you skipped the docs",
    "prediction a",
    "command /skill:pdf it",
    "prediction c",
  ]);
  expect(read("0.5 a\n0.4 a")).toEqual([["a", 0.5]]);
});

it.each(["none", "No correction needed.", "none needed", "not needed", "no", "(none)", "None - the work matches"])(
  "%j is no correction",
  (text) => expect(read(`CORRECTION: ${text}\n0.5 a`)).toEqual([["a", 0.5]]),
);

it.each(["no, you skipped the docs", "none of the tests ran", "no tests were run"])("%j is a correction", (text) =>
  expect(read(`CORRECTION: ${text}`)).toEqual([[text]]),
);

it("drops the line that the token limit cut", () => {
  expect(read("0.5 commit\n0.3 delete the", { truncated: true })).toEqual([["commit", 0.5]]);
});

it("cuts between graphemes, and between words where it can", () => {
  expect(read("abc👩‍👩‍👧def", { maxChars: 7 })).toEqual([["abc"]]);
  expect(read("run the whole suite", { maxChars: 16 })).toEqual([["run the whole"]]);
});

it("reduces any reply to short plain lines that pi would not run", () => {
  const piece = fc.oneof(
    fc.string({ unit: "binary", maxLength: 6 }),
    fc.constantFrom(
      "0.5 ",
      "\n",
      "!",
      "/",
      '"',
      "`",
      " ",
      "\x1b[",
      "\x1b]",
      "\x9b",
      "\u202e",
      "\ud83d",
      "<think>",
      "User: ",
      "go",
      "/review",
    ),
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 25 }), fc.integer({ min: 1, max: 30 }), (pieces, maxChars) => {
      for (const { text, p = 0 } of parseReply(pieces.join(""), { ...rules, maxChars }).lines) {
        expect(plainText(text).trim()).toBe(text);
        expect(text).not.toMatch(/^!|^\/(?!review(?: |$))|[\n\t]|^$/);
        expect(text.length).toBeLessThanOrEqual(maxChars);
        expect(p >= 0 && p <= 1).toBe(true);
      }
    }),
    { seed: 2, numRuns: 3000 },
  );
});
