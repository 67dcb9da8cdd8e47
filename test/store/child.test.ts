import { describe, expect, test } from "vitest";
import { runChild, streamChild } from "../../src/store/child.ts";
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

describe.skipIf(process.platform === "win32")("a child process", () => {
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

  test.each(["the reader leaves", "an abort"])("ends when %s", async (cause) => {
    const controller = new AbortController();
    const output = streamChild("sh", ["-c", "echo $$; exec sleep 600"], options(controller.signal));
    const pid = Number((await output.next()).value);
    expect(isRunning(pid)).toBe(true);
    if (cause === "an abort") controller.abort();
    else await output.return(undefined);
    await until(() => !isRunning(pid));
  });
});
