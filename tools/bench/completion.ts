import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { userModelFolder } from "../../src/cli/manage.ts";
import { Completer } from "../../src/completion/completer.ts";
import { ModelConnection } from "../../src/completion/local-model/connection.ts";
import { ModelScores } from "../../src/completion/local-model/model-scores.ts";
import { NamesLoader } from "../../src/completion/names/names-loader.ts";
import { COMMON_PHRASES } from "../../src/completion/predictor/prior-phrases.ts";
import { Learned } from "../../src/history/learned.ts";
import { openProject } from "../../src/store/project.ts";

const [PROMPTS, FILES, FILES_ON_DISK] = [30_000, 100_000, 3000];
const SCHEDSTAT = "/proc/thread-self/schedstat";
const HAS_SCHEDSTAT = existsSync(SCHEDSTAT);

/** Seeded text: everyday phrases, with a long tail of made-up names. */
function writer() {
  const phrases = COMMON_PHRASES.trim().split(/[|\n]/);
  let state = 5;
  const random = () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
  const name = () =>
    (Math.floor(60_000 ** random()) * 7919 + 20_000).toString(26).replace(/\d/g, (digit) => "qrstuvwxyz"[digit]);
  return (clauses) =>
    Array.from({ length: clauses }, () => `${phrases[Math.floor(random() * phrases.length)]} ${name()}`).join(", ");
}

/** Git's index lists them all. Only as many as are read for identifiers are on disk. */
function writeRepository(root) {
  const git = (args, input) => execFileSync("git", ["-C", root, ...args], { input, encoding: "utf8" }).trim();
  const pathOf = (n) =>
    `packages/area-${String(Math.floor(n / 500)).padStart(3, "0")}/src/feature-${n % 23}/some-module-${n}.ts`;
  for (let n = 0; n < FILES_ON_DISK; n++) {
    const code = Array.from(
      { length: 25 },
      (_, at) => `export function handleCase${n}Part${at}() {\n${"  step();\n".repeat(6)}}\n`,
    );
    mkdirSync(dirname(join(root, pathOf(n))), { recursive: true });
    writeFileSync(join(root, pathOf(n)), code.join(""));
  }
  git(["init", "--quiet"]);
  const blob = git(["hash-object", "-w", "--stdin"], "");
  git(
    ["update-index", "--index-info"],
    Array.from({ length: FILES }, (_, n) => `100644 ${blob}\t${pathOf(n)}\n`).join(""),
  );
}

/** How long this thread has waited for a core, where the system tells. */
function queuedMs() {
  return HAS_SCHEDSTAT ? Number(readFileSync(SCHEDSTAT, "latin1").split(" ")[1]) / 1e6 : 0;
}

/** Elapsed time, less the waiting for a core on a busy machine, and at most the processor time used. */
function stopwatch() {
  const [start, usage, queued] = [performance.now(), process.cpuUsage(), queuedMs()];
  return () => {
    const { user, system } = process.cpuUsage(usage);
    const waited = queuedMs() - queued;
    return Math.min(performance.now() - start - waited, (user + system) / 1000);
  };
}

/** The time that the work takes, and the longest that the event loop had to wait meanwhile. */
async function watch(work) {
  const start = performance.now();
  let [isDone, stall] = [false, 0];
  const done = work().finally(() => {
    isDone = true;
  });
  while (!isDone) {
    const elapsed = stopwatch();
    await nextTurn();
    stall = Math.max(stall, elapsed());
  }
  await done;
  return `${((performance.now() - start) / 1000).toFixed(1)} s, longest stall ${stall.toFixed(1)} ms`;
}

function timed(times, work) {
  const elapsed = stopwatch();
  work();
  times.push(elapsed());
}

function spread(times) {
  const at = (share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)].toFixed(2);
  return `median ${at(0.5)} ms, 99th percentile ${at(0.99)} ms`;
}

async function heldBytes() {
  setFlagsFromString("--expose-gc");
  for (let pass = 0; pass < 3; pass++) await nextTurn(runInNewContext("gc")());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

async function cpuOfLaterRefresh(loader) {
  const [{ now }, before] = [Date, process.cpuUsage()];
  Date.now = () => now() + 3_600_000;
  await loader.refresh();
  Date.now = now;
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

async function measureNames() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "bench-completion-")));
  try {
    writeRepository(root);
    const loader = new NamesLoader(openProject(root));
    const before = await heldBytes();
    const load = await watch(() => loader.refresh());
    const heap = (await heldBytes()) - before;
    const unchanged = await cpuOfLaterRefresh(loader);
    if (!loader.names.has("handlecase7part3")) throw new Error("The repository's names were not read");
    const rows = {
      "names of 100,000 files: load": { measured: load, target: "stall 20 ms" },
      "names: nothing has changed": { measured: `${unchanged.toFixed(0)} ms of CPU, without git's` },
      "names: heap": { measured: `${(heap / 1e6).toFixed(1)} MB`, target: "30 MB" },
    };
    return { names: loader.names, rows };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Each draft is completed with and without the scores. */
async function measureModel(completer, scores, turnOf, text) {
  const { paths } = await (await userModelFolder()).find();
  if (!paths) return { "local model": { measured: "not installed" } };
  const model = new ModelConnection(paths);
  const [without, withModel] = [[], []];
  for (let turn = 0; turn < 16; turn++) {
    const [context, prompt] = [turnOf(turn), text(3)];
    for (const times of [without, withModel]) {
      completer.setTurn(context);
      for (let end = 1; end <= prompt.length; end++) {
        // Both sleep between keys, as an editor does: code that has just woken runs slower than a tight loop.
        await sleep(20);
        for (let next = scores.next(); times === withModel && next !== undefined; next = scores.next())
          scores.add(next, await model.score(scores.context + next));
        timed(times, () => completer.complete(prompt.slice(0, end)));
      }
    }
  }
  const added = withModel.map((time, at) => time - without[at]);
  const rows = {
    "a key after a pause": { measured: spread(without) },
    "the same with the model": { measured: spread(withModel) },
    "model: added to a key": { measured: spread(added), target: "2 ms" },
  };
  model.stop();
  return rows;
}

export async function run() {
  const text = writer();
  const { names, rows } = await measureNames();
  const scores = new ModelScores();
  const learned = new Learned();
  const completer = new Completer({ names, scores, rareWords: learned.rareWords });
  for (let n = 0; n < PROMPTS; n++) {
    const reply = n < PROMPTS - 400 ? "" : text(30);
    const prompt = { time: n, text: text(1 + (n % 5)), reply, provider: "" };
    learned.add(prompt, { project: "", session: `${Math.floor(n / 50)}` });
    completer.learn(prompt, "");
  }
  const turnOf = (turn) => ({
    reply: text(150),
    files: Array.from({ length: 40 }, (_, n) => `src/area${turn}/file-${n}.ts`),
    prompts: Array.from({ length: 20 }, () => text(3)),
  });
  const [keys, turns, habits] = [[], [], []];
  for (let turn = 0; turn < 200; turn++) {
    const context = turnOf(turn);
    timed(turns, () => completer.setTurn(context));
    timed(habits, () => learned.habits(context.reply, completer.audience(), () => true));
    const prompt = `${text(3)} in packages/area-${turn}`;
    for (let end = 1; end <= prompt.length; end++) timed(keys, () => completer.complete(prompt.slice(0, end)));
    completer.learn({ time: PROMPTS + turn, text: prompt, reply: "" }, "");
  }
  console.log(`Completion, with ${PROMPTS} prompts learned`);
  console.table({
    keystroke: { measured: spread(keys), target: "2 ms" },
    "new turn": { measured: spread(turns), target: "20 ms" },
    habits: { measured: spread(habits), target: "5 ms" },
    ...rows,
    ...(await measureModel(completer, scores, turnOf, text)),
  });
}
