// Types the sample of `eval --local-model --sample 30` into real pi at 160 ms a key, taking each right ghost off the
// screen: npx jiti tools/tune/real-typing.ts [--model] [--checkout OTHER] [--prompts N] DIR...
import { readFileSync, symlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { userModelFolder } from "../../src/cli/manage.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { timeScoreOf } from "../../src/insight/eval/simulated-typist.ts";
import { countsOf, keystrokes, scoreOf, sumCounts } from "../../src/insight/eval/typing.ts";
import { drawTurns, idOf } from "../../src/insight/eval/typing-report.ts";
import { oldHost } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";

const [KEY_MS, ACCEPT_MS, READING_MS] = [160, 200, 6000];
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { model: { type: "boolean" }, checkout: { type: "string" }, prompts: { type: "string", default: "30" } },
});

/** Copies the person's sessions as they were before the turn, and returns the path of the turn's own. */
function rewind(ws, person, turn) {
  const pathOf = (file) => join(ws.home, ".pi/agent/sessions/past", basename(file));
  for (const file of new Set(person.turns.filter(({ time }) => time <= turn.time).map(({ file }) => file))) {
    const [header, ...entries] = readFileSync(file, "utf8")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const end = entries.findIndex((entry) =>
      file === turn.file ? entry.id === turn.entryId : Date.parse(entry.timestamp) >= turn.time,
    );
    const lines = [
      { ...header, cwd: header.cwd === turn.cwd ? ws.project : header.cwd },
      ...entries.slice(0, end < 0 ? undefined : end),
    ];
    ws.write(pathOf(file), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
  }
  return pathOf(turn.file);
}

async function typeInPi(person, turn, modelFolder) {
  const ws = await Workspace.open(oldHost, { config: { suggestion: { ghostLabels: "never" } } });
  try {
    if (values.model) symlinkSync(modelFolder, join(ws.home, ".pi/suggester/local-model"));
    // No suggestion from a provider, as in the evaluation.
    ws.provider.always("suggestion", { fault: "hang" });
    const pi = await ws.start({
      args: ["--model", "local/m", "--session", rewind(ws, person, turn)],
      ...(values.checkout && { extensions: [values.checkout] }),
      cols: 400,
      rows: 20,
    });
    await sleep(READING_MS);
    const keys = [];
    for (const key of keystrokes(turn.prompt, () => pi.editor().ghost)) {
      if (key.action !== "type") await sleep(ACCEPT_MS);
      if (key.action === "type") pi.type(key.text === "\n" ? "\x1b[13;2u" : key.text);
      else pi.type(key.action === "accept" ? "\x1b[C" : "\x1b[1;3C");
      keys.push(key);
      await sleep(KEY_MS);
    }
    const squeezed = (text) => text.replace(/\s+/g, "");
    if (squeezed(pi.editor().typed) !== squeezed(turn.prompt))
      console.error(`Typed wrongly: ${pi.editor().typed}\n  instead of: ${turn.prompt}`);
    return keys;
  } finally {
    await ws.close();
  }
}

const people = await Promise.all(positionals.map(surveyPerson));
const drawn = await drawTurns(people, { size: Number(values.prompts), seed: "1" });
const { path } = await userModelFolder();
const [counted, changes, accepts] = [[], [], []];
for (const person of people) {
  for await (const turn of replayTurns(person)) {
    if (!drawn.has(idOf(turn))) continue;
    const keys = await typeInPi(person, turn, path);
    const wholes = keys.map(({ draft, ghost }) => ghost && draft + ghost);
    counted.push(countsOf(turn.prompt, keys));
    changes.push(wholes.filter((whole, at) => whole && whole !== wholes[at - 1]).length);
    accepts.push(...keys.filter(({ action }) => action !== "type").map(({ text }) => text.length));
  }
}
console.table({
  ...scoreOf(sumCounts(counted)),
  "time saved, steady": timeScoreOf(sumCounts(counted), "steady").saved,
  "new ghosts a prompt": changes.reduce((sum, count) => sum + count, 0) / changes.length,
  "most in one prompt": Math.max(...changes),
  "median accept": accepts.toSorted((a, b) => a - b)[accepts.length >> 1],
});
