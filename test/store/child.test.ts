import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { runChild } from "../../src/store/child.ts";
import { scratch } from "../journal/scratch.ts";
import { needsPosix } from "../support/platform.ts";
import { until } from "../support/wait.ts";

const options = (signal = new AbortController().signal) => ({ cwd: "/", env: { PATH: "/usr/bin:/bin" }, signal });
const shell = (script, more = {}) => runChild("sh", ["-c", script], { ...options(), ...more });

function isRunning(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

describe("a child process", () => {
  beforeEach(() => needsPosix("sh and process groups"));

  test("gives both streams whole, and its status", async () => {
    const { stdout, ...ending } = await shell("echo out; yes '│ 潮' | head -n 30000 >&2; exit 3");
    expect([String(stdout), ending]).toEqual(["out\n", { succeeded: false, stderr: "│ 潮\n".repeat(30_000) }]);
  });

  test("inherits no variable, and adds no signal handler to pi", async () => {
    const handlers = process.listenerCount("SIGTERM");
    const running = shell('echo "<$HOME>"');
    expect(process.listenerCount("SIGTERM")).toBe(handlers);
    expect(String((await running).stdout)).toBe("<>\n");
  });

  test.each([
    ["yes >&2", { maxBytes: 2048 }, "printed over 2 KB"],
    ["exec sleep 600", { timeoutMs: 10 }, "did not answer in 0.01 s"],
    ["exec sleep 600 >&-", { timeoutMs: 10 }, "did not answer in 0.01 s"],
  ])("%s is ended, with the reason", async (script, limit, problem) => {
    expect(await shell(script, limit)).toMatchObject({ succeeded: false, problem });
  });

  test("that is not installed is told from one that fails", async () => {
    expect(await runChild("no-such-program", [], options())).toMatchObject({ succeeded: false, isMissing: true });
  });

  test("ends on an abort", async () => {
    const controller = new AbortController();
    const file = join(scratch().root, "pid");
    const running = runChild("sh", ["-c", 'echo $$ > "$0"; exec sleep 600', file], options(controller.signal));
    const pid = await until(() => existsSync(file) && Number(readFileSync(file, "utf8")));
    expect(isRunning(pid)).toBe(true);
    controller.abort();
    expect(await running).toMatchObject({ succeeded: false, problem: "was stopped" });
    await until(() => !isRunning(pid));
  });
});
