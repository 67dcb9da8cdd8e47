/** For 95% intervals. */
const Z = 1.96;

/** A value and its 95% interval, from `n` observations. */
export interface Estimate {
  value: number;
  low: number;
  high: number;
  n: number;
}

/** Counts successes. Its interval is Wilson's, which holds at small counts and near 0 and 1. */
export class Share {
  hits = 0;
  n = 0;

  add(isHit: boolean): void {
    this.n++;
    if (isHit) this.hits++;
  }

  estimate(): Estimate | null {
    const { hits, n } = this;
    if (n === 0) return null;
    const centre = (hits + (Z * Z) / 2) / (n + Z * Z);
    const margin = (Z * Math.sqrt((hits * (n - hits)) / n + (Z * Z) / 4)) / (n + Z * Z);
    return { value: hits / n, low: Math.max(0, centre - margin), high: Math.min(1, centre + margin), n };
  }
}

/** Σy ÷ Σx, with the interval of its linear approximation. With x = 1 it is the mean. */
export class Ratio {
  private readonly sums = { n: 0, x: 0, y: 0, xx: 0, xy: 0, yy: 0 };

  add(y: number, x = 1): void {
    const { sums } = this;
    sums.n++;
    sums.x += x;
    sums.y += y;
    sums.xx += x * x;
    sums.xy += x * y;
    sums.yy += y * y;
  }

  /** For a quantity from 0 to `most`. */
  estimate(most = Number.MAX_SAFE_INTEGER): Estimate | null {
    const { n, x, y, xx, xy, yy } = this.sums;
    const value = y / x;
    if (!(value <= Number.MAX_SAFE_INTEGER)) return null;
    if (n === 1) return { value, low: 0, high: most, n };
    const residuals = Math.max(0, yy - 2 * value * xy + value * value * xx);
    const margin = (studentT(n - 1) * Math.sqrt((residuals * n) / (n - 1))) / x;
    return { value, low: Math.max(0, value - margin), high: Math.min(most, value + margin), n };
  }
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
