import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { forget } from "../../src/history/erase.ts";
import { HabitBook } from "../../src/history/habits.ts";
import { tokenize } from "../../src/history/tokens.ts";
import { openProject } from "../../src/store/project.ts";
import { relocate } from "../support/platform.ts";
import { golden, knows, learned, sandbox } from "./sandbox.ts";

const rows = (...objects) => objects.map((row) => `${JSON.stringify(row)}\n`).join("");
const importing = (importFrom, scope = "all") => ({ config: () => ({ scope, importFrom }) });

describe("other agents' histories", () => {
  function histories() {
    const box = sandbox();
    box.session("p/empty.jsonl", []);
    let timestamp = Date.UTC(2025, 0, 1);
    const claude = (display, project = box.root) => ({
      display,
      pastedContents: { 1: { content: "pasted words" } },
      timestamp: timestamp++,
      project,
    });
    const prompts = [
      "feed the monkey",
      "/compact",
      "!ls",
      "[Pasted text #1 +15 lines]",
      "the password is Wq7!canary42",
    ];
    const text = `\ufeff${rows(...prompts.map((prompt) => claude(prompt)))}null\n{"display":7}\r\n${rows(claude("fix the site", "/elsewhere"))}`;
    const file = box.write(join(box.home, ".claude/history.jsonl"), text);
    box.write(
      join(box.home, ".codex/history.jsonl"),
      rows({ session_id: "s", ts: Date.UTC(2025, 5, 1) / 1000, text: "brush the quokka" }),
    );
    return { ...box, claude, file, text };
  }

  test("are learned only while they are listed, through the same filters, and never changed", async () => {
    const box = histories();
    expect(await learned(box.completer())).toEqual([]);
    const completer = box.completer(importing(["codex", "claude-code"]));
    expect(await learned(completer)).toEqual([
      "feed the monkey",
      "the password is …",
      "fix the site",
      "brush the quokka",
    ]);
    expect(knows(completer, "feed the monkey")).toBe(true);
    expect(box.stored()).not.toMatch(/canary|pasted words/);
    expect(await learned(box.completer(importing(["codex"])))).toEqual(["brush the quokka"]);
    expect(box.stored()).not.toContain("monkey");
    expect(readFileSync(box.file, "utf8")).toBe(box.text);
  });

  test("follow the scope, and the variables that move them", async () => {
    const box = histories();
    const all = ["claude-code", "codex"];
    expect(await learned(box.completer(importing(all, "project")))).toEqual(["feed the monkey", "the password is …"]);
    expect(box.stored()).not.toMatch(/the site|quokka/);
    expect(await learned(box.completer(importing(all)))).toHaveLength(4);
    box.write(join(box.home, "c/history.jsonl"), rows(box.claude("moved one")));
    box.write(join(box.home, "x/history.jsonl"), rows({ session_id: "s", ts: 1767225600, text: "moved two" }));
    const env = { CLAUDE_CONFIG_DIR: join(box.home, "c"), CODEX_HOME: join(box.home, "x") };
    expect(await learned(box.completer({ ...importing(all), launch: { argv: [], env } }))).toEqual([
      "moved one",
      "moved two",
    ]);
  });

  test("are read again when they grow, and stay forgotten", async () => {
    const box = histories();
    const padding = rows(...Array.from({ length: 9 }, () => box.claude("/status")));
    const line = rows(box.claude("wash the wombat"));
    box.write(box.file, padding + box.text + padding + line.slice(0, 30));
    const { history } = box.completer(importing(["claude-code"]));
    await history.read(() => undefined);
    await forget(box.project, "text", "monkey", []);
    appendFileSync(box.file, line.slice(30));
    expect(await learned(box.completer(importing(["claude-code"])))).toEqual([
      "the password is …",
      "fix the site",
      "wash the wombat",
    ]);
    rmSync(box.project.userFolder.path("completion"), { recursive: true });
    expect(await learned(box.completer(importing(["claude-code"])))).not.toContain("feed the monkey");
  });

  test("lose a secret that their session repeats with no label", async () => {
    const box = histories();
    box.write(box.file, rows(box.claude("the password is Wq7!canary42"), box.claude("try Wq7!canary42 again")));
    expect(await learned(box.completer(importing(["claude-code"])))).toEqual(["the password is …", "try … again"]);
  });

  test("lose such a secret when the repeat is added after they were indexed", async () => {
    const box = histories();
    await box.loaded(importing(["claude-code"]));
    appendFileSync(box.file, rows(box.claude("try Wq7!canary42 again")));
    expect((await learned(box.completer(importing(["claude-code"])))).at(-1)).toBe("try … again");
  });

  test("are never quoted to a provider", async () => {
    const box = histories();
    box.write(box.file, rows(...["a", "b", "c"].map((sessionId) => ({ ...box.claude("run the tests"), sessionId }))));
    const completer = await box.loaded(importing(["claude-code"]));
    expect(await learned(completer)).toHaveLength(3);
    expect([completer.habits("Done.", "local"), await completer.lastSession("local")]).toEqual([
      { repeated: [], afterSimilar: [] },
      undefined,
    ]);
  });
});

test("empty files are read without error", async () => {
  const box = sandbox();
  box.write(join(box.home, ".codex/history.jsonl"), "");
  box.write(join(box.sessionsDir, "p/empty.jsonl"), "");
  expect(await box.completer({ config: () => ({ scope: "all", importFrom: ["codex"] }) }).prompts()).toEqual([]);
});

test("the last session is this project's latest but the present one, with its final reply", async () => {
  const box = sandbox();
  box.session("p/z.jsonl", ["start the work"]);
  box.session("p/a.jsonl", ["first this", ["now fix the tests", "Two tests still fail.\n\n- one\n- two"]]);
  box.session("other/b.jsonl", ["something else"], "/elsewhere");
  const completer = await box.loaded({ sessionFile: box.session("p/now.jsonl", ["hello"]) });
  expect(await completer.lastSession("local")).toEqual({
    prompt: "now fix the tests",
    reply: "Two tests still fail.\n\n- one\n- two",
  });
});

describe("a worktree is the same project", () => {
  function repositories() {
    const box = sandbox();
    const [other, tree] = [join(box.home, "other"), join(box.home, "other", "trees", "fix")];
    const git = (root, ...args) =>
      execFileSync("git", ["-C", root, "-c", "user.name=t", "-c", "user.email=t@example.com", ...args], {
        env: { PATH: process.env.PATH, HOME: box.home },
        stdio: "pipe",
      });
    for (const root of [box.root, other]) {
      git(box.home, "init", root);
      git(root, "commit", "--allow-empty", "-m", "start");
    }
    const start = (cwd) =>
      box.completer({ project: openProject(cwd, { home: box.home }), ...importing([], "project") });
    /** A whole session, from start to exit. */
    async function promptsIn(cwd) {
      const session = start(cwd);
      const prompts = await learned(session);
      await session.stop();
      return prompts;
    }
    const removeIndex = () => rmSync(box.project.userFolder.path("completion"), { recursive: true });
    return { box, other, tree, git, start, promptsIn, removeIndex };
  }

  test("after it is removed, and the index is built again", async () => {
    const { box, other, tree, git, promptsIn, removeIndex } = repositories();
    git(box.root, "worktree", "add", tree);
    box.session("p/a.jsonl", ["feed the monkey"]);
    box.session("t/b.jsonl", ["brush the quokka"], join(tree, "src"));
    const both = ["feed the monkey", "brush the quokka"];
    expect(await promptsIn(box.root)).toEqual(both);
    git(box.root, "worktree", "remove", tree);
    expect(await promptsIn(box.root)).toEqual(both);
    removeIndex();
    expect([await promptsIn(box.root), await promptsIn(other)]).toEqual([both, []]);
  });

  test("when it was never indexed, and other projects have used its path since", async () => {
    const { box, other, tree, git, start, promptsIn } = repositories();
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => vi.useRealTimers());
    async function workIn(name, prompt) {
      vi.setSystemTime(Date.now() + 60_000);
      await start(tree).stop();
      utimesSync(box.session(`t/${name}.jsonl`, [prompt], tree), new Date(), new Date(Date.now() + 1000));
    }
    for (const [root, name] of [
      [box.root, "quokka"],
      [other, "walrus"],
    ]) {
      git(root, "worktree", "add", tree);
      await workIn(name, `brush the ${name}`);
      git(root, "worktree", "remove", tree);
    }
    git(box.home, "init", tree);
    await workIn("wombat", "brush the wombat");
    expect([await promptsIn(box.root), await promptsIn(other), await promptsIn(tree)]).toEqual([
      ["brush the quokka"],
      ["brush the walrus"],
      ["brush the wombat"],
    ]);
  });

  test("by version 1 of its record", async () => {
    const box = sandbox();
    const notes = relocate(golden("worktrees.v1.ndjson"), "/home/me", box.home);
    box.write(box.project.userFolder.path("worktrees.ndjson"), notes);
    box.session("t/b.jsonl", ["brush the quokka"], join(box.home, "hotfix"));
    expect(await learned(box.completer(importing([], "project")))).toEqual(["brush the quokka"]);
  });
});

test("past the limit the newest prompts are kept, at the first start and at later ones", async () => {
  const box = sandbox();
  let serial = 0;
  const prompt = () => Array.from({ length: 100 }, () => `w${serial++}`).join(" ");
  const written = [0, 1, 2].map(() => Array.from({ length: 400 }, prompt));
  const sessions = written.map((prompts, n) => box.session(`p/${n}.jsonl`, prompts));
  const first = await learned(box.completer());
  expect([first.length > 400, first.length < 800]).toEqual([true, true]);
  expect(first).toEqual(written.flat().slice(-first.length));
  expect(box.stored()).not.toContain("w7 w8");
  box.session("p/3.jsonl", ["one more"]);
  rmSync(sessions[0]);
  const later = await learned(box.completer());
  expect(later.length).toBeGreaterThanOrEqual(first.length);
  expect(later).toEqual([...first, "one more"].slice(-later.length));
});

test("ASCII text is cut into the same tokens by the fast pattern as by the full one", () => {
  const property = fc.property(fc.string({ unit: fc.constantFrom(..."ab_1-./' \n\t!") }), (text) => {
    expect(tokenize(`${text}!`)).toEqual(tokenize(`${text}!é`).slice(0, -1));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

describe("habits", () => {
  const habitsOf = (prompt, sessions) => {
    const book = new HabitBook();
    for (const session of sessions) book.add({ text: prompt, reply: "The build is done.", session });
    return book.habits("The build is done.", { allows: () => true, mask: (text) => text });
  };

  test.each([
    "TypeError: Cannot read properties of undefined (reading 'map')",
    "src/app.ts(12,5): error TS2304: Cannot find name 'x'.",
    "error[E0382]: borrow of moved value: `name`",
    "npm ERR! code ELIFECYCLE",
    "fatal: not a git repository (or any of the parent directories)",
    "zsh: command not found: pnpm",
    "still broken: connect ECONNREFUSED 127.0.0.1:5432",
    "GET /api/users 500 (Internal Server Error)",
    "Cannot find module './parser'",
    "FAIL test/app.test.ts > adds",
  ])("do not take in the pasted %s", (prompt) => {
    expect(habitsOf(prompt, ["a", "b", "c"])).toEqual({ repeated: [], afterSimilar: [] });
  });

  test.each(["fix the error", "run the tests and fix what fails", "no warnings, then commit"])(
    "take in %s",
    (prompt) => {
      expect(habitsOf(prompt, ["a", "b"]).repeated).toEqual([prompt]);
    },
  );

  test("take a long prompt that one session sent twice for a retry", () => {
    const prompt = "the page is still blank when I open the second tab";
    expect([habitsOf(prompt, ["a", "a"]).repeated, habitsOf(prompt, ["a", "b"]).repeated]).toEqual([[], [prompt]]);
  });
});

describe("a prompt that Codex kept, with no project", () => {
  async function ghostAfter(prompt, draft, sessions = 5) {
    const box = sandbox();
    const lines = Array.from({ length: sessions }, (_, at) =>
      JSON.stringify({ session_id: `s${at}`, ts: 1767225600 + at, text: prompt }),
    );
    box.write(join(box.home, ".codex/history.jsonl"), `${lines.join("\n")}\n`);
    const completer = await box.loaded({ config: () => ({ scope: "all", importFrom: ["codex"] }) });
    return completer.complete(draft) ?? "";
  }

  test.each([
    ["please review the changes ", "and commit them"],
    ["변경사항을 검토하고 ", "테스트를 실행해주세요"],
    ["проверь изменения и ", "запусти тесты"],
    ["変更を確認して", "テストを実行してください"],
    ["ตรวจสอบการเปลี่ยนแปลง", "และรันการทดสอบ"],
    ["راجع التغييرات ثم ", "شغّل الاختبارات"],
    ["बदलावों की समीक्षा ", "करें और परीक्षण चलाएँ"],
    ["revisa los cambios y ", "ejecuta las pruebas"],
  ])("is completed in any language: %s", async (draft, rest) => {
    const ghost = await ghostAfter(draft + rest, draft);
    expect(ghost).not.toBe("");
    expect(rest.startsWith(ghost)).toBe(true);
  });

  test.each([
    ["send the invoice to Northwindco", "send the invoice to Nor", 5],
    ["청구서를 보내주세요 Northwindco", "청구서를 보내주세요 Nor", 5],
    ["revisa los cambios con tulipan4821", "revisa los cambios con tul", 5],
    ["변경사항을 검토하고 테스트를 실행해주세요", "변경사항을 검토하고 ", 1],
  ])("keeps back a name, a code, and what one session typed: %s", async (prompt, draft, sessions) => {
    expect(await ghostAfter(prompt, draft, sessions)).toBe("");
  });
});
