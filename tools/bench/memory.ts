import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { round } from "./measure.ts";
import { openSimulator, playTurns } from "./simulated-day.ts";

const RELOADS = [20, 110, 200];

/** Counts live timers and watchers, those that hold no process open too. */
const gauge = (file) => `
  import { createHook } from "node:async_hooks";
  import { writeFileSync } from "node:fs";
  import { setFlagsFromString } from "node:v8";
  import { runInNewContext } from "node:vm";
  setFlagsFromString("--expose-gc");
  if (!globalThis.live) {
    const live = (globalThis.live = new Map());
    createHook({ init: (id, type) => /Timeout|WATCHER|FSEVENT/.test(type) && live.set(id, type), destroy: (id) => live.delete(id) }).enable();
  }
  export default (pi) => pi.registerCommand("gauge", { handler: async () => {
    for (const _ of [1, 2, 3]) { runInNewContext("gc")(); await new Promise((resolve) => setTimeout(resolve, 100)); }
    const timers = [...globalThis.live.values()].filter((type) => type === "Timeout").length;
    const listeners = [process, process.stdin, process.stdout].flatMap((each) => each.eventNames().map((name) => each.listenerCount(name)));
    writeFileSync(${JSON.stringify(file)}, JSON.stringify({
      "heap MB": Math.round(process.memoryUsage().heapUsed / 1e5) / 10, timers, watchers: globalThis.live.size - timers, listeners: listeners.reduce((a, b) => a + b),
    }));
  } });
`;

async function overReloads(host, arm) {
  const ws = await Workspace.open(host);
  const file = join(ws.root, "gauge.json");
  const pi = await ws.start({ extensions: [ws.extension(gauge(file)), ...(arm === "ours" ? [CHECKOUT] : [])] });
  await pi.turn("hello");
  if (arm === "ours") await pi.waitForGhost("run the tests");
  const rows = [];
  for (let reloads = 1; reloads <= RELOADS.at(-1); reloads++) {
    await pi.during("resources_discover", () => pi.submit("/reload"));
    // The restored ghost shows that our session is up again.
    if (arm === "ours") await pi.waitForGhost("run the tests");
    if (!RELOADS.includes(reloads)) continue;
    await sleep(2000);
    rmSync(file, { force: true });
    await pi.submit("/gauge");
    await pi.until(() => existsSync(file) && readFileSync(file).length > 0);
    await pi.settle();
    rows.push({ host: host.name, arm, reloads, ...JSON.parse(readFileSync(file, "utf8")) });
  }
  await ws.close();
  return rows;
}

/** Completion keeps every prompt that it learns, so the run without it shows whether anything else grows. */
async function overTurns(completion) {
  setFlagsFromString("--expose-gc");
  const { pi, root } = await openSimulator({ completion: { enabled: completion } });
  const rows = [];
  for (let turns = 1000; turns <= 5000; turns += 1000) {
    await playTurns(pi, turns - 1000, turns);
    // Turns this fast outrun the session's deferred tasks.
    do await sleep(300);
    while (pi.session.tasks.tasks.length > 0);
    runInNewContext("gc")();
    rows.push({ completion, turns, "heap MB": round(process.memoryUsage().heapUsed / 1e6) });
  }
  await pi.close();
  rmSync(root, { recursive: true });
  return rows;
}

export async function run() {
  console.table([...(await overTurns(false)), ...(await overTurns(true))]);
  const rows = [];
  for (const host of hosts) for (const arm of ["without", "ours"]) rows.push(...(await overReloads(host, arm)));
  console.table(rows);
  console.log("Target: flat.");
}
