import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { main } from "../../src/cli/main.ts";
import { COURSE_CHECK } from "../../src/suggestion/request.ts";
import { sessionFile } from "../support/session-file.ts";

const model = { api: "openai-completions", provider: "local", id: "m" };
const said = (role, text, fields = {}) => ({ role, content: [{ type: "text", text }], ...fields });
const called = (id, name) => [
  { role: "assistant", stopReason: "toolUse", content: [{ type: "toolCall", id, name, arguments: { path: "a.ts" } }] },
  said("toolResult", "ok", { toolCallId: id, toolName: name, isError: false }),
];
const chat = (count) => Array.from({ length: count }, (_, n) => [`ask about topic${n}x`, `Answer on topic${n}x.`]);
const linesOf = (file) => readFileSync(file, "utf8").split("\n").filter(Boolean).map(JSON.parse);

async function run(...args) {
  const output = { stdout: "", stderr: "" };
  const spies = ["stdout", "stderr"].map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += text;
      return true;
    }),
  );
  const code = await main(["eval", ...args]);
  for (const spy of spies) spy.mockRestore();
  return { code, ...output };
}

/** A person's folder, with a session for each list of exchanges, a day apart. */
function person(...sessions) {
  const root = mkdtempSync(join(tmpdir(), "eval-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, "ada");
  mkdirSync(folder);
  const add = (n, exchanges, cwd = "/projects/shop") =>
    writeFileSync(join(folder, `${n}.jsonl`), sessionFile(exchanges, { cwd, model, at: (n + 1) * 86_400_000 }));
  for (const [n, exchanges] of sessions.entries()) add(n, exchanges);
  const [requests, answers, pairs] = ["requests", "answers", "pairs"].map((name) => join(root, `${name}.ndjson`));
  return {
    ...{ root, folder, add, requests, answers, pairs },
    async exported(...flags) {
      expect(await run("--requests", requests, ...flags, folder)).toMatchObject({ code: 0 });
      return linesOf(requests);
    },
    score(content, ...flags) {
      writeFileSync(answers, content);
      return run("--answers", answers, ...flags, folder);
    },
  };
}

const inOrder = (requests) => requests.toSorted((a, b) => a.id.slice(-8).localeCompare(b.id.slice(-8)));
const answering = (requests, answers) => answers.map((answer, n) => JSON.stringify({ id: requests[n].id, answer }));

test("a request is the same whatever the person went on to type", async () => {
  const habit = ["ship it", "Ready. Shall I ship?"];
  const ada = person([...chat(2), habit, habit, habit, ["the true next prompt", "Done."]]);
  const before = await ada.exported();
  expect(before).toHaveLength(5);
  expect(JSON.stringify(before)).not.toContain("the true next prompt");
  expect(inOrder(before).map(({ user }) => user.includes("<habits"))).toEqual([false, false, false, true, true]);

  const later = ["paint it green", "Ready. Shall I ship?"];
  ada.add(0, [...chat(2), habit, habit, habit, later, later]);
  ada.add(1, [later, later, later]);
  expect(await ada.exported()).toEqual(expect.arrayContaining(before));
});

test("habits come from the same project only", async () => {
  const ada = person(Array(3).fill(["commit it", "Done."]));
  ada.add(1, Array(3).fill(["run the tests", "Done."]), "/projects/bank");
  ada.add(2, chat(2));
  const { user } = (await ada.exported()).find((request) => request.user.includes("topic0x"));
  expect(user).toContain("commit it");
  expect(user).not.toContain("run the tests");
});

test("the seed decides the sample, and ids outlive a move of the folder", async () => {
  const ada = person(chat(40));
  const sample = await ada.exported("--sample", "8", "--seed", "a");
  expect(sample).toHaveLength(8);
  expect(await ada.exported("--sample", "8", "--seed", "a")).toEqual(sample);
  expect((await ada.exported("--seed", "a")).slice(0, 8)).toEqual(sample);
  expect(await ada.exported("--sample", "8", "--seed", "b")).not.toEqual(sample);
  const moved = join(ada.root, "elsewhere", "ada");
  cpSync(ada.folder, moved, { recursive: true });
  await run("--requests", ada.requests, "--sample", "8", "--seed", "a", moved, moved);
  expect(linesOf(ada.requests)).toEqual(sample);
});

test("only finished turns are asked about, and long work gets the course check", async () => {
  const work = ["read", "read", "read", "read", "edit"].flatMap((name, n) => called(`c${n}`, name));
  const ada = person(
    [
      ...[said("user", "one"), said("assistant", "Half", { stopReason: "aborted" })],
      ...[said("user", "two"), said("assistant", "", { stopReason: "error" })],
      ...[said("user", "three"), ...called("c", "read")],
      ...[said("user", "four"), ...work, said("assistant", "Rewritten.")],
      ["five", "Fine."],
      ["six", "Bye."],
    ],
    [said("user", "damaged"), { role: "assistant", content: null }, said("user", "again")],
  );
  const requests = inOrder(await ada.exported());
  expect(requests.map(({ user }) => /(.*)\n<\/agent_reply>/.exec(user)[1])).toEqual(["Rewritten.", "Fine."]);
  expect(requests.map(({ user }) => user.includes(COURSE_CHECK))).toEqual([true, false]);
});

test("answers go through the product's filter and threshold, and are paired for a judge", async () => {
  const prompts = ["start", "rename the basket", "explain the discount", "tidy up", "now the docs", "thanks"];
  const ada = person(prompts.map((prompt, n) => [prompt, `Reply ${n}.`]));
  const requests = inOrder(await ada.exported());
  const replies = ["0.6 rename the basket", "0.15 explain the discount", "0.9 git push --force", "none", "0.3 zip it"];
  writeFileSync(ada.pairs, "");
  chmodSync(ada.pairs, 0o644);
  const { stdout } = await ada.score(answering(requests, replies).join("\n"), "--json", "--pairs", ada.pairs);
  const report = JSON.parse(stdout);
  expect(report).toMatchObject({
    turns: 5,
    model: { minConfidence: 0.2, shown: 2, coverage: 0.4, exactMatches: 1, closeness: 0.5, typing: { prompts: 5 } },
    local: { prompts: 5 },
  });
  expect(report.thresholds.map(({ shown }) => shown)).toEqual([3, 3, 2, 2, 1, 1, 0]);
  expect(report.thresholds[0].typing.saved).toBeGreaterThan(report.model.typing.saved);
  expect(report.model.typing.saved).toBeGreaterThan(report.local.saved);
  const pairs = linesOf(ada.pairs);
  expect(pairs.map(({ p }) => p)).toEqual([0.6, 0.15, 0.3]);
  expect(pairs[2]).toEqual({
    id: requests[4].id,
    context: { lastPrompt: "now the docs", reply: "Reply 4." },
    actual: "thanks",
    suggestion: "zip it",
    p: 0.3,
  });
  if (process.platform !== "win32") {
    expect([ada.requests, ada.pairs].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
  }
});

test("the transcript strategy exports the same turns, with the conversation before each and no secret", async () => {
  const key = "sk-abcdEFGH1234abcdEFGH1234";
  const ada = person([
    said("user", `use ${key}`),
    ...called("c", "read"),
    said("assistant", "Read."),
    ["the true next prompt", "Done."],
  ]);
  const [compact] = await ada.exported();
  const [transcript, ...others] = await ada.exported("--strategy", "transcript-cache");
  expect([transcript.id, others]).toEqual([compact.id, []]);
  expect(transcript.messages).toEqual([
    { role: "user", content: "use [redacted]" },
    { role: "assistant", content: '[tool call] read {"path":"a.ts"}' },
    { role: "user", content: "[tool result] ok" },
    { role: "assistant", content: "Read." },
  ]);
  expect(transcript.user).toContain("Call no tool");
  expect(JSON.stringify(transcript)).not.toContain("true next");
});

test("a turn is served when a judge accepts its first suggestion, or the one that finishes its draft", async () => {
  const prompts = ["start", "yes", "now rename the basket to cart", "why is the discount wrong", "commit it"];
  const ada = person(prompts.map((prompt, n) => [prompt, `Reply ${n}.`]));
  const plain = inOrder(await ada.exported());
  const drafts = await ada.exported("--words", "3");
  const [rename, why] = ["now rename the", "why is the"].map((draft) =>
    drafts.find(({ user }) => user.endsWith(`\n${draft}`)),
  );
  expect([drafts.length, rename.id, why.id]).toEqual([2, `${plain[1].id}+3`, `${plain[2].id}+3`]);
  expect(rename.user).not.toContain("basket");

  const answers = [
    ...answering(plain, ["0.5 go ahead", "0.5 run the tests", "0.1 explain the discount", "0.5 commit it"]),
    ...answering([rename, why], ["0.5 now rename the basket to a cart", "0.5 why is the build slow"]),
  ];
  const labels = join(ada.root, "labels");
  const verdicts = [
    [plain[0], true],
    [plain[1], false],
    [plain[2], true],
    [rename, true],
    [{ id: "ada/0/0" }, true],
  ];
  writeFileSync(
    labels,
    `${verdicts.map(([{ id }, usable]) => JSON.stringify({ id, usable })).join("\n")}\n{"id":"x","usable":"maybe"}`,
  );
  const score = async (lines) => JSON.parse((await ada.score(lines.join("\n"), "--labels", labels, "--json")).stdout);
  const report = await score(answers);
  // The prompts have 3, 29, 25 and 9 characters. The exact match needs no label.
  expect(report).toMatchObject({
    turns: 4,
    model: { judged: { served: 3, servedShare: 0.75, characterShare: 41 / 66, precision: 3 / 5, unlabelled: 1 } },
    skippedLabels: { unknownIds: ["ada/0/0"], damagedLines: [6] },
  });
  expect(report.thresholds[0].judged.served).toBe(4);
  const unaided = await score(answers.slice(0, 4));
  expect(unaided.model.judged.served).toBe(2);
  expect(report.model.typing.saved).toBeGreaterThan(unaided.model.typing.saved);
  const { stdout } = await ada.score(answers.join("\n"), "--labels", labels);
  expect(stdout).toContain("Turns served: 3 (75.0%), holding 62.1% of the characters typed.");
});

test("a model that always abstains scores what local completion does", async () => {
  const ada = person(chat(6));
  const lines = answering(await ada.exported(), Array(5).fill(""));
  const { model, local } = JSON.parse((await ada.score(lines.join("\n"), "--json")).stdout);
  expect(local.saved).toBeGreaterThan(0);
  expect(model).toMatchObject({ coverage: 0, typing: local });
});

test("a hand-edited file is read, and what is skipped is named", async () => {
  const ada = person(chat(4));
  const requests = inOrder(await ada.exported());
  const [first, second] = answering(requests, ["0.5 ask about topic1x", "0.5 other"]);
  const [again] = answering(requests, ["0.5 changed my mind"]);
  const text = [first, "", `${second},`, again, '{"id":"ada/0/0","answer":""}', '{"id":', '{"id":"x"}'].join("\r\n");
  const skipped = { unknownIds: ["ada/0/0"], duplicateIds: [requests[0].id], damagedLines: [6, 7] };
  for (const encoding of ["utf8", "utf16le"]) {
    const { stdout } = await ada.score(Buffer.from(`\ufeff${text}`, encoding), "--json");
    expect(JSON.parse(stdout)).toMatchObject({ turns: 2, model: { exactMatches: 1 }, skipped });
  }
  const { stdout } = await ada.score(text);
  for (const part of ["(1): ada/0/0", `(1): ${requests[0].id}`, "(2): 6, 7"]) expect(stdout).toContain(part);
});

test("mistakes are refused with their cause, and no input is overwritten", async () => {
  const ada = person(chat(3));
  const stranger = '{"id":"bob/1/2","answer":"x"}';
  expect(await ada.score("id,answer")).toMatchObject({ code: 1, stderr: expect.stringContaining("one JSON object") });
  expect(await ada.score(stranger)).toMatchObject({ code: 1, stderr: expect.stringContaining("Give the folders") });
  for (const [code, cause, ...flags] of [
    [2, "--pairs needs --answers", "--pairs", ada.pairs],
    [2, "needs --requests", "--seed", "1"],
    [2, "whole number", "--requests", ada.requests, "--sample", "0"],
    [2, "--labels needs --answers", "--labels", ada.pairs],
    [2, "compact or transcript-cache", "--requests", ada.requests, "--strategy", "both"],
    [2, "from 1 to 99", "--requests", ada.requests, "--words", "0"],
    [1, "more than 9 words", "--requests", ada.requests, "--words", "9"],
    [2, "separate steps", "--requests", ada.requests, "--answers", ada.answers],
    [1, "no such file", "--answers", ada.pairs],
    [1, "no such file or directory", "--requests", join(ada.root, "no", "file")],
    [1, "being read", "--answers", ada.answers, "--pairs", ada.answers],
    [1, "being read", "--requests", join(ada.folder, "0.jsonl")],
  ]) {
    expect(await run(...flags, ada.folder)).toMatchObject({ code, stderr: expect.stringContaining(cause) });
  }
  expect(readFileSync(ada.answers, "utf8")).toBe(stranger);
});
