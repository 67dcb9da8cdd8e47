import { expect, it, onTestFinished, vi } from "vitest";
import { historyCommand } from "../../src/commands/history.ts";
import { forget } from "../../src/history/erase.ts";
import { PastSessions } from "../../src/history/past-sessions.ts";
import { plainText } from "../../src/safety/text.ts";
import { textBelow } from "../history/sandbox.ts";
import { scratch } from "../journal/scratch.ts";
import { stubHome } from "../support/platform.ts";
import { until } from "../support/wait.ts";
import { Simulator } from "./simulator.ts";

const [UP, DOWN, BACKSPACE, CTRL_U, CTRL_W] = ["\x1b[A", "\x1b[B", "\x7f", "\x15", "\x17"];
const PLAIN = { fg: (_colour, text) => text, bold: (text) => text, underline: (text) => text };

/** Opens windows that share one home folder. */
function windows() {
  const { root } = scratch();
  stubHome(`${root}/home`);
  onTestFinished(() => void vi.unstubAllEnvs());
  const open = async (session, options = {}) => {
    const pi = new Simulator(root, { session, ...options });
    await pi.open();
    onTestFinished(() => pi.close());
    await pi.session.history.load();
    await pi.session.completion.learning;
    return pi;
  };
  return { root, open };
}

/** Takes turns, and waits until the window has caught up with the others. */
async function turns(pi, ...prompts) {
  for (const prompt of prompts) {
    const read = new Promise((done) =>
      pi.session.add({ on: ({ type }) => type === "other_sessions_read" && done(), stop() {} }),
    );
    pi.editor.addToHistory(prompt);
    pi.prompt(prompt);
    pi.finish("Done.");
    if (pi.session.settings.current().enabled) await read;
  }
}

/** The draft after each key. */
function drafts(pi, ...keys) {
  return keys.map((key) => {
    pi.press(key);
    return pi.editor.getExpandedText();
  });
}

/** The prompts that the history's screen lists. */
async function search(pi, args) {
  let screen;
  const tui = { terminal: { rows: 40 }, requestRender() {} };
  const custom = async (make) => {
    screen = make(tui, PLAIN, undefined, () => {});
  };
  await historyCommand.run({
    session: pi.session,
    args,
    ctx: { hasUI: true, ui: { getEditorText: () => "", custom } },
  });
  const rows = () => screen.render(45).map(plainText);
  await until(() => !rows().join().includes("Reading"));
  return rows().flatMap((row) => /^[→ ] (.* the .*?)\s*$/.exec(row)?.[1] ?? []);
}

it("goes up from this session's prompts to the project's whole earlier ones, and down again", async () => {
  const { open } = windows();
  const cut = ["use password=Hunter2canary9 here", "run this\n```\nls\n```", "/skill:pdf read it", "long ".repeat(300)];
  await turns(await open("a"), "wash the wombat", "feed the walrus", ...cut, "brush the quokka", "brush the quokka");
  await turns(await open("b", { project: "other" }), "paint the fence");
  const pi = await open("c");
  const changes = [];
  pi.session.add({ on: (event) => event.type === "draft_changed" && changes.push(event), stop() {} });
  expect(drafts(pi, UP, DOWN)).toEqual(["brush the quokka", ""]);
  expect(changes[0]).toMatchObject({ isRecalled: true, isTyped: false });
  await turns(pi, "feed the walrus");
  const all = ["feed the walrus", "brush the quokka", "wash the wombat"];
  expect(drafts(pi, UP, UP, UP, UP)).toEqual([...all, "wash the wombat"]);
  expect(drafts(pi, DOWN, DOWN, DOWN)).toEqual(["brush the quokka", "feed the walrus", ""]);

  await forget(pi.session.project, "text", "quokka", []);
  await pi.session.history.load();
  expect(drafts(pi, UP, UP)).toEqual(["feed the walrus", "wash the wombat"]);
});

it("leaves Up to pi while the suggester is off", async () => {
  const { open } = windows();
  await turns(await open("a"), "wash the wombat");
  const pi = await open("b", { launchSwitch: "--no-suggester" });
  expect(drafts(pi, ..."a draft", CTRL_U, UP).at(-1)).toBe("");
});

it.each([
  ["one key", "fix it", [CTRL_U], "fix it"],
  ["a word at a time", "fix the parser", Array(3).fill(CTRL_W), "fix the parser"],
  ["a held Backspace", "rename the parser and its tests", Array(31).fill(BACKSPACE), "rename the parser and its tests"],
  ["one key, after a correction", "fix itt", [BACKSPACE, CTRL_U], "fix it"],
  ["Backspace, after a few letters", "fix", Array(3).fill(BACKSPACE), ""],
  ["sending it", "/login", ["\r"], ""],
])("after a draft is cleared by %s, Up brings back what it should", async (_how, typed, keys, recalled) => {
  const pi = await windows().open("a");
  expect(drafts(pi, ...typed, ...keys, UP).slice(-2)).toEqual(["", recalled]);
});

it("brings back a draft that an extension cleared, with its large paste, and stores none of it", async () => {
  const { root, open } = windows();
  const pi = await open("a");
  const pasted = Array(30).fill("a pangolin").join("\n");
  drafts(pi, ..."see ", `\x1b[200~${pasted}\x1b[201~`);
  pi.editor.setText("");
  expect(drafts(pi, UP)).toEqual([`see ${pasted}`]);
  await turns(pi, "go on");
  await pi.session.journal.flush();
  expect(textBelow(root)).not.toContain("pangolin");
});

it("has what other windows sent by the next turn, and reads the whole history only once", async () => {
  const { open } = windows();
  const [a, b, off] = [await open("a"), await open("b"), await open("c", { launchSwitch: "--no-suggester" })];
  const offered = (draft) => a.session.completion.proposals(draft, { isList: true }).map(({ prompt }) => prompt);
  expect(offered("!make")).toEqual([]);
  await turns(b, "feed the walrus", "answer the pr comments");
  b.shell("make docs");
  await turns(off, "hide the pangolin");
  off.shell("make secrets");
  await forget(a.session.project, "text", "walrus", []);
  await until(() => a.session.history.load().then(() => a.session.history.prompts.length === 1));
  await turns(b, "brush the quokka", "wash the walrus");
  b.shell("make tests");
  await turns(off, "hide the other pangolin");

  const read = vi.spyOn(PastSessions.prototype, "read");
  onTestFinished(() => read.mockRestore());
  await turns(a, "hello", "go on");
  expect(await search(a, "the")).toEqual(["brush the quokka", "answer the pr comments"]);
  expect(a.session.history.prompts).toHaveLength(4);
  expect(offered("answer the p")).toContain("answer the pr comments");
  // A rare word of one other session is not completed, whichever window it was typed in.
  expect(offered("brush the q")).not.toContain("brush the quokka");
  a.session.emit({ type: "draft_changed", draft: "!" });
  await until(() => offered("!make").length > 1);
  expect(offered("!make")).toEqual(["!make tests", "!make docs"]);
  expect(drafts(a, UP, UP, UP)).toEqual(["go on", "hello", "brush the quokka"]);
  expect(read).not.toHaveBeenCalled();
});

it("forgives a dropped or swapped letter in a search, but only when nothing matches exactly", async () => {
  const pi = await windows().open("a");
  await turns(pi, "answer the pr comments", "fill in the form", "copy the file from src/parser.ts");
  for (const query of ["pr coments", "pr commnets", "asnwer coment", "omments"])
    expect(await search(pi, query), query).toEqual(["answer the pr comments"]);
  expect(await search(pi, "parsr.ts")).toEqual(["copy the file from src/parser.ts"]);
  expect(await search(pi, "form")).toEqual(["fill in the form"]);
  for (const query of ["pr cmnts", "zebra", "???"]) expect(await search(pi, query), query).toEqual([]);
});

it("Up does not bring back a cleared draft or a prompt once its text is forgotten", async () => {
  const pi = await windows().open("one");
  await turns(pi, "feed the cat", "polish the gecko page");
  drafts(pi, ..."gecko draft one", CTRL_U);
  await forget(pi.session.project, "text", "gecko", []);
  expect(drafts(pi, UP, UP)).toEqual(["feed the cat", "feed the cat"]);
});
