import { expect, test } from "vitest";
import { nextWord } from "../../src/ghost/accept.ts";
import { finishCandidate } from "../../src/ghost/sources.ts";
import { completerWith } from "../completion/helpers.ts";

const local = (draft) => completerWith(Array(5).fill(`${draft}zzz`)).complete(draft);

test("the selected candidate is finished if it fits the draft, and otherwise the first that does", () => {
  const candidates = ["use sqlite", "use postgres"];
  expect(finishCandidate("", candidates, 1)).toEqual({ text: "use postgres", index: 1 });
  expect(finishCandidate("use p", candidates, 0)).toEqual({ text: "ostgres", index: 1 });
  expect(finishCandidate("use sqlite", candidates, 0)).toBeUndefined();
});

test.each(["/mod", "/model lo", " !ls", "see @src/co", "@", 'see @"my fi'])("%s is left to pi", (draft) => {
  expect(local(draft)).toBeUndefined();
});

test.each(["see @src/a.ts and", "mail me@exa", "a/b", "wow!", "/tmp is fu", "/src/ap"])("%s is completed", (draft) => {
  expect(local(draft)).toBe("zzz");
});

test.each([
  ["run the tests", "run"],
  [" the tests", " the"],
  ["src/a.ts, then", "src/a.ts,"],
  ["测试失败", "测试"],
  ["", ""],
])("the first word of '%s' is '%s'", (ghost, word) => {
  expect(nextWord(ghost)).toBe(word);
});
