import { CURSOR_MARKER, Editor, visibleWidth } from "@mariozechner/pi-tui";
import fc from "fast-check";
import { expect, it } from "vitest";
import { labelsFor, paintGhost } from "../../src/pi/editor/paint.ts";
import { plainText } from "../../src/safety/text.ts";

const ghost = (text, more = {}) => ({
  text,
  candidate: { index: 0, of: 3 },
  isRisky: false,
  wantsHint: true,
  ...more,
});
const look = (text, draft, more = {}) => ({
  text,
  labels: labelsFor(ghost(text, more), draft, "Right"),
  tint: (each) => each,
});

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
    const rows = paintGhost(rowsOf("", width), width, look("run the tests", ""));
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
      const painted = paintGhost(stock, width, look(rest, draft)) ?? [];
      for (const row of painted.filter((each) => !stock.includes(each)))
        expect(visibleWidth(row)).toBeLessThanOrEqual(width);
    }),
    { seed: 1, numRuns: 1500 },
  );
});

it("wraps between words, so that all of it can be read", () => {
  const rows = paintGhost(rowsOf("run", 20), 20, look(" the tests and then commit", "run", { wantsHint: false }));
  expect(shown(rows)).toEqual(["run the tests and", "then commit ‹?›"]);
});

it("draws inside the new host's cursor, and keeps another editor's border", () => {
  const row = `│ab${CURSOR_MARKER}\x1b_pi:fc\x07 \x1b_pi:/fc\x07${" ".repeat(8)}│`;
  const [painted] = paintGhost([row], 13, look("cd", "ab"));
  expect(plainText(painted)).toBe("│abcd ‹?›   │");
  expect(painted).toMatch(/fc\x07\x1b\[2;3mc\x1b\[22;23m\x1b_pi:\/fc/);
});

it("draws nothing where no cursor stands at the end of a line", () => {
  expect(paintGhost(["no cursor"], 20, look("x", ""))).toBeUndefined();
  expect(paintGhost([`a${CURSOR_MARKER}\x1b[7mb\x1b[0m  `], 20, look("x", "ab"))).toBeUndefined();
});
