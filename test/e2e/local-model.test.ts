import { execFile, spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { buildStandalone } from "../support/standalone.ts";
import { command, TALL, typeKeys } from "./helpers.ts";

const FOLDER = ".pi/suggester/local-model";
/** No source but a language model has this word. */
const [DRAFT, GHOST] = ["it is raining outside, so bring an umb", "rella"];

const PATIENCE = { timeout: 60_000 };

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

/** The ids of the model's servers for a home. */
function serversOf(ws) {
  const found = spawnSync("pgrep", ["-f", `local-model/server.*${ws.home}`], { encoding: "utf8" });
  return found.stdout.split("\n").filter(Boolean).map(Number);
}

describe.each([mainHost])("on the $name host", (host) => {
  test("the repository's names and the running turn are completed", async () => {
    const ws = await workspace(host, { files: { "lib/ledger.ts": "export function reconcileLedger() {}\n" } });
    const pi = await ws.start();
    await pi.turn("hello");
    await pi.type("rename reconcileL");
    await pi.waitForGhost("edger");
    await pi.press("right");
    await pi.turn("");

    ws.provider.next("agent", { text: "First I shall recalibrate the gyroscope. ".repeat(4), fault: "stall" });
    await pi.submit("go on");
    await pi.waitFor("recalibrate the gyroscope");
    await pi.type("leave the gyro");
    await pi.waitForGhost("scope");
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
    expect([run.status, String(run.stderr)]).toEqual([0, "Trying the model\n"]);
  });

  test("eval scores the same prompts with and without it", async () => {
    const ws = await workspace(mainHost);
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

  test.each([mainHost])(
    "on the $name host, setup brings it and asks while typing to a newcomer, and setup takes it away",
    async (host) => {
      const ws = await workspace(host, { isNewcomer: true });
      // With the weights in place, the install in pi fetches the runtime only.
      const weights = join(FOLDER, "SmolLM2-135M-Q8_0.gguf");
      cpSync(join(home, weights), join(ws.home, weights));
      const pi = await ws.start({ ...TALL, env: networkSettings() });
      await pi.waitFor("/suggester setup");
      await pi.submit("/suggester setup");
      await pi.waitFor("321 MB");
      await pi.press("enter", "up", "enter");
      await pi.waitFor("Installing the local model in the background");
      await pi.press("down", "enter", "up", "enter");
      const config = join(ws.home, ".pi/suggester/config.json");
      await expect.poll(() => readFileSync(config, "utf8"), PATIENCE).toMatch('"askWhileTyping": true');
      await pi.press("escape");
      await pi.waitFor("suggester: Installing node-llama-cpp");
      await pi.turn("I can work meanwhile");
      await pi.waitFor("the local model is installed");
      ws.provider.always("suggestion", "none");
      await pi.type(DRAFT);
      await pi.waitForGhost(GHOST);
      await pi.press("ctrl+u");
      await pi.turn("thanks");
      ws.provider.always("suggestion", "0.8 zq xv kj and the walrus");
      // Text that arrives at once is a paste, which is never sent unasked.
      await typeKeys(pi, "zq xv kj ");
      await pi.waitForGhost("and the walrus");

      await pi.press("ctrl+u");
      await pi.submit("/suggester setup");
      await pi.waitFor("It is installed");
      expect(pi.text()).not.toContain("Downloads");
      await pi.press("enter", "down", "enter");
      await pi.waitFor("Removed the local model");
      await expect.poll(() => serversOf(ws), PATIENCE).toEqual([]);
      expect(existsSync(join(ws.home, FOLDER))).toBe(false);
    },
    600_000,
  );

  test("windows share one process, which starts with a key, may be killed, and ends after the last", async () => {
    const ws = await withModel(mainHost);
    const [first, second] = [await ws.start(), await ws.start()];
    await command(first, "/suggester local-model status", "It starts when you type");
    expect(serversOf(ws)).toEqual([]);
    for (const pi of [first, second]) pi.type(DRAFT);
    for (const pi of [first, second]) await pi.waitForGhost(GHOST);
    const servers = serversOf(ws);
    expect(servers).toHaveLength(1);

    process.kill(servers[0], "SIGKILL");
    await first.press("right");
    await first.type(" and can you expl");
    await first.waitForGhost("ain");
    await first.turn("");
    expect(ws.provider.requests("agent").at(-1).prompt).toMatch(new RegExp(`^${DRAFT}${GHOST}.* and can you expl$`));
    await first.type(DRAFT.replace("it is", "it was"));
    await first.until(() => serversOf(ws).length === 1, "another server");
    await Promise.all([first.kill(), second.kill()]);
    await expect.poll(() => serversOf(ws), PATIENCE).toEqual([]);
  });

  test("it completes in pi's standalone program", async () => {
    const folder = mkdtempSync(join(tmpdir(), "standalone-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const pi = await (await withModel(buildStandalone(folder))).start();
    await pi.type(DRAFT);
    await pi.waitForGhost(GHOST);
  });

  async function withModel(host) {
    const ws = await workspace(host);
    symlinkSync(join(home, FOLDER), join(ws.home, FOLDER));
    return ws;
  }
});
