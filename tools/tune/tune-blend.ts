// Refits BLEND in src/completion/predictor/weights.ts by maximum likelihood, and prints it:
//   npx jiti tools/tune/tune-blend.ts SCORES_FOLDER DIR...
// BLEND is fitted on 168 prompts. On 28 others by the same people, guesses that it puts at 28%, 49%, 71% and 93% are
// right 31%, 49%, 72% and 92% of the time.
import { blend, proposalsOf } from "../../src/completion/predictor/blend.ts";
import { guessesOf } from "../../src/completion/predictor/mixture.ts";
import { WEIGHTS } from "../../src/completion/predictor/weights.ts";
import { EDGE, isWord, positionAfter, tokenize } from "../../src/history/tokens.ts";
import { surveyPerson } from "../../src/insight/eval/replay.ts";
import { scoredTurns } from "./kept-scores.ts";

const [HIDDEN, EPOCHS, BATCH, DECAY] = [10, 12, 64, 3e-4];
/** So that one prolific person does not decide for everyone. */
const PROMPTS_PER_PERSON = 60;
/** One prompt in so many is left out, to check the probabilities on. */
const HELD_OUT = 7;

const [scoresFolder, ...folders] = process.argv.slice(2);
const [fitted, heldOut] = [[], []];
let prompts = 0;

async function* turns() {
  for (const folder of folders) {
    yield* scoredTurns([await surveyPerson(folder)], { size: PROMPTS_PER_PERSON, seed: "" }, scoresFolder);
  }
}

for await (const { prompt, completer, scores, score } of turns()) {
  const settle = async () => {
    for (let text = scores.next(); text !== undefined; text = scores.next()) scores.add(text, await score(text));
  };
  const examples = prompts++ % HELD_OUT === 0 ? heldOut : fitted;
  const observe = (text, position, key) => {
    const forecast = scores.forecast(text, position.typed);
    if (!forecast) return;
    const evidence = completer.predictor.evidenceAt(position);
    const proposals = proposalsOf(guessesOf(evidence, WEIGHTS), evidence, forecast, position);
    const at = proposals.words.findIndex((word) => word.key === key);
    examples.push({ ...proposals, right: at < 0 ? proposals.words.length : at });
    return forecast;
  };
  let end = 0;
  for (const token of [...tokenize(prompt), { text: EDGE }]) {
    const key = token.text.toLowerCase();
    const start = key === EDGE ? end : prompt.indexOf(token.text, end);
    // As a ghost's later token, before any space is typed.
    const { context, typed } = positionAfter(prompt.slice(0, end));
    if (end > 0)
      observe(
        prompt.slice(0, end),
        { context: typed ? [...context, typed.toLowerCase()] : context, typed: "", isSpaced: undefined },
        key,
      );
    const first = start > end ? start : start + 1;
    end = start + token.text.length;
    for (let at = first; at <= (isWord(key) ? end : start); at++) {
      const draft = prompt.slice(0, at);
      // As the key is pressed, and again if the model then looks further.
      const forecast = observe(draft, positionAfter(draft), key);
      scores.setShown(draft, "");
      await settle();
      if (!forecast || forecast.missing.length > 0) observe(draft, positionAfter(draft), key);
    }
    scores.setShown(prompt.slice(0, end), "");
    await settle();
  }
}

let state = 5;
function random() {
  state = (state * 48271) % 2147483647;
  return state / 2147483647;
}
const inputs = fitted[0].features[0].length;
const matrix = (value) => Array.from({ length: HIDDEN }, () => Array.from({ length: inputs + 1 }, value));
const network = matrix(() => (random() - 0.5) * 0.6);

function chancesOf(example) {
  const chances = blend(example, network).map((guess) => guess.probability);
  return [...chances, chances.reduce((rest, chance) => rest - chance, 1)];
}

function lossOf(examples) {
  const sum = examples.reduce((total, example) => total - Math.log(1e-9 + chancesOf(example)[example.right]), 0);
  return (sum / examples.length).toFixed(4);
}

function addSlopes(example, slopes) {
  for (const [option, chance] of chancesOf(example).entries()) {
    const error = (chance - Number(option === example.right)) / BATCH;
    const row = example.features[option];
    for (let unit = 0; unit < HIDDEN; unit++) {
      const [weights, slope] = [network[unit], slopes[unit]];
      let sum = 0;
      for (let at = 0; at < inputs; at++) sum += row[at] * weights[at];
      if (sum <= 0) continue;
      slope[inputs] += error * sum;
      for (let at = 0; at < inputs; at++) slope[at] += error * weights[inputs] * row[at];
    }
  }
}

// Adam, at a rate that falls to nothing.
const [means, squares] = [matrix(() => 0), matrix(() => 0)];
const steps = Math.floor((EPOCHS * fitted.length) / BATCH);
for (let step = 1; step <= steps; step++) {
  const slopes = matrix(() => 0);
  for (let n = 0; n < BATCH; n++) addSlopes(fitted[Math.floor(random() * fitted.length)], slopes);
  for (const [unit, weights] of network.entries()) {
    for (const at of weights.keys()) {
      const slope = slopes[unit][at] + DECAY * weights[at];
      means[unit][at] += 0.1 * (slope - means[unit][at]);
      squares[unit][at] += Math.max(0.01, 1 / step) * (slope ** 2 - squares[unit][at]);
      weights[at] -= (0.02 * (1 - step / steps) * means[unit][at]) / (Math.sqrt(squares[unit][at]) + 1e-6);
    }
  }
}

console.error(`${prompts} prompts, ${fitted.length} examples: loss ${lossOf(fitted)}, held out ${lossOf(heldOut)}`);
const bins = Array.from({ length: 5 }, () => ({ guesses: 0, expected: 0, right: 0 }));
for (const example of heldOut) {
  for (const [option, chance] of chancesOf(example).slice(0, -1).entries()) {
    const bin = bins[Math.min(4, Math.floor(chance * 5))];
    bin.guesses++;
    bin.expected += chance;
    bin.right += Number(option === example.right);
  }
}
for (const { guesses, expected, right } of bins) {
  console.error(
    `${guesses} held-out guesses at ${(expected / guesses).toFixed(2)}: ${(right / guesses).toFixed(2)} right`,
  );
}
for (const weights of network) console.log(`  [${weights.map((weight) => Number(weight.toFixed(2))).join(", ")}],`);
