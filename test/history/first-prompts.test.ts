import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, it } from "vitest";
import { Learned } from "../../src/history/learned.ts";
import { sandbox } from "./sandbox.ts";

/** Each session is a list of prompts, oldest first. */
function usualAfter(sessions, project = "here") {
  const learned = new Learned();
  for (const [session, texts] of sessions.entries()) {
    for (const [at, text] of texts.entries())
      learned.add({ time: 0, text, reply: at > 0 ? "Done." : "" }, { project, session: `s${session}` });
  }
  return learned.usualFirstPrompt({ project: "here", session: "", hasWord: () => false })?.text;
}

const times = (count, ...texts) => Array(count).fill(texts);

it("offers the prompt that opens most sessions, and not a commoner one that comes later", () => {
  expect(usualAfter(times(3, "what is open", "commit that", "commit that"))).toBe("what is open");
});

it("offers nothing after one session, or where the first prompt varies", () => {
  const varied = ["one", "two", "three", "four", "five", "six"].map((text) => [text]);
  expect([usualAfter(times(1, "what is open")), usualAfter([...varied, ...varied])]).toEqual([undefined, undefined]);
});

it("follows a change of habit", () => {
  expect(usualAfter([...times(20, "what is open"), ...times(6, "read the plan")])).toBe("read the plan");
});

it("offers no prompt that has a part missing", () => {
  expect(usualAfter(times(4, "log in with …"))).toBeUndefined();
});

const PROMPT = "update the list of people to fire";
const FIVE = [1, 2, 3, 4, 5];
const lines = (row) => FIVE.map((n) => `${JSON.stringify(row(n))}\n`).join("");
const inPi = (box, cwd) => FIVE.map((n) => box.session(`p/${n}.jsonl`, [PROMPT], cwd));
const inClaude = (box, project) =>
  box.write(
    join(box.home, ".claude/history.jsonl"),
    lines((n) => ({ display: PROMPT, timestamp: Date.UTC(2025, 0, n), project, sessionId: `s${n}` })),
  );
const inCodex = (box) =>
  box.write(
    join(box.home, ".codex/history.jsonl"),
    lines((n) => ({ text: PROMPT, ts: Date.UTC(2025, 0, n) / 1000, session_id: `s${n}` })),
  );

function inWorktree(box) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@b.c", ...args], { cwd: box.root, stdio: "ignore" });
  git("init");
  git("commit", "--allow-empty", "-m", "start");
  git("worktree", "add", "../tree");
  inPi(box, join(box.home, "tree"));
}

it.each([
  ["this project", (box) => inPi(box, box.root), PROMPT],
  ["a worktree of it", inWorktree, PROMPT],
  ["Claude Code in this project", (box) => inClaude(box, box.root), PROMPT],
  ["another project", (box) => inPi(box, "/elsewhere"), undefined],
  ["Claude Code in another project", (box) => inClaude(box, "/elsewhere"), undefined],
  ["Claude Code in no project", (box) => inClaude(box, undefined), undefined],
  ["Codex, which names no project", inCodex, undefined],
])("after five sessions of %s", async (_, fill, expected) => {
  const box = sandbox();
  fill(box);
  const { history, setTurn } = await box.loaded({
    config: () => ({ scope: "all", importFrom: ["claude-code", "codex"] }),
  });
  const usual = () => history.usualFirstPrompt({ project: box.root, session: "", hasWord: () => true })?.text;
  expect([history.prompts.length, usual()]).toEqual([5, expected]);
  setTurn([{ role: "user", content: "hello", timestamp: 1 }]);
  expect(usual()).toBeUndefined();
});
