import * as z from "zod";
import { RATING_FIELDS } from "../journal/record-fields.ts";
import { RATINGS } from "../journal/runs.ts";
import type { Journals } from "../journal/segments.ts";
import { excerpt } from "../safety/secrets.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { Described } from "../store/text-fields.ts";
import { type Estimate, shareOf } from "./report/statistics.ts";
import { readRows } from "./rows.ts";

const MAX_PAIRINGS = 50;

/** What the sums need. pi-prompt-suggester's rows have neither `v` nor the fallbacks. */
const rating = z.object({
  variantA: z.string(),
  variantB: z.string(),
  winner: z.enum(["A", "B", "tie", "both_bad"]),
  fallbackA: z.string().optional(),
  fallbackB: z.string().optional(),
});

export type Rating = z.infer<typeof rating> & {
  session: string;
  turnId: string;
  suggestionA: string;
  suggestionB: string;
};

/** All ratings of two variants, in whichever order they were named. */
export interface Pairing {
  variants: [string, string];
  wins: [number, number];
  ties: number;
  bothBad: number;
  /** Ratings in which a variant fell back to compact. They count for neither. */
  fellBack: number;
  /** The first variant's share of the wins. */
  firstPreferred: Estimate | null;
}

export async function storeRating(
  { folder, texts }: Journals,
  row: Rating & Described<Rating, typeof RATING_FIELDS>,
): Promise<void> {
  if (((await folder.size(RATINGS.name)) ?? 0) > RATINGS.maxBytes - 4096)
    throw new Error(`${folder.path(RATINGS.name)} is full`);
  const whole = JSON.stringify({ v: 1, at: new Date().toISOString(), ...row });
  const line = await texts.takeOut({ session: row.session, name: RATINGS.name }, whole, RATING_FIELDS);
  await folder.append(RATINGS.name, `${line}\n`);
}

export async function readRatings(folder: StateFolder): Promise<{ pairings: Pairing[]; problems: string[] }> {
  const tallies = new Map<string, Omit<Pairing, "wins" | "firstPreferred"> & { first: boolean[] }>();
  let leftOut = 0;
  const problems = await readRows(folder, RATINGS, rating, (data) => {
    const isSwapped = data.variantB < data.variantA;
    const variants: [string, string] = isSwapped ? [data.variantB, data.variantA] : [data.variantA, data.variantB];
    const key = JSON.stringify(variants);
    const tally = tallies.get(key) ?? { variants, first: [], ties: 0, bothBad: 0, fellBack: 0 };
    if (tallies.has(key) || tallies.size < MAX_PAIRINGS) tallies.set(key, tally);
    else leftOut++;
    if (data.fallbackA || data.fallbackB) tally.fellBack++;
    else if (data.winner === "tie") tally.ties++;
    else if (data.winner === "both_bad") tally.bothBad++;
    else tally.first.push((data.winner === "A") !== isSwapped);
  });
  if (leftOut > 0) problems.push(`${RATINGS.name}: only the first ${MAX_PAIRINGS} pairs of variants are shown`);
  const pairings = [...tallies.values()].map(
    ({ variants: [a, b], first, ...rest }): Pairing => ({
      variants: [excerpt(a, 60), excerpt(b, 60)],
      wins: [first.filter(Boolean).length, first.filter((hasWon) => !hasWon).length],
      ...rest,
      firstPreferred: shareOf(first),
    }),
  );
  return { pairings, problems };
}
