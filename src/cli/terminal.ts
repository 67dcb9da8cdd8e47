import { createInterface } from "node:readline";
import { styleText } from "node:util";
import type { FrontEnd } from "../commands/front-end.ts";
import { NO_PAINT, type Paint, type View } from "../insight/view.ts";
import { plainText } from "../safety/text.ts";
import { openProject } from "../store/project.ts";

const PIPED_COLUMNS = 120;
export const FLAG = { type: "boolean" } as const;

/** The terminal's own palette, which its user has made readable on their background. */
const STYLES = { bold: "bold", dim: "dim", accent: "cyan", good: "green", warn: "yellow", bad: "red" } as const;
const COLOURS = Object.fromEntries(
  Object.entries(STYLES).map(([name, style]) => [name, (text: string) => styleText(style, text)]),
) as Paint;

export function print(text: string): void {
  process.stdout.write(`${text}\n`);
}

export function printView(view: View): void {
  const { stdout } = process;
  print(view(stdout.columns || PIPED_COLUMNS, stdout.isTTY && stdout.hasColors() ? COLOURS : NO_PAINT).join("\n"));
}

/** Prints the JSON when it was asked for, and otherwise the view. */
export function printResult(json: object | false | undefined, view: View): void {
  if (json) print(JSON.stringify(json, null, 2));
  else printView(view);
}

/** `isConfirmed`: questions are printed, and taken as answered with yes. */
export function terminal(isConfirmed = false): FrontEnd {
  return {
    name: "pi-suggester",
    project: openProject(process.cwd()),
    notify: (text) => print(plainText(text)),
    show: async (_title, view) => printView(view),
    async confirm(question, action) {
      print(plainText(question));
      if (isConfirmed) return true;
      const lines = createInterface({ input: process.stdin, output: process.stdout, prompt: `${action}? [y/N] ` });
      lines.prompt();
      const { value = "" } = await lines[Symbol.asyncIterator]().next();
      lines.close();
      return /^y(?:es)?$/i.test(value.trim());
    },
    async wait(_message, work) {
      const controller = new AbortController();
      for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => controller.abort());
      try {
        return await work(controller.signal, progressPrinter());
      } catch (error) {
        if (controller.signal.aborted) return undefined;
        throw error;
      } finally {
        if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
      }
    },
  };
}

/** One line that changes on a terminal. A log gets a line for each tenth. An empty text ends it. */
export function progressPrinter(): (progress: string) => void {
  const { stderr } = process;
  let shown = "";
  return (progress) => {
    const step = stderr.isTTY ? progress : progress.replace(/\d%/, "");
    if (step !== shown) stderr.write(stderr.isTTY ? `\r\x1b[K${progress}` : progress && `${progress}\n`);
    shown = step;
  };
}
