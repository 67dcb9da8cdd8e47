import type { Scope } from "./files.ts";
import { isModelKey, KEYS, type Key, type Value } from "./keys.ts";
import type { Layer } from "./layers.ts";
import { isOfProvider } from "./models.ts";
import { type Config, SESSION_DEFAULT } from "./schema.ts";

const SPENDING_CAPS = ["budget.sessionUsd", "budget.sessionTokens", "suggestion.transcriptMaxUsd"];
const LESSER_SWITCHES = ["reseed.enabled", "completion.enabled", "completion.scope"];

export interface Entry {
  key: Key;
  value: Value;
  origin: Scope | "default";
  /** False for a default, and for a value that may have come with a clone. */
  isUsersOwn: boolean;
}

/** A value in the project's files that does not apply as written. */
export interface Held {
  key: Key;
  value: Value;
  origin: Scope;
  /** `off` cannot be confirmed. A `bare_id` applies, but only at the session's provider. */
  reason: "off" | "cap" | "switch" | "choice" | "provider" | "bare_id";
}

export interface Resolved {
  config: Config;
  entries: Entry[];
  held: Held[];
}

export interface Sources extends Record<Scope, Layer> {
  sessionProvider: string | undefined;
  isConfirmed(key: Key, value: Value): boolean;
}

/** Lays user, project and variant over the defaults, holding back what a clone may not decide. */
export function resolve(sources: Sources): Resolved {
  const held: Held[] = [];
  const entries = KEYS.map((key) => {
    const own = sources.user.get(key);
    let entry: Entry = {
      key,
      value: own ?? key.initial,
      origin: own === undefined ? "default" : "user",
      isUsersOwn: own !== undefined,
    };
    for (const origin of ["project", "variant"] as const) {
      const value = sources[origin].get(key);
      if (value === undefined) continue;
      const chosen = entry.isUsersOwn ? entry.value : own;
      const isUsersOwn = value === chosen || sources.isConfirmed(key, value);
      const reason = objection(key, value, chosen, sources.sessionProvider);
      if (!reason || (isUsersOwn && reason !== "off")) entry = { key, value, origin, isUsersOwn };
      else {
        held.push({ key, value, origin, reason });
        if (reason === "bare_id") entry = { key, value: `${sources.sessionProvider}/${value}`, origin, isUsersOwn };
      }
    }
    return entry;
  });
  return { config: nest(entries), entries, held };
}

/** Whether a value of this key could ever need the user's confirmation. */
export function isGuarded(key: Key): boolean {
  return isModelKey(key) || [...SPENDING_CAPS, ...LESSER_SWITCHES].includes(key.name);
}

/** `chosen` is what the user has set for the key, in their own file or for this project. */
function objection(
  key: Key,
  value: Value,
  chosen: Value | undefined,
  provider: string | undefined,
): Held["reason"] | undefined {
  const floor = chosen ?? key.initial;
  if (value === floor) return undefined;
  if (key.name === "enabled") return value ? "off" : undefined;
  if (!isGuarded(key)) return undefined;
  if (SPENDING_CAPS.includes(key.name)) return value > floor ? "cap" : undefined;
  // The switches default to their widest value, so going back to it undoes a choice of the user's.
  if (!isModelKey(key)) return value === key.initial ? "switch" : undefined;
  const reference = String(value);
  const isSessions = reference === SESSION_DEFAULT || isOfProvider(reference, provider);
  if (!isSessions && (provider === undefined || reference.includes("/"))) return "provider";
  if (chosen !== undefined) return "choice";
  return isSessions ? undefined : "bare_id";
}

function nest(entries: Entry[]): Config {
  const config: Record<string, unknown> = {};
  for (const { key, value } of entries) {
    const [section = ""] = key.name.split(".");
    config[section] = key.name === key.short ? value : { ...(config[section] as object), [key.short]: value };
  }
  return config as Config;
}
