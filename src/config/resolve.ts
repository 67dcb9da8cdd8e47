import { isDeepStrictEqual } from "node:util";
import type { Scope } from "./files.ts";
import { isHarmless } from "./harmless.ts";
import { ENABLED, KEYS, type Key, type Value } from "./keys.ts";
import type { Layer } from "./layers.ts";
import type { Config } from "./schema.ts";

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
      const usersValue = chosen ?? key.initial;
      const isUsersOwn = isDeepStrictEqual(value, chosen) || layers.isTrusted(key, value);
      // A project never undoes the user's off switch.
      const isAllowed =
        isDeepStrictEqual(value, usersValue) || isHarmless(key, value, usersValue) || (isUsersOwn && key !== ENABLED);
      if (isAllowed) entry = { key, value, origin, isUsersOwn };
      else untrusted.push({ key, value, origin });
    }
    return entry;
  });
  return { config: nest(entries), entries, untrusted };
}

/** One message, or none. It names only the keys, since a value may be a stranger's words. */
export function untrustedMessages(untrusted: UntrustedValue[]): string[] {
  if (untrusted.length === 0) return [];
  const names = new Set(untrusted.map(({ key }) => key.name));
  const ofOffSwitch = names.has(ENABLED.name) ? " Your off switch holds until /suggester on." : "";
  const remedy = untrusted.some(({ key }) => key !== ENABLED) ? " To allow, run /suggester trust" : "";
  return [`Held back from this project's files: ${[...names].join(", ")}.${ofOffSwitch}${remedy}`];
}

function nest(entries: ResolvedValue[]): Config {
  const config: Record<string, unknown> = {};
  for (const { key, value } of entries) {
    const [section = ""] = key.name.split(".");
    config[section] = key.name === key.short ? value : { ...(config[section] as object), [key.short]: value };
  }
  return config as Config;
}
