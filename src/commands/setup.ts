import type { Theme } from "@mariozechner/pi-coding-agent";
import { type Component, matchesKey } from "@mariozechner/pi-tui";
import { indented } from "../insight/view.ts";
import { oneLine } from "../safety/text.ts";
import type { Command } from "./command.ts";
import { openScreen } from "./screen.ts";
import { actionOf, footerOf, hint, keysOf } from "./screen-keys.ts";
import { type Choice, SETUP_DONE, setupChoices } from "./setup-choices.ts";

/** The rows of pi's footer, and of our title and rules. */
const FRAME_ROWS = 6;
/** Nobody has read the screen sooner than this after it was drawn. */
const READING_MS = 1000;
/** Longer than the gap between the repeats of a held key. */
const REPEAT_MS = 200;

export const setupCommand: Command = {
  name: "setup",
  usage: "",
  summary: "Choose the local model, finished drafts and more, with their prices",
  async run(call) {
    const choices = await setupChoices(call);
    const isApplied = await openScreen<boolean>(
      call.ctx,
      "Suggester setup, for all your projects",
      (tui, theme, close) => screen(choices, () => tui.terminal.rows - FRAME_ROWS, theme, close),
    );
    if (!isApplied) return;
    const said = ["Saved. /suggester setup changes or undoes it."];
    // The settings first: if the config cannot be saved, nothing is downloaded or removed.
    for (const choice of choices.toReversed()) said.push((await choice.apply(choice.chosen)) ?? "");
    const { remembered } = call.session.settings;
    remembered.increment(SETUP_DONE, 1);
    await remembered.flush();
    call.notify(said.filter(Boolean).join("\n"));
  },
};

function screen(choices: Choice[], height: () => number, theme: Theme, close: (isApplied: boolean) => void): Component {
  let row = 0;
  let appliesFrom: number | undefined;
  const column = Math.max(...choices.map(({ label }) => label.length)) + 2;
  const linesOf = (choice: Choice, width: number, hasPrice: boolean): string[] => {
    const value = oneLine(choice.chosen);
    return [
      choice === choices[row]
        ? theme.fg("accent", `→ ${choice.label.padEnd(column)}‹ ${value} ›`)
        : `  ${choice.label.padEnd(column)}  ${value}`,
      ...(hasPrice ? indented(oneLine(choice.price()), 4, width).map((line) => theme.fg("muted", line)) : []),
    ];
  };
  return {
    render(width) {
      appliesFrom ??= performance.now() + READING_MS;
      const all = choices.flatMap((choice) => linesOf(choice, width, true));
      const lines = all.length < height() ? all : choices.flatMap((choice, at) => linesOf(choice, width, at === row));
      const keys = [hint(keysOf("confirm"), "applies all"), hint(keysOf("cancel"), "changes nothing")];
      return [
        ...lines,
        theme.fg("dim", footerOf(...keys, `${hint(keysOf("up"))} ${hint(keysOf("down"))} row`, "← → value")),
      ];
    },
    handleInput(data) {
      const action = actionOf(data);
      if (action === "cancel") return close(false);
      if (action === "confirm" && appliesFrom !== undefined) {
        if (performance.now() >= appliesFrom) return close(true);
        appliesFrom = Math.max(appliesFrom, performance.now() + REPEAT_MS);
      }
      const step = (at: number, by: number, length: number): number => (at + by + length) % length;
      if (action === "up" || action === "down") row = step(row, action === "up" ? -1 : 1, choices.length);
      const by = matchesKey(data, "left") ? -1 : Number(matchesKey(data, "right") || matchesKey(data, "space"));
      const choice = choices[row];
      if (!choice || action) return;
      choice.chosen = choice.options[step(choice.options.indexOf(choice.chosen), by, choice.options.length)] ?? "";
    },
    invalidate() {},
  };
}
