import { fork } from "node:child_process";
import { mkdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, it, onTestFinished } from "vitest";
import { repository } from "../seed/harness.ts";
import { CHECKOUT } from "../support/hosts.ts";
import { until } from "../support/wait.ts";

async function start(repo, count) {
  const jiti = join(CHECKOUT, "node_modules/jiti/lib/jiti-cli.mjs");
  const all = Array.from({ length: count }, () => {
    const child = fork(jiti, [fileURLToPath(new URL("../seed/process.ts", import.meta.url))], {
      cwd: repo.root,
      execArgv: [],
    });
    const told = { child };
    child.on("message", (message) => Object.assign(told, message));
    onTestFinished(() => void child.kill("SIGKILL"));
    return told;
  });
  await until(() => all.every((one) => one.ready));
  return all;
}

async function turnUntilAsked(all) {
  for (const { child } of all) child.send("turn");
  await until(() => all.every((one) => one.state));
  return until(() => all.find((one) => one.asked));
}

it("has one of eight processes seed, over a stale lock, and the others adopt its seed", async () => {
  const repo = repository();
  mkdirSync(repo.path(".pi/suggester/seed.lock"), { recursive: true });
  utimesSync(repo.path(".pi/suggester/seed.lock"), 0, 0);
  const all = await start(repo, 8);
  const holder = await turnUntilAsked(all);
  holder.child.send("answer");
  await until(() => all.every((one) => one.state === "idle"));
  expect(all.filter((one) => one.asked || one.outcome === "seeded" || one.defect)).toEqual([holder]);
  await until(() => all.every((one) => one.child.send("seed") && one.seed?.includes(`By ${holder.child.pid}.`)));
});

it.each(process.platform === "win32" ? ["SIGKILL"] : ["SIGKILL", "SIGSTOP"])(
  "takes over on request from a holder that got %s",
  async (signal) => {
    const repo = repository();
    const all = await start(repo, 2);
    const holder = await turnUntilAsked(all);
    const other = all.find((one) => one !== holder);
    holder.child.kill(signal);
    // Whether it was waiting for the lock or had been held at once, the other does not pay for a second run.
    await until(() => other.state === "idle");
    expect(other.asked).toBeUndefined();
    other.child.send("reseed");
    await until(() => other.asked);
    if (signal === "SIGSTOP") {
      holder.child.kill("SIGCONT");
      await until(() => holder.state === "idle");
      expect([holder.outcome, holder.child.exitCode]).toEqual(["failed", null]);
    }
    other.child.send("answer");
    await until(() => other.state === "idle");
    expect(repo.seed().brief).toBe(`By ${other.child.pid}.`);
  },
);
