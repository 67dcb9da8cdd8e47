import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import type { Scope } from "../config/files.ts";
import { INSTRUCTION, keyNamed } from "../config/keys.ts";
import { MAX_INSTRUCTION_CHARS } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import type { View } from "../insight/view.ts";
import { messageOf } from "../safety/text.ts";
import type { Command } from "./command.ts";
import { checkValue, clearValue, originOf, placeOf, saveValue } from "./config-change.ts";
import { misuse, takeWord } from "./config-words.ts";

const ACTIONS = ["show", "set", "clear"] as const;
const SCOPES = ["project", "user"] as const;
const KEY = keyNamed(INSTRUCTION);

export const instructionCommand: Command = {
  name: "instruction",
  usage: "[show] | set [project|user] [text] | clear [project|user]",
  summary: "Give the suggester your own guidance",
  complete(words) {
    if (words.length === 0) return [...ACTIONS];
    return words.length === 1 && words[0] !== "show" ? [...SCOPES] : [];
  },
  async run({ args, session: { settings }, ctx, notify, show }) {
    const [action, rest] = takeWord(args || "show", ACTIONS);
    const [scope = "project", text] = takeWord(rest, SCOPES);
    if (!action || (action !== "set" && text)) throw misuse(instructionCommand);
    if (action === "show") return show("Suggester instruction", instructionView(settings));
    if (action === "clear") return notify(await clearValue(settings, scope, KEY));
    if (text) return notify(await saveValue(settings, ctx, scope, KEY, checkValue(KEY, text, ctx)));
    notify(await editInstruction(settings, ctx, scope));
  },
};

/** Opens pi's editor, and again with the same text when it is refused, so that nothing typed is lost. */
export async function editInstruction(settings: Settings, ctx: ExtensionContext, scope: Scope): Promise<string> {
  let title = `Instruction in ${placeOf(settings, scope)} (up to ${MAX_INSTRUCTION_CHARS} characters)`;
  let draft: string | undefined = String(settings.layer(scope).get(KEY) ?? "");
  for (;;) {
    draft = await ctx.ui.editor(title, draft);
    if (draft === undefined) return "The instruction is unchanged.";
    try {
      const value = checkValue(KEY, draft, ctx);
      return await (value ? saveValue(settings, ctx, scope, KEY, value) : clearValue(settings, scope, KEY));
    } catch (error) {
      title = `Not saved. ${messageOf(error)}`;
    }
  }
}

function instructionView(settings: Settings): View {
  const text = String(settings.entry(KEY).value).replaceAll("\t", "  ");
  if (text === "") return () => ["No instruction is set. To write one: /suggester instruction set"];
  return (_width, paint) => [paint.dim(`From: ${originOf(settings, KEY)}`), ...text.split("\n")];
}
