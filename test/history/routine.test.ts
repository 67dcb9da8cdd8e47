import { expect, it } from "vitest";
import { Learned } from "../../src/history/learned.ts";
import { LIKELY_ROUTINE } from "../../src/history/routine.ts";

/** Each session is a list of prompts, each with the reply that it gets. */
function learnedFrom(sessions, project = "here") {
  const learned = new Learned();
  for (const [session, exchanges] of sessions.entries()) {
    for (const [at, [text]] of exchanges.entries())
      learned.add({ time: 0, text, reply: exchanges[at - 1]?.[1] ?? "" }, { project, session: `s${session}` });
  }
  const all = (prompt, reply = "") =>
    learned.habitual({ prompts: prompt ? [prompt] : [], reply }, !prompt, {
      project: "here",
      session: "",
      hasWord: () => false,
    });
  return { all, likely: (...moment) => all(...moment).find(({ probability }) => probability >= LIKELY_ROUTINE)?.text };
}

const day = (n) => [
  ["what is open", "Three things."],
  [`work on item ${n}`, `Item ${n} works, and 12 tests pass.`],
  ["commit that", `Committed as ${n}bc1234.`],
  ["review the diff", "Nothing to add."],
];

it("offers the usual first prompt, and what follows a commit or passing tests in other words", () => {
  const { likely } = learnedFrom([1, 2, 3, 4].map(day));
  expect(likely()).toBe("what is open");
  expect(likely("please commit the parser", "Committed as 9fe1234.")).toBe("review the diff");
  expect(likely("rename the lexer", "Renamed, and 40 tests pass.")).toBe("commit that");
  expect(likely("explain the lexer", "It reads characters.")).toBeUndefined();
});

it("offers nothing unasked after one time, or where what follows varies, and still lists the habits", () => {
  expect(learnedFrom([day(1)]).all()).toEqual([]);
  const firsts = ["one", "two", "three", "four", "five", "six"];
  const { likely, all } = learnedFrom([...firsts, ...firsts].map((text) => [[text, "Done."]]));
  expect([likely(), all().length]).toEqual([undefined, 6]);
});

it("brings no name from another project", () => {
  const sessions = Array(4).fill([["send the invoice to Northwindco", "Sent."]]);
  expect([learnedFrom(sessions).likely(), learnedFrom(sessions, "elsewhere").all()]).toEqual([sessions[0][0][0], []]);
});
