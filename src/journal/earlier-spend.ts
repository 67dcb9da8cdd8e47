import * as z from "zod";
import { type Fields, parseObject, readNdjson } from "../store/ndjson.ts";
import { partsOf, type Rotation } from "../store/rotating-file.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { type Spend, spendSchema } from "./ledger.ts";
import { sessionFolder } from "./segments.ts";
import { NO_USAGE } from "./usage.ts";

/** A line for each session whose journal was pruned. */
export const PRUNED_SPEND: Rotation = {
  name: "pruned-usage.ndjson",
  fileBytes: 1024 * 1024,
  keptBytes: 8 * 1024 * 1024,
};
const MAX_LEGACY_BYTES = 64 * 1024;

const prunedLine = z.object({ v: z.literal(1), session: z.string(), spend: spendSchema });

const amount = z.number().nonnegative().catch(0);
const legacyUsage = z
  .record(z.string(), amount)
  .transform(({ calls = 0, ...usage }) => ({
    calls,
    input: usage.inputTokens ?? 0,
    output: usage.outputTokens ?? 0,
    cacheRead: usage.cacheReadTokens ?? 0,
    cacheWrite: usage.cacheWriteTokens ?? 0,
    cost: usage.costTotal ?? 0,
  }))
  .catch(NO_USAGE);
const legacyFile = z.object({ suggestionUsage: legacyUsage, seederUsage: legacyUsage });

/** What a session with no journal has already spent: before it was pruned, or under pi-prompt-suggester. */
export async function earlierSpend(folder: StateFolder, sessionId: string): Promise<Spend | undefined> {
  return (await prunedSpend(folder, sessionId)) ?? legacySpend(folder, sessionId);
}

async function prunedSpend(folder: StateFolder, sessionId: string): Promise<Spend | undefined> {
  for (const part of (await partsOf(folder, PRUNED_SPEND.name)).reverse()) {
    const bytes = await folder.read(part, 2 * PRUNED_SPEND.fileBytes);
    // Nearly every session is new, so most files need not be parsed.
    if (!bytes?.includes(`"session":${JSON.stringify(sessionId)}`)) continue;
    let last: Fields | undefined;
    await readNdjson(bytes, (row) => {
      if (row.session === sessionId) last = row;
    });
    return parse(prunedLine, last, folder.path(part)).spend;
  }
  return undefined;
}

async function legacySpend(folder: StateFolder, sessionId: string): Promise<Spend | undefined> {
  const name = `${sessionFolder(sessionId)}/usage.json`;
  const bytes = await folder.read(name, MAX_LEGACY_BYTES);
  if (!bytes) return undefined;
  const { suggestionUsage, seederUsage } = parse(legacyFile, parseObject(bytes), folder.path(name));
  return { suggester: suggestionUsage, seeder: seederUsage, unpricedTokens: 0 };
}

function parse<T>(schema: z.ZodType<T>, fields: Fields | undefined, path: string): T {
  const { data } = schema.safeParse(fields);
  if (!data) throw new Error(`the usage totals in ${path} are damaged, so this session's count starts from zero`);
  return data;
}
