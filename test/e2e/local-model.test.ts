import { execFile, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { CHECKOUT, hosts, workspace } from "../support/index.ts";

const FOLDER = ".pi/suggester/local-model";
/** No source but a language model has this word. */
const [DRAFT, GHOST] = ["it is raining outside, so bring an umb", "rella"];

/** The temporary home hides how this machine reaches npm's registry and Hugging Face. */
function networkSettings() {
  const names = /^(NODE_EXTRA_CA_CERTS|HF_ENDPOINT|(https?|no)_proxy)$/i;
  const npm = (key) => spawnSync("npm", ["config", "get", key], { encoding: "utf8" }).stdout.trim();
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => names.test(name))),
    npm_config_userconfig: npm("userconfig"),
    npm_config_registry: npm("registry"),
  };
}

function modelOf(pi) {
  const found = spawnSync("pgrep", ["-P", String(pi.pty.pid), "-f", "local-model/worker"], { encoding: "utf8" });
  return Number(found.stdout) || undefined;
}

/** A process that has ended may wait as a zombie, where nothing collects orphans. */
const isRunning = (pid) =>
  /^[^Z]/.test(spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" }).stdout);

describe.each(hosts)("on the $name host", (host) => {
  test("the repository's names, the running turn, and one mention of the model", async () => {
    const ws = await workspace(host, { files: { "lib/ledger.ts": "export function reconcileLedger() {}\n" } });
    ws.writeHome(".pi/suggester/remembered.json", {
      v: 1,
      confirmed: {},
      told: [],
      counts: { completionsAccepted: 49 },
    });
    const pi = await ws.start();
    await pi.turn("hello");
    await pi.type("rename reconcileL");
    await pi.waitForGhost("edger");
    expect(pi.text()).not.toContain("local-model");
    await pi.press("right");
    await pi.turn("");
    await pi.waitFor("local-model install");

    ws.provider.next("agent", { text: "First I shall recalibrate the gyroscope. ".repeat(4), fault: "stall" });
    await pi.submit("go on");
    await pi.waitFor("recalibrate the gyroscope");
    await pi.type("leave the gyro");
    await pi.waitForGhost("scope");
    await pi.press("ctrl+u");
    await pi.during("agent_end", () => pi.press("escape"));
    await pi.turn("thanks");
    await pi.submit("/suggester local-model status");
    await pi.waitFor("The local model is not installed");
    expect(pi.text({ scrollback: true }).match(/small language model/g)).toHaveLength(1);
  });
});

// This downloads about 320 MB, so outside CI it runs only when asked.
describe.runIf(process.env.CI === "true" || process.env.PI_TEST_LOCAL_MODEL)("the real model", () => {
  let home;
  const cli = async (...args) => {
    const options = { env: { PATH: process.env.PATH, HOME: home, ...networkSettings() } };
    return (await promisify(execFile)(process.execPath, [join(CHECKOUT, "src/cli/bin.mjs"), ...args], options)).stdout;
  };

  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), "local-model-"));
    expect(await cli("local-model", "install", "--yes")).toContain("The local model is installed");
  }, 900_000);

  afterAll(async () => {
    await cli("local-model", "remove");
    const left = readdirSync(home);
    rmSync(home, { recursive: true });
    expect(left).toEqual([]);
  });

  test("a second install needs no npm, and keeps the model", () => {
    const options = { env: { PATH: home, HOME: home } };
    const run = spawnSync(
      process.execPath,
      [join(CHECKOUT, "src/cli/bin.mjs"), "local-model", "install", "--yes"],
      options,
    );
    expect([run.status, String(run.stderr)]).toEqual([0, ""]);
  });

  test("eval scores the same prompts with and without it", async () => {
    const ws = await workspace(hosts[0]);
    const long = "x ".repeat(200);
    ws.writeSession([
      [DRAFT + GHOST, "Done."],
      [long, "Done."],
      ["the capital of France is Paris", "Yes."],
    ]);
    const folder = join(ws.home, ".pi/agent/sessions");
    const { typing, localModel } = JSON.parse(await cli("eval", "--local-model", "--sample", "2", "--json", folder));
    expect([typing.prompts, localModel.prompts]).toEqual([2, 2]);
    expect(localModel.saved).toBeGreaterThan(typing.saved + 0.1);
  });

  test.each(hosts)(
    "on the $name host it completes, may be killed, and ends with pi",
    async (host) => {
      const ws = await workspace(host);
      // With the weights in place, the install in pi fetches the runtime only.
      const weights = join(FOLDER, "SmolLM2-135M-Q8_0.gguf");
      cpSync(join(home, weights), join(ws.home, weights));
      const pi = await ws.start({ env: networkSettings() });
      await pi.turn("hello");
      await pi.type(DRAFT);
      await pi.settle(500);
      expect(pi.editor().ghost).toBe("");
      await pi.press("ctrl+u");
      await pi.submit("/suggester local-model install");
      await pi.waitFor("271 MB");
      await pi.press("enter");
      await pi.waitFor("The local model is installed");
      await pi.type(DRAFT);
      await pi.waitForGhost(GHOST);

      const first = modelOf(pi);
      process.kill(first, "SIGKILL");
      await pi.press("right");
      await pi.type(" and can you expl");
      await pi.waitForGhost("ain");
      await pi.turn("");
      expect(ws.provider.requests("agent").at(-1).prompt).toMatch(new RegExp(`^${DRAFT}${GHOST} +and can you expl$`));

      await pi.type("the capital of Portugal is Lis");
      await pi.waitForGhost("bon");
      const second = modelOf(pi);
      expect(second).not.toBe(first);
      expect(isRunning(second)).toBe(true);
      await pi.kill();
      await expect.poll(() => isRunning(second), { timeout: 60_000 }).toBe(false);

      const again = await ws.start();
      const third = await again.until(() => modelOf(again), "the model to start");
      await again.submit("/suggester local-model remove");
      await again.waitFor("Removed the local model");
      await expect.poll(() => isRunning(third), { timeout: 60_000 }).toBe(false);
      expect(existsSync(join(ws.home, FOLDER))).toBe(false);
    },
    600_000,
  );
});
