// Takes the README's animated picture from real pi's screen: `npx jiti tools/docs/picture.ts`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT, oldHost } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { HISTORY, playDemo } from "../demo/script.ts";

const [COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN] = [84, 13, 9, 19, 14];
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

function shapesOf(line, row) {
  return runsOf(line)
    .flatMap(({ x, style, paper, text }) => {
      const [left, top, words] = [x * CELL_WIDTH + MARGIN, row * CELL_HEIGHT + MARGIN, text.trimEnd()];
      return [
        paper !== PAPER &&
          `<rect x="${left}" y="${top}" width="${text.length * CELL_WIDTH}" height="${CELL_HEIGHT}" fill="${paper}"/>`,
        words &&
          `<text x="${left}" y="${top + 14}" textLength="${words.length * CELL_WIDTH}" ${style}>${asXml(words)}</text>`,
      ].filter(Boolean);
    })
    .join("");
}

/** Each distinct row is drawn once, and is visible during the frames that have it. Without animation, the first frame shows. */
function asSvg(frames) {
  const total = frames.reduce((sum, { ms }) => sum + ms, 0);
  const starts = frames.map((_, at) => (frames.slice(0, at).reduce((sum, { ms }) => sum + ms, 0) / total).toFixed(4));
  const groups = [...new Set(frames.flatMap(({ rows }) => rows))].filter(Boolean).map((row) => {
    const states = frames.map(({ rows }) => (rows.includes(row) ? "visible" : "hidden"));
    const changes = [...states.keys()].filter((at) => states[at] !== states[at - 1]);
    const list = (values) => changes.map((at) => values[at]).join(";");
    const animation = `<animate attributeName="visibility" calcMode="discrete" dur="${total}ms" repeatCount="indefinite" keyTimes="${list(starts)}" values="${list(states)}"/>`;
    return `<g visibility="${states[0]}">${changes.length > 1 ? animation : ""}${row}</g>`;
  });
  const size = `width="${COLUMNS * CELL_WIDTH + 2 * MARGIN}" height="${(ROWS + 1) * CELL_HEIGHT + 2 * MARGIN}"`;
  return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="15" shape-rendering="crispEdges" xml:space="preserve">
<title>In pi's editor: accepting a suggestion, completing a prompt, and asking the model to finish one</title>
<rect ${size} rx="8" fill="${PAPER}"/>
${groups.join("\n")}
</svg>
`;
}

/** Two suggestions, the row that asks, and the footer. */
const LIST_ROWS = 4;

const ws = await Workspace.open(oldHost, { copy: join(CHECKOUT, "fixtures", "demo-project") });
try {
  ws.writeSession(HISTORY);
  playDemo(ws.provider);
  const pi = await ws.start({
    cols: COLUMNS,
    env: { HOME: ws.root, PI_CODING_AGENT_DIR: join(ws.home, ".pi", "agent"), COLORTERM: "truecolor" },
  });
  const frames = [];
  /** The rows down to the editor's lower edge, or so many below it, with a caption under them. */
  async function capture(caption, ms, below = 0) {
    await pi.settle(200);
    const { buffer } = pi.screen.terminal;
    const first =
      buffer.active.baseY + pi.screen.rows().findLastIndex((row) => row.startsWith("──")) - ROWS + 1 + below;
    const rows = Array.from({ length: ROWS }, (_, row) => shapesOf(buffer.active.getLine(first + row), row));
    const label = `<text x="${MARGIN}" y="${ROWS * CELL_HEIGHT + MARGIN + 16}" fill="#e5c07b">${caption}</text>`;
    frames.push({ ms, rows: [...rows, label] });
  }
  async function type(text, caption) {
    for (const key of text) {
      pi.type(key);
      await capture(caption, 160);
    }
  }

  await pi.turn("round discounts to whole cents");
  await pi.waitForGhost("run the tests again");
  await pi.settle(1500);
  await capture("Accept: Right takes the suggested prompt", 2400);
  await pi.press("right");
  await capture("Accept: Right takes the suggested prompt", 1000);
  await pi.during("agent_end", () => pi.press("enter"));
  await pi.waitForGhost("commit this");
  await pi.press("down");
  await capture("List: Down shows the others, and Enter takes one", 2600, LIST_ROWS);
  await pi.press("up", "escape");
  await capture("Complete: type something else", 1400);
  await type("update the R", "Complete: type something else");
  await capture("Complete: from your history, with no request", 1600);
  await pi.press("ctrl+u");
  await type("why", "Ask: begin a prompt");
  await pi.press("ctrl+space");
  await capture("Ask: Ctrl+Space has the model finish it", 900);
  await pi.waitFor("does the total");
  await capture("Ask: Ctrl+Space has the model finish it", 2000);
  await pi.press("right");
  await capture("Ask: Ctrl+Space has the model finish it", 1600);
  writeFileSync(join(CHECKOUT, "docs", "screen.svg"), asSvg(frames));
} finally {
  await ws.close();
}
