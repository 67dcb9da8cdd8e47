import type { Scope } from "../config/files.ts";
import { ENABLED, findKey, KEYS, type Key, keyNamed, showValue } from "../config/keys.ts";
import type { Settings } from "../config/settings.ts";
import { labelled, type View } from "../insight/view.ts";
import { RETIRED_KEYS } from "../migrations/index.ts";
import { misuse, splitWord, takeWord } from "./arguments.ts";
import type { Command } from "./command.ts";
import { brief, clearValue, describeValue, placeOf, saveValue } from "./config-change.ts";
import { select } from "./screen.ts";

const ACTIONS = ["show", "set", "reset"] as const;
const SCOPES = ["project", "user", "variant"] as const;

// More than fits a small screen could hide one value among many.
const MAX_TRUSTED_AT_ONCE = 6;
const NO = "No, keep holding them back";
const YES = "Yes, allow them in this project";

export const configCommand: Command = {
  name: "config",
  usage: "[show [key]] | set [project|user|variant] <key> <value> | reset [project|user|variant|all] [key]",
  summary: "Show each setting and where it comes from, or change one",
  complete([action, ...rest]) {
    if (action === undefined) return [...ACTIONS];
    const scopes: string[] = action === "reset" ? [...SCOPES, "all"] : action === "set" ? [...SCOPES] : [];
    const [scope, name, ...more] = scopes.includes(rest[0] ?? "") ? rest : [undefined, ...rest];
    if (name !== undefined) return action === "set" && more.length === 0 ? (findKey(name)?.choices ?? []) : [];
    const names = KEYS.filter((key) => scope !== "variant" || key.inVariants).map((key) => key.name);
    return scope ? names : [...scopes, ...names];
  },
  async run(call) {
    const { settings } = call.session;
    const [action, rest] = takeWord(call.args || "show", ACTIONS);
    if (action === "show")
      return call.show("Suggester config", rest ? keyView(settings, keyNamed(rest)) : configView(settings));
    const [word, afterScope] = takeWord(rest, [...SCOPES, "all"]);
    const [name, text] = splitWord(afterScope);
    const scope = word ?? (findKey(name)?.isUserOnly ? "user" : "project");
    if (action === "reset") {
      const said: string[] = [];
      for (const each of scope === "all" ? (["project", "user"] as const) : [scope])
        said.push(await reset(settings, each, afterScope));
      if (!name && !settings.current().enabled) said.push("The off switch holds until /suggester on");
      return call.notify(said.join(" "));
    }
    if (!action || !text || scope === "all") throw misuse(configCommand);
    const key = keyNamed(name, scope === "variant");
    call.notify(await saveValue(call, scope, key, typedValue(key, text)));
  },
};

export const trustCommand: Command = {
  name: "trust",
  summary: "Review and allow the settings that are held back from this project's files",
  async run({ session: { settings }, ctx, notify }) {
    const all = settings.untrusted();
    if (all.length === 0) return notify("This project's config sets nothing that needs your consent.");
    const shown = all.slice(0, MAX_TRUSTED_AT_ONCE);
    const lines = shown.map(
      ({ key, value, origin }) => `- ${key.name} = ${showValue(value)}, in ${settings.files[origin].name}`,
    );
    // Not `confirm`, whose first choice is yes: a second Enter must not allow anything.
    const answer = await select(ctx, ["This project's files ask for:", ...lines].join("\n"), [NO, YES]);
    if (answer !== YES) return notify("Nothing was confirmed.");
    await settings.trust(shown);
    const more =
      all.length > shown.length ? ` ${all.length - shown.length} more wait: run /suggester trust again.` : "";
    notify(`Confirmed. A value that changes is held back again.${more}`);
  },
};

/** A value is JSON or plain text. For a key that takes text, `42` is text. */
function typedValue(key: Key, text: string): unknown {
  try {
    const json: unknown = JSON.parse(text);
    return key.kind === "text" && typeof json !== "string" ? text : json;
  } catch {
    return text;
  }
}

/** `name` is a key, a section or an unknown key in the file. With none, all of our keys go but the user's off switch. */
async function reset(settings: Settings, scope: Scope, name: string): Promise<string> {
  const key = findKey(name, scope === "variant");
  if (key) return clearValue(settings, scope, key);
  const place = placeOf(settings, scope);
  const kept = place === settings.files.user.label ? ENABLED.name : undefined;
  const isOurs = (each: string): boolean =>
    each !== kept && (findKey(each) !== undefined || RETIRED_KEYS.includes(each));
  const isWithin = (each: string): boolean => `${each}.`.toLowerCase().startsWith(`${name}.`.toLowerCase());
  if (!(await settings.unset(scope, name ? isWithin : isOurs))) return `Nothing to reset in ${place}.`;
  return name ? `${name} was removed from ${place}.` : `Reset ${place}.`;
}

/** Lists the problems first, then what is set, then the defaults. */
function configView(settings: Settings): View {
  const isSet = (key: Key): number => Number(settings.entry(key).origin !== "default");
  const keys = KEYS.toSorted((a, b) => isSet(b) - isSet(a));
  const files = Object.entries(settings.files).map(([scope, file]): [string, string] => [scope, file.label]);
  return (width, paint) => [
    ...settings.problems().map(paint.warn),
    ...keys.map((key) => `${key.name} = ${(isSet(key) ? paint.accent : paint.dim)(describeValue(settings, key))}`),
    "",
    ...labelled(files, width, paint),
    paint.dim("/suggester config show <key> explains a key."),
  ];
}

/** Shows one key's help, and what each layer says of it. */
export function keyView(settings: Settings, key: Key): View {
  return (_width, paint) => [
    `${key.name} = ${paint.accent(describeValue(settings, key, showValue))}`,
    key.help,
    `Allowed: ${key.allowed}.`,
    `Default: ${brief(key.initial)}`,
    ...SCOPES.flatMap((scope) => {
      const value = settings.layer(scope).get(key);
      return value === undefined ? [] : `In ${placeOf(settings, scope)}: ${brief(value)}`;
    }),
  ];
}
