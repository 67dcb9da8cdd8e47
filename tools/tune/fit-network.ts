import { chancesOf, dot } from "../../src/completion/predictor/network.ts";

const [BATCH, RATE] = [128, 0.015];

/** By maximum likelihood, with Adam at a rate that falls to nothing. In an example, row number `right` came true. */
export function fitNetwork(examples, { hidden, steps, decay }) {
  let state = 5;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const inputs = examples[0].situation.length + examples[0].features[0].length;
  const matrix = (value) => Array.from({ length: hidden }, () => Array.from({ length: inputs + 1 }, value));
  const [network, means, squares] = [matrix(() => (random() - 0.5) * 0.5), matrix(() => 0), matrix(() => 0)];
  for (let step = 1; step <= steps; step++) {
    const slopes = matrix(() => 0);
    for (let n = 0; n < BATCH; n++) addSlopes(examples[Math.floor(random() * examples.length)], network, slopes);
    for (const [unit, weights] of network.entries()) {
      for (const at of weights.keys()) {
        const slope = slopes[unit][at] + decay * weights[at];
        means[unit][at] += 0.1 * (slope - means[unit][at]);
        squares[unit][at] += Math.max(0.01, 1 / step) * (slope ** 2 - squares[unit][at]);
        weights[at] -= (RATE * (1 - step / steps) * means[unit][at]) / (Math.sqrt(squares[unit][at]) + 1e-6);
      }
    }
  }
  const rounded = network.map((weights) => weights.map((weight) => Number(weight.toFixed(3))));
  return rounded.filter((weights) => Math.abs(weights[inputs]) > 0.01);
}

function addSlopes(example, network, slopes) {
  const { situation, features, right } = example;
  const errors = chancesOf(example, network).map((chance, option) => (chance - Number(option === right)) / BATCH);
  for (const [unit, weights] of network.entries()) {
    const [slope, output, base] = [slopes[unit], weights.length - 1, dot(situation, weights)];
    let shared = 0;
    for (let option = 0; option < features.length; option++) {
      const row = features[option];
      const sum = base + dot(row, weights, situation.length);
      if (sum <= 0) continue;
      const error = errors[option] * weights[output];
      slope[output] += errors[option] * sum;
      shared += error;
      for (let at = 0; at < row.length; at++) slope[situation.length + at] += error * row[at];
    }
    for (let at = 0; at < situation.length; at++) slope[at] += shared * situation[at];
  }
}
