import { WITHHELD_FILE, type WithheldReason } from "../conversation/messages.ts";
import { Log } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";

/** Over a million prompts. The file is never rotated, since a prompt that fell out of it would be learned. */
const MAX_BYTES = 64 * 1024 * 1024;

/** The prompts that no request may quote, by their timestamps. One that was typed while off is not learned either. */
export class Withheld {
  private readonly log: Log;
  private stored = new Map<unknown, WithheldReason | undefined>();
  /** What this session knows of its own prompts, which the file may not say yet. */
  private readonly own = new Map<unknown, WithheldReason | undefined>();

  /** `inSession` are the messages that the present session's own entries withhold. */
  constructor(userFolder: StateFolder, inSession: number[] = []) {
    this.log = new Log(userFolder, { name: WITHHELD_FILE, maxBytes: MAX_BYTES });
    for (const timestamp of inSession) this.set(timestamp, "off");
  }

  reasonFor(timestamp: unknown): WithheldReason | undefined {
    return (this.own.has(timestamp) ? this.own : this.stored).get(timestamp);
  }

  /** In memory only. */
  set(timestamp: unknown, reason: WithheldReason | undefined): void {
    this.own.set(timestamp, reason);
  }

  async store(timestamp: number, reason: WithheldReason): Promise<void> {
    this.set(timestamp, reason);
    await this.log.append([{ v: 1, at: timestamp, reason }]);
  }

  /** Rejects when the list cannot be read. A row with no reason takes back an earlier one. */
  refresh(): Promise<void> {
    return this.log.refresh((rows) => {
      this.stored = new Map(
        rows.map(({ at, reason }) => [at, reason === "masked" ? reason : reason ? "off" : undefined]),
      );
    });
  }
}
