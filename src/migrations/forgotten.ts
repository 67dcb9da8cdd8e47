import { oneLine } from "../safety/text.ts";

/** Version 1 of the list of forgotten text holds hashes of this spelling. */
export function spellingOfVersion1(text: string): string {
  return oneLine(text).normalize().toLowerCase();
}

/** A row of version 1 covers only text that was written before it. Later versions cover all time. */
export function forgottenUntil({ v, at }: { v: number; at: number }): number {
  return v === 1 ? at : Number.POSITIVE_INFINITY;
}
