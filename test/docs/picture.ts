// Takes the README's picture from real pi's screen: `npx jiti test/docs/picture.ts`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { playDemo } from "../demo/script.ts";
import { CHECKOUT, oldHost } from "../support/hosts.ts";
import { Workspace } from "../support/workspace.ts";

const [COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN] = [84, 9, 19, 14];
const [INK, PAPER] = ["#d8d8d8", "#1b1b1f"];
const hex = (rgb) => `#${rgb.toString(16).padStart(6, "0")}`;
const asXml = (text) => text.replace(/[<&]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** Neighbouring cells that look the same. */
function runsOf(line) {
  const runs = [];
  for (let x = 0; x < COLUMNS; x++) {
    const cell = line.getCell(x);
    const colours = [cell.isFgRGB() ? hex(cell.getFgColor()) : INK, cell.isBgRGB() ? hex(cell.getBgColor()) : PAPER];
    const [ink, paper] = cell.isInverse() ? colours.reverse() : colours;
    const style = [
      `fill="${ink}"`,
      cell.isDim() && 'opacity=".55"',
      cell.isItalic() && 'font-style="italic"',
      cell.isBold() && 'font-weight="bold"',
    ]
      .filter(Boolean)
      .join(" ");
    if (runs.at(-1)?.style !== style || runs.at(-1).paper !== paper) runs.push({ x, style, paper, text: "" });
    runs.at(-1).text += cell.getChars() || " ";
  }
  return runs;
}

function asSvg(lines) {
  const shapes = lines.flatMap((line, row) =>
    runsOf(line).flatMap(({ x, style, paper, text }) => {
      const [left, top, words] = [x * CELL_WIDTH + MARGIN, row * CELL_HEIGHT + MARGIN, text.trimEnd()];
      return [
        paper !== PAPER &&
          `<rect x="${left}" y="${top}" width="${text.length * CELL_WIDTH}" height="${CELL_HEIGHT}" fill="${paper}"/>`,
        words &&
          `<text x="${left}" y="${top + 14}" textLength="${words.length * CELL_WIDTH}" ${style}>${asXml(words)}</text>`,
      ].filter(Boolean);
    }),
  );
  const size = `width="${COLUMNS * CELL_WIDTH + 2 * MARGIN}" height="${lines.length * CELL_HEIGHT + 2 * MARGIN}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15" shape-rendering="crispEdges" xml:space="preserve">
<title>pi, with a suggested prompt in its editor</title>
<rect ${size} rx="8" fill="${PAPER}"/>
${shapes.join("\n")}
</svg>
`;
}

const ws = await Workspace.open(oldHost, { copy: join(CHECKOUT, "fixtures", "demo-project") });
try {
  playDemo(ws.provider);
  const pi = await ws.start({
    cols: COLUMNS,
    env: { HOME: ws.root, PI_CODING_AGENT_DIR: join(ws.home, ".pi", "agent"), COLORTERM: "truecolor" },
  });
  await pi.turn("round discounts to whole cents");
  await pi.waitForGhost("run the tests again");
  await pi.settle(1500);
  const rows = pi.screen.rows();
  const [first, last] = [rows.findIndex((row) => row.includes("round discounts")) - 1, rows.findLastIndex(Boolean)];
  const lines = rows.slice(first, last + 1).map((_, n) => pi.screen.terminal.buffer.active.getLine(first + n));
  writeFileSync(join(CHECKOUT, "docs", "screen.svg"), asSvg(lines));
} finally {
  await ws.close();
}
