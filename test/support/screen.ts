import xterm from "@xterm/headless";

export interface Editor {
  /** The rows between the editor's borders, as seen. */
  rows: string[];
  /** Without the ghost. Rows are joined by a line feed, and trailing spaces cannot be seen. */
  typed: string;
  /** The faint italic cells. Rows are joined by a space. */
  ghost: string;
}

const isBorder = (row: string) => row.startsWith("──");

/** What a user would see of a program's output. */
export class Screen {
  readonly terminal: xterm.Terminal;

  constructor(cols: number, rows: number) {
    this.terminal = new xterm.Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true });
  }

  /** The visible rows, or with `scrollback` all of them. */
  rows(scrollback = false) {
    return this.#lines(scrollback).map((line) => line.translateToString().trimEnd());
  }

  /** The editor is what lies between the last two rules on the screen. */
  editor(): Editor | undefined {
    const rows = this.rows();
    const bottom = rows.findLastIndex(isBorder);
    const top = rows.slice(0, Math.max(bottom, 0)).findLastIndex(isBorder);
    if (top < 0) return undefined;
    const lines = this.#lines(false).slice(top + 1, bottom);
    const cells = (ghost: boolean) =>
      lines.map((line) =>
        Array.from({ length: this.terminal.cols }, (_, x) => line.getCell(x))
          .filter((cell) => cell && cell.getWidth() > 0 && (ghost ? cell.isDim() && cell.isItalic() : !cell.isDim()))
          .map((cell) => cell.getChars() || " ")
          .join("")
          .trimEnd(),
      );
    return {
      rows: rows.slice(top + 1, bottom),
      typed: cells(false).join("\n").trimEnd(),
      ghost: cells(true).filter(Boolean).join(" "),
    };
  }

  #lines(scrollback: boolean) {
    const buffer = this.terminal.buffer.active;
    const first = scrollback ? 0 : buffer.baseY;
    return Array.from({ length: buffer.baseY + this.terminal.rows - first }, (_, y) => buffer.getLine(first + y));
  }
}
