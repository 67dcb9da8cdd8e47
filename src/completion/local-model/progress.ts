import { stat } from "node:fs/promises";
import { parseObject } from "../../store/ndjson.ts";
import type { StateFolder } from "../../store/state-folder.ts";

const FILE = "local-model/progress.json";
const VERSION = 1;
export const HEARTBEAT_MS = 500;
/** An install that has said nothing for so long was killed. */
const SILENCE_MS = 30_000;

export interface Progress {
  text: string;
  hasFailed: boolean;
}

/** How an install, in whichever process, tells every window how far it is. The file goes when it has succeeded. */
export class ProgressFile {
  private readonly folder: StateFolder;

  constructor(userFolder: StateFolder) {
    this.folder = userFolder;
  }

  async read(): Promise<Progress | undefined> {
    const { v, text, hasFailed } = parseObject(await this.folder.start(FILE, 4096)) ?? {};
    const stats = await stat(this.folder.path(FILE)).catch(() => undefined);
    if (!stats || v !== VERSION || typeof text !== "string") return undefined;
    const isKilled = !hasFailed && Date.now() - stats.mtimeMs > SILENCE_MS;
    return isKilled
      ? { text: "The install was interrupted.", hasFailed: true }
      : { text, hasFailed: hasFailed === true };
  }

  write(text: string, hasFailed = false): Promise<void> {
    return this.folder.write(FILE, `${JSON.stringify({ v: VERSION, text, hasFailed })}\n`);
  }

  remove(): Promise<void> {
    return this.folder.remove(FILE);
  }
}
