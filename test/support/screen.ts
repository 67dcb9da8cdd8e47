import xterm from "@xterm/headless";

export interface Editor {
  /** The rows between the editor's borders, as seen. */
  rows: string[];
  /** Without the ghost. Rows are joined by a line feed, and trailing spaces cannot be seen. */
  typed: string;
  /** The faint italic cells. Rows are joined by a space. */
  ghost: string;
}

/** pi brackets each frame with the codes for synchronized output. */
const [FRAME_START, FRAME_END] = ["\x1b[?2026h", "\x1b[?2026l"];

const isBorder = (row: string) => /^─.*──/.test(row);

/** What a user would see of a program's output. */
export class Screen {
  readonly terminal: xterm.Terminal;
  #unfinished = "";

  constructor(cols: number, rows: number) {
    this.terminal = new xterm.Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true });
  }

  /** Holds a frame back until all of it has come, so that no test reads one that is half painted. */
  write(data: string) {
    const output = this.#unfinished + data;
    const start = output.indexOf(FRAME_START, output.lastIndexOf(FRAME_END) + 1);
    const whole = start < 0 ? output : output.slice(0, start);
    // The code that opens a frame may itself be cut in two.
    const tail = whole.slice(Math.max(0, whole.lastIndexOf("\x1b")));
    const end = whole.length - (start < 0 && FRAME_START.startsWith(tail) ? tail.length : 0);
    this.#unfinished = output.slice(end);
    // xterm parses one write without yielding.
    if (end > 0) this.terminal.write(output.slice(0, end));
  }

  /** The visible rows, or with `scrollback` all of them. */
  rows(scrollback = false) {
    return this.#lines(scrollback).map((line) => line.translateToString().trimEnd());
  }

  /** The visible rows as they would be with no ghost and no label. */
  rowsWithoutFaint() {
    return this.#lines(false).map((line) => this.#text(line, (cell) => !cell.isDim()));
  }

  /** The editor is what lies between the last two rules on the screen. */
  editor(): Editor | undefined {
    const rows = this.rows();
    const bottom = rows.findLastIndex(isBorder);
    const top = rows.slice(0, Math.max(bottom, 0)).findLastIndex(isBorder);
    if (top < 0) return undefined;
    const lines = this.#lines(false).slice(top + 1, bottom);
    const cells = (ghost: boolean) =>
      lines.map((line) => this.#text(line, (cell) => (ghost ? cell.isDim() && cell.isItalic() : !cell.isDim())));
    return {
      rows: rows.slice(top + 1, bottom),
      typed: cells(false).join("\n").trimEnd(),
      ghost: cells(true).filter(Boolean).join(" "),
    };
  }

  #text(line: xterm.IBufferLine, isWanted: (cell: xterm.IBufferCell) => unknown) {
    return Array.from({ length: this.terminal.cols }, (_, x) => line.getCell(x))
      .filter((cell) => cell && cell.getWidth() > 0 && isWanted(cell))
      .map((cell) => cell.getChars() || " ")
      .join("")
      .trimEnd();
  }

  #lines(scrollback: boolean) {
    const buffer = this.terminal.buffer.active;
    const first = scrollback ? 0 : buffer.baseY;
    return Array.from({ length: buffer.baseY + this.terminal.rows - first }, (_, y) => buffer.getLine(first + y));
  }
}
