import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished, vi } from "vitest";
import { whyCommand } from "../../src/commands/inspect.ts";
import { restore } from "../../src/journal/restore.ts";
import { scratch } from "../journal/scratch.ts";
import { Simulator, tick } from "./simulator.ts";

const PLAIN = new Proxy({}, { get: () => (text) => text });

/** A session whose first turn has ended, with `run the tests` on offer unless `isNew`. */
async function open({ isNew = false, ...suggestion } = {}) {
  const { root } = scratch();
  mkdirSync(join(root, "home/.pi/suggester"), { recursive: true });
  const config = { completion: { enabled: false }, suggestion };
  writeFileSync(join(root, "home/.pi/suggester/config.json"), JSON.stringify(config));
  const pi = new Simulator(root);
  await pi.open();
  onTestFinished(() => pi.close());
  if (isNew) return pi;
  pi.prompt("add a parser");
  pi.finish("Done.");
  await answer(pi, (call) => call.reply("0.6 run the tests"));
  return pi;
}

async function answer(pi, respond) {
  await tick();
  respond(pi.calls.pop());
  await tick();
}

function type(pi, ...keys) {
  for (const key of keys) pi.press(key);
  return pi.editor.getText();
}

const row = (pi) => pi.frame(120)[1].trim();

async function why({ session }) {
  let lines;
  await whyCommand.run({ args: "", session, show: (_title, view) => (lines = view(300, PLAIN)) });
  return lines.join("\n");
}

it("finishes a draft that holds a large paste, and does not send the paste", async () => {
  const pi = await open();
  const draft = type(pi, `\x1b[200~${"a log line\n".repeat(30)}\x1b[201~`, ..." why is");
  pi.session.emit({ type: "ask_pressed", draft: draft });
  await answer(pi, (call) => {
    expect(JSON.stringify(call.request.context)).not.toContain("a log line");
    call.reply(`0.5 ${draft} this failing`);
  });
  expect(row(pi)).toMatch(/^\[paste #1 .*\] why is this failing/);
});

it("drops a reply that the draft has left behind", async () => {
  const pi = await open();
  pi.session.emit({ type: "ask_pressed", draft: type(pi, ..."fix the") });
  type(pi, ..." lexer");
  await answer(pi, (call) => call.reply("0.5 fix the parser"));
  expect(await why(pi)).toContain("you had typed past every candidate");
});

it.each([true, false])("does not bring a cleared draft back as a ghost (answered first: %s)", async (isFirst) => {
  const pi = await open();
  pi.session.emit({ type: "ask_pressed", draft: type(pi, ..."fix the") });
  await answer(pi, (call) => {
    if (!isFirst) type(pi, "\x15");
    call.reply("0.5 fix the parser");
  });
  type(pi, "\x15");
  expect(row(pi)).toMatch(/^run the tests/);
});

it.each([
  [(call) => call.reply("[no suggestion]"), "no suggestion: the model had no suggestion"],
  [(call) => call.reply("0.01 now fix the parser"), /Outcome +no suggestion\n[\s\S]*dropped: under/],
  [(call) => call.fail("timeout"), "no suggestion: the request timed out"],
])("an ask at a pause that comes to nothing is silent, and why has the cause: case %#", async (respond, cause) => {
  const pi = await open({ askWhileTyping: true });
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."now fix the ") });
  await answer(pi, respond);
  expect(row(pi)).toBe("now fix the");
  expect(await why(pi)).toMatch(cause);
});

it("asks again when the draft has left every candidate, three times at most, and with the same start", async () => {
  const pi = await open({ askWhileTyping: true });
  const requests = [];
  for (const words of ["now fix the ", "parser ", "in time ", "for lunch ", "today "]) {
    pi.session.emit({ type: "typing_paused", draft: type(pi, ...words) });
    await tick();
    const call = pi.calls.pop();
    if (call) requests.push(call.request.context.messages[0].content.map(({ text }) => text));
    call?.reply(`0.5 ${pi.editor.getText()}parser bug`);
    await tick();
  }
  expect(requests.map(([, task]) => task.split("\n").at(-1))).toEqual([
    "now fix the",
    "now fix the parser in time",
    "now fix the parser in time for lunch",
  ]);
  expect(new Set(requests.map(([start]) => start)).size).toBe(1);
});

it("rejoins an answer that the draft has moved past, and marks what that makes dangerous", async () => {
  const pi = await open({ askWhileTyping: true });
  // On a slow machine the editor's own timer would ask again.
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."now you can ") });
  type(pi, ..."drop ");
  await answer(pi, (call) => call.reply("0.5 now you can describe the users table"));
  expect(row(pi)).toBe("now you can drop");
  type(pi, ..."the us");
  expect(row(pi)).toMatch(/^now you can drop the users table .*careful/);
});

it.each([true, false])("typing still asks after the key on an empty editor (answered: %s)", async (isAnswered) => {
  const pi = await open({ askWhileTyping: true });
  pi.session.emit({ type: "ask_pressed", draft: "" });
  await answer(pi, (call) =>
    isAnswered
      ? call.reply("0.5 commit it")
      : call.request.signal.addEventListener("abort", () => call.fail("aborted")),
  );
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."now fix the ") });
  await answer(pi, (call) => call.reply("0.5 now fix the quokka"));
  expect(row(pi)).toMatch(/^now fix the quokka/);
});

it("asks again at once after a failure, if the model was changed", async () => {
  const pi = await open();
  pi.session.emit({ type: "ask_pressed", draft: "" });
  await answer(pi, (call) => call.fail("provider"));
  pi.session.emit({ type: "model_changed" });
  pi.session.emit({ type: "ask_pressed", draft: "" });
  await answer(pi, (call) => call.reply("0.2 commit it"));
  expect(row(pi)).toMatch(/^commit it/);
});

it("stores the spend of any call that comes before the first turn", async () => {
  const pi = await open({ isNew: true });
  const { gateway, journal, project } = pi.session;
  const request = { ...gateway.access("suggester"), context: { messages: [] }, signal: new AbortController().signal };
  void gateway.callFor("ab")(request);
  await answer(pi, (call) => call.reply("0.5 commit"));
  await journal.flush();
  expect((await restore(project, "simulated")).ledger.spend.byPurpose.ab.calls).toBe(1);
});

it("why does not pass an earlier turn's suggestion off as this turn's", async () => {
  const pi = await open();
  expect(await why(pi)).toMatch(/^Outcome +suggested "run the tests"/);
  pi.prompt("add a lexer");
  pi.finish("Done.");
  await tick();
  expect(await why(pi)).toMatch(/^Now +asking the model/);
  await pi.session.settings.switchOff();
  expect(await why(pi)).toMatch(/^Now +switched off/);
});

it.each(["!mysql -u root", "  "])("makes no request for the draft %j", async (draft) => {
  const pi = await open();
  pi.session.emit({ type: "ask_pressed", draft: type(pi, ...draft) });
  await tick();
  expect(pi.calls).toEqual([]);
});

it("leaves the unfinished last word out of an unasked request, and still finishes it", async () => {
  const pi = await open({ askWhileTyping: true });
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."now fix the quok") });
  await answer(pi, (call) => {
    expect(JSON.stringify(call.request.context)).not.toContain("quok");
    call.reply("0.5 now fix the quokka");
  });
  expect(row(pi)).toMatch(/^now fix the quokka/);
});

it("sends no unasked draft that may be the secret that the agent has asked for", async () => {
  const pi = await open({ askWhileTyping: true });
  pi.prompt("sign it");
  pi.finish("What is the passphrase for the key?");
  await answer(pi, (call) => call.reply("none"));
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."correct horse battery ") });
  await tick();
  expect(pi.calls).toEqual([]);
});

it("does not send a command of ours, even when asked", async () => {
  const pi = await open();
  pi.session.emit({ type: "ask_pressed", draft: type(pi, ..."/suggester forget divorce") });
  await tick();
  expect(pi.calls).toEqual([]);
});

it.each([true, false])("sends no unasked draft and no ! output once text was masked (%s)", async (isMasked) => {
  const pi = await open({ askWhileTyping: true });
  const given = pi.branch().messages;
  const added = { role: "user", content: "a reminder", timestamp: 1 };
  const sent = isMasked ? [{ ...given[0], content: "add a THING" }, given[1]] : [...given, added];
  pi.session.emit({ type: "context_sent", given, sent });
  pi.session.emit({ type: "typing_paused", draft: type(pi, ..."now call the doctor ") });
  await tick();
  expect(pi.calls.splice(0).map((call) => call.reply(""))).toHaveLength(isMasked ? 0 : 1);

  const run = { role: "bashExecution", command: "cat patients.csv", output: "Jane Roe", exitCode: 0, timestamp: 2 };
  pi.session.emit({ type: "shell_ended", run, isOff: false });
  pi.session.emit({ type: "ask_pressed", draft: type(pi, "\x15") });
  await answer(pi, (call) => {
    expect(JSON.stringify(call.request.context).includes("Jane Roe")).toBe(!isMasked);
    call.reply("");
  });
});
