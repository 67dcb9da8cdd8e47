import { expect, it } from "vitest";
import { addedPart, rejoin } from "../../src/suggestion/rejoin.ts";

const [ASKED, CANDIDATE] = ["can you add ", "can you add a test for the empty input case"];

it.each([
  ["can you add a te", CANDIDATE],
  ["can you add one more check for the ", "can you add one more check for the empty input case"],
  ["can you add one more check for the em", "can you add one more check for the empty input case"],
  ["can you add one more check for ", undefined],
  ["can you add the input case", undefined],
  ["please write it for the ", undefined],
  [CANDIDATE, undefined],
])("%j goes on as %j", (draft, whole) => {
  expect(rejoin(draft, ASKED, CANDIDATE)).toBe(whole);
});

it("evidence has one word of the draft", () => {
  expect(addedPart(ASKED, CANDIDATE)).toBe("add a test for the empty input case");
});
