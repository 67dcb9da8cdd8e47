import type { ExtensionContext } from "@mariozechner/pi-coding-agent";
import { closest } from "fastest-levenshtein";
import type { Scope } from "../config/files.ts";
import {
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
import { clip } from "../safety/text.ts";

/** The value to store for what the user gave. Throws a message when the key does not allow it. */
export function checkValue(key: Key, raw: unknown, ctx: ExtensionContext): Value {
  const value = readValue(key, raw);
  if (value === undefined) throw new Error(invalidValueMessage(key, raw));
  if (key.name === INSTRUCTION && String(value).length > MAX_INSTRUCTION_CHARS) {
    throw new Error(`The instruction has ${String(value).length} characters; the limit is ${MAX_INSTRUCTION_CHARS}.`);
  }
  return isModelKey(key) && value !== SESSION_DEFAULT ? registeredModel(String(value), ctx) : value;
}

/** Stores a checked value, and returns what to tell the user. */
export async function saveValue(
  settings: Settings,
  ctx: ExtensionContext,
  scope: Scope,
  key: Key,
  value: Value,
): Promise<string> {
  await settings.set(scope, key, value);
  const saved = `Set ${key.name} to ${brief(value)} in ${placeOf(settings, scope)}.`;
  const now = settings.entry(key);
  if (String(now.value) !== String(value)) {
    const remedy = key.name === "enabled" ? "on" : `config reset ${now.origin} ${key.name}`;
    const hint = now.origin === "default" ? "" : ` To end that, run /suggester ${remedy}`;
    return `${saved} But ${brief(now.value)} (${originOf(settings, key)}) still applies.${hint}`;
  }
  const isUsable = (): boolean => ctx.modelRegistry.getAvailable().some((model) => modelName(model) === value);
  return isModelKey(key) && value !== SESSION_DEFAULT && !isUsable()
    ? `${saved} pi has no credentials for it yet: run /login`
    : saved;
}

/** Removes a key from one file, and returns what to tell the user. */
export async function clearValue(settings: Settings, scope: Scope, key: Key): Promise<string> {
  const removed = await settings.unset(scope, (name) => name.toLowerCase() === key.name.toLowerCase());
  const done = `${key.name} ${removed ? "was removed from" : "is not set in"} ${placeOf(settings, scope)}.`;
  return `${done} It is ${brief(settings.entry(key).value)} (${originOf(settings, key)}).`;
}

export function placeOf(settings: Settings, scope: Scope): string {
  return scope === "variant" ? `variant ${settings.variantName()}` : settings.files[scope].label;
}

export function originOf(settings: Settings, key: Key): string {
  const { origin } = settings.entry(key);
  if (origin === "session") return settings.forcedOffBy() ?? origin;
  return origin === "variant" ? placeOf(settings, origin) : origin;
}

export function brief(value: Value): string {
  return clip(showValue(value), 80);
}

/** Stored in full, so that it means the same model after the session's provider changes. */
function registeredModel(reference: string, ctx: ExtensionContext): string {
  const all = ctx.modelRegistry.getAll();
  const usable = ctx.modelRegistry.getAvailable();
  const likely = [...usable, ...all.filter((model) => isOfProvider(reference, model.provider))];
  const provider = ctx.model?.provider;
  const found = findModel(reference, likely, provider) ?? findModel(reference, all, provider);
  if (found) return modelName(found);
  const offers = all.filter((model) => model.id.toLowerCase() === reference.toLowerCase()).map(modelName);
  if (offers.length > 1) throw new Error(`Several providers have ${reference}. Name one: ${offers.join(", ")}`);
  const guess = likely.length > 0 ? ` The nearest is ${closest(reference, likely.map(modelName))}.` : "";
  throw new Error(`pi knows no model ${reference}.${guess}`);
}
