// Prints what each typist saves for each person, at each eagerness:
//   npx jiti tools/tune/curve.ts [--eagerness NAME] [--scores FOLDER [--sample N]] DIR...
// With --scores it takes the sample of `eval --local-model`, and scores it with the installed model too.

import { parseArgs } from "node:util";
import { Typist } from "../../src/completion/typist/typist.ts";
import { surveyPerson } from "../../src/insight/eval/replay.ts";
import { SPEEDS, timeScoreOf } from "../../src/insight/eval/simulated-typist.ts";
import { scoreOf, sumCounts } from "../../src/insight/eval/typing.ts";
import { typeAll } from "../../src/insight/eval/typing-report.ts";
import { percent } from "../../src/safety/numbers.ts";
import { keptModel } from "./kept-scores.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    eagerness: { type: "string", multiple: true, default: ["quiet", "normal", "eager"] },
    scores: { type: "string" },
    sample: { type: "string", default: "300" },
  },
});
const people = await Promise.all(positionals.map(surveyPerson));
const model = values.scores && (await keptModel(values.scores));
const sample = model && { score: model.score, size: Number(values.sample), seed: "1" };

for (const eagerness of values.eagerness) {
  const typed = await typeAll(
    people,
    () => {},
    sample,
    () => new Typist(() => eagerness),
  );
  for (const method of sample ? ["typing", "localModel"] : ["typing"]) {
    const rows = {};
    for (const [name, some] of [...people.map((person) => [person.folder, [person]]), ["all", people]]) {
      for (const speed of Object.keys(SPEEDS)) {
        const own = typed.filter(
          (each) => each.method === method && each.speed === speed && some.includes(each.person),
        );
        const counts = sumCounts(own.map((each) => each.counts));
        const [time, keys] = [timeScoreOf(counts, speed), scoreOf(counts)];
        const figures = [
          percent((speed === "free" ? keys : time).saved, 1),
          time.ghostsPerPrompt.toFixed(2),
          keys.wrongGhostsPerPrompt.toFixed(2),
        ];
        rows[name] = { ...rows[name], prompts: counts.prompts, [speed]: figures.join(" ") };
      }
    }
    console.log(`${eagerness}, ${method}: saved, ghosts a prompt, wrong ghosts a prompt`);
    console.table(rows);
  }
}
model?.stop();
