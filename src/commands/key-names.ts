import { getKeybindings, isKittyProtocolActive, type Keybinding } from "@mariozechner/pi-tui";

/** In fullscreen, pi takes these before the editor or a screen sees them. Those for an open search do not count. */
const FULLSCREEN = /^tui\.altScreen\.(?!search.)/;

/** Whether a hint may name this key. A Mac's Option and a letter type a character, unless Kitty's protocol is on. */
export function arrives(key: string): boolean {
  if (process.platform === "darwin" && /^alt\+.$/.test(key) && !isKittyProtocolActive()) return false;
  return !keysFor(actionsLike(FULLSCREEN)).includes(key);
}

/** Listing pi's actions copies all their keys, which is too slow for every frame. Only the keys ever change. */
const actions = new WeakMap<object, Map<string, Keybinding[]>>();

export function actionsLike(pattern: RegExp): Keybinding[] {
  const bindings = getKeybindings();
  const known = actions.get(bindings) ?? new Map<string, Keybinding[]>();
  const found =
    known.get(pattern.source) ??
    (Object.keys(bindings.getResolvedBindings()).filter((id) => pattern.test(id)) as Keybinding[]);
  actions.set(bindings, known.set(pattern.source, found));
  return found;
}

export function keysFor(actions: Keybinding[]): string[] {
  return actions.flatMap((action) => getKeybindings().getKeys(action));
}

export function keyName(action: Keybinding): string | undefined {
  return nameOf(keysFor([action]).find(arrives));
}

export function nameOf(key: string | undefined): string | undefined {
  return key?.replace(/\b[a-z]/g, (letter) => letter.toUpperCase());
}
