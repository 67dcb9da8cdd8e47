import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CHARTS } from "../machines/charts.ts";
import { describeChart } from "../tools/docs/charts.ts";
import { configDocs } from "../tools/docs/config.ts";

test.each(configDocs())("$path is up to date", ({ url, content }) => {
  expect(readFileSync(url, "utf8").replaceAll("\r\n", "\n"), "run `npm run docs`").toBe(content);
});

test("the diagrams hold eventless edges, guards and the edges of parent states", () => {
  const content = CHARTS.map(describeChart).join("\n");
  expect(content).toContain("waiting --> open: always [ready]");
  expect(content).toContain("generating_transcript --> generating_compact: FAILED [compactMayWork]");
  expect(content).toContain("any_ --> eligible: TURN_ENDED");
});
