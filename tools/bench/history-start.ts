import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { openProject } from "../../src/store/project.ts";
import { historyAndCompletion } from "../../test/support/features.ts";

// One start of the history in the given home, in a process of its own. history.ts runs it.
const [home] = process.argv.slice(2);

async function heldMb() {
  for (let pass = 0; pass < 3; pass++) await nextTurn(globalThis.gc());
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return (heapUsed + arrayBuffers) / 1e6;
}

const before = await heldMb();
const usage = process.cpuUsage();
const completer = historyAndCompletion({
  project: openProject(join(home, "p0"), { home, onError: console.error }),
  sessionsDir: join(home, "sessions"),
  sessionFile: join(home, "sessions", "p0", "present.jsonl"),
  config: () => ({ scope: "all", importFrom: [] }),
  launch: { argv: [], env: {} },
  defect: console.error,
});
let [isDone, stallMs] = [false, 0];
const loading = Promise.all([completer.cleanUp(), completer.load()]).finally(() => {
  isDone = true;
});
const tick = () => {
  const [due, used] = [performance.now() + 5, process.cpuUsage()];
  setTimeout(() => {
    // On a busy machine, time spent waiting for a core is not ours.
    const { user, system } = process.cpuUsage(used);
    stallMs = Math.max(stallMs, Math.min(performance.now() - due, (user + system) / 1000));
    if (!isDone) tick();
  }, 5);
};
tick();
await loading;
const { user, system } = process.cpuUsage(usage);
const result = { cpuSeconds: (user + system) / 1e6, stallMs, baseMb: before, heapMb: (await heldMb()) - before };
console.log(JSON.stringify({ ...result, prompts: (await completer.prompts()).length }));
