import { sum } from "../../safety/numbers.ts";

/** For 95% intervals. */
const Z = 1.96;
const MAX_GROUPS = 50;

/** A value and its 95% interval, from `n` observations. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  n: number;
}

/** The share that is true. Its interval is Wilson's, which holds at small counts and near 0 and 1. */
export function shareOf(trials: boolean[]): Estimate | null {
  const [n, hits] = [trials.length, trials.filter(Boolean).length];
  if (n === 0) return null;
  const centre = (hits + (Z * Z) / 2) / (n + Z * Z);
  const margin = (Z * Math.sqrt((hits * (n - hits)) / n + (Z * Z) / 4)) / (n + Z * Z);
  return { value: hits / n, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin), n };
}

/** Σy ÷ Σx, from 0 to `most`, with the interval of its linear approximation. With every x = 1 it is the mean. */
export function ratioOf(pairs: [y: number, x: number][], most = Number.MAX_SAFE_INTEGER): Estimate | null {
  const [n, totalX] = [pairs.length, sum(pairs, ([, x]) => x)];
  const value = sum(pairs, ([y]) => y) / totalX;
  if (!(value <= Number.MAX_SAFE_INTEGER)) return null;
  if (n === 1) return { value, low: 0, high: most, n };
  const residuals = sum(pairs, ([y, x]) => (y - value * x) ** 2);
  const margin = (studentT(n - 1) * Math.sqrt((residuals * n) / (n - 1))) / totalX;
  return { value, low: Math.max(0, value - margin), high: Math.min(most, value + margin), n };
}

/** The items by key, the largest group first. A cloned project's files could hold any number of keys. */
export function largestGroups<Item>(items: Item[], keyOf: (item: Item) => string): [Item, ...Item[]][] {
  const groups = new Map<string, [Item, ...Item[]]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return [...groups.values()].sort((a, b) => b.length - a.length).slice(0, MAX_GROUPS);
}

/** a − b for independent estimates, keeping each interval's asymmetry (Newcombe's method). */
export function difference(a: Estimate | null, b: Estimate | null): Estimate | null {
  if (!a || !b) return null;
  const value = a.value - b.value;
  return {
    value,
    low: value - Math.hypot(a.value - a.low, b.high - b.value),
    high: value + Math.hypot(a.high - a.value, b.value - b.low),
    n: Math.min(a.n, b.n),
  };
}

/** a × b for independent shares, in the same way. `n` is that of `b`. */
export function product(a: Estimate, b: Estimate): Estimate {
  const value = a.value * b.value;
  return {
    value,
    low: Math.max(0, value - Math.hypot((a.value - a.low) * b.value, (b.value - b.low) * a.value)),
    high: Math.min(1, value + Math.hypot((a.high - a.value) * b.value, (b.high - b.value) * a.value)),
    n: b.n,
  };
}

/** The 97.5th percentile of Student's t, to within 1%. */
function studentT(degrees: number): number {
  return [12.71, 4.3, 3.18][degrees - 1] ?? Z + 2.37 / degrees + 3.5 / degrees ** 2;
}
