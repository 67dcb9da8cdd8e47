import { getKeybindings, isKittyProtocolActive, type Keybinding } from "@mariozechner/pi-tui";

/** In fullscreen, pi takes these before the editor or a screen sees them. Those for an open search do not count. */
const FULLSCREEN = /^tui\.altScreen\.(?!search.)/;

/** Whether a hint may name this key. A Mac's Option and a letter type a character, unless Kitty's protocol is on. */
export function arrives(key: string): boolean {
  if (process.platform === "darwin" && /^alt\+.$/.test(key) && !isKittyProtocolActive()) return false;
  return !keysFor(actionsLike(FULLSCREEN)).includes(key);
}

export function actionsLike(pattern: RegExp): Keybinding[] {
  return Object.keys(getKeybindings().getResolvedBindings()).filter((id) => pattern.test(id)) as Keybinding[];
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
