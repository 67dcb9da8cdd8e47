import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeProgram, runChild } from "../../src/store/child.ts";
import { gitBytes, gitNames } from "../../src/store/git.ts";
import { RepositoryReader } from "../../src/suggestion/repository-state.ts";
import { needsPosix } from "../support/platform.ts";

const { signal } = new AbortController();

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "Program Files (x86) "));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

test("git and Node still run after an upgrade has removed the Node that started pi", async () => {
  const root = scratch();
  execFileSync("git", ["init", "-b", "trunk"], { cwd: root, stdio: "pipe" });
  const { execPath } = process;
  expect(nodeProgram()).toBe(execPath);
  process.execPath = join(root, "gone", "bin", "node");
  onTestFinished(() => void Object.assign(process, { execPath }));
  expect(String(await gitBytes(root, ["branch", "--show-current"], signal))).toBe("trunk\n");
  const { stdout } = await runChild(nodeProgram(), ["-p", "'ran'"], { cwd: root, env: process.env, signal });
  expect(String(stdout)).toBe("ran\n");
});

test("a shell is given paths with spaces whole", async () => {
  const cwd = scratch();
  const script = join(cwd, "print it.cjs");
  writeFileSync(script, "console.log(process.argv[2])");
  const { stdout } = await runChild(process.execPath, [script, cwd], { cwd, env: process.env, signal, shell: true });
  expect(String(stdout)).toBe(`${cwd}\n`);
});

test("git is not run outside a repository", async () => {
  needsPosix("a shell script that stands in for git");
  const root = scratch();
  writeFileSync(join(root, "git"), '#!/bin/sh\n: > "$0.ran"\n', { mode: 0o755 });
  vi.stubEnv("PATH", root);
  onTestFinished(() => void vi.unstubAllEnvs());
  await new RepositoryReader(root).refresh();
  await expect(gitNames(root, ["ls-files", "-z"], signal)).rejects.toThrow("not a git repository");
  expect(existsSync(join(root, "git.ran"))).toBe(false);
  mkdirSync(join(root, ".git"));
  await new RepositoryReader(root).refresh();
  expect(existsSync(join(root, "git.ran"))).toBe(true);
});
