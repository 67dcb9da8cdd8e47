import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { bare, median, round, written } from "./measure.ts";

const WARM_ROUNDS = 21;
const COLD_ROUNDS = 3;
const FOOTER = /thinking off/;

/** From launch to the request for a prompt on the command line: all that pi does before it can work. */
export async function untilRequest(ws, options) {
  const nth = ws.provider.requests("agent").length + 1;
  const began = performance.now();
  const pi = bare(ws, { ...options, args: ["hello"] });
  const { at } = await ws.provider.waitFor("agent", nth);
  await pi.kill();
  return at - began;
}

/** We load after the first frame, so this is what a user who types at once would feel. */
export async function slowestEarlyKey(ws, options, forMs) {
  const pi = bare(ws, options);
  const end = (await written(pi, FOOTER)) + forMs;
  let slowest = 0;
  for (let n = 0; performance.now() < end; n++) {
    const key = String.fromCodePoint(0x4e00 + n);
    const echo = written(pi, new RegExp(key));
    const began = performance.now();
    pi.type(key);
    slowest = Math.max(slowest, (await echo) - began);
    await sleep(20);
  }
  await pi.kill();
  return slowest;
}

export async function run() {
  const rows = [];
  for (const host of hosts) {
    const ws = await Workspace.open(host);
    // pi needs its TypeScript loader for any extension at all, which the empty one shows.
    const arms = { plain: [], empty: [ws.extension("export default () => {};")], ours: [CHECKOUT] };
    for (const extensions of Object.values(arms)) await slowestEarlyKey(ws, { extensions }, 5000);
    for (const [cache, rounds, env] of [
      ["warm", WARM_ROUNDS, {}],
      ["cold", COLD_ROUNDS, { JITI_FS_CACHE: "false" }],
    ]) {
      const times = { plain: [], empty: [], ours: [] };
      const keys = { plain: [], ours: [] };
      for (let n = 0; n < rounds; n++) {
        for (const arm in times) times[arm].push(await untilRequest(ws, { extensions: arms[arm], env }));
        if (n < 5)
          for (const arm in keys)
            keys[arm].push(await slowestEarlyKey(ws, { extensions: arms[arm], env }, cache === "warm" ? 1500 : 4000));
      }
      const ratio = (arm) => round(median(times[arm].map((ms, n) => ms / times.plain[n])));
      rows.push({
        host: host.name,
        cache,
        "plain ms": Math.round(median(times.plain)),
        "empty ×": ratio("empty"),
        "ours ×": ratio("ours"),
        "slowest early key ms, plain": median(keys.plain),
        ours: median(keys.ours),
      });
    }
    await ws.close();
  }
  console.table(rows);
  console.log("Target: ours at most 1.05×, warm.");
}
