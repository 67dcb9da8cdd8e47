import { CURSOR_MARKER, Editor, visibleWidth } from "@mariozechner/pi-tui";
import fc from "fast-check";
import { expect, it } from "vitest";
import { paintGhost } from "../../src/pi/editor/paint.ts";
import { plainText } from "../../src/safety/text.ts";

const LABELS = ["‹suggested · Right accepts›", "‹suggested›"];

function paint(rows, width, draft, text, { paddingX = 0, height = 60, labels = LABELS } = {}) {
  return paintGhost(rows, { width, height, paddingX }, { draft, text, labels, mark: "‹›", tint: (each) => each });
}

function rowsOf(draft, width, paddingX = 0) {
  const editor = new Editor(
    { terminal: { rows: 40 }, requestRender() {} },
    { borderColor: (text) => text },
    { paddingX },
  );
  editor.focused = true;
  editor.setText(draft);
  return editor.render(width);
}
const shown = (rows) => rows.slice(1, -1).map((row) => plainText(row).trimEnd());

it("fits the ghost and its hint at every width from 1 to 200, always with a mark in plain characters", () => {
  for (let width = 1; width <= 200; width++) {
    const { rows } = paint(rowsOf("", width), width, "", "run the tests");
    expect(Math.max(...rows.map(visibleWidth))).toBeLessThanOrEqual(width);
    expect(rows.join("")).toContain("‹");
    if (width >= 8) expect(shown(rows).join("").replaceAll(" ", "")).toContain("runthetests");
  }
});

it("never makes a row wider than the terminal", () => {
  const text = (minLength) =>
    fc
      .array(fc.constantFrom("a", " ", "word", "测", "👩‍👩‍👧", "🇩", "é", "\u0301", "\ufe0f", "ก", "ำ", "❤"), {
        minLength,
        maxLength: 60,
      })
      .map((parts) => parts.join(""));
  fc.assert(
    fc.property(text(0), text(1), fc.integer({ min: 6, max: 120 }), fc.nat(1), (draft, rest, width, padding) => {
      const stock = rowsOf(draft, width, padding);
      const painted = paint(stock, width, draft, rest, { paddingX: padding })?.rows ?? [];
      for (const row of painted.filter((each) => !stock.includes(each)))
        expect(visibleWidth(row)).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

it("wraps between words, so that all of it can be read", () => {
  const { rows } = paint(rowsOf("run", 20), 20, "run", " the tests and then commit");
  expect(shown(rows)).toEqual(["run the tests and", "then commit", "‹suggested›"]);
});

it.each(["", "run", "  > run", "a draft that fills two rows"])("wraps inside the padding after %j", (draft) => {
  const { rows } = paint(rowsOf(draft, 24, 3), 24, draft, "-and-a-long-word".repeat(4), { paddingX: 3 });
  expect(rows.map(visibleWidth)).toEqual(rows.map(() => 24));
  for (const row of shown(rows).slice(1)) expect(row).toMatch(/^ {3}\S.{0,17}$/);
});

it("wraps inside another editor's frame", () => {
  const row = `\x1b[34m│\x1b[39m > ab${CURSOR_MARKER}\x1b[7m \x1b[0m${" ".repeat(10)}\x1b[34m│\x1b[39m`;
  const { rows } = paint([row], 18, "ab", "cd efgh ijkl mnop", { labels: [""] });
  expect(rows.map(plainText)).toEqual(["│ > abcd efgh    │", "│   ijkl mnop    │"]);
});

it("tells how much it drew of a ghost that is too long for the terminal", () => {
  const { length } = paint(rowsOf("", 10), 10, "", "word word ".repeat(20), { height: 10 });
  expect(length).toBe(Array(10).fill("word").join(" ").length);
});

it("draws inside the new host's cursor, and keeps another editor's border", () => {
  const row = `│ab${CURSOR_MARKER}\x1b_pi:fc\x07 \x1b_pi:/fc\x07${" ".repeat(8)}│`;
  const [painted] = paint([row], 13, "ab", "cd", { labels: ["‹›"] }).rows;
  expect(plainText(painted)).toBe("│abcd  ‹›   │");
  expect(painted).toMatch(/fc\x07\x1b\[2;3mc\x1b\[22;23m\x1b_pi:\/fc/);
});

it("draws nothing where no cursor stands at the end of a line", () => {
  expect(paint(["no cursor"], 20, "", "x")).toBeUndefined();
  expect(paint([`a${CURSOR_MARKER}\x1b[7mb\x1b[0m  `], 20, "ab", "x")).toBeUndefined();
});
