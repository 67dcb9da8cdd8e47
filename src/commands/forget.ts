import { forget } from "../history/erase.ts";
import { describeForgotten, describeFound, textToForget } from "../history/forget.ts";
import type { Command } from "./command.ts";
import { select } from "./screen.ts";

const YES = "Forget";

export const forgetCommand: Command = {
  name: "forget",
  usage: "<text>",
  summary: "Forget every learned prompt that holds the text",
  async run({ args, session, ctx, notify }) {
    const text = textToForget(args);
    if (!text) throw new Error("Usage: /suggester forget <text>");
    const prompts = await session.history.containing(text);
    if (prompts.length > 0 && (await select(ctx, describeFound(prompts), [YES, "Cancel"])) !== YES)
      return notify("Nothing was forgotten.");
    await forget(session.project, "text", text, prompts);
    notify(`${prompts.length > 0 ? "" : `${describeFound(prompts)} `}${describeForgotten(prompts)}`);
  },
};
