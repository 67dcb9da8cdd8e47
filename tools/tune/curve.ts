// Prints keys saved against wrong ghosts at each eagerness:
//   npx jiti tools/tune/curve.ts [--scores FOLDER [--sample N]] DIR...
// With --scores it takes the sample of `eval --local-model`, and scores it with the installed model too.
import { parseArgs } from "node:util";
import { WRONG_GHOST_COSTS } from "../../src/completion/phrase.ts";
import { turnContextOf } from "../../src/conversation/digest.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { scoreOf, sumTallies, tallyTyping, tallyWithModel } from "../../src/insight/eval/typing.ts";
import { scoredTurns } from "./kept-scores.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { scores: { type: "string" }, sample: { type: "string", default: "300" } },
});
const people = await Promise.all(positionals.map(surveyPerson));
const rows = Object.entries(WRONG_GHOST_COSTS).map(([name, costs]) => ({ name, costs, counts: [], model: [] }));
let current = rows[0];
const options = { wrongGhostCost: () => current.costs };

async function* turns() {
  if (values.scores) yield* scoredTurns(people, { size: Number(values.sample), seed: "1" }, values.scores, options);
  else for (const person of people) yield* replayTurns(person, options);
}

for await (const { prompt, messages, completer, scores, score } of turns()) {
  const complete = (draft) => completer.complete(draft);
  const startOver = () => {
    completer.setTurn(turnContextOf(messages));
    scores?.clear();
  };
  for (current of rows) {
    startOver();
    current.counts.push(tallyTyping(prompt, complete));
    if (!scores) continue;
    startOver();
    current.model.push(await tallyWithModel(prompt, complete, scores, score));
  }
  if (scores && current.counts.length % 25 === 0) console.error(table());
}
console.log(table());

function table() {
  const cells = (tallies) => {
    const { saved, wrongGhostsPerPrompt } = scoreOf(sumTallies(tallies));
    return tallies.length > 0 ? `${(saved * 100).toFixed(1)}% | ${wrongGhostsPerPrompt.toFixed(2)}` : " | ";
  };
  return [
    `| ${sumTallies(current.counts).prompts} prompts | Saved | Wrong ghosts | Saved, with the model | Wrong ghosts |`,
    "|---|---|---|---|---|",
    ...rows.map(({ name, counts, model }) => `| ${name} | ${cells(counts)} | ${cells(model)} |`),
  ].join("\n");
}
