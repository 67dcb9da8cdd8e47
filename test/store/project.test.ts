import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { folderFor, openProject } from "../../src/store/project.ts";
import { needsGitShell, symlink } from "../support/platform.ts";

function checkouts() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "project-")));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const env = { PATH: process.env.PATH, HOME: home };
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: home,
      env,
      stdio: "pipe",
    });
  git("init", "main");
  git("-C", "main", "commit", "--allow-empty", "-m", "start");
  git("-C", "main", "worktree", "add", "../tree");
  return { home, git, open: (name) => openProject(join(home, name), { home }) };
}

test("a worktree uses the main checkout's file until it has its own", async () => {
  const { home, open } = checkouts();
  const tree = open("tree");
  expect([tree.root, tree.mainRoot]).toEqual([join(home, "tree"), join(home, "main")]);
  await tree.folder.write("seed.json", "{}");
  expect(folderFor(tree, "config.json").path()).toBe(join(home, "main/.pi/suggester"));
  expect(folderFor(tree, "seed.json").path()).toBe(join(home, "tree/.pi/suggester"));
});

test("the worktrees of a bare repository are one project", () => {
  needsGitShell();
  const { home, git, open } = checkouts();
  git("clone", "--bare", "main", "plain.git");
  git("clone", "--bare", "main", "box/.bare");
  writeFileSync(join(home, "box/.git"), "gitdir: ./.bare\n");
  git("-C", "plain.git", "worktree", "add", "../a");
  git("-C", "box", "worktree", "add", "b");
  expect([open("a").mainRoot, open("box/b").mainRoot]).toEqual([join(home, "plain.git"), join(home, "box")]);
});

test("a folder that only claims to be a worktree is a project of its own", () => {
  const { home, open } = checkouts();
  mkdirSync(join(home, "copy"));
  copyFileSync(join(home, "tree/.git"), join(home, "copy/.git"));
  expect(open("copy").mainRoot).toBe(join(home, "copy"));
});

test("a worktree's .pi may be a link to the main checkout's, and to nowhere else", async () => {
  const { home, git, open } = checkouts();
  await open("main").folder.write("config.json", "{}");
  symlink("../main/.pi", join(home, "tree/.pi"));
  expect(String(await open("tree").folder.read("config.json", 100))).toBe("{}");
  git("init", "clone");
  symlink("../main/.pi", join(home, "clone/.pi"));
  await expect(open("clone").folder.write("x", "")).rejects.toThrow("symbolic link");
});
