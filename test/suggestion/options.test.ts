import { expect, test } from "vitest";
import { candidatesForOption } from "../../src/suggestion/options.ts";

const NUMBERED = "Which store?\n1. **SQLite**: use one file\n2. **Postgres**: use a server\n3. Keep it in memory";
const LETTERED = "Option A: add a cache\nOption B: rewrite the query\nWhich do you prefer?";
const INLINE = "Shall I (a) add a cache, or (b) rewrite the query?";
const STORES = ["use postgres", "use sqlite", "tell me more"];
const FIXES = ["add the cache", "yes, rewrite that query"];

test.each([
  ["2", NUMBERED, STORES, ["2: use postgres"]],
  ["1: u", NUMBERED, STORES, ["1: use sqlite"]],
  ["option b", NUMBERED, STORES, ["option b: use postgres"]],
  ["b", LETTERED, FIXES, ["b: yes, rewrite that query"]],
  ["Option B", INLINE, FIXES, ["Option B: yes, rewrite that query"]],
  ["1", LETTERED, FIXES, ["1: add the cache"]],
  ["2", NUMBERED, ["go with option 1", "2, with a pool"], ["2, with a pool"]],
  ["3", NUMBERED, STORES, []],
  ["0", NUMBERED, STORES, []],
  ["4", "Left to do:\n4. add a cache\n5. rewrite the query", FIXES, ["4: add the cache"]],
  ["1", "Left to do:\n4. add a cache\n5. rewrite the query", FIXES, []],
  ["b", NUMBERED, STORES, []],
  ["2 more tests", NUMBERED, STORES, []],
  ["2", "Done.", STORES, []],
])("the draft %j after %j", (draft, reply, texts, expected) => {
  const candidates = texts.map((text) => ({ text }));
  expect(candidatesForOption(draft, () => reply, candidates).map(({ text }) => text)).toEqual(expected);
});
