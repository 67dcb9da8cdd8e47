import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { CustomEditor } from "@mariozechner/pi-coding-agent";
import { type Component, getKeybindings, isKeyRelease, matchesKey, type TUI } from "@mariozechner/pi-tui";
import { HISTORY_KEYS } from "../config/history-keys.ts";
import { focusOf } from "./editor/install.ts";
import { override } from "./override.ts";

/** Our folders may be on a mount that has stalled. */
const MAX_HOLD_MS = 15_000;

interface Hold {
  isReplaying: boolean;
  stopListening(): void;
}

/**
 * What follows the history key is a search, and must reach neither the draft nor the agent. So the editor's keys are
 * held while our modules load, and then given in order to whatever has the focus.
 */
export class HeldKeys {
  private keys: string[] = [];
  private latest: Hold | undefined;
  private endWatch: (() => void) | undefined;

  /**
   * Holds from any key that may be the history key, until `loaded` tells. It wraps pi's editor class, because pi reads
   * keys before it gives extensions its UI.
   */
  watch(isOff: () => boolean): void {
    if (this.endWatch) return;
    const { handleInput } = CustomEditor.prototype;
    let isWatching = true;
    let release: (() => void) | undefined;
    const holds = (tui: TUI, data: string): boolean => {
      if (!isWatching || release || !isHistoryKey(data) || isOff()) return false;
      this.keys.push(data);
      this.hold(tui, new Promise<void>((resolve) => (release = resolve)), { isSearch: false });
      return true;
    };
    const restore = override(CustomEditor.prototype, "handleInput", function (this: CustomEditor, data) {
      if (!holds(this.tui, data)) handleInput.call(this, data);
    });
    this.endWatch = () => {
      isWatching = false;
      restore();
      release?.();
    };
  }

  loaded(): void {
    this.endWatch?.();
  }

  /** With `isSearch`, the list opens when `until` settles. An Enter from before then picks nothing, unseen. */
  hold(tui: TUI, until: Promise<unknown>, { isSearch }: { isSearch: boolean }): void {
    const editor = focusOf(tui);
    this.latest?.stopListening();
    const hold: Hold = {
      isReplaying: false,
      stopListening: tui.addInputListener((data) => {
        // A dialog that opens meanwhile keeps its keys.
        const consume = !isKeyRelease(data) && (hold.isReplaying || isEditor(focusOf(tui)));
        if (consume) this.keys.push(data);
        return { consume };
      }),
    };
    this.latest = hold;
    const replay = async (): Promise<void> => {
      const isLate = await Promise.race([until.then(() => false), sleep(MAX_HOLD_MS, true, { ref: false })]);
      if (this.latest !== hold) return;
      hold.isReplaying = true;
      // Keys that were not meant for what has the focus now go into the draft, and send nothing.
      const isAstray = isLate || !(isSearch || isEditor(focusOf(tui)));
      if (isAstray || isSearch)
        this.keys = this.keys.filter((key) => !isEnter(key) && !(isAstray && isHistoryKey(key)));
      // One at a time, since a key may open a screen, or begin another hold.
      for (await nextTurn(); this.latest === hold && this.keys.length > 0; await nextTurn()) {
        (isAstray ? editor : focusOf(tui))?.handleInput?.(this.keys.shift() ?? "");
        tui.requestRender();
      }
    };
    void replay()
      .catch(() => this.keys.splice(0))
      .finally(hold.stopListening);
  }
}

function isEditor(component: Component | null): boolean {
  return component !== null && "getText" in component;
}

function isHistoryKey(data: string): boolean {
  return HISTORY_KEYS.some((key) => matchesKey(data, key));
}

function isEnter(data: string): boolean {
  const actions = ["tui.input.submit", "app.message.followUp", "tui.select.confirm"] as const;
  return actions.some((action) => getKeybindings().matches(data, action));
}
