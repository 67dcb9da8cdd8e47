import { chmodSync, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Completer } from "../../src/completion/completer.ts";
import { ModelConnection } from "../../src/completion/local-model/connection.ts";
import { LocalModel } from "../../src/completion/local-model/local-model.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { Scheduler } from "../../src/store/scheduler.ts";
import { sandbox } from "../history/sandbox.ts";
import { needsPosix } from "../support/platform.ts";
import { fakeInstall, RUNTIME } from "./fake-model.ts";

const NO_TURN = { reply: "", files: [], prompts: [] };
const PATIENCE = { timeout: 60_000 };

function installed(runtime) {
  const box = sandbox();
  const temporary = join(box.home, "t");
  mkdirSync(temporary);
  vi.stubEnv("TMPDIR", temporary);
  const folder = fakeInstall(box, runtime);
  const window = () => {
    const connection = new ModelConnection(folder.paths, { isShared: true });
    onTestFinished(() => connection.stop());
    return Object.assign(connection, { ask: async (text) => (await connection.score(text)).pieces[0] });
  };
  return { box, folder, window, sockets: join(temporary, `pi-suggester-${process.getuid?.()}`) };
}

describe("the server", () => {
  test("is one for windows that start at once, behind a folder that only the user can open", async () => {
    needsPosix("a socket in a folder");
    const { window, sockets } = installed();
    const pids = await Promise.all([window(), window(), window()].map((each) => each.ask("pid?")));
    expect(new Set(pids).size).toBe(1);
    expect([statSync(sockets).mode & 0o777, readdirSync(sockets).length]).toEqual([0o700, 1]);
  });

  test("is not started or used in a folder that others can open", async () => {
    needsPosix("a socket in a folder");
    const { window, sockets } = installed();
    mkdirSync(sockets);
    chmodSync(sockets, 0o777);
    await expect(window().ask("secret plan")).rejects.toThrow("only you can open");
    expect(readdirSync(sockets)).toEqual([]);
  });

  test("keeps each window's text apart, and drops it when the window closes", async () => {
    needsPosix("windows that share a server");
    const { window } = installed();
    const [first, second] = [window(), window()];
    await first.ask("walrus");
    await second.ask("wombat");
    expect(await second.ask("held?")).toBe('[["walrus"],["wombat"]]');
    first.stop();
    await expect.poll(() => second.ask("held?"), PATIENCE).toBe('[["wombat"]]');
  });

  test("keeps three caches, however many windows there are", async () => {
    needsPosix("windows that share a server");
    const { window } = installed();
    const windows = ["a", "b", "c", "d", "e"].map((name) => [name, window()]);
    for (const [name, each] of windows) await each.ask(name);
    expect(await windows[0][1].ask("held?")).toBe('[["d"],["e"],[]]');
  });

  test("is replaced after a crash has left its socket behind", async () => {
    const { window } = installed();
    const first = window();
    const pid = await first.ask("pid?");
    process.kill(Number(pid), "SIGKILL");
    await expect(first.ask("pid?")).rejects.toThrow("its process ended");
    // A dying process may take one more connection.
    await expect.poll(() => window().ask("walrus"), PATIENCE).toBe(" platypus");
  });

  test.each(["t".repeat(120), "é".repeat(60), "not/there"])("runs under the TMPDIR %s", async (name) => {
    const { box, folder } = installed();
    vi.stubEnv("TMPDIR", join(box.home, name));
    const connection = new ModelConnection(folder.paths);
    onTestFinished(() => connection.stop());
    expect((await connection.score("walrus")).pieces).toEqual([" platypus"]);
  });

  test("starts after an upgrade has removed pi's Node", async () => {
    const { box, window } = installed();
    const { execPath } = process;
    onTestFinished(() => void Object.assign(process, { execPath }));
    process.execPath = join(box.home, "gone/node");
    expect(await window().ask("walrus")).toBe(" platypus");
  });

  test("ends at a removal's first step, since Windows cannot delete what it has loaded", async () => {
    const { window, folder } = installed();
    const first = window();
    await first.ask("walrus");
    await folder.setInstalled(false);
    await expect.poll(() => first.ask("walrus").catch(String), PATIENCE).toMatch("its process ended");
    expect(existsSync(folder.defaultWeights)).toBe(true);
  });

  test("ends when the model is removed under it", async () => {
    needsPosix("a socket in a folder");
    const { window, folder, sockets } = installed();
    const first = window();
    await first.ask("walrus");
    await folder.remove();
    await expect.poll(() => readdirSync(sockets), PATIENCE).toEqual([]);
    await expect.poll(() => first.ask("walrus").catch(String), PATIENCE).toMatch("its process ended");
  });
});

describe("a window's model", () => {
  function running(runtime) {
    const { box, sockets } = installed(runtime);
    const config = structuredClone(DEFAULT_CONFIG);
    const notices = [];
    const tasks = new Scheduler((error) => expect.unreachable(error));
    const model = new LocalModel({
      project: box.project,
      settings: { current: () => config },
      host: { notify: (text) => notices.push(text), repaint() {} },
      tasks,
    });
    onTestFinished(() => {
      tasks.stop();
      model.stop();
    });
    const completer = new Completer({ scores: model.scores });
    completer.setTurn(NO_TURN);
    /** Completes a draft, as one frame of the editor does. */
    const frame = (draft) => {
      const ghost = completer.complete(draft);
      model.on({ type: "frame_painted" });
      return ghost;
    };
    return { box, model, config, notices, completer, sockets, frame };
  }

  test("starts at the first key, lets go when idle or switched off, and starts again for a key", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { model, config, notices, frame } = running(RUNTIME);
    frame("");
    await vi.advanceTimersByTimeAsync(1000);
    await model.working;
    expect(model.activity()).toBe("Not running. It starts when you type.");
    const ghostAfter = (draft) => vi.waitUntil(() => frame(draft) && model.scores.next() === undefined, PATIENCE);
    await ghostAfter("feed the pla");
    vi.advanceTimersByTime(3 * 60_000);
    expect(model.activity()).toBe("Running.");
    vi.advanceTimersByTime(2 * 60_000);
    expect(model.activity()).toMatch(/^Not running/);
    await ghostAfter("wash a pla");
    expect(model.activity()).toBe("Running.");
    config.completion.enabled = false;
    model.on({ type: "settings_changed" });
    config.completion.enabled = true;
    expect(model.activity()).toMatch(/^Not running/);
    expect(notices).toEqual([]);
  });

  test("a model that cannot load is reported once, costs no ghost, and rests after three turns", async () => {
    const { box, model, notices, completer, frame } = running('throw new Error("no such instruction set");');
    for (const reply of ["one", "two", "three"]) {
      const before = model.failures.length;
      completer.setTurn({ ...NO_TURN, reply });
      expect(frame("can you expl")).toMatch(/^ain/);
      await vi.waitUntil(() => model.failures.length > before, PATIENCE);
    }
    expect(notices).toEqual([expect.stringContaining("no such instruction set")]);
    expect(model.activity()).toBe("Not running: no such instruction set. It starts again after a reply, in 10 min.");

    fakeInstall(box);
    completer.setTurn({ ...NO_TURN, reply: "four" });
    frame("feed the pla");
    await model.work();
    expect(model.activity()).toMatch(/^Not running/);
    vi.setSystemTime(Date.now() + 10 * 60_000);
    onTestFinished(() => void vi.useRealTimers());
    completer.setTurn({ ...NO_TURN, reply: "five" });
    await vi.waitUntil(() => frame("wash a pla") && model.scores.next() === undefined, PATIENCE);
    expect(model.activity()).toBe("Running.");
  });
});
