// Prints how many turns get a ghost from the user's routine, and how many of those are the next prompt, ignoring case and
// a closing mark: npx jiti tools/tune/routine.ts DIR...
import { turnContextOf } from "../../src/conversation/digest.ts";
import { keyOf } from "../../src/history/habits.ts";
import { LIKELY_ROUTINE } from "../../src/history/routine.ts";
import { percent } from "../../src/insight/eval/model-table.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";

const turns = [];
for (const folder of process.argv.slice(2)) {
  for await (const { prompt, messages, learned, completer } of replayTurns(await surveyPerson(folder))) {
    const context = turnContextOf(messages);
    const isFirst = context.prompts.length === 0;
    const [lead] = learned.habitual(context, isFirst, completer.audience());
    const isShown = lead?.probability >= LIKELY_ROUTINE;
    turns.push({ folder, isFirst, isShown, isRight: isShown && keyOf(lead.text) === keyOf(prompt) });
  }
}
const rowOf = (some) => {
  const [shown, right] = ["isShown", "isRight"].map((field) => some.filter((turn) => turn[field]).length);
  return {
    turns: some.length,
    shown,
    share: percent(shown / some.length),
    matched: shown ? percent(right / shown) : "",
  };
};
console.table({
  ...Object.fromEntries(
    process.argv.slice(2).map((name) => [name, rowOf(turns.filter(({ folder }) => folder === name))]),
  ),
  "later prompts": rowOf(turns.filter(({ isFirst }) => !isFirst)),
  "first prompts": rowOf(turns.filter(({ isFirst }) => isFirst)),
  all: rowOf(turns),
});
