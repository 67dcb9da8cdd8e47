import { spawnSync } from "node:child_process";
import { statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, TestRunner, vi } from "vitest";

const isWindows = process.platform === "win32";

/** On Windows, skips the running test, and says what it needs. */
export function needsPosix(what: string) {
  if (isWindows) TestRunner.getCurrentTest().context.skip(`It needs ${what}.`);
}

/** Git for Windows brings a shell, which pushing, cloning and filters need. A bare git.exe has none. */
export function needsGitShell() {
  if (isWindows && spawnSync("git", ["-c", "alias.probe=!exit 0", "probe"]).status !== 0)
    TestRunner.getCurrentTest().context.skip("It needs a git that has a shell.");
}

/** On Windows a junction, which takes no privilege. */
export function linkFolder(target: string, path: string) {
  try {
    symlinkSync(target, path, "junction");
  } catch (error) {
    if (error.code !== "ENOTSUP") throw error;
    TestRunner.getCurrentTest().context.skip("It needs junctions, which this file system lacks.");
  }
}

export function symlink(target: string, path: string) {
  needsPosix("symbolic links, which take a privilege on Windows");
  symlinkSync(target, path);
}

/** Windows has no modes. There, a file's privacy comes from its folder. */
export function expectPrivate(path: string) {
  if (!isWindows) expect(statSync(path).mode & 0o777).toBe(0o600);
}

/** Sets what `homedir()` gives, until the test ends. */
export function stubHome(home: string) {
  vi.stubEnv(isWindows ? "USERPROFILE" : "HOME", home);
}

/** Moves the paths in a stored sample to another folder, spelt as this system would have written them. */
export function relocate(json: string, from: string, to: string) {
  return json.replaceAll(new RegExp(`"${from}(/[^"]*)?"`, "g"), (_path, rest = "") => JSON.stringify(join(to, rest)));
}
