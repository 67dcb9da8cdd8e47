// Refits src/completion/predictor/weights.ts by maximum likelihood and prints the result: npx jiti tools/tune/tune.ts DIR...
import { probabilities } from "../../src/completion/predictor/mixture.ts";
import { WEIGHTS } from "../../src/completion/predictor/weights.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { isScored } from "../../src/insight/eval/typing.ts";
import { positionsIn, stretchesOf } from "./positions.ts";

const [STEPS, BATCH, NUDGE, DECAY] = [500, 400, 1e-4, 1e-4];

/** One position in so many is used, to fit in memory. */
const EVERY = 3;

const examples = [];
let positions = 0;
for (const folder of process.argv.slice(2)) {
  for (const stretch of stretchesOf(await surveyPerson(folder))) {
    for await (const { prompt, completer } of replayTurns(stretch)) {
      for (const { position, key } of isScored(prompt) ? positionsIn(prompt) : []) {
        if (positions++ % EVERY !== 0) continue;
        const evidence = { ...completer.predictor.evidenceAt(position), found: [] };
        examples.push({ evidence, right: evidence.tokens.findIndex((token) => token.key === key) });
      }
    }
  }
}

const weights = structuredClone(WEIGHTS);

function loss(batch) {
  let sum = 0;
  for (const { evidence, right } of batch) {
    const chances = probabilities(evidence, weights);
    sum -= Math.log(1e-9 + (chances[right] ?? chances.reduce((rest, chance) => rest - chance, 1)));
  }
  return sum / batch.length;
}

// Adam on numerical gradients, so that the production formula is the only one.
const slots = Object.values(weights).flatMap((values) => values.map((_, at) => ({ values, at, mean: 0, square: 0 })));
console.error(`${examples.length} examples, loss ${loss(examples).toFixed(4)}`);
for (let step = 1; step <= STEPS; step++) {
  const batch = Array.from({ length: BATCH }, (_, n) => examples[((step * BATCH + n) * 7919) % examples.length]);
  const base = loss(batch);
  for (const slot of slots) {
    slot.values[slot.at] += NUDGE;
    const slope = (loss(batch) - base) / NUDGE + DECAY * slot.values[slot.at];
    slot.values[slot.at] -= NUDGE;
    slot.mean += 0.1 * (slope - slot.mean);
    slot.square += Math.max(0.02, 1 / step) * (slope ** 2 - slot.square);
  }
  const rate = 0.03 * (1 - step / STEPS);
  for (const { values, at, mean, square } of slots) values[at] -= (rate * mean) / (Math.sqrt(square) + 1e-4);
}
console.error(`loss ${loss(examples).toFixed(4)}`);
for (const [name, values] of Object.entries(weights)) {
  console.log(`  ${name}: [${values.map((value) => Number(value.toFixed(2))).join(", ")}],`);
}
