import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CHECKOUT, hosts } from "../../test/support/hosts.ts";
import { Workspace } from "../../test/support/workspace.ts";
import { bare, median, round, written } from "./measure.ts";

const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 9);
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

/** What a user who types at once would feel. */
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

/** From launch, with a prompt on the command line, until the screen shows some text. */
async function untilShown(ws, options, pattern) {
  const began = performance.now();
  const pi = bare(ws, { ...options, args: ["hello"] });
  const at = await written(pi, pattern);
  await pi.kill();
  return at - began;
}

export async function run() {
  const rows = [];
  for (const host of hosts) {
    const ws = await Workspace.open(host);
    const emptyFolder = () => ({ TMPDIR: mkdtempSync(join(ws.root, "tmp-")) });
    const env = emptyFolder();
    // pi needs its TypeScript loader for any extension at all, which the empty one shows.
    const empty = [ws.extension("export default () => {};")];
    const reply = (extensions, env) => untilShown(ws, { extensions, env }, /Done\./);
    const ghost = (env) => untilShown(ws, { env }, /un the tests/);
    const arms = {
      plain: () => reply([], env),
      plainCold: () => reply([], emptyFolder()),
      empty: () => reply(empty, env),
      emptyCold: () => reply(empty, emptyFolder()),
      warm: () => ghost(env),
      cold: () => ghost(emptyFolder()),
      first() {
        rmSync(join(CHECKOUT, ".cache"), { recursive: true, force: true });
        return ghost(emptyFolder());
      },
      plainKey: () => slowestEarlyKey(ws, { extensions: [], env }, 2000),
      key: () => slowestEarlyKey(ws, { env }, 2000),
    };
    const times = {};
    // The first round fills the caches.
    for (let n = -1; n < ROUNDS; n++)
      for (const arm in arms) {
        const ms = await arms[arm]();
        if (n >= 0) times[arm] = [...(times[arm] ?? []), ms];
      }
    for (const [measure, arm, base, target] of [
      ["first ghost, empty temporary folder / used one", "cold", "warm", 1.2],
      ["  the same for plain pi's first reply", "plainCold", "plain"],
      ["  the same with an empty extension", "emptyCold", "empty"],
      ["first ghost, first launch / later one", "first", "warm", 2],
      ["first ghost, warm / plain pi's first reply", "warm", "plain", 1.1],
      ["  an empty extension's first reply / plain pi's", "empty", "plain"],
      ["slowest key in two seconds / plain pi's", "key", "plainKey", 1.5],
    ]) {
      const [ms, against] = [arm, base].map((each) => Math.round(median(times[each])));
      const ratio = round(median(times[arm].map((each, n) => each / times[base][n])));
      rows.push({ host: host.name, measure, ms, against, "×": ratio, target: target ?? "" });
    }
    await ws.close();
  }
  console.table(rows);
}
