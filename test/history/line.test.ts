import { visibleWidth } from "@mariozechner/pi-tui";
import fc from "fast-check";
import { expect, test } from "vitest";
import { matchingLine } from "../../src/commands/history-line.ts";
import { searchable } from "../../src/store/searchable.ts";

const line = (prompt, query, width) =>
  matchingLine(prompt, searchable(query).split(" ").filter(Boolean), width, (text) => `[${text}]`).replaceAll("][", "");

test.each([
  ["feed the walrus", "", 15, "feed the walrus"],
  ["feed the walrus", "", 10, "feed the …"],
  ["feed the walrus and then the seals", "THE wal", 20, "feed [the] [wal]rus and…"],
  ["one\ntwo\n\nthree four five walrus six seven", "walrus", 16, "…ive [walrus] six…"],
  ["one two three four five six walrus", "walrus", 16, "…five six [walrus]"],
  ["a quokka one two three four five six walrus b", "walrus quokka", 21, "a [quokka] o…x [walrus] b"],
  ["große ﬁle: die Straße prüfen", "STRASSE prufen", 40, "große ﬁle: die [Straße] [prüfen]"],
  ["まず全部のテストを直してからﾃﾞｰﾀを消す", "データ　全部", 80, "まず[全部]のテストを直してから[ﾃﾞｰﾀ]を消す"],
  ["一二三四五六七八九十百千万", "七", 8, "…六[七]八…"],
])("%j, searched for %j in %i columns", (prompt, query, width, expected) => {
  expect(line(prompt, query, width)).toBe(expected);
});

test("no line is too wide, and each shows the match if there is room for it", () => {
  const filler = fc.string({
    unit: fc.constantFrom("a", " ", "\n", "猫", "👩‍👩‍👧", "e\u0301", "ß", "ﷺ"),
    maxLength: 300,
    size: "max",
  });
  const property = fc.property(filler, filler, fc.integer({ min: 1, max: 200 }), (before, after, width) => {
    const shown = line(`${before}Wal鯨${after}`, "wal鯨", width);
    expect(visibleWidth(shown.replace(/[[\]]/g, ""))).toBeLessThanOrEqual(width);
    if (width >= "…Wal..…".length) expect(shown).toContain("[Wal鯨]");
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
