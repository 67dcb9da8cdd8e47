import { WITHHELD_FILE, type WithheldReason } from "../conversation/messages.ts";
import { Log } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";

/** Over a million prompts. The file is never rotated, since a prompt that fell out of it would be learned. */
const MAX_BYTES = 64 * 1024 * 1024;

/** The prompts that no request may quote, by their timestamps. One that was typed while off is not learned either. */
export class Withheld {
  /** Only ever added to, so the order of the marks cannot matter. */
  readonly masked = new Set<unknown>();
  /** Whether this session's own messages were typed while off, which the file may not say yet. */
  readonly offHere = new Map<unknown, boolean>();
  private off = new Map<unknown, boolean>();
  private readonly log: Log;

  /** `inSession` are the messages that the present session's own entries withhold. */
  constructor(userFolder: StateFolder, inSession: number[] = []) {
    this.log = new Log(userFolder, { name: WITHHELD_FILE, maxBytes: MAX_BYTES });
    for (const timestamp of inSession) this.offHere.set(timestamp, true);
  }

  reasonFor(timestamp: unknown): WithheldReason | undefined {
    if (this.offHere.get(timestamp) ?? this.off.get(timestamp)) return "off";
    return this.masked.has(timestamp) ? "masked" : undefined;
  }

  /** Rejects when the list cannot be read. A row with no reason takes back an earlier `off`. */
  refresh(): Promise<void> {
    return this.log.refresh((rows) => {
      this.off = new Map();
      for (const { at, reason } of rows)
        if (reason === "masked") this.masked.add(at);
        else this.off.set(at, Boolean(reason));
    });
  }
}
