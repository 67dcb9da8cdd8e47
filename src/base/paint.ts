/** Styles for a view. Colour only repeats what the words say, so that a plain terminal loses nothing. */
export type Paint = Record<"bold" | "dim" | "accent" | "good" | "warn" | "bad", (text: string) => string>;

/** Lines laid out for a width. The caller wraps any that are still too long. */
export type View = (width: number, paint: Paint) => string[];

const same = (text: string): string => text;

export const NO_PAINT: Paint = { bold: same, dim: same, accent: same, good: same, warn: same, bad: same };
