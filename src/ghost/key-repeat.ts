import { isKeyRepeat, isKittyProtocolActive } from "@mariozechner/pi-tui";

/** Keyboards repeat every 25 to 90 ms, and fingers tap more slowly. */
const REPEAT_MS = 100;
/** Once a key is known to be held, a slow link may open gaps this long. */
const HELD_GAP_MS = 250;
/** The longest that a keyboard waits before its first repeat. */
const REPEAT_DELAY_MS = 1200;
/** Tells a held key from a tapped one. Only the Kitty protocol says which it is, so elsewhere the gaps do. */
export class KeyRepeat {
  /** How many times in a row the latest key has repeated. 0 for a press that looks deliberate. */
  count = 0;
  /** A held key's first repeat comes after a pause, and looks like a second tap until more repeats follow. */
  mayBeFirstRepeat = false;
  private last = { data: "", at: 0 };

  press(data: string, at: number): void {
    // Even under that protocol, Tab and Enter come as plain bytes, which do not say.
    const saysWhich = isKittyProtocolActive() && data.startsWith("\x1b[");
    const gap = data === this.last.data && !saysWhich ? at - this.last.at : Number.POSITIVE_INFINITY;
    this.count = isKeyRepeat(data) || gap < (this.count > 1 ? HELD_GAP_MS : REPEAT_MS) ? this.count + 1 : 0;
    this.mayBeFirstRepeat = this.count === 0 && gap < REPEAT_DELAY_MS;
    this.last = { data, at };
  }
}
