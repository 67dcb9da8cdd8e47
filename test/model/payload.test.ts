import { expect, test } from "vitest";
import { cacheFirstBlock } from "../../src/model/payload.ts";

const [start, draft] = [{ text: "the part that repeats" }, { text: "the draft" }];
const marker = { cache_control: { type: "ephemeral" } };
const point = { cachePoint: { type: "default" } };
const appended = { role: "system", content: [] };

test.each([
  ["Anthropic", [start, { ...draft, ...marker }], [{ ...start, ...marker }, draft]],
  ["Bedrock", [start, draft, point], [start, point, draft]],
])("on %s the cache ends before the draft, whatever pi appends after it", (_, built, sent) => {
  for (const after of [[], [appended]]) {
    const body = (content) => ({ messages: [{ role: "user", content }, ...after] });
    expect(cacheFirstBlock(body(built))).toEqual(body(sent));
  }
});
