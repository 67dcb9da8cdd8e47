import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { scratch } from "../journal/scratch.ts";

const SRC = new URL("../../src/", import.meta.url);

function filesThatCastTo(type) {
  const files = readdirSync(SRC, { recursive: true }).map((file) => file.replaceAll("\\", "/"));
  const cast = new RegExp(String.raw`\b(?:as|is) (?:${type})\b`);
  return files.filter((file) => file.endsWith(".ts") && cast.test(readFileSync(new URL(file, SRC), "utf8"))).sort();
}

test("only the checks and the seed's own make checked text", () => {
  expect(filesThatCastTo(String.raw`Checked\w*`)).toEqual(["safety/checked.ts", "seed/schema.ts"]);
});

test("only the gateway and the transcript request vouch that the provider has seen a message", () => {
  expect(filesThatCastTo(String.raw`Seen\w*`)).toEqual(["model/index.ts", "suggestion/transcript.ts"]);
});

async function forgetting(text) {
  const { forgotten } = scratch().project;
  await forgotten.add([{ kind: "text", text }]);
  return forgotten;
}

test.each([
  ["", "run \x1b[2Jthe tests"],
  ["", "the password is hunter2x"],
  ["the password is ", "hunter2x"],
  ["use AKIAABCDEFGH", "IJKLMNOP"],
  ["", "mail Jane Roe"],
  ["mail Jane R", "oe today"],
])("after %j, %j does not pass", async (before, text) => {
  expect((await forgetting("jane roe")).check(text, { before })).toBeUndefined();
});

test("a text passes whatever stands earlier in the draft", async () => {
  const before = "tell Jane Roe that the password is hunter2x and ";
  expect((await forgetting("jane roe")).check("run the tests", { before })).toBe("run the tests");
});

test("cleaning takes out what checking refuses", async () => {
  const cleaned = (await forgetting("jane roe")).clean("tell \x1b[2JJane Roe the password is hunter2x");
  expect(cleaned).toBe("tell … … the password is [redacted]");
});
