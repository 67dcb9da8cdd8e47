import { expect, it } from "vitest";
import { closeness, editSimilarity } from "../../src/suggestion/closeness.ts";
import { classify } from "../../src/suggestion/steering.ts";
import { candidate } from "../machines/suggestion-samples.ts";

it.each([
  ["run the tests", ["run the tests"], "key", "accepted_exact", "key"],
  [" Run the  tests\n", ["run the tests"], null, "accepted_exact", "typed"],
  ["use postgres", ["use sqlite", "use postgres"], "key", "accepted_exact", "key"],
  ["run the test", ["run the tests"], null, "accepted_edited", "typed"],
  ["run the tests, then tell me which of them are slow", ["run the tests"], "key", "accepted_edited", "key"],
  ["run the linter", ["run the tests"], "word", "changed_course", "word"],
  ["don't run the tests", ["run the tests"], null, "changed_course", undefined],
  ["修复登录页面的错误", ["运行所有测试"], null, "changed_course", undefined],
  ["请运行所有的单元测试吧", ["请运行所有的单元测试"], null, "accepted_edited", "typed"],
  ["👎", ["👍"], null, "changed_course", undefined],
  [`run the tests ${"log line\n".repeat(12_000)}`, ["run the tests"], null, "changed_course", undefined],
])("case %#", (prompt, offered, via, outcome, how) => {
  expect(
    classify(
      prompt,
      offered.map((text) => candidate(text)),
      via,
      0.82,
    ),
  ).toMatchObject({ outcome, via: how });
});

it.each([
  ["run the tests", "execute the test suite", "run the linter"],
  ["yes", "go ahead", "yet another bug"],
  ["commit the changes", "please commit these changes now", "omit the ranges"],
  ["run the tests", "rerun the specs", "don't run the tests"],
  ["运行所有测试", "请把所有测试运行一下", "修复登录页面"],
])("closeness ranks %j nearer to %j than to %j", (text, paraphrase, other) => {
  expect(closeness(text, paraphrase)).toBeGreaterThan(closeness(text, other));
  expect(closeness(text, paraphrase)).toBeGreaterThan(editSimilarity(text, paraphrase));
});
