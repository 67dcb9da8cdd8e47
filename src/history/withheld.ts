import type { WithheldReason } from "../conversation/messages.ts";
import { WITHHELD_FILE } from "../conversation/messages.ts";
import { readNdjson } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";

/** Over a million prompts. The file is never rotated, since a prompt that fell out of it would be learned. */
const MAX_BYTES = 64 * 1024 * 1024;

/** The prompts that no request may quote, by their timestamps. One that was typed while off is not learned either. */
export class Withheld {
  private readonly userFolder: StateFolder;
  private stored = new Map<unknown, WithheldReason | undefined>();
  /** What this session knows of its own prompts, which the file may not say yet. */
  private readonly own = new Map<unknown, WithheldReason | undefined>();
  private readBytes = 0;

  /** `inSession` are the messages that the present session's own entries withhold. */
  constructor(userFolder: StateFolder, inSession: number[] = []) {
    this.userFolder = userFolder;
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
    await this.userFolder.append(WITHHELD_FILE, `\n${JSON.stringify({ v: 1, at: timestamp, reason })}\n`);
  }

  /** Rejects when the list cannot be read. A row with no reason takes back an earlier one. */
  async refresh(): Promise<void> {
    if (this.userFolder.sizeNow(WITHHELD_FILE) === this.readBytes) return;
    const bytes = (await this.userFolder.read(WITHHELD_FILE, MAX_BYTES)) ?? Buffer.alloc(0);
    const stored = new Map<unknown, WithheldReason | undefined>();
    await readNdjson(bytes, ({ at, reason }) =>
      stored.set(at, reason === "masked" ? reason : reason ? "off" : undefined),
    );
    this.stored = stored;
    this.readBytes = bytes.length;
  }
}
