import * as z from "zod";
import { RATING_FIELDS } from "../journal/record-fields.ts";
import { RATINGS } from "../journal/runs.ts";
import type { Journals } from "../journal/segments.ts";
import { excerpt } from "../safety/secrets.ts";
import type { StateFolder } from "../store/state-folder.ts";
import type { Described } from "../store/text-fields.ts";
import { type Estimate, largestGroups, shareOf } from "./report/statistics.ts";
import { readRows } from "./rows.ts";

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
  const rows: z.infer<typeof rating>[] = [];
  const problems = await readRows(folder, RATINGS, rating, (row) => rows.push(row));
  const groups = largestGroups(rows, ({ variantA, variantB }) => [variantA, variantB].sort().join("\n"));
  const pairings = groups.map((group): Pairing => {
    const [a = "", b = ""] = [group[0].variantA, group[0].variantB].sort();
    const fair = group.filter(({ fallbackA, fallbackB }) => !fallbackA && !fallbackB);
    const winners = fair.flatMap((row) => (row.winner === "A" ? row.variantA : row.winner === "B" ? row.variantB : []));
    return {
      variants: [excerpt(a, 60), excerpt(b, 60)],
      wins: [winners.filter((name) => name === a).length, winners.filter((name) => name !== a).length],
      ties: fair.filter(({ winner }) => winner === "tie").length,
      bothBad: fair.filter(({ winner }) => winner === "both_bad").length,
      fellBack: group.length - fair.length,
      firstPreferred: shareOf(winners.map((name) => name === a)),
    };
  });
  return { pairings, problems };
}
