// The installed model's memory and the time of a step, for one window and for three, on Linux.
// BENCH_BASE names another checkout, which takes its steps in turn with this one.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { userModelFolder } from "../../src/cli/manage.ts";
import { COMMON_PHRASES } from "../../src/completion/predictor/prior-phrases.ts";
import { CHECKOUT } from "../../test/support/hosts.ts";

const [TURNS, STEPS] = [12, 15];
const PHRASES = COMMON_PHRASES.trim().split(/[|\n]/);
const textOf = (from, count) => PHRASES.slice(from, from + count).join(". ");

/** A window of a checkout: its own dialogue, and its own way to the model. */
async function windowOf(checkout, paths) {
  const load = (file) => import(join(checkout, "src/completion", file));
  const isShared = existsSync(join(checkout, "src/completion/local-model/connection.ts"));
  const { ModelConnection, ModelProcess } = await load(`local-model/${isShared ? "connection" : "process"}.ts`);
  const scores = new (await load("local-model/model-scores.ts")).ModelScores();
  const completer = new (await load("completer.ts")).Completer({ scores });
  const model = new (ModelConnection ?? ModelProcess)(paths, { isShared });
  const prompts = [];
  return {
    stop: () => model.stop(),
    step: (draft) => model.score(scores.context + draft),
    turn(number) {
      prompts.push(textOf(number * 3, 3));
      completer.setTurn({ prompts: [...prompts], reply: textOf(number * 7, 40), files: [] });
      return model.score(scores.context);
    },
  };
}

/** The peaks of the model's processes, added up. */
function megabytesOf(checkout) {
  const read = (pid, file) => (existsSync(`/proc/${pid}`) ? readFileSync(`/proc/${pid}/${file}`, "utf8") : "");
  return readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && read(pid, "cmdline").includes(join(checkout, "src/completion/local-model")))
    .reduce((sum, pid) => sum + (/VmHWM:\s+(\d+)/.exec(read(pid, "status"))[1] * 1024) / 1e6, 0);
}

async function timed(times, work) {
  const start = performance.now();
  await work();
  times.push(performance.now() - start);
}

export async function run() {
  const { paths } = await (await userModelFolder()).find();
  if (!paths) return console.log("The local model is not installed");
  const base = process.env.BENCH_BASE ? { base: resolve(process.env.BENCH_BASE) } : {};
  const sides = Object.entries({ ...base, this: CHECKOUT }).map(([name, checkout]) => ({ name, checkout, open: [] }));
  const rows = {};
  for (const count of [1, 3]) {
    for (const side of sides) {
      Object.assign(side, { steps: [], turns: [] });
      while (side.open.length < count) {
        side.open.push(await windowOf(side.checkout, paths));
        for (let turn = 0; turn < 5; turn++) await side.open.at(-1).turn(turn);
      }
    }
    for (let turn = 5; turn < 5 + TURNS; turn++) {
      for (const { open, turns } of sides) await timed(turns, () => open[0].turn(turn));
      const words = textOf(turn * 11, 10).split(" ");
      for (let step = 1; step <= STEPS; step++) {
        await sleep(20);
        for (const { open, steps } of sides)
          await timed(steps, () => open[0].step(` ${words.slice(0, step).join(" ")}`));
      }
    }
    const at = (times, share) => Number(times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toFixed(1));
    for (const { name, checkout, steps, turns } of sides) {
      rows[`${name}, ${count} open`] = {
        MB: Math.round(megabytesOf(checkout)),
        "step, ms": at(steps, 0.5),
        "90th percentile": at(steps, 0.9),
        "against the first": Number((at(steps, 0.5) / at(sides[0].steps, 0.5)).toFixed(2)),
        "reading a turn, ms": at(turns, 0.5),
      };
    }
  }
  for (const window of sides.flatMap(({ open }) => open)) window.stop();
  console.table(rows);
}
