import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { AUTOMATED_FILES, textOf } from "../conversation/messages.ts";
import { Log } from "../store/log.ts";
import type { StateFolder } from "../store/state-folder.ts";

const MAX = { templatesInFolder: 200, templateBytes: 64 * 1024, signature: 60, fileBytes: 4 * 1024 * 1024 };
const MIN_SIGNATURE = 16;
const FRONT_MATTER = /^---\r?\n[\s\S]*?\n---/;
const PLACEHOLDER_OR_BREAK = /\$(?:\d+|@|ARGUMENTS|\{[^}]*\})|\n/;

export type TypedTest = (message: { content?: unknown; timestamp?: unknown }) => boolean;

/**
 * pi stores what an extension, a program or a template sent as if it had been typed. src/pi/prompts.ts records the
 * timestamps of such messages. In sessions that it did not see, a template is still known by its wording.
 */
export class AutomatedMessages {
  readonly timestamps = new Set<unknown>();
  private readonly userFolder: StateFolder;
  private readonly agentFolder: string;
  private readonly signatures = new Map<string, string[]>();
  private readSize: number | undefined;

  constructor(userFolder: StateFolder, agentFolder: string) {
    this.userFolder = userFolder;
    this.agentFolder = agentFolder;
  }

  /** For the messages of a session that was started in `cwd`. */
  async testFor(cwd: string): Promise<TypedTest> {
    await this.refresh().catch(this.userFolder.report);
    const signatures: string[] = [];
    for (const folder of [join(this.agentFolder, "prompts"), join(cwd, ".pi", "prompts")]) {
      const found = this.signatures.get(folder) ?? (await templateSignatures(folder));
      this.signatures.set(folder, found);
      signatures.push(...found);
    }
    return (message) => {
      const text = textOf(message);
      return !this.timestamps.has(message.timestamp) && !signatures.some((signature) => text.includes(signature));
    };
  }

  private async refresh(): Promise<void> {
    const size = await this.userFolder.size(AUTOMATED_FILES.current);
    if (size === this.readSize) return;
    this.readSize = size;
    for (const name of Object.values(AUTOMATED_FILES)) {
      const log = new Log(this.userFolder, { name, maxBytes: MAX.fileBytes });
      await log.read(({ at }) => typeof at === "number" && this.timestamps.add(at));
    }
  }
}

/** The longest stretch of each template's own wording. */
async function templateSignatures(folder: string): Promise<string[]> {
  const signatures: string[] = [];
  const names = (await readdir(folder).catch(() => [])).filter((name) => name.endsWith(".md"));
  for (const name of names.slice(0, MAX.templatesInFolder)) {
    const path = join(folder, name);
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile() || stats.size > MAX.templateBytes) continue;
    const body = (await readFile(path, "utf8").catch(() => "")).trimStart().replace(FRONT_MATTER, "");
    const stretches = body.split(PLACEHOLDER_OR_BREAK).map((stretch) => stretch.trim().slice(0, MAX.signature));
    const longest = stretches.reduce((best, stretch) => (stretch.length > best.length ? stretch : best));
    if (longest.length >= MIN_SIGNATURE) signatures.push(longest);
  }
  return signatures;
}
