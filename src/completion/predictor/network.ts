/** One hidden layer. Each row has a weight for every feature, then the row's weight in the output. */
export type Network = number[][];

/** The logarithm of the odds for each row of features. The `shared` ones come before those of every row. */
export function scoresOf(shared: number[], rows: number[][], network: Network): number[] {
  const scores = rows.map(() => 0);
  for (const weights of network) {
    const base = dot(shared, weights);
    for (let row = 0; row < rows.length; row++) {
      const sum = base + dot(rows[row] as number[], weights, shared.length);
      if (sum > 0) scores[row] = (scores[row] as number) + sum * (weights[weights.length - 1] as number);
    }
  }
  return scores;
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
