import type { Config } from "../config/schema.ts";
import {
  askAndScore,
  type EvalPlan,
  type EvalResult,
  estimateCalls,
  surveyProject,
} from "../insight/eval/model-own.ts";
import { formatServedDifference, sumScores } from "../insight/eval/model-score.ts";
import { type ExportedRequest, sampleRequests } from "../insight/eval/model-turns.ts";
import { modelLines } from "../insight/eval/view.ts";
import { costOf } from "../journal/usage.ts";
import { modelName } from "../model/call.ts";
import { explainReason } from "../model/reasons.ts";
import { counted, dollars, sum } from "../safety/numbers.ts";
import { oneLine } from "../safety/text.ts";
import { createPause } from "../store/async.ts";
import { SEED_CHARS } from "../suggestion/request-blocks.ts";
import { misuse, numberIn } from "./arguments.ts";
import type { Command } from "./command.ts";

const TURNS = { usual: 30, most: 1000 };
const OPTIONS = ["judge", "compare"];
/** Fixed, so that two models or two instructions are compared on the same turns. */
const SAMPLE_SEED = "1";
const NOTHING_SENT = "Evaluation cancelled. Nothing was sent.";

export const evalCommand: Command = {
  name: "eval",
  usage: "[turns] [judge] [compare]",
  summary: "Measure suggestions on this project's past turns, after showing the cost",
  complete: (words) => OPTIONS.filter((option) => !words.includes(option)),
  async run({ args, session, ctx, notify, show, confirm, wait }) {
    const words = args.toLowerCase().split(/\s+/);
    const [judge, compare] = [words.includes("judge"), words.includes("compare")];
    const size = numberIn(words.filter((word) => !OPTIONS.includes(word)).join(" "), TURNS);
    if (!size)
      throw new Error(`${misuse(evalCommand).message}, where turns is a whole number from 1 to ${TURNS.most}.`);
    const role = session.gateway.access("suggester");
    if (role.blockedBy) throw new Error(`Cannot evaluate: ${explainReason(role.blockedBy)}.`);
    const config = session.settings.current();
    const sample = await wait("Reading this project's sessions", async (signal, say) => {
      const pause = createPause(signal);
      const here = ctx.sessionManager.getSessionDir();
      const folders: [string, ...string[]] = [session.host.sessionsDir, ...(here ? [here] : [])];
      const people = [await surveyProject(session.project, folders, role.model.provider, pause)];
      const onProgress = (done: number, total: number): void => say(`Replayed ${done} of ${total} prompts`);
      const requests = await sampleRequests({ people, config, pause, onProgress }, { size, seed: SAMPLE_SEED });
      return { people, requests };
    });
    if (!sample) return notify(NOTHING_SENT);
    const { people, requests } = sample;
    const needed = `a session of this project with two prompts or more, all sent to the provider "${role.model.provider}"`;
    if (requests.length === 0) return notify(`Nothing to evaluate yet. It needs ${needed}.`);
    await session.seed.loaded;
    const seed = session.seed.background(SEED_CHARS);
    if (compare && !seed)
      throw new Error("Cannot compare: this project has no seed yet. /suggester reseed writes one.");
    const plan: EvalPlan = { role, judge, seeds: compare ? [seed, ""] : [seed] };
    if (!(await confirm(question(requests, plan), "Evaluate"))) return notify(NOTHING_SENT);

    const callModel = session.gateway.callFor("eval");
    let spent = 0;
    // Esc closes the screen at once, but the turns that were paid for are still reported.
    let running: Promise<EvalResult> | undefined;
    await wait("Evaluating suggestions", (signal, say) => {
      running = askAndScore(
        { people, config, pause: createPause(signal) },
        {
          ...plan,
          ids: new Set(requests.map(({ id }) => id)),
          signal,
          forgotten: session.project.forgotten,
          access: () => session.gateway.access("suggester"),
          async callModel(request) {
            const result = await callModel(request);
            spent += result.usage.cost;
            return result;
          },
          onAsk: (nth) => say(`Asking about turn ${nth} of ${requests.length}, ${dollars(spent)} so far`),
        },
      );
      return running;
    });
    const { arms = [], stopped } = (await running) ?? {};
    const turns = arms[0]?.length ?? 0;
    const outcome = stopped
      ? `Stopped after ${turns} of ${requests.length} turns: ${stopped}`
      : `${turns} of ${requests.length} turns were answered`;
    const ending = `${outcome}. Spent ${dollars(spent)}.`;
    if (turns === 0) return notify(ending, "warning");
    const title = `Suggestions by ${modelName(role.model)} on past turns`;
    await show(title, (width) => [ending, ...describeArms(arms, plan, config, width)]);
  },
};

function question(requests: ExportedRequest[], plan: EvalPlan): string {
  const calls = estimateCalls(requests, plan);
  const usd = sum(calls, (call) => costOf(plan.role.model, call));
  const price = usd > 0 ? dollars(usd) : "no price known";
  return [
    `Past turns of this project to send to ${oneLine(modelName(plan.role.model))}: ${requests.length}, in ${plan.judge ? "up to " : ""}${counted(calls.length, "request")}.`,
    ...(plan.judge ? ["As the judge, it is also sent the prompts that you typed next."] : []),
    `Estimated cost: ${price} (${counted(
      sum(calls, ({ input, output }) => input + output),
      "token",
    )}).`,
    "It counts toward this session's budget.",
  ].join("\n");
}

function describeArms(arms: EvalResult["arms"], { seeds, judge }: EvalPlan, config: Config, width: number): string[] {
  const [first, second] = arms;
  const tables = arms.flatMap((scored, index) => [
    "",
    seeds[index] ? "With the seed" : "Without a seed",
    ...modelLines(sumScores(scored, config, judge), width),
  ]);
  if (!judge) return [...tables, "", "/suggester eval judge also counts suggestions that say the same in other words."];
  const gain =
    first && second && `What the seed adds to the turns served: ${formatServedDifference(first, second, config)}.`;
  return [...(gain ? [gain] : []), ...tables, "", "The suggester's own model was the judge."];
}
