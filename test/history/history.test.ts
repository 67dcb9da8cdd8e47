import { copyFileSync, readdirSync, readFileSync, rmSync, statSync, utimesSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { readExchanges } from "../../src/history/exchanges.ts";
import { readIndex, saveIndex } from "../../src/history/index-file.ts";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { expectPrivate } from "../support/platform.ts";
import { until } from "../support/wait.ts";
import { golden, knows, learned, sandbox } from "./sandbox.ts";

const MONKEY = "feed the monkey";
const DRAGON = "brush the dragon";
const noPause = () => undefined;
const indexFiles = ({ project }) =>
  readdirSync(project.userFolder.path("completion")).map((name) => project.userFolder.path(`completion/${name}`));
const indexText = (box) =>
  indexFiles(box)
    .map((path) => readFileSync(path, "utf8"))
    .join("");
const userLine = (content) => `${JSON.stringify({ type: "message", message: { role: "user", content } })}\n`;
const scan = (path) => readExchanges(path, { wasTyped: () => true, replyLength: 100, pause: noPause });

describe("the history", () => {
  test("comes from every project", async () => {
    const box = sandbox();
    for (const name of ["a", "b"]) box.session(`other/${name}.jsonl`, [MONKEY], "/elsewhere");
    box.session("p/b.jsonl", [DRAGON]);
    const completer = box.completer();
    expect(knows(completer, MONKEY)).toBe(false);
    await completer.load();
    expect([knows(completer, MONKEY), knows(completer, DRAGON)]).toEqual([true, true]);
  });

  test("the project scope neither uses nor stores other projects' prompts, and can change at any time", async () => {
    const box = sandbox();
    for (const name of ["a", "b"]) box.session(`other/${name}.jsonl`, [MONKEY], `${box.root}-two`);
    box.session("sub/b.jsonl", [DRAGON], join(box.root, "src"));
    let scope = "project";
    const completer = await box.loaded({ config: () => ({ scope, importFrom: [] }) });
    expect([knows(completer, MONKEY), knows(completer, DRAGON)]).toEqual([false, true]);
    expect(indexText(box)).not.toContain(MONKEY);
    scope = "all";
    await completer.load();
    expect(knows(completer, MONKEY)).toBe(true);
    scope = "project";
    completer.emit({ type: "settings_changed" });
    expect(knows(completer, MONKEY)).toBe(false);
  });

  test("habits hold this project's prompts only", async () => {
    const box = sandbox();
    const question = "The migration is written. Shall I apply it to the database?";
    const talk = (answer) => [["start", question], [answer, "Unrelated words."], "ship it", "Ship it.", answer];
    box.write(join(box.root, "vendor", ".git"), "");
    box.session("p/0.jsonl", ["monkey feed, ship and migration"]);
    box.session("p/a.jsonl", talk(MONKEY));
    box.session("nested/b.jsonl", talk(DRAGON), join(box.root, "vendor"));
    box.session("other/c.jsonl", talk(DRAGON), "/elsewhere");
    expect((await box.loaded()).habits("Shall I apply the new migration?", "local")).toEqual({
      repeated: [MONKEY, "Ship it."],
      afterSimilar: [{ reply: question, prompt: MONKEY }],
    });
  });

  test("habits give a repeated answer once, and fill its place with another", async () => {
    const box = sandbox();
    const question = "The migration is written. Shall I apply it to the database?";
    const answers = [DRAGON, "Yes.", "yes", "yes", "yes"].map((answer) => [answer, question]);
    const sessionFile = box.session("p/a.jsonl", [["start", question], ...answers]);
    const { afterSimilar } = (await box.loaded({ sessionFile })).habits(question, "local");
    expect(afterSimilar.map(({ prompt }) => prompt)).toEqual(["yes", DRAGON]);
  });

  test("a prompt counts once, though it was sent, stored and copied by a fork", async () => {
    const box = sandbox();
    const sessionFile = box.session("p/a.jsonl", [MONKEY]);
    copyFileSync(sessionFile, join(dirname(sessionFile), "fork.jsonl"));
    copyFileSync(sessionFile, join(dirname(sessionFile), "0-fork.jsonl"));
    const completer = box.completer({ sessionFile });
    await completer.learn(MONKEY, Date.UTC(2026, 0, 1));
    await completer.learn(DRAGON);
    await completer.load();
    expect(completer.habits("", "local").repeated).toEqual([]);
    await completer.learn(DRAGON);
    expect(completer.habits("", "local").repeated).toEqual([DRAGON]);
  });

  test("an expanded template is not taken for typing", async () => {
    const box = sandbox();
    box.write(join(box.home, ".pi/agent/prompts/pet.md"), `---\ndescription: x\n---\nKindly ${MONKEY} named $1`);
    box.write(join(box.root, ".pi/prompts/groom.md"), `$@: gently ${DRAGON}`);
    const prompts = [`Kindly ${MONKEY} named Bob`, `Now: gently ${DRAGON}`, "wash the rabbit"];
    box.session("p/a.jsonl", prompts);
    const completer = await box.loaded();
    completer.setTurn(prompts.map((content) => ({ role: "user", content })));
    const known = [MONKEY, DRAGON, "wash the rabbit"].map((prompt) => knows(completer, prompt));
    expect(known).toEqual([false, false, true]);
  });

  test("stopping in mid-load is quiet", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", [MONKEY]);
    const completer = box.completer();
    await Promise.all([completer.load(), completer.stop()]);
    expect(knows(completer, MONKEY)).toBe(false);
    expect(box.errors).toEqual([]);
  });

  test("stopping does not wait for a disk that never answers", async () => {
    const box = sandbox();
    let answer = () => {};
    box.write(box.project.userFolder.path("forgotten.ndjson"), "\n");
    const read = vi.spyOn(box.project.userFolder, "read").mockReturnValue(new Promise((resolve) => (answer = resolve)));
    const completer = box.completer();
    const loading = completer.load().then(() => "loaded");
    await until(() => read.mock.calls.length > 0);
    expect(await Promise.race([loading, completer.stop().then(() => "stopped")])).toBe("stopped");
    answer();
  });
});

describe("the index", () => {
  test("is private and holds no key", async () => {
    const box = sandbox();
    const key = `ghp_${"a1B2".repeat(9)}`;
    box.session("p/a.jsonl", [[`use ${key}`, `Using ${key}.`], MONKEY]);
    await box.loaded();
    expect(indexText(box)).toContain(MONKEY);
    expect(indexText(box)).not.toContain("a1B2");
    expectPrivate(indexFiles(box)[0]);
  });

  test("spares a later start the files that have not changed", async () => {
    const box = sandbox();
    const [same, grown] = [box.session("p/a.jsonl", [MONKEY]), box.session("p/b.jsonl", ["hello"])];
    utimesSync(same, 2e9, 2e9);
    await box.loaded();
    // Only a reader that opened the file again would see this change.
    utimesSync(box.write(same, readFileSync(same, "utf8").replace("monkey", "rabbit")), 2e9, 2e9);
    box.write(grown, readFileSync(grown, "utf8") + userLine(DRAGON));
    const completer = await box.loaded();
    expect([knows(completer, MONKEY), knows(completer, DRAGON)]).toEqual([true, true]);
    utimesSync(indexFiles(box)[0], 1, 1);
    await box.loaded();
    expect(statSync(indexFiles(box)[0]).mtimeMs).toBe(1000);
  });

  test("forgets a session that was deleted or rewritten, and a deleted folder", async () => {
    const box = sandbox();
    const deleted = box.session("p/a.jsonl", [MONKEY]);
    box.session("p/b.jsonl", [DRAGON]);
    const inFolder = box.session("q/c.jsonl", ["wash the rabbit"]);
    await box.loaded();
    rmSync(deleted);
    rmSync(dirname(inFolder), { recursive: true });
    box.session("p/b.jsonl", ["something else", "and longer"]);
    const completer = await box.loaded();
    expect([knows(completer, MONKEY), knows(completer, DRAGON)]).toEqual([false, false]);
    expect(indexText(box)).not.toMatch(/monkey|dragon|rabbit/);
  });

  test("forgets the copy that a kill left in mid-write", async () => {
    const box = sandbox();
    const deleted = box.session("p/a.jsonl", [MONKEY]);
    box.session("p/b.jsonl", [DRAGON]);
    await box.loaded();
    copyFileSync(indexFiles(box)[0], `${indexFiles(box)[0]}.3141592653`);
    rmSync(deleted);
    await (await box.loaded()).cleanUp();
    expect([indexFiles(box).length, indexText(box).includes("monkey")]).toEqual([1, false]);
  });

  test("says nothing when another pi has removed the copy that it is writing", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", [MONKEY]);
    vi.spyOn(box.project.userFolder, "write").mockRejectedValue(Object.assign(new Error("gone"), { code: "ENOENT" }));
    expect([knows(await box.loaded(), MONKEY), box.errors]).toEqual([true, []]);
  });

  test.each([
    ["emptied", () => ""],
    ["cut short", (text) => text.slice(0, text.lastIndexOf('{"sha256"'))],
    ["altered", (text) => text.replace("monkey", "walnut")],
    ["overwritten", () => "null\n\0\0\0"],
  ])("is rebuilt when %s", async (_, damage) => {
    const box = sandbox();
    box.session("p/a.jsonl", [MONKEY]);
    await box.loaded();
    const intact = indexText(box);
    box.write(indexFiles(box)[0], damage(intact));
    expect(knows(await box.loaded(), MONKEY)).toBe(true);
    expect(indexText(box)).toBe(intact);
  });

  test("of a newer release is left as it is", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", [MONKEY]);
    await box.loaded();
    box.write(indexFiles(box)[0], '{"v":4}\n');
    box.write(box.project.userFolder.path("completion/0123456789abcdef.ndjson"), '{"v":4}\n');
    const completer = await box.loaded();
    await completer.cleanUp();
    expect(knows(completer, MONKEY)).toBe(true);
    expect(indexText(box)).toBe('{"v":4}\n{"v":4}\n');
  });

  test("that cannot be stored is reported, and completion goes on", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", [MONKEY]);
    box.write(box.project.userFolder.path("completion"), "in the way");
    expect(knows(await box.loaded(), MONKEY)).toBe(true);
    expect(box.errors[0]).toContain("is not a folder");
  });

  test("version 3 is read, and written back the same", async () => {
    const { project, write } = sandbox();
    write(project.userFolder.path("golden"), golden("completion-index-v3.ndjson"));
    const index = await readIndex(project.userFolder, "golden", noPause);
    expect(index.files[0].prompts[1]).toMatchObject({ text: "yes, commit it", reply: "Fixed. Shall I commit?" });
    await saveIndex(project, "copy", index, noPause);
    expect(readFileSync(project.userFolder.path("copy"), "utf8")).toBe(golden("completion-index-v3.ndjson"));
  });

  test.each([1, 2])("of version %i is removed, and its sessions are learned again", async (version) => {
    const box = sandbox();
    box.session("p/a.jsonl", ["fix the parser"]);
    box.write(
      box.project.userFolder.path("completion/0123456789abcdef.ndjson"),
      golden(`completion-index-v${version}.ndjson`),
    );
    const completer = box.completer();
    await completer.cleanUp();
    expect(indexText(box)).toBe("");
    expect(await learned(completer)).toEqual(["fix the parser"]);
  });

  test("that another release wrote is filtered again", async () => {
    const box = sandbox();
    box.session("p/a.jsonl", ["the password is Wq7!canary42"]);
    await box.loaded();
    const [store, name] = [box.project.userFolder, `completion/${basename(indexFiles(box)[0])}`];
    const index = await readIndex(store, name, noPause);
    index.files[0].prompts[0].text = "the password is Wq7!canary42";
    await saveIndex(box.project, name, { ...index, release: "0.0.9" }, noPause);
    expect(await learned(await box.loaded())).toEqual(["the password is …"]);
    expect(indexText(box)).not.toContain("canary");
  });
});

describe("reading a session file", () => {
  test("a prompt is found beside a huge image and after a huge tool result", async () => {
    const data = "A".repeat(2_000_000);
    const path = sandbox().session("a.jsonl", [
      { role: "toolResult", content: [{ type: "text", text: data }] },
      {
        role: "user",
        content: [
          { type: "text", text: `say "hi"` },
          { type: "image", data },
        ],
      },
      MONKEY,
      { role: "toolResult", content: [{ type: "text", text: data }] },
      DRAGON,
    ]);
    expect((await scan(path)).prompts).toMatchObject([
      { text: `say "hi"` },
      { text: MONKEY },
      { text: DRAGON, reply: "Done." },
    ]);
  });

  test("junk between its lines costs no valid prompt, in the editor or the replay", async () => {
    const box = sandbox();
    const path = box.session("a.jsonl", [MONKEY, DRAGON]);
    const lines = readFileSync(path, "utf8").trimEnd().split("\n");
    const odd = fc.jsonValue({ maxDepth: 2 });
    const part = fc.record({ type: fc.constantFrom("text", "toolCall"), text: odd, arguments: odd });
    const message = fc.record({
      role: fc.constantFrom("user", "assistant", 7),
      content: fc.oneof(odd, fc.array(part)),
    });
    const entry = fc.record({
      type: fc.constantFrom("message", "session", null),
      id: odd,
      parentId: fc.oneof(odd, fc.constant("00000003")),
      timestamp: odd,
      message: fc.oneof(odd, message),
    });
    const junk = fc.oneof(
      fc.uint8Array().map((bytes) => Buffer.from(bytes)),
      fc.oneof(odd, entry, entry).map((value) => Buffer.from(JSON.stringify(value))),
      fc.tuple(fc.constantFrom(...lines), fc.nat(150)).map(([line, cut]) => Buffer.from(line.slice(0, cut))),
    );
    const junkAfterLines = fc.array(fc.array(junk, { maxLength: 3 }), { minLength: 5, maxLength: 5 });
    const property = fc.asyncProperty(junkAfterLines, async (after) => {
      const parts = lines.flatMap((line, at) => [Buffer.from(line), ...after[at]]);
      box.write(path, Buffer.concat(parts.flatMap((bytes) => [bytes, Buffer.from("\r\n")])));
      const replayed = [];
      for await (const { prompt } of replayTurns(await surveyPerson(box.sessionsDir))) replayed.push(prompt);
      expect(replayed).toEqual(expect.arrayContaining([MONKEY, DRAGON]));
      expect((await scan(path)).prompts.map(({ text }) => text)).toEqual(expect.arrayContaining([MONKEY, DRAGON]));
    });
    await fc.assert(property, { seed: 5, numRuns: 80 });
  });
});
