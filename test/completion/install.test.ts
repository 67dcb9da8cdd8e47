import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { BackgroundInstall } from "../../src/completion/local-model/background-install.ts";
import { ModelFolder } from "../../src/completion/local-model/folder.ts";
import { install } from "../../src/completion/local-model/install.ts";
import { installPlan } from "../../src/completion/local-model/plan.ts";
import { openProject } from "../../src/store/project.ts";
import { Scheduler } from "../../src/store/scheduler.ts";
import { sandbox } from "../history/sandbox.ts";
import { needsPosix, stubHome } from "../support/platform.ts";
import { fakeInstall } from "./fake-model.ts";

const run = (folder) => install(folder, new AbortController().signal, () => {});
const status = async (folder) => (await folder.describe("local-model")).join("\n");

/** Makes pi's `npmCommand` a script, which runs in the runtime's folder. */
function withNpm(box, script) {
  needsPosix("a shell script to stand in for npm");
  const path = box.write(join(box.home, "Program Files/my npm"), `#!/bin/sh\n${script}\n`);
  chmodSync(path, 0o755);
  box.write(join(box.home, "agent/settings.json"), `\ufeff{ "npmCommand": ["${path}", "--"], } // mine`);
  vi.stubEnv("PI_CODING_AGENT_DIR", join(box.home, "agent"));
}

describe("the model's folder", () => {
  test("a stored install is found, and one of another release is not used", async () => {
    const box = sandbox();
    expect(await new ModelFolder(box.project, "").find()).toEqual({});
    const folder = fakeInstall(box);
    expect((await folder.find()).paths.weights).toBe(folder.defaultWeights);
    box.write(join(folder.path, "installed.json"), '{"v":2}');
    expect(await folder.find()).toEqual({ problem: expect.stringContaining("another release") });
  });

  test.each([
    ["weights with other bytes", () => {}, "weights"],
    ["weights that are cut short", (folder) => truncateSync(folder.defaultWeights, 1000), "weights"],
    ["a runtime that is gone", (folder) => rmSync(folder.runtime, { recursive: true }), "runtime"],
  ])("status names %s, and the repair", async (_, damage, part) => {
    const folder = fakeInstall(sandbox());
    damage(folder);
    expect(await status(folder)).toMatch(
      new RegExp(`cannot be used: its ${part} \\w+ damaged.*repair it: local-model install`, "s"),
    );
  });

  test("status shows the stored progress of format 1, until the install has fallen silent", async () => {
    const box = sandbox();
    const folder = new ModelFolder(box.project, "");
    const path = box.write(
      join(folder.path, "progress.json"),
      readFileSync("fixtures/formats/local-model-progress.v1.json"),
    );
    expect(await status(folder)).toMatch(/being installed.*40% of 271 MB/s);
    utimesSync(path, 0, 0);
    expect(await status(folder)).toMatch(/not installed.*interrupted/s);
  });

  test("the user's own file is found from home, checked, and never removed", async () => {
    const box = sandbox();
    const [tilde, relative] = ["~/own.gguf", "own.gguf"].map((name) => new ModelFolder(box.project, name));
    await expect(installPlan(tilde)).rejects.toThrow(`${join(box.home, "own.gguf")}, which does not exist`);
    const own = box.write(join(box.home, "own.gguf"), "<html>");
    await expect(installPlan(relative)).rejects.toThrow("not a GGUF file");
    box.write(own, "GGUF");
    expect(await installPlan(relative)).not.toContain("HuggingFaceTB");
    fakeInstall(box);
    expect((await tilde.find()).paths.weights).toBe(own);
    const inside = box.write(join(tilde.path, "mine.gguf"), "GGUF");
    await expect(new ModelFolder(box.project, inside).remove()).rejects.toThrow("Move it first");
    await tilde.remove();
    expect([existsSync(own), existsSync(tilde.path)]).toEqual([true, false]);
  });
});

describe("an install", () => {
  test("of a model that cannot rewind says so, and leaves the working one alone", async () => {
    const box = sandbox();
    withNpm(box, "rm -r node_modules");
    const working = fakeInstall(box);
    const own = new ModelFolder(box.project, box.write(join(box.home, "mamba.gguf"), "GGUF"));
    await expect(run(own)).rejects.toThrow(/mamba.gguf.*cannot rewind its cache/);
    expect(await working.find()).toHaveProperty("paths");
  });

  test("runs pi's npmCommand, on a lock that names one build, for the CPU", async () => {
    const box = sandbox();
    withNpm(box, 'echo "got $1 $2" >&2; exit 1');
    const folder = new ModelFolder(box.project, "");
    await expect(run(folder)).rejects.toThrow("Cannot install node-llama-cpp: got -- ci");
    const builds = readFileSync(join(folder.runtime, "package-lock.json"), "utf8").match(/@node-llama-cpp\/[\w-]+/g);
    expect([...new Set(builds)]).toEqual([expect.not.stringMatching(/cuda|vulkan/)]);
    expect(await status(folder)).toContain("got -- ci");
  });

  test("names what the system lacks, before it fetches the weights", async () => {
    const box = sandbox();
    withNpm(box, "true");
    // It is not an address, so a download would fail in other words.
    vi.stubEnv("HF_ENDPOINT", "nowhere");
    onTestFinished(() => vi.unstubAllEnvs());
    const folder = fakeInstall(
      box,
      `exports.getLlama = async () => {
        console.error("Failed to load a prebuilt binary. Error:", new Error("version GLIBC_2.34 not found"));
        throw new Error("NoBinaryFoundError");
      };`,
    );
    await folder.setInstalled(false);
    await expect(run(folder)).rejects.toThrow(/It needs (glibc 2.34|macOS 14) or later: version GLIBC_2.34 not found$/);
  });

  test("in the background finds pi's folder by a relative path", async () => {
    const box = sandbox();
    withNpm(box, "echo my own npm >&2; exit 1");
    const cwd = process.cwd();
    const tasks = new Scheduler((error) => expect.unreachable(error));
    onTestFinished(() => {
      tasks.stop();
      process.chdir(cwd);
      vi.unstubAllEnvs();
    });
    process.chdir(box.root);
    stubHome(box.home);
    vi.stubEnv("PI_CODING_AGENT_DIR", "../agent");
    const project = openProject(box.root, { home: box.home });
    const folder = new ModelFolder(project, "");
    expect(folder.path).toBe(join(box.home, "agent/suggester/local-model"));
    const host = { setStatus() {}, notify() {} };
    const background = new BackgroundInstall({ project, tasks, host, emit() {} }, () => folder);
    await background.start();
    await expect.poll(() => background.failure, { timeout: 60_000 }).toMatch("my own npm");
  });

  test("is stopped by a removal, which leaves nothing, while a second install is turned away", async () => {
    const box = sandbox();
    withNpm(box, "touch started; exec sleep 300");
    const folder = new ModelFolder(box.project, "");
    const first = run(folder).catch(String);
    await expect.poll(() => existsSync(join(folder.runtime, "started")), { timeout: 60_000 }).toBe(true);
    await expect(folder.lock(0)).rejects.toThrow("Another process is installing");
    expect(await folder.remove()).toMatch(/^Removed/);
    expect(await first).toMatch("stopped, because the model is being removed");
    expect(existsSync(folder.path)).toBe(false);
  });
});

test("the user's own file is found from home when pi's folder is elsewhere", () => {
  const { root, home } = sandbox();
  const moved = join(home, "tools/pi/agent");
  mkdirSync(join(moved, "suggester"), { recursive: true });
  vi.stubEnv("PI_CODING_AGENT_DIR", moved);
  onTestFinished(() => vi.unstubAllEnvs());
  const folder = new ModelFolder(openProject(root, { home }), "~/own.gguf");
  expect([folder.path, folder.ownWeights]).toEqual([join(moved, "suggester/local-model"), join(home, "own.gguf")]);
});
