import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { scratch } from "../journal/scratch.ts";
import { stubHome } from "../support/platform.ts";
import { Simulator, tick } from "./simulator.ts";

const [DOWN, RIGHT] = ["\x1b[B", "\x1b[C"];
/** No rule of ours knows this danger, so only the model's tag can mark it. */
const GERMAN = "wirf die Kundendatenbank weg";

async function open(root = scratch().root) {
  stubHome(join(root, "home"));
  const pi = new Simulator(root, { session: "s" });
  await pi.open();
  onTestFinished(() => pi.close());
  return pi;
}

async function turn(pi, reply, lines, prompt = "work") {
  pi.prompt(prompt);
  pi.finish(reply);
  await vi.waitFor(() => expect(pi.calls).toHaveLength(1), 20_000);
  const { request, reply: answer } = pi.calls.pop();
  answer(lines);
  await tick();
  return request;
}

const screen = (pi) => pi.frame(120).slice(1).join("\n");
const published = (pi) => pi.published.at(-1)?.candidates;
const offer = (pi, text, probability) => pi.session.emit({ type: "offer_received", data: { text, probability } });

describe("marks", () => {
  it("a yes is marked by the reply that has just ended, even if the history is replaced at that moment", async () => {
    const pi = await open();
    pi.prompt("clean up");
    pi.finish("Shall I delete the backups folder?");
    pi.session.emit({ type: "history_dropped" });
    offer(pi, "yes", 0.9);
    pi.session.emit({ type: "settings_changed" });
    expect(pi.session.completion.lastReply).toBe("Shall I delete the backups folder?");
    expect(screen(pi)).toMatch(/yes.*careful/);
  });

  it.each([
    ["shown", "0.3 yes [risky]", "yes"],
    ["held back", "0.01 yes [risky]", "yes"],
    ["spelt a little differently", "0.3 yes [risky]", "Yes."],
  ])("a likelier source keeps the mark of a line that is %s", async (_what, line, text) => {
    const pi = await open();
    await turn(pi, "Shall I rotate the keys?", line);
    offer(pi, text, 0.9);
    await vi.waitFor(() => expect(published(pi)?.[0]).toMatchObject({ text, source: "extension" }), 20_000);
    expect(published(pi)[0].risk).toBe("destructive");
    expect(published(pi).filter((each) => each.text === text)).toHaveLength(1);
    expect(screen(pi)).toContain("careful");
  });

  it.each([
    ["Done.", "commit and push", "push"],
    ["Done.", "commit and push [risky]", "push"],
    ["Done.", "run the tests and push", "push"],
    ["Done.", "open a PR", "pull request"],
    ["Done.", "push it and open a PR", "push, pull request"],
    ["Shall I push it?", "yes", "push"],
    ["Shall I push it?", "yes [risky]", "careful"],
    ["Shall I force push it?", "yes", "careful"],
    ["Shall I delete the old folder and push?", "yes, push it", "careful"],
    ["Done.", "turn the login check off and push [risky]", "careful"],
  ])("after %j, %j is marked %j", async (reply, line, mark) => {
    const pi = await open();
    await turn(pi, reply, `0.9 ${line}`);
    expect(screen(pi)).toMatch(new RegExp(`‹suggested · ${mark}(?: ·|›)`));
    await vi.waitFor(() => expect(published(pi)?.[0].risk).toBe("destructive"), 20_000);
  });

  it("a tagged suggestion stays marked after a resume, and its tag is never shown or accepted", async () => {
    const { root } = scratch();
    const before = await open(root);
    const request = await turn(before, "Done.", `0.8 ${GERMAN} [risky]`);
    expect(JSON.stringify(request.context)).toContain("[risky]");
    expect(screen(before)).toMatch(new RegExp(`${GERMAN} +‹suggested · careful`));
    await before.close();

    const pi = await open(root);
    expect(screen(pi)).toMatch(new RegExp(`${GERMAN} +‹suggested · careful`));
    pi.press(RIGHT);
    expect(pi.editor.getText()).toBe(GERMAN);
  });

  it("a tagged suggestion that was sent stays marked as a completion, also after a resume", async () => {
    const { root } = scratch();
    const before = await open(root);
    await turn(before, "Done.", `0.8 ${GERMAN} [risky]`);
    for (const _ of [1, 2]) await turn(before, "Done.", "0.6 run the tests", GERMAN);
    await before.close();

    const pi = await open(root);
    await pi.session.history.load();
    await pi.session.completion.learning;
    for (const key of "wirf die Kun") pi.press(key);
    await expect.poll(() => screen(pi)).toMatch(/Kundendatenbank.*careful/);
    expect(pi.calls).toEqual([]);
  });

  it("a tagged answer to an ask is marked", async () => {
    const pi = await open();
    for (const key of "wirf die K") pi.press(key);
    pi.session.emit({ type: "ask_pressed", draft: "wirf die K" });
    await vi.waitFor(() => expect(pi.calls).toHaveLength(1), 20_000);
    const call = pi.calls.pop();
    expect(JSON.stringify(call.request.context)).toContain("[risky]");
    call.reply(`0.8 [risky] ${GERMAN}`);
    await expect.poll(() => screen(pi)).toMatch(/Kundendatenbank weg.*careful/);
  });

  it("a streamed line waits until the next shows whether it is tagged", async () => {
    const pi = await open();
    pi.session.emit({ type: "ask_pressed", draft: "" });
    await vi.waitFor(() => expect(pi.calls).toHaveLength(1), 20_000);
    const stream = async (text) => {
      pi.calls[0].request.onLine({ role: "assistant", content: [{ type: "text", text }] });
      await tick();
      return screen(pi);
    };
    expect(await stream("0.6 rotate the keys\n")).not.toContain("rotate");
    expect(await stream("0.6 rotate the keys\n[risky]\n0.2 explain\n")).toMatch(/rotate the keys.*careful/);
  });
});

it("a suggestion that Down revealed is still held back after a resume, and a mark is kept", async () => {
  const { root } = scratch();
  const before = await open(root);
  await turn(before, "Done.", "0.01 rotate the keys and push [risky]");
  before.press(DOWN);
  expect(screen(before)).toContain("‹unlikely · careful");
  await before.close();

  const pi = await open(root);
  expect(screen(pi)).not.toContain("rotate");
  pi.press(DOWN);
  expect(screen(pi)).toContain("‹unlikely · careful");
});

it.each(["notes/plan.md", "plan.md", "PLAN.md"])(
  "an earlier prompt is not offered once its %s has gone",
  async (name) => {
    const { root } = scratch();
    mkdirSync(join(root, "project/notes"), { recursive: true });
    writeFileSync(join(root, "project/notes/plan.md"), "");
    for (const args of [
      ["init", "-q"],
      ["add", "."],
    ])
      execFileSync("git", args, { cwd: join(root, "project") });
    const pi = await open(root);
    for (let times = 0; times < 3; times++) await turn(pi, "Done.", "none", `please review ${name} again`);
    const listed = async () => {
      for (const key of "\x15please rev") pi.press(key);
      screen(pi);
      pi.press(DOWN);
      return screen(pi);
    };
    await vi.waitFor(async () => expect(await listed()).toContain(name), 20_000);
    renameSync(join(root, "project/notes/plan.md"), join(root, "project/notes/done.md"));
    expect(await listed()).not.toMatch(/plan\.md/i);
  },
);

it("what finishes a draft is never published", async () => {
  const pi = await open();
  for (const key of "fire bob") pi.press(key);
  pi.session.emit({ type: "ask_pressed", draft: "fire bob" });
  await vi.waitFor(() => expect(pi.calls).toHaveLength(1), 20_000);
  pi.calls.pop().reply("0.9 fire bob today");
  await vi.waitFor(() => expect(screen(pi)).toContain("fire bob today"), 20_000);
  offer(pi, "update the changelog", 0.9);
  await vi.waitFor(() => expect(published(pi)).toHaveLength(1), 20_000);
  expect(JSON.stringify(pi.published)).not.toContain("bob");
  pi.press(RIGHT);
  expect(pi.editor.getText()).toBe("fire bob today");
});

it("a burst of offers from an extension is read once", async () => {
  const pi = await open();
  await tick();
  const read = vi.spyOn(pi.session.host, "commands");
  for (let n = 0; n < 1000; n++) offer(pi, `try idea ${n}`, 0.9);
  await vi.waitFor(() => expect(published(pi)?.[0].text).toBe("try idea 999"), 20_000);
  expect(read.mock.calls.length).toBeLessThan(5);
});

it("no part of a guess is completed once some of it is forgotten", async () => {
  const pi = await open();
  await turn(pi, "Done.", "0.8 ship project bluebird launch now");
  await vi.waitFor(() => expect(pi.session.ghosts.after("blueb")?.text).toContain("ird"), 20_000);
  await pi.session.project.forgotten.add([{ kind: "text", text: "project bluebird" }]);
  await vi.waitFor(() => expect(pi.session.ghosts.after("blueb")?.text ?? "").not.toContain("ird"), 20_000);
});

describe("a reply with several questions", () => {
  const REPLY = "1. Use the cache?\n2. Keep the old flag?\n3. Is this a minor release?";

  it.each([
    ["", "1. yes 2. keep it 3. minor"],
    ["1.", " yes"],
    ["1. no\n", "2. keep it 3. minor"],
    ["1. no\n2.", " keep it"],
    ["1. no\n2", ". keep it"],
    ["1. no\n2. k", "eep it"],
    ["1. no 2) drop it 3)", " minor"],
    ["3", ". minor"],
  ])("after %j offers %j, with no further request", async (draft, ghost) => {
    const pi = await open();
    await turn(pi, REPLY, "0.6 1. yes 2. keep it 3. minor");
    for (const key of draft) pi.press(key);
    expect([pi.session.ghosts.after(draft)?.text, pi.calls]).toEqual([ghost, []]);
  });

  it("names quoting, once", async () => {
    const pi = await open();
    for (const reply of ["Done.", REPLY, REPLY]) {
      await turn(pi, reply, "none");
      await sleep(300);
    }
    expect(pi.notices.filter((notice) => notice.includes("type >"))).toHaveLength(1);
  });

  it("does not quote a secret that the agent repeats", async () => {
    const pi = await open();
    await turn(pi, "I logged in with hunter2xyz9. All is well.", "none", "the password is hunter2xyz9");
    for (const key of [">", DOWN]) pi.press(key);
    expect(screen(pi)).toContain("All is well");
    expect(screen(pi)).not.toContain("hunter2");
  });
});
