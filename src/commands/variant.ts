import { createVariant, deleteVariant, duplicateVariant, renameVariant, useVariant } from "../config/edits.ts";
import { KEYS } from "../config/keys.ts";
import type { Settings } from "../config/settings.ts";
import type { View } from "../insight/view.ts";
import { misuse, takeWord } from "./arguments.ts";
import type { Command } from "./command.ts";
import { brief } from "./config-change.ts";

const ACTIONS = {
  use: { edit: useVariant, done: "" },
  create: { edit: createVariant, done: "Created" },
  duplicate: { edit: duplicateVariant, done: "Copied" },
  rename: { edit: renameVariant, done: "Renamed" },
  delete: { edit: deleteVariant, done: "Deleted" },
};
const WORDS = ["list", ...(Object.keys(ACTIONS) as (keyof typeof ACTIONS)[])] as const;

export const variantCommand: Command = {
  name: "variant",
  usage: "[list] | use <name> | create <name> | duplicate <a> <b> | rename <a> <b> | delete <name>",
  summary: "Manage named sets of suggestion settings",
  complete([action, ...names], session) {
    if (action === undefined) return [...WORDS];
    return names.length === 0 && action !== "list" && action !== "create" ? session.settings.variantNames() : [];
  },
  async run({ args, session: { settings }, notify, show }) {
    const [word, rest] = takeWord(args || "list", WORDS);
    if (word === "list") return show("Suggester variants", variantsView(settings));
    // Only a new name is sure to hold no space, so it is the last word.
    const names = word === "duplicate" || word === "rename" ? /^(.+?)\s+(\S+)$/ : /^(.+)$/;
    const [, name, newName = ""] = names.exec(rest.replaceAll('"', "")) ?? [];
    if (!word || !name) throw misuse(variantCommand);
    const { edit, done } = ACTIONS[word];
    await settings.editVariants((text) => edit(text, name, newName));
    notify(
      `${done && `${done} variant ${name}${newName && ` to ${newName}`}. `}The active variant is ${settings.variantName()}.`,
    );
  },
};

function variantsView(settings: Settings): View {
  const keys = KEYS.filter((key) => key.inVariants).map((key) => key.short);
  return (_width, paint) => [
    ...settings.variantNames().flatMap((name) => {
      const values = [...settings.layer("variant", name)].map(([key, value]) => `  ${key.short}: ${brief(value)}`);
      const title = name === settings.variantName() ? paint.accent(`${name} (active)`) : name;
      return [paint.bold(title), ...(values.length > 0 ? values : [paint.dim("  changes nothing")])];
    }),
    "",
    "A variant is a named set of settings. /suggester variant create <name> makes one, and /suggester config set variant <key> <value> adds to the active one.",
    paint.dim(`Keys: ${keys.join(", ")}`),
  ];
}
