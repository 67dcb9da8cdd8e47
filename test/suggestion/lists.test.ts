import { expect, test } from "vitest";
import { itemsOf } from "../../src/safety/lists.ts";
import { riskOf } from "../../src/safety/risk.ts";

test.each([
  ["Two questions:\n1. Keep it?\n   It is old.\n2) Which version?", ["1 Keep it?", "2 Which version?"]],
  ["1. Read\n2. Wrote\n\nNext:\n**Option A:** cache it\n**Option B:** index it", ["a cache it", "b index it"]],
  ["Shall I (a) cache it, or (b) index it?", ["a cache it, or", "b index it?"]],
  ["Next steps:\n- cache it\n- index it", []],
  ["```\n1. one\n2. two\n```\n1. Alone", []],
])("the items of %j", (reply, expected) => {
  expect(itemsOf(reply).map(({ label, text }) => `${label} ${text}`)).toEqual(expected);
});

test("a choice is as risky as the steps under the option that it names", () => {
  const reply = "Which do you prefer?\n1. Start again\n   a. back up\n   b. drop the users table\n2. Add a column";
  expect(["1", "2"].map((choice) => riskOf(choice, reply))).toEqual(["destructive", "ordinary"]);
});
