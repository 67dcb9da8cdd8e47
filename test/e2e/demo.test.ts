import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT, oldHost, workspace } from "../support/index.ts";
import { Pi } from "../support/terminal.ts";

async function npmStart({ provider }, ...args) {
  const ws = await workspace(oldHost, provider ? {} : { providers: () => ({ local: undefined }) });
  const temporary = join(ws.root, "temporary");
  mkdirSync(temporary);
  const env = ws.env({ env: { TMPDIR: temporary, npm_config_update_notifier: "false" } });
  const pi = new Pi({ program: "npm", args: ["--prefix", CHECKOUT, "start", "--", ...args], cwd: ws.project, env });
  // npm's children are in its terminal, and go when that hangs up.
  onTestFinished(() => pi.kill());
  const demos = () => readdirSync(temporary).filter((name) => name.startsWith("pi-suggester-"));
  return { ws, pi, demos: () => demos().map((name) => join(temporary, name)) };
}

test("with no provider, npm start plays a demo to its end and leaves nothing behind", async () => {
  const { pi, demos } = await npmStart({ provider: false });
  await pi.waitFor("DEMO");
  const story = [
    ["run the tests", "One test fails"],
    ["fix the rounding bug", "now rounds"],
    ["run the tests again", "All three tests pass"],
    ["commit this", "1 file changed"],
  ];
  for (const [ghost, outcome] of story) {
    await pi.waitForGhost(ghost);
    await pi.press("right", "enter");
    await pi.waitFor(outcome);
  }
  await pi.until(() => existsSync(join(demos()[0], "project", ".pi", "suggester", "seed.json")), "a seed");
  await pi.waitForGhost("what is left to do?");
  pi.type("update the R");
  await pi.waitFor("update the README to match");
  await pi.press("ctrl+u");
  pi.type("why");
  await pi.press("ctrl+space");
  await pi.waitFor("does the total differ by a cent?");
  await pi.press("ctrl+u");
  expect(pi.text()).toContain("DEMO");
  expect(await pi.quit()).toMatchObject({ exitCode: 0 });
  expect(demos()).toEqual([]);
});

test("with a provider, npm start opens the user's own pi in the user's folder", async () => {
  const { ws, pi, demos } = await npmStart({ provider: true }, "hello");
  await pi.waitForGhost("run the tests");
  expect(ws.provider.requests("agent")[0].raw).toContain(ws.project);
  expect(demos()).toEqual([]);
  await pi.quit();
});

test("--demo leaves the user's provider alone", async () => {
  const { ws, pi } = await npmStart({ provider: true }, "--demo");
  await pi.waitForGhost("run the tests");
  expect(pi.text()).toContain("DEMO");
  expect(ws.provider.log).toEqual([]);
  await pi.quit();
});
