/** One hidden layer. Each row has a weight for every feature, then the row's weight in the output. */
type Network = number[][];

/** `features` has a row for each outcome. The `situation` is the same for all, and comes before each row. */
export interface NetworkInput {
  situation: number[];
  features: number[][];
}

/** The probability of each outcome. They add up to 1. */
export function chancesOf({ situation, features }: NetworkInput, network: Network): number[] {
  const bases = network.map((weights) => dot(situation, weights));
  const odds = features.map((row) => {
    const hidden = network.map((weights, unit) => (bases[unit] ?? 0) + dot(row, weights, situation.length));
    return Math.exp(hidden.reduce((sum, value, unit) => sum + Math.max(0, value) * (network[unit]?.at(-1) ?? 0), 0));
  });
  const all = odds.reduce((sum, each) => sum + each, 0);
  return odds.map((each) => each / all);
}

export function dot(values: number[], weights: number[], offset = 0): number {
  let sum = 0;
  for (let at = 0; at < values.length; at++) sum += (values[at] as number) * (weights[offset + at] as number);
  return sum;
}

/** A probability's logarithm, scaled to run from 0 to about 2. */
export function logOf(probability: number): number {
  return probability > 0 ? Math.log1p(probability * 3000) / 4 : 0;
}
