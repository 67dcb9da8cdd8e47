import { appendFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { COMMON_PHRASES } from "../../src/complete/prior-phrases.ts";
import { createCompleter } from "../../src/ghost/completer.ts";
import { openProject } from "../../src/store/project.ts";
import { sessionFile } from "../support/session-file.ts";

const [SESSIONS, PROMPTS_A_SESSION, PROJECTS] = [600, 50, 6];
const SCHEDSTAT = "/proc/thread-self/schedstat";
const HAS_SCHEDSTAT = existsSync(SCHEDSTAT);
const MODEL = { api: "openai-completions", provider: "local", id: "m" };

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

function writeHistory(sessionsDir, home, text) {
  const output = (bytes) => ({ role: "toolResult", content: [{ type: "text", text: "x".repeat(bytes) }] });
  let [bytes, path] = [0, ""];
  for (let n = 0; n < SESSIONS; n++) {
    const exchanges = Array.from({ length: PROMPTS_A_SESSION }, (_, turn) => [
      { role: "user", content: [{ type: "text", text: text(1 + (turn % 5)) }] },
      output(n % 100 === 0 && turn === 0 ? 20_000_000 : 30_000),
      { role: "assistant", content: [{ type: "text", text: text(30) }] },
    ]).flat();
    const file = sessionFile(exchanges, { cwd: join(home, `p${n % PROJECTS}`), model: MODEL, at: 1e12 + n * 1e6 });
    mkdirSync(join(sessionsDir, `p${n % PROJECTS}`), { recursive: true });
    path = join(sessionsDir, `p${n % PROJECTS}`, `${n}.jsonl`);
    writeFileSync(path, file);
    bytes += file.length;
  }
  return { bytes, path };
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

export async function run() {
  const home = mkdtempSync(join(tmpdir(), "bench-completion-"));
  try {
    const [sessionsDir, text] = [join(home, "sessions"), writer()];
    const { bytes, path } = writeHistory(sessionsDir, home, text);
    const project = openProject(join(home, "p0"), { home, onFault: console.error });
    const start = () => createCompleter({ project, sessionsDir, scope: () => "all", defect: console.error });
    const before = await heldBytes();
    const first = await watch(() => start().load());
    appendFileSync(path, `${JSON.stringify({ type: "message", message: { role: "user", content: text(2) } })}\n`);
    const completer = start();
    const later = await watch(() => completer.load());
    const heap = (await heldBytes()) - before;

    const [keys, turns, habits] = [[], [], []];
    for (let turn = 0; turn < 200; turn++) {
      const context = {
        reply: text(150),
        files: Array.from({ length: 40 }, (_, n) => `src/area${turn}/file-${n}.ts`),
        prompts: Array.from({ length: 20 }, () => text(3)),
      };
      timed(turns, () => completer.setTurn(context));
      timed(habits, () => completer.habits(context.reply));
      const prompt = text(3);
      for (let end = 1; end <= prompt.length; end++) timed(keys, () => completer.complete(prompt.slice(0, end)));
      completer.learn(prompt);
    }
    console.log(`Completion: ${SESSIONS * PROMPTS_A_SESSION} prompts in ${(bytes / 1e9).toFixed(2)} GB of sessions`);
    console.table({
      keystroke: { measured: spread(keys), target: "2 ms" },
      "heap and buffers": { measured: `${(heap / 1e6).toFixed(1)} MB`, target: "50 MB" },
      "first load": { measured: first, target: "stall 20 ms" },
      "later load": { measured: later, target: "stall 20 ms" },
      "new turn": { measured: spread(turns), target: "20 ms" },
      habits: { measured: spread(habits), target: "5 ms" },
    });
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}
