import { expect, it } from "vitest";
import { OfferGate } from "../../src/ghost/gate.ts";
import { check } from "../../src/safety/checked.ts";

function admitted(draft, ...proposals) {
  const forgotten = { check: (text, options) => check(text, { mask: (all) => all.replace("walrus", "…") }, options) };
  const paths = { namesGonePath: (text) => text.includes("gone"), namesTemporaryPath: (text) => text.includes("/tmp") };
  const gate = new OfferGate({
    project: { mainRoot: "/here", forgotten },
    paths,
    wasTyped: (text) => text.endsWith("again"),
    reply: () => "",
    spelling() {},
  });
  return gate.admit(draft, proposals).map(({ prompt }) => prompt);
}

const AUTHORS = ["model", "user", "routine", "failure", "extension", "predictor"];
const by = (author, prompt, more = {}) => ({ prompt, author, source: "free", project: "/here", ...more });

it.each(AUTHORS)("admits from %s only plain text on one line, with no secret and nothing forgotten", (author) => {
  const prompts = ["use \x1b[31mred", "use it\nnow", "use the walrus", `use ghp_${"a1B2c3".repeat(6)}`, "use it"];
  expect(admitted("use", ...prompts.map((prompt) => by(author, prompt)))).toEqual(["use it"]);
});

it.each(AUTHORS)("offers a `!` line of %s only if that is the user, who has begun it", (author) => {
  expect(admitted("!l", by(author, "!ls -l"))).toEqual(author === "user" ? ["!ls -l"] : []);
  expect(admitted("", by(author, "!ls -l"))).toEqual([]);
});

it.each(["user", "routine", "predictor"])("offers %s's text on an empty editor only in its own project", (author) => {
  const proposals = ["/here", "/there", undefined].map((project) => by(author, `from ${project}`, { project }));
  expect(admitted("", ...proposals)).toEqual(["from /here"]);
});

it.each(["model", "extension"])(
  "lets %s name a new file, but no temporary one, and repeat no prompt whose file has gone",
  (author) => {
    const prompts = ["write gone.md", "read /tmp/a.png", "read gone.md again"];
    expect(admitted("", ...prompts.map((prompt) => by(author, prompt)))).toEqual(["write gone.md"]);
  },
);

it("offers a prompt that was cut short again, whatever it names", () => {
  const prompt = "turn /tmp/a.png into gone.md again";
  expect(admitted("", by("model", prompt, { kind: "continue" }))).toEqual([prompt]);
});

it("ranks an answer, a correction, the likelier, advice, completions, and then what is held back", () => {
  const model = (prompt, more) => by("model", prompt, { source: "suggestion", ...more });
  expect(
    admitted(
      "go",
      by("extension", "go 8", { p: 0.9, isUnlikely: true }),
      by("predictor", "go 7", { source: "local" }),
      model("go 2", { kind: "correction", p: 0.3 }),
      model("go 4", { p: 0.4 }),
      model("go 5", { p: 0.8 }),
      model("go 6", { kind: "compaction" }),
      by("routine", "go 3", { p: 0.5 }),
      by("model", "go 1", { source: "asked", p: 0.1 }),
    ),
  ).toEqual(["go 1", "go 2", "go 3", "go 4", "go 5", "go 6", "go 7", "go 8"]);
});
