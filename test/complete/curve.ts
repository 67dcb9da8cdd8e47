// Prints keys saved against wrong ghosts as the price of a wrong ghost varies: npx jiti test/complete/curve.ts DIR...
const WRONG_GHOST_COST = 5;
import { Predictor } from "../../src/complete/predictor.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { scoreOf, sumTallies, tallyTyping } from "../../src/insight/eval/typing.ts";

const people = await Promise.all(process.argv.slice(2).map(surveyPerson));

async function printRow(label, cost, adjust = (ghost) => ghost) {
  const tallies = [];
  for (const person of people) {
    for await (const { prompt, predictor } of replayTurns(person, new Predictor({ wrongGhostCost: () => ({ counts: cost, model: cost }) }))) {
      tallies.push(tallyTyping(prompt, (draft) => adjust(predictor.complete(draft))));
    }
  }
  const { saved, wrongGhostsPerPrompt } = scoreOf(sumTallies(tallies));
  console.log(`| ${label} | ${(saved * 100).toFixed(1)}% | ${wrongGhostsPerPrompt.toFixed(2)} |`);
}

console.log("| Cost of a wrong ghost | Keys saved | Wrong ghosts a prompt |\n|---|---|---|");
await printRow(`${WRONG_GHOST_COST}, without closing spaces`, WRONG_GHOST_COST, (ghost) => ghost?.trimEnd());
for (const factor of [8, 4, 2, 1, 0.5, 0.25]) await printRow(factor * WRONG_GHOST_COST, factor * WRONG_GHOST_COST);
