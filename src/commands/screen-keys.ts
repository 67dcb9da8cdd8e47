import { getKeybindings, type KeyId, matchesKey } from "@mariozechner/pi-tui";
import { arrives, nameOf } from "./key-names.ts";

const ACTIONS = ["cancel", "confirm", "up", "down", "pageUp", "pageDown"] as const;
type Action = (typeof ACTIONS)[number];
const NAMES: Partial<Record<KeyId, string>> = { escape: "Esc", up: "↑", down: "↓" };

/** What the user's `tui.select` bindings in pi make of a key. They come before the keys that a screen adds. */
export function actionOf(data: string): Action | undefined {
  return ACTIONS.find((action) => keysOf(action).some((key) => matchesKey(data, key)));
}

export function keysOf(action: Action): KeyId[] {
  const keys = getKeybindings().getKeys(`tui.select.${action}`);
  // There must be a way out.
  return keys.length === 0 && action === "cancel" ? ["escape"] : keys;
}

/** Those of a screen's own keys that the bindings leave free. */
export function freeKeys(...keys: KeyId[]): KeyId[] {
  return keys.filter((key) => arrives(key) && !ACTIONS.some((action) => keysOf(action).includes(key)));
}

/** For a footer: the first of the keys, and what it does. Empty when there is no key. */
export function hint(keys: KeyId[], does = ""): string {
  const key = keys.find(arrives) ?? keys[0];
  if (!key) return "";
  const name = NAMES[key] ?? (key.length > 1 ? nameOf(key) : key);
  return `${name} ${does}`.trim();
}

export function footerOf(...parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
