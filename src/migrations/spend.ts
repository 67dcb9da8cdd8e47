import * as z from "zod";
import type { Spend } from "../journal/ledger.ts";
import { parseObject } from "../store/ndjson.ts";
import type { StateFolder } from "../store/state-folder.ts";

const MAX_BYTES = 64 * 1024;

const oldUsage = z
  .record(z.string(), z.number().nonnegative().catch(0))
  .catch({})
  .transform((usage) => ({
    calls: usage.calls ?? 0,
    input: usage.inputTokens ?? 0,
    output: usage.outputTokens ?? 0,
    cacheRead: usage.cacheReadTokens ?? 0,
    cacheWrite: usage.cacheWriteTokens ?? 0,
    cost: usage.costTotal ?? 0,
  }));

/** What a session spent under pi-prompt-suggester, which kept its totals in the session's folder. */
export async function predecessorSpend(folder: StateFolder, sessionFolder: string): Promise<Spend | undefined> {
  const name = `${sessionFolder}/usage.json`;
  const bytes = await folder.read(name, MAX_BYTES);
  if (!bytes) return undefined;
  const old = parseObject(bytes);
  if (!old)
    throw new Error(`the usage totals in ${folder.path(name)} are damaged, so this session's count starts from zero`);
  return { suggester: oldUsage.parse(old.suggestionUsage), seeder: oldUsage.parse(old.seederUsage), unpricedTokens: 0 };
}
