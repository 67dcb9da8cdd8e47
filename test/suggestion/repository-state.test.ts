import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { RepositoryReader } from "../../src/suggestion/repository-state.ts";
import { needsGitShell } from "../support/platform.ts";

function folder() {
  const parent = mkdtempSync(join(tmpdir(), "repository-"));
  onTestFinished(() => rmSync(parent, { recursive: true }));
  const root = join(parent, "work");
  mkdirSync(root);
  const env = { PATH: process.env.PATH, HOME: parent, GIT_CONFIG_NOSYSTEM: "1" };
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: root, env, stdio: "pipe" });
  const reader = new RepositoryReader(root);
  return {
    ...{ parent, root, git, reader },
    write: (name, text) => writeFileSync(join(root, name), text),
    commit: (subject) => [git("add", "-A"), git("commit", "-m", subject, "-m", "A body.")],
    state: () => reader.refresh().then(() => reader.current()),
  };
}

it("follows work from an empty folder to a pushed branch", async () => {
  needsGitShell();
  const { parent, git, write, commit, state } = folder();
  expect(await state()).toBeUndefined();
  git("init", "-b", "main");
  write("a.txt", "a");
  expect(await state()).toEqual({ branch: "main", uncommitted: 1, unpushed: undefined, lastCommit: undefined });
  commit("Start");
  git("init", "--bare", join(parent, "remote"));
  git("remote", "add", "origin", join(parent, "remote"));
  git("push", "origin", "main");
  git("switch", "-c", "feature/ü");
  write("b\n.txt", "b");
  expect(await state()).toMatchObject({ uncommitted: 1, unpushed: 0 });
  commit("Add b");
  expect(await state()).toEqual({ branch: "feature/ü", uncommitted: 0, unpushed: 1, lastCommit: "Add b" });
  git("push", "origin", "HEAD");
  git("switch", "--detach");
  expect(await state()).toMatchObject({ branch: undefined, unpushed: 0 });
});

it("keeps its state while git is read again, and has none once that is outdated", async () => {
  const { git, reader } = folder();
  git("init", "-b", "main");
  reader.refresh();
  await reader.refresh();
  expect(reader.current()).toBeDefined();
  const reading = reader.refresh();
  expect(reader.current()).toBeDefined();
  reader.invalidate();
  await reading;
  expect(reader.current()).toBeUndefined();
});

it.each([
  ["plain", 0],
  ["with=sign", undefined],
])("runs no filter that the repository names, such as %s", async (name, uncommitted) => {
  needsGitShell();
  const { parent, root, git, write, commit, state } = folder();
  git("init", "-b", "main");
  write(".gitattributes", `*.txt filter=${name}\n`);
  write("a.txt", "a");
  commit("Start");
  const marker = join(parent, "ran");
  git("config", `filter.${name}.clean`, `touch '${marker}'; cat`);
  git("config", `filter.${name}.required`, "true");
  utimesSync(join(root, "a.txt"), 1, 1);
  expect((await state())?.uncommitted).toBe(uncommitted);
  expect(existsSync(marker)).toBe(false);
  git("status");
  expect(existsSync(marker)).toBe(true);
});

it("counts each file of a new folder, and a staged submodule", async () => {
  needsGitShell();
  const { root, git, write, commit, state } = folder();
  git("init", "-b", "main");
  write("a.txt", "a");
  commit("Start");
  git("-c", "protocol.file.allow=always", "submodule", "add", root, "inner");
  git("commit", "-m", "Add it");
  git("-C", "inner", "commit", "--allow-empty", "-m", "Move on");
  git("add", "inner");
  expect((await state()).uncommitted).toBe(1);
  mkdirSync(join(root, "new"));
  for (const name of ["b", "c", "d"]) write(`new/${name}.txt`, name);
  expect((await state()).uncommitted).toBe(4);
});

it("does not call a shallow clone's pushed branch unpushed", async () => {
  needsGitShell();
  const [origin, clone] = [folder(), folder()];
  origin.git("init", "-b", "main");
  origin.git("commit", "--allow-empty", "-m", "Start");
  clone.git("clone", "--depth=1", `file://${origin.root}`, ".");
  clone.git("commit", "--allow-empty", "-m", "More");
  expect((await clone.state()).unpushed).toBe(1);
  clone.git("switch", "-c", "feature");
  clone.git("push", "-u", "origin", "feature");
  expect((await clone.state()).unpushed).toBe("unknown");
});

it.each(["merge", "rebase"])("names a %s and its conflicts", async (operation) => {
  const { git, write, commit, state } = folder();
  git("init", "-b", "main");
  for (const [text, ...then] of [
    ["start", "switch", "-c", "side"],
    ["theirs", "switch", "main"],
    ["ours", "status"],
  ]) {
    write("a.txt", text);
    commit(text);
    git(...then);
  }
  expect(() => git(operation, "side")).toThrow();
  expect(await state()).toMatchObject({ operation, conflicts: 1 });
});
