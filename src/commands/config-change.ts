import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { closest } from "fastest-levenshtein";
import type { Scope } from "../config/files.ts";
import {
  ENABLED,
  INSTRUCTION,
  invalidValueMessage,
  isModelKey,
  type Key,
  readValue,
  showValue,
  type Value,
} from "../config/keys.ts";
import { findModel, isOfProvider } from "../config/models.ts";
import { MAX_INSTRUCTION_CHARS, SESSION_DEFAULT } from "../config/schema.ts";
import type { Settings } from "../config/settings.ts";
import { modelName } from "../model/call.ts";
import { clip, messageOf } from "../safety/text.ts";
import type { CommandCall } from "./command.ts";

/** Stores what the user gave, and returns what to tell them. Throws a message when the key does not allow it. */
export async function saveValue(
  { session: { settings }, ctx }: CommandCall,
  scope: Scope,
  key: Key,
  raw: unknown,
): Promise<string> {
  let value = readValue(key, raw);
  if (value === undefined) throw new Error(invalidValueMessage(key, raw));
  if (key === INSTRUCTION && String(value).length > MAX_INSTRUCTION_CHARS) {
    throw new Error(`The instruction has ${String(value).length} characters; the limit is ${MAX_INSTRUCTION_CHARS}.`);
  }
  const namesModel = isModelKey(key) && value !== SESSION_DEFAULT;
  if (namesModel) value = registeredModel(String(value), ctx);
  await settings.set(scope, key, value);
  const saved = `Set ${key.name} to ${brief(value)} in ${placeOf(settings, scope)}.`;
  const now = settings.entry(key);
  if (String(now.value) !== String(value)) {
    const remedy = key === ENABLED ? "on" : `config reset ${now.origin} ${key.name}`;
    return `${saved} But ${describeValue(settings, key)} still applies. To end that, run /suggester ${remedy}`;
  }
  const isUsable = !namesModel || ctx.modelRegistry.getAvailable().some((model) => modelName(model) === value);
  return isUsable ? saved : `${saved} pi has no credentials for it yet: run /login`;
}

/** Removes a key from one file, and returns what to tell the user. */
export async function clearValue(settings: Settings, scope: Scope, key: Key): Promise<string> {
  const removed = await settings.unset(scope, (name) => name === key.name);
  return `${key.name} ${removed ? "was removed from" : "is not set in"} ${placeOf(settings, scope)}. It is ${describeValue(settings, key)}.`;
}

/** Opens pi's editor, and again with the same text when it is refused, so that nothing typed is lost. */
export async function editInstruction(call: CommandCall, scope: Scope): Promise<string> {
  const { settings } = call.session;
  let title = `Instruction in ${placeOf(settings, scope)} (up to ${MAX_INSTRUCTION_CHARS} characters)`;
  let text: string | undefined = String(settings.layer(scope).get(INSTRUCTION) ?? "");
  for (;;) {
    text = await call.ctx.ui.editor(title, text);
    if (text === undefined) return "The instruction is unchanged.";
    try {
      return await (text.trim() ? saveValue(call, scope, INSTRUCTION, text) : clearValue(settings, scope, INSTRUCTION));
    } catch (error) {
      title = `Not saved. ${messageOf(error)}`;
    }
  }
}

export function placeOf(settings: Settings, scope: Scope): string {
  return scope === "variant" ? `variant ${settings.variantName()}` : settings.files[scope].label;
}

/** A key's present value and where it comes from, as in `2 (default)`. */
export function describeValue(settings: Settings, key: Key, show = brief): string {
  const { value, origin } = settings.entry(key);
  const place = origin === "variant" ? placeOf(settings, origin) : origin;
  return `${show(value)} (${origin === "session" ? settings.forcedOffBy() : place})`;
}

export function brief(value: Value): string {
  return clip(showValue(value), 80);
}

/** A model is stored with its provider, so that it means the same after the session's provider changes. */
function registeredModel(reference: string, ctx: ExtensionContext): string {
  const all = ctx.modelRegistry.getAll();
  const likely = [
    ...ctx.modelRegistry.getAvailable(),
    ...all.filter((model) => isOfProvider(reference, model.provider)),
  ];
  const found = findModel(reference, likely, ctx.model?.provider) ?? findModel(reference, all, ctx.model?.provider);
  if (found) return modelName(found);
  const offers = all.filter((model) => model.id.toLowerCase() === reference.toLowerCase()).map(modelName);
  if (offers.length > 1) throw new Error(`Several providers have ${reference}. Name one: ${offers.join(", ")}`);
  const nearest = likely.length > 0 ? ` The nearest is ${closest(reference, likely.map(modelName))}.` : "";
  throw new Error(`pi knows no model ${reference}.${nearest}`);
}
