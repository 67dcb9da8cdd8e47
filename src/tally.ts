import * as z from "zod";
import { usageSchema } from "./journal/ledger.ts";
import { addUsage, NO_USAGE, type Usage } from "./journal/usage.ts";
import { GHOST_SOURCES } from "./proposal.ts";
import type { LogFile } from "./store/log.ts";
import { isObject } from "./store/ndjson.ts";

/** A row for each prompt sent. It holds counts and no text, and outlives pruned journals. */
export const SAVINGS: LogFile = { name: "savings.ndjson", partBytes: 1024 * 1024, maxBytes: 8 * 1024 * 1024 };

const amount = z.number().min(0).max(1e12);
const ghostCounts = z.object({
  shown: amount,
  /** Ghosts of which a word or more was accepted. */
  accepted: amount,
  /** Ghosts that were on screen when the user typed instead. */
  typedOver: amount,
  /** Accepted characters that were still in the prompt when it was sent, and the keys that accepted them. */
  characters: amount,
  keys: amount,
});
const tally = z.object({
  prompts: amount,
  /** Of the prompts, those that were typed or accepted: not pasted or recalled. */
  characters: amount,
  ghosts: z.partialRecord(z.enum(GHOST_SOURCES), ghostCounts),
  spend: z.partialRecord(z.enum(["compact", "transcript", "fallback", "ask", "seeder", "ab", "eval"]), usageSchema),
});
export const savingsRow = tally.extend({ v: z.literal(1), at: z.number().min(0).max(1e14), session: z.string() });

export type GhostCounts = z.infer<typeof ghostCounts>;
export type Tally = z.infer<typeof tally>;
export type SavingsRow = z.infer<typeof savingsRow>;

export const NO_GHOSTS: GhostCounts = { shown: 0, accepted: 0, typedOver: 0, characters: 0, keys: 0 };
export const EMPTY_TALLY: Tally = { prompts: 0, characters: 0, ghosts: {}, spend: {} };

/** `b` may be a whole row, of which only the tally counts. */
export function addTallies(a: Tally, { prompts, characters, ghosts, spend }: Tally): Tally {
  return addFields(a, { prompts, characters, ghosts, spend });
}

export function totalKeysSaved({ ghosts }: Tally): number {
  return Object.values(ghosts).reduce((sum, { characters, keys }) => sum + characters - keys, 0);
}

export function totalUsage(...usages: (Usage | undefined)[]): Usage {
  return usages.reduce<Usage>((sum, each = NO_USAGE) => addUsage(sum, each), NO_USAGE);
}

/** Adds the numbers of two objects of one shape, at any depth. A field that one lacks is the other's. */
function addFields<T>(a: T, b: T): T {
  if (a === undefined || b === undefined) return a ?? b;
  if (!isObject(a) || !isObject(b)) return (Number(a) + Number(b)) as T;
  return Object.fromEntries(Object.keys({ ...a, ...b }).map((key) => [key, addFields(a[key], b[key])])) as T;
}
