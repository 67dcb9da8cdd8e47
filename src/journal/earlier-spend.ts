import * as z from "zod";
import { predecessorSpend } from "../migrations/index.ts";
import { type Fields, readNdjson } from "../store/ndjson.ts";
import { partsOf, type Rotation } from "../store/rotating-file.ts";
import type { StateFolder } from "../store/state-folder.ts";
import { type Spend, spendSchema } from "./ledger.ts";
import { sessionFolder } from "./segments.ts";

/** A line for each session whose journal was pruned. */
export const PRUNED_SPEND: Rotation = {
  name: "pruned-usage.ndjson",
  fileBytes: 1024 * 1024,
  keptBytes: 8 * 1024 * 1024,
};

const prunedLine = z.object({ v: z.literal(1), session: z.string(), spend: spendSchema });

/** What a session with no journal has already spent: before it was pruned, or under pi-prompt-suggester. */
export async function earlierSpend(folder: StateFolder, sessionId: string): Promise<Spend | undefined> {
  return (await prunedSpend(folder, sessionId)) ?? predecessorSpend(folder, sessionFolder(sessionId));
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

function parse<T>(schema: z.ZodType<T>, fields: Fields | undefined, path: string): T {
  const { data } = schema.safeParse(fields);
  if (!data) throw new Error(`the usage totals in ${path} are damaged, so this session's count starts from zero`);
  return data;
}
