import { setImmediate as nextTurn } from "node:timers/promises";
import { getKeybindings, isKeyRelease, matchesKey, type TUI } from "@mariozechner/pi-tui";
import { HISTORY_KEYS } from "../config/history-keys.ts";
import { focusOf, interceptKeys } from "../insides.ts";
import { waitAtMost } from "../store/async.ts";

// What follows the history key is a search, which must not be sent as a prompt because its list was not open yet.

/** Our folders may be on a mount that has stalled. */
const MAX_HOLD_MS = 3000;

let isStarting = false;
let held: { keys: string[]; give(key: string): void; timer: NodeJS.Timeout } | undefined;
let isWatching = false;

/**
 * pi reads keys before it starts extensions. So until the function that this returns is called, the terminal's input
 * waits from any key that may be the history key. Esc and Ctrl+C end the wait at once.
 */
export function delaySearchAtStart(): () => void {
  if (!isWatching) interceptKeys(take);
  isWatching = true;
  isStarting = true;
  return () => {
    isStarting = false;
    release(() => true);
  };
}

function take(key: string, give: (key: string) => void): void {
  const intoDraft = (): void => release((each) => !isEnter(each) && !isHistoryKey(each));
  if (isStarting && isHistoryKey(key)) held ??= { keys: [], give, timer: setTimeout(intoDraft, MAX_HOLD_MS).unref() };
  if (held) held.keys.push(key);
  else give(key);
  if (held && (matchesKey(key, "escape") || matchesKey(key, "ctrl+c"))) intoDraft();
}

function release(isKept: (key: string) => boolean): void {
  const ended = held;
  held = undefined;
  clearTimeout(ended?.timer);
  for (const key of ended?.keys.filter(isKept) ?? []) ended?.give(key);
}

/** Keeps the keys that come before `opening` has opened the list, and gives them to it. An Enter picks nothing unseen. */
export function holdSearch(tui: TUI, opening: Promise<unknown>): void {
  const keys: string[] = [];
  const stop = tui.addInputListener((data) => {
    if (!isKeyRelease(data) && !isEnter(data)) keys.push(data);
    return { consume: true };
  });
  void waitAtMost(MAX_HOLD_MS, opening)
    .then(() => nextTurn())
    .finally(stop)
    .then(() => {
      for (const key of keys) focusOf(tui)?.handleInput?.(key);
      tui.requestRender();
    })
    .catch(() => undefined);
}

function isHistoryKey(data: string): boolean {
  return HISTORY_KEYS.some((key) => matchesKey(data, key));
}

function isEnter(data: string): boolean {
  const actions = ["tui.input.submit", "app.message.followUp", "tui.select.confirm"] as const;
  return actions.some((action) => getKeybindings().matches(data, action));
}
