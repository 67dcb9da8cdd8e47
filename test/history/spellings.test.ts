import { mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { ENABLED } from "../../src/config/keys.ts";
import { Remembered } from "../../src/config/remembered.ts";
import { Worktrees } from "../../src/history/worktrees.ts";
import { openProject } from "../../src/store/project.ts";
import { linkFolder } from "../support/platform.ts";
import { learned, sandbox } from "./sandbox.ts";

/** A disk that ignores case and Unicode form below `home`, where all names are stored composed and in lower case. */
function looseDisk() {
  const box = sandbox();
  const { home } = box.project;
  const { native } = realpathSync;
  const stored = (path) => (path.startsWith(home) ? home + path.slice(home.length).normalize().toLowerCase() : path);
  const spy = vi.spyOn(realpathSync, "native").mockImplementation((path) => native(stored(path)));
  onTestFinished(() => spy.mockRestore());
  return { box, home };
}

test.each(["CAFÉ", "cafe\u0301"])("the home folder is known when it is spelt %s", (spelling) => {
  const { home } = looseDisk();
  mkdirSync(join(home, "café"));
  expect(openProject(join(home, spelling), { home: join(home, "café") }).isHome).toBe(true);
  expect(openProject(join(home, "café"), { home: join(home, spelling) }).isHome).toBe(true);
});

test("prompts that were typed under another spelling, or through a link, are the project's", async () => {
  const { box, home } = looseDisk();
  linkFolder(box.root, join(home, "link"));
  box.session("a/a.jsonl", ["feed the monkey"], join(home, "PROJECT"));
  box.session("b/b.jsonl", ["brush the dragon"], join(home, "link", "gone"));
  box.session("c/c.jsonl", ["walk the tortoise"], join(home, "other"));
  const completer = await box.loaded({ config: () => ({ scope: "project", importFrom: [] }) });
  expect((await learned(completer)).sort()).toEqual(["brush the dragon", "feed the monkey"]);
});

test("a removed worktree that was noted under another spelling keeps its project", async () => {
  const { box, home } = looseDisk();
  mkdirSync(join(home, "trees"));
  const note = { v: 1, at: 1, root: join(home, "TREES", "gone"), mainRoot: join(home, "PROJECT") };
  await box.project.userFolder.write("worktrees.ndjson", `${JSON.stringify(note)}\n`);
  const worktrees = new Worktrees(box.project);
  await worktrees.load();
  expect(worktrees.projectOf(join(home, "Trees", "gone", "src"))).toBe(box.root);
});

async function isTrustedAs({ project }, name) {
  const stored = { v: 1, confirmed: { [join(project.home, name)]: [`${ENABLED.name}=true`] }, told: [] };
  await project.userFolder.write("remembered.json", JSON.stringify(stored));
  const remembered = new Remembered(project);
  await remembered.load();
  return remembered.isTrusted(ENABLED, true);
}

test("trust that was given under another spelling is kept", async () => {
  expect(await isTrustedAs(looseDisk().box, "PROJECT")).toBe(true);
});

test("a folder that differs only in case gets no trust", async ({ skip }) => {
  skip(process.platform !== "linux", "It needs a disk that tells case apart.");
  const box = sandbox();
  mkdirSync(join(box.project.home, "PROJECT"));
  expect(await isTrustedAs(box, "PROJECT")).toBe(false);
});
