import { NO_PAINT, type Paint, type View } from "../insight/view.ts";

const PIPED_COLUMNS = 100;

/** A wrong command line. */
export class Misuse extends Error {}

const style = (on: number, off: number) => (text: string) => `\x1b[${on}m${text}\x1b[${off}m`;
/** The terminal's own palette, which its user has made readable on their background. */
const COLOURS: Paint = {
  bold: style(1, 22),
  dim: style(2, 22),
  accent: style(36, 39),
  good: style(32, 39),
  warn: style(33, 39),
  bad: style(31, 39),
};

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printView(view: View): void {
  const { stdout } = process;
  print(view(stdout.columns || PIPED_COLUMNS, stdout.isTTY && stdout.hasColors() ? COLOURS : NO_PAINT).join("\n"));
}
