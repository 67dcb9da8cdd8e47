// Start-up and keys against another checkout, in turn in one run: BENCH_BASE=/path/to/checkout npm run bench -- compare
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { enterToRequest, keyToFrame } from "./latency.ts";
import { median, quantile, round } from "./measure.ts";
import { slowestEarlyKey, untilRequest } from "./startup.ts";

const ROUNDS = 15;

export async function run() {
  const base = process.env.BENCH_BASE;
  if (!base) return console.log("Set BENCH_BASE to another installed checkout.");
  const rows = [];
  for (const host of hosts) {
    const arms = { base: { extensions: [base] }, ours: { extensions: [CHECKOUT] } };
    const ws = await Workspace.open(host, { config: { budget: { sessionUsd: 1000 } } });
    const add = (what, times, share) => {
      const [before, now] = [times.base, times.ours].map((each) => (share ? quantile(each, share) : median(each)));
      rows.push({ host: host.name, what, "base ms": round(before), "ours ms": round(now), "×": round(now / before) });
    };
    for (const arm of Object.values(arms)) await slowestEarlyKey(ws, arm, 8000);
    for (const [what, measure] of [
      ["launch → request, median", untilRequest],
      ["slowest early key, median", (ws, arm) => slowestEarlyKey(ws, arm, 1500)],
    ]) {
      const times = { base: [], ours: [] };
      for (let n = 0; n < ROUNDS; n++) for (const arm in arms) times[arm].push(await measure(ws, arms[arm]));
      add(what, times);
    }

    const pis = { base: await ws.start(arms.base), ours: await ws.start(arms.ours) };
    await sleep(3000);
    const [keys, enters] = [0, 1].map(() => ({ base: [], ours: [] }));
    await keyToFrame(ws, pis, keys);
    add("key → frame, median", keys);
    add("key → frame, 99th", keys, 0.99);
    for (const pi of Object.values(pis)) await pi.press("ctrl+u");
    await enterToRequest(ws, pis, enters);
    add("Enter → request, median", enters);
    await ws.close();
  }
  console.table(rows);
}
