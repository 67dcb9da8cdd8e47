import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { conversation, median, quantile, round, written } from "./measure.ts";

const ENTERS = 40;
const KEYS = 1000;
/** Fewer than the unused ghosts after which we ask less often. */
const TURNS = 11;
const GHOST = "run the tests and then tell me which of them are slow";
/** Longer than the 16 ms that pi leaves between frames. */
const REST_MS = 20;

async function pair(host, measure) {
  const ws = await Workspace.open(host, { config: { budget: { sessionUsd: 1000, dailyUsd: 1000 } } });
  const pis = { plain: await ws.start({ extensions: [] }), ours: await ws.start() };
  await sleep(3000);
  const times = { plain: [], ours: [] };
  await measure(ws, pis, times);
  await ws.close();
  return times;
}

export async function enterToRequest(ws, pis, times) {
  ws.provider.always("suggestion", { fault: "hang" });
  for (let n = 0; n < ENTERS + 3; n++) {
    for (const [arm, pi] of Object.entries(pis)) {
      pi.paste(`prompt number ${n}`);
      await pi.settle();
      const began = performance.now();
      await pi.during("agent_end", () => pi.type("\r"));
      if (n >= 3) times[arm].push(ws.provider.requests("agent").at(-1).at - began);
    }
  }
}

/** A request in flight holds the connection that plain pi would reuse. Here neither has one to reuse. */
function enterToRequestReconnecting(ws, pis, times) {
  ws.provider.always("agent", { text: "Done.", closes: true });
  return enterToRequest(ws, pis, times);
}

/** Types along the model's ghost, then a sentence that local completion has to predict. */
export async function keyToFrame(ws, pis, times) {
  const local = "please update the changelog for the parser and commit";
  ws.provider.always("suggestion", `0.95 ${GHOST}`);
  for (const pi of Object.values(pis)) for (const _ of [1, 2]) await pi.turn(local);
  await pis.ours.waitForGhost(GHOST);
  const keys = `${GHOST}\x15${local}\x15`;
  for (let n = 0; n < KEYS; n++) {
    for (const [arm, pi] of Object.entries(pis)) {
      await sleep(REST_MS / 2);
      const frame = written(pi);
      const began = performance.now();
      pi.type(keys[n % keys.length]);
      times[arm].push((await frame) - began);
    }
  }
}

async function turnLatency(host, strategy, tokens) {
  const suggestion = {
    strategy,
    transcriptMaxChars: 1e7,
    transcriptMaxMessages: 1e4,
    transcriptMaxUsd: 10,
    compactAtTokens: 0,
  };
  const ws = await Workspace.open(host, {
    config: { suggestion, budget: { sessionUsd: 1000, dailyUsd: 1000 } },
    model: { contextWindow: 1e7 },
  });
  const clock = join(ws.root, "clock");
  const stamp = ws.extension(`
    import { writeFileSync } from "node:fs";
    export default (pi) => pi.on("agent_end", () => writeFileSync(${JSON.stringify(clock)}, String(process.hrtime.bigint())));
  `);
  const pi = await ws.start({
    extensions: [stamp, CHECKOUT],
    args: ["--session", ws.writeSession(conversation(tokens))],
  });
  await sleep(3000);
  const clockOffset = Number(process.hrtime.bigint()) / 1e6 - performance.now();
  const times = { request: [], ghost: [], key: [] };
  for (let n = 1; n <= TURNS; n++) {
    ws.provider.next("agent", { text: "Done.", usage: { input: tokens }, wordDelayMs: 50 });
    ws.provider.next("suggestion", { text: `0.6 guess${n}`, hold: true, usage: { input: 900, cacheRead: tokens } });
    await pi.turn(`prompt ${n}`);
    const request = await ws.provider.waitFor("suggestion", n);
    times.request.push(request.at - (Number(readFileSync(clock, "utf8")) / 1e6 - clockOffset));
    await pi.settle(200);
    const ghost = written(pi, new RegExp(`uess${n}`));
    const began = performance.now();
    request.release();
    times.ghost.push((await ghost) - began);
    // What any frame costs pi on a conversation of this size.
    await pi.settle();
    const frame = written(pi);
    const typed = performance.now();
    pi.type("#");
    times.key.push((await frame) - typed);
    await pi.press("backspace");
  }
  const sentKb = Math.round(ws.provider.requests("suggestion").at(-1).raw.length / 1000);
  await ws.close();
  return {
    host: host.name,
    strategy,
    tokens,
    "sent kB": sentKb,
    "end → request ms": median(times.request),
    "(first)": round(times.request[0]),
    "reply → ghost ms": median(times.ghost),
    "(first) ": round(times.ghost[0]),
    "any frame ms": median(times.key),
  };
}

export async function run() {
  const compared = [];
  const turns = [];
  for (const host of hosts) {
    for (const [what, measure, share] of [
      ["Enter → request, median", enterToRequest, 0.5],
      ["the same, both reconnecting", enterToRequestReconnecting, 0.5],
      ["key → frame, 99th", keyToFrame, 0.99],
    ]) {
      const times = await pair(host, measure);
      const [plain, ours] = [quantile(times.plain, share), quantile(times.ours, share)];
      compared.push({
        host: host.name,
        what,
        "plain ms": plain,
        "ours ms": ours,
        more: round(ours - plain),
        "×": round(ours / plain),
        "median more": round(median(times.ours) - median(times.plain)),
      });
    }
    for (const strategy of ["compact", "transcript-cache"]) {
      for (const tokens of [100_000, 1_000_000]) turns.push(await turnLatency(host, strategy, tokens));
    }
  }
  console.table(compared);
  console.log("Targets: Enter at most 1.05× or 2 ms more; a key at most 2 ms more.");
  console.table(turns);
  console.log("Targets: at most 10 ms each at 100,000 tokens, growing no faster than what is sent.");
}
