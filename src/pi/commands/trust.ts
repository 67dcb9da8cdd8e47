import { describeHeld } from "../../config/notices.ts";
import type { Command } from "./command.ts";

// More than fits a small screen could hide one value among many.
const MAX_AT_ONCE = 6;
const NO = "No, keep holding them back";
const YES = "Yes, allow them in this project";

export const trustCommand: Command = {
  name: "trust",
  usage: "",
  summary: "Review and confirm what this project's files may not do unasked",
  async run({ session: { settings }, ctx, notify }) {
    const all = settings.unconfirmed();
    if (all.length === 0) return notify("Nothing in this project's files waits for your confirmation.");
    const shown = all.slice(0, MAX_AT_ONCE);
    const lines = shown.map((held) => `- ${describeHeld(held)}, in ${settings.files[held.origin].name}`);
    // Not `confirm`, whose first choice is yes: a second Enter must not allow anything.
    const answer = await ctx.ui.select(["This project's files ask for:", ...lines].join("\n"), [NO, YES]);
    if (answer !== YES) return notify("Nothing was confirmed.");
    await settings.confirm(shown);
    const more =
      all.length > shown.length ? ` ${all.length - shown.length} more wait: run /suggester trust again.` : "";
    notify(`Confirmed. A value that changes is held back again.${more}`);
  },
};
