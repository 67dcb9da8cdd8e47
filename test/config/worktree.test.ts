import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test, vi } from "vitest";
import { switchOn } from "../../src/commands/power.ts";
import { keyNamed } from "../../src/config/keys.ts";
import { symlink } from "../support/platform.ts";
import { place, sessionWith } from "./setup.ts";

const OWN_CONFIG = "branch/.pi/suggester/config.json";

function withWorktree(files) {
  const at = place(files);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
      cwd: at.root,
      stdio: "ignore",
    });
  git("init");
  git("commit", "--allow-empty", "-m", "start");
  git("worktree", "add", "../branch");
  return { ...at, cwd: join(at.base, "branch") };
}

test("a worktree with no files of its own reads and changes the main checkout's, with its confirmations", async () => {
  const at = withWorktree({ variants: { activeVariant: "a", variants: { a: { maxSuggestionChars: 7 } } } });
  await (await at.open()).settings.set("project", keyNamed("budget.sessionUsd"), 9);
  const { settings, notices } = await at.open({ cwd: at.cwd, watch: true });
  expect(settings.current()).toMatchObject({ budget: { sessionUsd: 9 }, suggestion: { maxSuggestionChars: 7 } });
  await settings.set("project", keyNamed("logging.level"), "warn");
  expect([at.read("project"), existsSync(join(at.cwd, ".pi")), notices]).toEqual([
    expect.stringContaining("warn"),
    false,
    [],
  ]);

  at.write(OWN_CONFIG, { budget: { dailyUsd: 1 } });
  await vi.waitFor(() => expect(settings.current().budget.dailyUsd).toBe(1), { timeout: 20_000 });
  expect(settings.current().budget.sessionUsd).toBe(2);
});

test.each([
  ["no config", undefined, false],
  ["a config that does not mention it", { logging: { level: "warn" } }, false],
  ["a config that switches it on", { enabled: true }, true],
])("the main checkout's off switch, in a worktree with %s", async (_name, own, isEnabled) => {
  const at = withWorktree({ project: { enabled: false } });
  if (own) at.write(OWN_CONFIG, own);
  expect((await at.open({ cwd: at.cwd })).settings.current().enabled).toBe(isEnabled);
});

test("a worktree whose .pi links to the main checkout's uses it as its own", async () => {
  const at = withWorktree({ project: { enabled: false, budget: { dailyUsd: 1 } } });
  symlink(join(at.root, ".pi"), join(at.cwd, ".pi"));
  const { settings, storageErrors } = await at.open({ cwd: at.cwd });
  expect([settings.current(), storageErrors]).toMatchObject([{ enabled: false, budget: { dailyUsd: 1 } }, []]);
});

test.each([".pi", ".pi/suggester", ".pi/suggester/config.json"])(
  "behind a linked %s only the off switch applies, and the file is not written through the link",
  async (linked) => {
    const at = place({ "shared/.pi/suggester/config.json": { enabled: false, logging: { level: "warn" }, walrus: 1 } });
    mkdirSync(dirname(join(at.root, linked)), { recursive: true });
    symlink(join(at.base, "shared", linked), join(at.root, linked));
    const { settings, notices } = await at.open();
    expect(settings.current()).toMatchObject({ enabled: false, logging: { level: "info" } });
    expect(notices.join()).not.toContain("walrus");
    await expect(switchOn(sessionWith(settings))).rejects.toThrow(
      `stays off because of "enabled": false in ${at.paths.project}`,
    );
    expect([settings.current().enabled, at.read("project")]).toEqual([false, expect.stringContaining("false")]);
  },
);
