// Prints keys saved against wrong ghosts as the price of a wrong ghost varies: npx jiti test/complete/curve.ts DIR...
import { WRONG_GHOST_COST } from "../../src/complete/phrase.ts";
import { Predictor } from "../../src/complete/predictor.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { scoreOf, sumTallies, tallyTyping } from "../../src/insight/eval/typing.ts";

const people = await Promise.all(process.argv.slice(2).map(surveyPerson));
console.log("| Cost of a wrong ghost | Keys saved | Wrong ghosts a prompt |\n|---|---|---|");
for (const cost of [8, 4, 2, 1, 0.5, 0.25].map((factor) => factor * WRONG_GHOST_COST)) {
  const tallies = [];
  for (const person of people) {
    for await (const { prompt, predictor } of replayTurns(person, new Predictor(cost))) {
      tallies.push(tallyTyping(prompt, (draft) => predictor.complete(draft)));
    }
  }
  const { saved, wrongGhostsPerPrompt } = scoreOf(sumTallies(tallies));
  console.log(`| ${cost} | ${(saved * 100).toFixed(1)}% | ${wrongGhostsPerPrompt.toFixed(2)} |`);
}
