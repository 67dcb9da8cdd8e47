// Refits src/completion/predictor/network.json, with the installed model:
//   npx jiti tools/tune/tune-network.ts SCORES_FOLDER DIR...
// Run it after a change to the mixture's weights, to a feature, or to what the model reads.
import { writeFileSync } from "node:fs";
import { ModelScores } from "../../src/completion/local-model/model-scores.ts";
import { shortlistOf } from "../../src/completion/predictor/blend.ts";
import { countedWords } from "../../src/completion/predictor/mixture.ts";
import { chancesOf } from "../../src/completion/predictor/network.ts";
import { UNSPACED } from "../../src/history/tokens.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { isScored } from "../../src/insight/eval/typing.ts";
import { drawTurns, idOf } from "../../src/insight/eval/typing-report.ts";
import { fitNetwork } from "./fit-network.ts";
import { keptModel } from "./kept-scores.ts";
import { positionsIn, stretchesOf } from "./positions.ts";

const MODEL_PROMPTS_PER_PERSON = 120;
/** One prompt in so many is left out, to check the probabilities on. */
const HELD_OUT = 10;

const [scoresFolder, ...folders] = process.argv.slice(2);
const examples = { counts: [], model: [] };
const model = await keptModel(scoresFolder);
let prompts = 0;

function addExample(completer, { position, isRight }, forecast) {
  const evidence = completer.predictor.evidenceAt(position);
  const { words, situation, features } = shortlistOf(countedWords(evidence), evidence, forecast, position);
  const at = words.findIndex(isRight);
  if (words.length === 0) return;
  const right = at < 0 ? words.length : at;
  examples[forecast ? "model" : "counts"].push({ situation, features, right, prompt: prompts });
}

for (const folder of folders) {
  const person = await surveyPerson(folder);
  for (const stretch of stretchesOf(person)) {
    for await (const { prompt, completer } of replayTurns(stretch)) {
      if (!isScored(prompt)) continue;
      prompts++;
      for (const place of positionsIn(prompt)) addExample(completer, place);
    }
  }
  const drawn = await drawTurns([person], { size: MODEL_PROMPTS_PER_PERSON, seed: "" });
  const scores = new ModelScores();
  for await (const turn of replayTurns(person, { scores })) {
    const { prompt, completer } = turn;
    if (!drawn.has(idOf(turn))) continue;
    prompts++;
    for (const place of UNSPACED.test(prompt) ? [] : positionsIn(prompt)) {
      const forecastNow = () => scores.forecast(place.text, place.position.typed);
      // As the key is pressed, and again if the model then looks further.
      const first = forecastNow();
      if (first) addExample(completer, place, first);
      scores.setDraft(place.text);
      for (let text = scores.next(); text !== undefined; text = scores.next())
        scores.add(text, await model.score(scores.context, text));
      const settled = forecastNow();
      if (settled && settled !== first) addExample(completer, place, settled);
    }
  }
}
model.stop();

const fitted = (name) => examples[name].filter(({ prompt }) => prompt % HELD_OUT !== 0);
const fit = { hidden: 24, steps: 20_000, decay: 5e-5 };
const network = fitNetwork([...fitted("counts"), ...fitted("model"), ...fitted("model")], fit);
writeFileSync(new URL("../../src/completion/predictor/network.json", import.meta.url), JSON.stringify(network));

for (const [name, all] of Object.entries(examples)) {
  const heldOut = all.filter(({ prompt }) => prompt % HELD_OUT === 0);
  const bins = Array.from({ length: 5 }, () => ({ guesses: 0, expected: 0, right: 0 }));
  let loss = 0;
  for (const example of heldOut) {
    const chances = chancesOf(example, network);
    loss -= Math.log(chances[example.right]) / heldOut.length;
    for (const [option, chance] of chances.slice(0, -1).entries()) {
      const bin = bins[Math.min(4, Math.floor(chance * 5))];
      bin.guesses++;
      bin.expected += chance;
      bin.right += Number(option === example.right);
    }
  }
  const cells = bins.map(({ guesses, expected, right }) => [expected, right].map((sum) => (sum / guesses).toFixed(2)));
  console.log(
    `${name}: ${all.length} examples, held-out loss ${loss.toFixed(4)}, said/right ${cells.map((cell) => cell.join("/")).join(" ")}`,
  );
}
