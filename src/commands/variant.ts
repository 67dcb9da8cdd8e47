import { createVariant, deleteVariant, duplicateVariant, renameVariant, useVariant } from "../config/edits.ts";
import { KEYS } from "../config/keys.ts";
import type { Settings } from "../config/settings.ts";
import type { View } from "../insight/view.ts";
import type { Command } from "./command.ts";
import { brief } from "./config-change.ts";
import { misuse, takeWord } from "./config-words.ts";

interface Action {
  names: 1 | 2;
  edit(text: string, a: string, b: string): string;
  done(a: string, b: string): string;
}

const ACTIONS = {
  use: { names: 1, edit: useVariant, done: () => "" },
  create: { names: 1, edit: createVariant, done: (a) => `Created variant ${a}.` },
  duplicate: { names: 2, edit: duplicateVariant, done: (a, b) => `Copied variant ${a} to ${b}.` },
  rename: { names: 2, edit: renameVariant, done: (a, b) => `Renamed variant ${a} to ${b}.` },
  delete: { names: 1, edit: deleteVariant, done: (a) => `Deleted variant ${a}.` },
} satisfies Record<string, Action>;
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
    if (!word) throw misuse(variantCommand);
    const action: Action = ACTIONS[word];
    // A name from pi-prompt-suggester may hold spaces.
    const given = Array.from(rest.matchAll(/"([^"]*)"|\S+/g), (match) => match[1] ?? match[0]);
    const [a, b = "", extra] = action.names === 1 ? [given.join(" ")] : given;
    if (!a || (action.names === 2 && !b) || extra) throw misuse(variantCommand);
    await settings.editVariants((text) => action.edit(text, a, b));
    notify(`${action.done(a, b)} The active variant is ${settings.variantName()}.`.trim());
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
    "To change the active one: /suggester config set variant <key> <value>",
    paint.dim(`Keys: ${keys.join(", ")}`),
  ];
}
