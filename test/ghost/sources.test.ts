import { expect, test } from "vitest";
import { nextWord } from "../../src/ghost/accept.ts";
import { finishCandidate } from "../../src/insight/eval/typing.ts";
import { completerWith } from "../completion/helpers.ts";

const local = (draft) => completerWith(Array(5).fill(`${draft}zzz`)).complete(draft);

test("the first candidate that fits the draft is finished", () => {
  const candidates = ["use sqlite", "use postgres"];
  expect(["", "use p", "use sqlite"].map((draft) => finishCandidate(draft, candidates))).toEqual([
    "use sqlite",
    "ostgres",
    undefined,
  ]);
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
