import * as z from "zod";
import { PURPOSES, usageSchema } from "./journal/usage.ts";
import { GHOST_SOURCES } from "./proposal.ts";
import { addFields, sum } from "./safety/numbers.ts";
import type { LogFile } from "./store/log.ts";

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
  spend: z.partialRecord(z.enum(PURPOSES), usageSchema),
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
  return sum(Object.values(ghosts), ({ characters, keys }) => characters - keys);
}
