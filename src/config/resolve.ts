import type { Scope } from "./files.ts";
import { ENABLED, KEYS, type Key, type Value } from "./keys.ts";
import type { Layer } from "./layers.ts";
import type { Config } from "./schema.ts";

/** Why a project's value needs trusting, if it does. It is called only for a value that differs from the user's. */
type Guard = (value: Value, usersValue: Value) => UntrustedValue["reason"] | false;

const cap: Guard = (value, usersValue) => value > usersValue && "cap";
const GUARDS: Record<string, Guard> = {
  "inference.suggesterModel": () => "model",
  "inference.seederModel": () => "model",
  "budget.sessionUsd": cap,
  "budget.sessionTokens": cap,
  "budget.dailyUsd": cap,
  "budget.dailyTokens": cap,
  "suggestion.transcriptMaxUsd": cap,
  "suggestion.askKey": (value) => value !== "off" && "draft",
  "suggestion.askWhileTyping": (value) => value === true && "draft",
  "suggestion.onSessionStart": (value) => value === true && "unasked",
  "completion.enabled": (value) => value === true && "switch",
  "completion.scope": (value) => value === "all" && "switch",
  "reseed.enabled": (value) => value === true && "switch",
  "reseed.cooldownMinutes": (value, usersValue) => value < usersValue && "cooldown",
};

export interface ResolvedValue {
  key: Key;
  value: Value;
  /** `session` is an off switch that is in no file. */
  origin: Scope | "default" | "session";
  /** False for a default, and for a value that may have come with a clone. */
  isUsersOwn: boolean;
}

/** A value in the project's files that does not apply as written. */
export interface UntrustedValue {
  key: Key;
  value: Value;
  origin: Scope;
  /** `off` cannot be trusted. */
  reason: "off" | "cap" | "switch" | "draft" | "unasked" | "cooldown" | "model";
}

export interface Resolved {
  config: Config;
  entries: ResolvedValue[];
  untrusted: UntrustedValue[];
}

export interface Layers extends Record<Scope, Layer> {
  isForcedOff: boolean;
  isTrusted(key: Key, value: Value): boolean;
}

/** Lays user, project and variant over the defaults, leaving out what a clone may not decide. */
export function resolve(layers: Layers): Resolved {
  const untrusted: UntrustedValue[] = [];
  const entries = KEYS.map((key): ResolvedValue => {
    if (key === ENABLED && layers.isForcedOff) return { key, value: false, origin: "session", isUsersOwn: true };
    const own = layers.user.get(key);
    let entry: ResolvedValue = {
      key,
      value: own ?? key.initial,
      origin: own === undefined ? "default" : "user",
      isUsersOwn: own !== undefined,
    };
    for (const origin of ["project", "variant"] as const) {
      const value = layers[origin].get(key);
      if (value === undefined) continue;
      const chosen = entry.isUsersOwn ? entry.value : own;
      const isUsersOwn = value === chosen || layers.isTrusted(key, value);
      const reason = distrustReason(key, value, chosen ?? key.initial);
      if (!reason || (isUsersOwn && reason !== "off")) entry = { key, value, origin, isUsersOwn };
      else untrusted.push({ key, value, origin, reason });
    }
    return entry;
  });
  return { config: nest(entries), entries, untrusted };
}

/** Whether a value of this key could ever need the user's trust. */
export function isGuarded(key: Key): boolean {
  return key.name in GUARDS;
}

/** `usersValue` is what the user has set for the key, in their own file or for this project, or else the default. */
function distrustReason(key: Key, value: Value, usersValue: Value): UntrustedValue["reason"] | undefined {
  if (value === usersValue) return undefined;
  if (key === ENABLED) return value ? "off" : undefined;
  return GUARDS[key.name]?.(value, usersValue) || undefined;
}

function nest(entries: ResolvedValue[]): Config {
  const config: Record<string, unknown> = {};
  for (const { key, value } of entries) {
    const [section = ""] = key.name.split(".");
    config[section] = key.name === key.short ? value : { ...(config[section] as object), [key.short]: value };
  }
  return config as Config;
}
