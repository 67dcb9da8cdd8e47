import type { Scope } from "../config/files.ts";
import { findKey, KEYS, type Key, keyNamed } from "../config/keys.ts";
import { isDisplayKey, variantKey } from "../config/layers.ts";
import { describeUntrusted } from "../config/notices.ts";
import type { Settings } from "../config/settings.ts";
import type { Command, CommandCall } from "./command.ts";
import { checkValue, clearValue, placeOf, saveValue } from "./config-change.ts";
import { configView, keyView } from "./config-view.ts";
import { misuse, splitWord, takeWord } from "./config-words.ts";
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
  summary: "Show each value and its origin, or change one",
  complete(words) {
    const [action, ...rest] = words;
    if (action === undefined) return [...ACTIONS];
    const scopes: string[] = { set: [...SCOPES], reset: [...SCOPES, "all"] }[action] ?? [];
    const [scope, name, ...more] = scopes.includes(rest[0] ?? "") ? rest : [undefined, ...rest];
    if (name !== undefined) return action === "set" && more.length === 0 ? (findKey(name)?.choices ?? []) : [];
    const names = KEYS.filter((key) => scope !== "variant" || key.inVariants).map((key) => key.name);
    return scope ? names : [...scopes, ...names];
  },
  async run(call) {
    const [action, rest] = takeWord(call.args || "show", ACTIONS);
    const { settings } = call.session;
    if (action === "set") return set(call, rest);
    if (action === "reset") return call.notify(await reset(settings, rest));
    if (!action) throw misuse(configCommand);
    return call.show("Suggester config", rest ? keyView(settings, keyNamed(rest)) : configView(settings));
  },
};

export const trustCommand: Command = {
  name: "trust",
  usage: "",
  summary: "Review and confirm the values that are held back from this project's files",
  async run({ session: { settings }, ctx, notify }) {
    const all = settings.untrusted();
    if (all.length === 0) return notify("Nothing in this project's files waits for your confirmation.");
    const shown = all.slice(0, MAX_TRUSTED_AT_ONCE);
    const lines = shown.map((each) => `- ${describeUntrusted(each)}, in ${settings.files[each.origin].name}`);
    // Not `confirm`, whose first choice is yes: a second Enter must not allow anything.
    const answer = await select(ctx, ["This project's files ask for:", ...lines].join("\n"), [NO, YES]);
    if (answer !== YES) return notify("Nothing was confirmed.");
    await settings.trust(shown);
    const more =
      all.length > shown.length ? ` ${all.length - shown.length} more wait: run /suggester trust again.` : "";
    notify(`Confirmed. A value that changes is held back again.${more}`);
  },
};

async function set({ session, ctx, notify }: CommandCall, args: string): Promise<void> {
  const [scope, afterScope] = takeWord(args, SCOPES);
  const [name, text] = splitWord(afterScope);
  if (text === "") throw misuse(configCommand);
  const pairs = assignments(name, text);
  // All are checked before the first is written.
  const changes = pairs
    .filter(([each]) => !isDisplayKey(each))
    .map(([each, raw]) => {
      const key = (scope === "variant" && variantKey(each)) || keyNamed(each);
      return { key, value: checkValue(key, raw, ctx) };
    });
  const messages = pairs
    .filter(([each]) => isDisplayKey(each))
    .map(([each]) => `Suggestions appear only as ghost text, so ${each} has no effect.`);
  for (const { key, value } of changes)
    messages.push(await saveValue(session.settings, ctx, scope ?? defaultScope(key), key, value));
  notify(messages.join(" "));
}

function defaultScope(key: Key | undefined): Scope {
  return key?.isUserOnly ? "user" : "project";
}

/** A value is JSON or plain text. A section takes an object of its keys. */
function assignments(name: string, text: string): [name: string, raw: unknown][] {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    return [[name, text]];
  }
  const key = findKey(name) ?? variantKey(name);
  if (key) return [[name, key.kind === "text" && typeof json !== "string" ? text : json]];
  const members = json && typeof json === "object" && !Array.isArray(json) ? Object.entries(json) : [];
  return members.length > 0 ? members.map(([short, raw]) => [`${name}.${short}`, raw]) : [[name, json]];
}

async function reset(settings: Settings, args: string): Promise<string> {
  const [word, name] = takeWord(args, [...SCOPES, "all"]);
  const messages: string[] = [];
  for (const scope of word === "all" ? (["project", "user"] as const) : [word ?? defaultScope(findKey(name))]) {
    messages.push(await (name ? resetKey(settings, scope, name) : resetAll(settings, scope)));
  }
  if (!name && !settings.current().enabled) messages.push("The off switch holds until /suggester on");
  return messages.join(" ");
}

/** Also takes a section, or a key that is unknown to us but in the file. */
async function resetKey(settings: Settings, scope: Scope, name: string): Promise<string> {
  const key = findKey(name) ?? (scope === "variant" ? variantKey(name) : undefined);
  if (key) return clearValue(settings, scope, key);
  const isWithin = (each: string): boolean => `${each}.`.toLowerCase().startsWith(`${name}.`.toLowerCase());
  const removed = await settings.unset(scope, isWithin);
  return `${name} ${removed ? "was removed from" : "is not set in"} ${placeOf(settings, scope)}.`;
}

async function resetAll(settings: Settings, scope: Scope): Promise<string> {
  const keepsOff = settings.files[scope].label === settings.files.user.label;
  const isOurs = (name: string): boolean => {
    const key = findKey(name);
    return key ? !(keepsOff && key.name === "enabled") : isDisplayKey(name);
  };
  const place = placeOf(settings, scope);
  return (await settings.unset(scope, isOurs)) ? `Reset ${place}.` : `Nothing to reset in ${place}.`;
}
