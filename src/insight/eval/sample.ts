import { createHash } from "node:crypto";
import type { TurnRef } from "./replay.ts";

export interface Sample {
  size: number;
  seed: string;
}

/**
 * The items of a seeded sample of the turns that have one. A turn's lot depends on no other turn and on no path, so a
 * smaller sample is the start of a larger one, and a moved folder gives the same.
 */
export async function sampled<Turn extends TurnRef, Item>(
  turns: AsyncIterable<Turn>,
  { size, seed }: Sample,
  itemOf: (turn: Turn) => Item | undefined,
): Promise<Item[]> {
  const drawn: { lot: string; item: Item }[] = [];
  for await (const turn of turns) {
    const lot = createHash("sha256").update(`${seed}${turn.entryId} ${turn.time}`).digest("hex");
    const place = drawn.findLastIndex((other) => other.lot <= lot) + 1;
    const item = place < size ? itemOf(turn) : undefined;
    if (item !== undefined) drawn.splice(place, 0, { lot, item });
    drawn.splice(size);
  }
  return drawn.map(({ item }) => item);
}
