import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Completer } from "../../src/completion/completer.ts";
import { download } from "../../src/completion/local-model/download.ts";
import { ModelFolder } from "../../src/completion/local-model/folder.ts";
import { installPlan } from "../../src/completion/local-model/install.ts";
import { LocalModel } from "../../src/completion/local-model/local-model.ts";
import { ModelScores } from "../../src/completion/local-model/model-scores.ts";
import { RepositoryNames } from "../../src/completion/names/repository-names.ts";
import { Remembered } from "../../src/config/remembered.ts";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { Scheduler } from "../../src/store/scheduler.ts";
import { sandbox } from "../history/sandbox.ts";

const MARKER = readFileSync("fixtures/formats/local-model-installed.v1.json");
const NO_TURN = { reply: "", files: [], prompts: [] };

describe("the completer with a model's scores", () => {
  /** `table` gives the next pieces by how a text ends. Any other text ends the prompt. */
  function withModel(table, turn = {}, names = undefined) {
    const scores = new ModelScores();
    const completer = new Completer({ scores, names });
    completer.setTurn({ ...NO_TURN, ...turn });
    const asked = [];
    const settle = () => {
      for (let text = scores.next(); text !== undefined; text = scores.next()) {
        const next = Object.entries(table).find(([end]) => text.endsWith(end))?.[1] ?? { "\n": 1 };
        scores.add(text, { pieces: Object.keys(next), probabilities: Float32Array.from(Object.values(next)) });
        asked.push(text);
      }
    };
    /** The ghost once the model has caught up with the draft. */
    const settled = (draft) => {
      scores.setDraft(draft);
      settle();
      return completer.complete(draft);
    };
    return { completer, scores, asked, settle, settled };
  }
  const sure = (piece) => ({ [piece]: 0.98, " a": 0.02 });

  test("a word of several pieces is proposed whole, from any point in it", () => {
    const table = { " the": sure(" plat"), " plat": sure("yp"), yp: sure("us") };
    for (const typed of ["p", "plat", "platy"]) {
      expect(withModel(table).settled(`feed the ${typed}`)).toBe("platypus".slice(typed.length));
    }
  });

  test("a sure phrase is proposed whole", () => {
    const { settled } = withModel({ " the": sure(" Golden"), Golden: sure(" Gate"), Gate: sure(" Bridge") });
    settled("cross the Golden Gate ");
    expect(settled("cross the Go")).toMatch(/^lden Gate Bridge/);
  });

  test("the repository's real name wins over one that the model makes up", () => {
    const table = { " call": sure(" parse"), parse: sure("Header") };
    const names = new RepositoryNames();
    Array.from(names.replace([{ name: "parseHangar", weight: 1 }]));
    expect(withModel(table).settled("call parseH")).toBe("eader");
    expect(withModel(table, {}, names).settled("call parseH")).toMatch(/^angar/);
  });

  test("a model in doubt shows nothing", () => {
    const doubt = Object.fromEntries(
      [" zebra", " zephyr", " zealot", " zenith", " zeppelin"].map((word) => [word, 0.2]),
    );
    expect(withModel({ " the": doubt }).settled("see the ze")).toBeUndefined();
  });

  test("a late score fills an empty place, and never swaps a ghost", () => {
    const { completer, settle } = withModel({ " you": sure(" explode"), " the": sure(" platypus") });
    const counted = completer.complete("can you expl");
    settle();
    expect([counted, completer.complete("can you expl")]).toEqual([expect.stringMatching(/^ain/), counted]);
    expect(completer.complete("feed the plat")).not.toBe("ypus");
    expect(completer.complete("feed the platy")).toBeUndefined();
    settle();
    expect(completer.complete("feed the platy")).toBe("pus");
  });

  test("letters and Backspace within what is scored ask for nothing more", () => {
    const { asked, settled } = withModel({ " the": sure(" platypus") });
    const drafts = ["feed the ", "feed the p", "feed the pl", "feed the platypus ", "feed the platypus"];
    for (const draft of [...drafts, ...drafts.toReversed()]) settled(draft);
    expect(asked).toEqual([" feed the", " feed the platypus"]);
  });

  test.each([
    ["a destructive command", "now run git reset", { reset: sure(" --"), "--": sure("hard") }, " --h"],
    ["a password", "log in with password:", { ":": sure(" hunter2zebra") }, " hun"],
    ["a secret from the draft", "password: hunter2zebra, so type", { type: sure(" hunter2zebra") }, " hun"],
    ["a control character", "see the", { the: sure(" zebra\x1b[31m") }, " zeb"],
  ])("the model never proposes %s", (_, before, table, typed) => {
    expect(withModel(table).settled(before + typed) ?? "").not.toMatch(/ard|zebra|\[31m/);
  });

  test("the model reads the reply and the prompts, without their secrets", () => {
    const key = "sk-live-Zq81mXv02LpRt55Ywb9K";
    const { scores } = withModel({}, { reply: `I used ${key} for staging.`, prompts: [`deploy with ${key} now`] });
    expect(scores.context).toMatch(/for staging.*deploy with/s);
    expect(scores.context).not.toContain("Zq81");
  });
});

describe("a download", () => {
  const BODY = Buffer.from("0123456789".repeat(1000));
  const PINNED = { bytes: BODY.length, sha256: createHash("sha256").update(BODY).digest("hex") };

  async function serving(...answers) {
    const ranges = [];
    const server = createServer((request, response) => {
      ranges.push(request.headers.range);
      answers.shift()(response, Number(/\d+/.exec(request.headers.range ?? "0")[0]));
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => {
      server.closeAllConnections();
      server.close();
    });
    const box = sandbox();
    const path = join(box.home, "weights");
    const fetch = (signal = new AbortController().signal, onProgress = () => {}) =>
      download(`http://127.0.0.1:${server.address().port}/weights`, path, PINNED, signal, onProgress);
    return { box, path, ranges, fetch };
  }
  const whole = (response) => response.end(BODY);
  const rest = (response, from) => response.writeHead(206).end(BODY.subarray(from));
  const half = (response) => response.writeHead(200, { "content-length": BODY.length }).write(BODY.subarray(0, 5000));

  test.each([
    ["carries on", rest],
    ["starts over, where the server ignores ranges,", whole],
  ])("%s after it was stopped", async (_, answer) => {
    const { path, ranges, fetch } = await serving(half, answer);
    const controller = new AbortController();
    await expect(fetch(controller.signal, () => controller.abort(new Error("stopped")))).rejects.toThrow(/^stopped$/);
    await fetch();
    await fetch();
    expect(ranges).toEqual([undefined, "bytes=5000-"]);
    expect(readFileSync(path)).toEqual(BODY);
  });

  test("replaces a damaged part", async () => {
    const { box, path, fetch } = await serving(rest, whole);
    box.write(path, "junk");
    await fetch();
    expect(readFileSync(path)).toEqual(BODY);
  });

  test.each([
    ["other bytes", (response) => response.end(Buffer.alloc(BODY.length)), /SHA-256/],
    ["more bytes", (response) => response.write(Buffer.concat([BODY, BODY])), /SHA-256/],
    ["an error", (response) => response.writeHead(403).end("no"), /Cannot download http.*answered 403/],
  ])("keeps nothing of %s", async (_, answer, message) => {
    const { path, fetch } = await serving(answer);
    await expect(fetch()).rejects.toThrow(message);
    expect(existsSync(path)).toBe(false);
  });
});

describe("the model's folder", () => {
  test("a stored install is found, and one of another release is not used", async () => {
    const box = sandbox();
    const folder = new ModelFolder(box.project.userFolder, "");
    box.write(folder.defaultWeights, "GGUF");
    expect(await folder.find()).toEqual({});
    box.write(join(folder.path, "installed.json"), MARKER);
    expect((await folder.find()).paths.weights).toBe(folder.defaultWeights);
    box.write(join(folder.path, "installed.json"), '{"v":2}');
    expect(await folder.find()).toEqual({ problem: expect.stringContaining("another release") });
  });

  test("the user's own file is found from home, checked, and never removed", async () => {
    const box = sandbox();
    const [tilde, relative] = ["~/own.gguf", "own.gguf"].map((name) => new ModelFolder(box.project.userFolder, name));
    await expect(installPlan(tilde)).rejects.toThrow(`${join(box.home, "own.gguf")}, which does not exist`);
    const own = box.write(join(box.home, "own.gguf"), "<html>");
    await expect(installPlan(relative)).rejects.toThrow("not a GGUF file");
    box.write(own, "GGUF");
    expect(await installPlan(relative)).not.toContain("HuggingFaceTB");
    box.write(join(tilde.path, "installed.json"), MARKER);
    expect((await tilde.find()).paths.weights).toBe(own);
    const inside = box.write(join(tilde.path, "mine.gguf"), "GGUF");
    await expect(new ModelFolder(box.project.userFolder, inside).remove()).rejects.toThrow("Move it first");
    await tilde.remove();
    expect([existsSync(own), existsSync(tilde.path)]).toEqual([true, false]);
  });
});

describe("the running model", () => {
  /** A stand-in for node-llama-cpp under the real worker, whose every text is followed by " platypus". */
  const RUNTIME = `
    const sequence = {
      nextTokenIndex: 0,
      compareContextTokens: () => ({ firstDifferentIndex: 0 }),
      controlledEvaluate: async () => [{ next: { probabilities: new Map([[1, 1]]) } }],
    };
    const createContext = async () => ({ getSequence: () => sequence });
    const model = { tokens: {}, tokenize: () => [1], detokenize: () => " platypus", createContext };
    exports.getLlama = async () => ({ loadModel: async () => model });`;

  function running(runtime) {
    const box = sandbox();
    const config = structuredClone(DEFAULT_CONFIG);
    const notices = [];
    const model = new LocalModel({
      project: box.project,
      settings: { current: () => config, remembered: new Remembered(box.project) },
      host: { notify: (text) => notices.push(text), repaint() {} },
      tasks: new Scheduler((error) => expect.unreachable(error)),
    });
    onTestFinished(() => model.stop());
    const folder = model.folder();
    box.write(folder.defaultWeights, "GGUF");
    box.write(join(folder.path, "installed.json"), MARKER);
    box.write(join(folder.runtime, "node_modules/node-llama-cpp/index.js"), runtime);
    const completer = new Completer({ scores: model.scores });
    completer.setTurn(NO_TURN);
    return { model, config, notices, completer };
  }
  const PATIENCE = { timeout: 60_000 };

  test("unloads when idle or switched off, and loads again for a key", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    onTestFinished(() => void vi.useRealTimers());
    const { model, config, notices, completer } = running(RUNTIME);
    const ghostAfter = (draft) =>
      vi.waitUntil(() => completer.complete(draft) && model.scores.next() === undefined, PATIENCE);
    await ghostAfter("feed the platy");
    vi.advanceTimersByTime(3 * 60_000);
    expect(model.activity()).toBe("Running.");
    vi.advanceTimersByTime(2 * 60_000);
    expect(model.activity()).toMatch(/^Not running/);
    await ghostAfter("wash a platy");
    expect(model.activity()).toBe("Running.");
    config.completion.enabled = false;
    model.on({ type: "settings_changed" });
    config.completion.enabled = true;
    expect(model.activity()).toMatch(/^Not running/);
    expect(notices).toEqual([]);
  });

  test("a model that cannot load is reported once, tried in three turns, and costs no ghost", async () => {
    const { model, notices, completer } = running('throw new Error("no such instruction set");');
    for (const reply of ["one", "two", "three"]) {
      const before = model.failures.length;
      completer.setTurn({ ...NO_TURN, reply });
      expect(completer.complete("can you expl")).toMatch(/^ain/);
      await vi.waitUntil(() => model.failures.length > before, PATIENCE);
    }
    expect(notices).toEqual([expect.stringContaining("no such instruction set")]);
    expect(model.activity()).toBe("Not running: no such instruction set.");
  });
});
