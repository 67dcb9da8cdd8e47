import { describe, expect, test } from "vitest";
import { README } from "../seed/samples.ts";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, TALL, typeKeys } from "./helpers.ts";

const ASK = "\x00";
const FILES = { "check.sh": "echo 'FAIL test/sum.test.js'; echo 'password: Outputcanary19'; exit 1\n" };

describe.each([mainHost])("on the $name host", (host) => {
  test("a ! line is completed whole from the user's own, without secrets or what was typed while off", async () => {
    const ws = await workspace(host);
    const run = async (pi, line, n) => {
      await pi.submit(`!${line}; echo ran$((${n}))`);
      await pi.waitFor(`ran${n}`);
    };
    const first = await ws.start(TALL);
    await first.turn("hello");
    await first.waitForGhost("run the tests");
    for (const [n, line] of ["echo build everything", "echo down pgadmin"].entries()) await run(first, line, n);
    await run(first, "!echo private notes", 5);
    await run(first, "echo open --password=Shellcanary19", 6);
    await command(first, "/suggester off", "is off");
    await run(first, "echo while it was off", 9);
    await command(first, "/suggester on", "is on");
    await first.quit();

    const calls = ["echo check the types"];
    ws.provider.next("agent", { toolCalls: calls.map((line) => ({ name: "bash", arguments: { command: line } })) });
    const pi = await ws.start(TALL);
    await pi.turn("check it");
    await pi.waitForGhost("run the tests");
    pi.type("!echo b");
    await pi.waitForGhost("uild everything");
    const ghostAfter = async (draft) => {
      await pi.press("ctrl+u");
      pi.type(draft);
      await pi.waitForTyped(draft);
      return pi.editor().ghost;
    };
    expect(await ghostAfter("!echo do")).toBe("wn pgadmin; echo ran$((1))");
    expect([await ghostAfter("!echo pr"), await ghostAfter("!!echo pr")]).toEqual([
      "",
      expect.stringMatching(/^ivate/),
    ]);
    for (const draft of ["!echo ch", "!echo op", "!echo wh"]) expect(await ghostAfter(draft), draft).toBe("");
  });

  test("the usual first prompt is offered with the budget spent, and nothing of the kind after it", async () => {
    const ws = await workspace(host, { config: { budget: { sessionUsd: 0 } } });
    for (const n of [1, 2, 3]) {
      const day = [
        ["what is open", "Three things."],
        [`commit item ${n}`, "Committed."],
        ["push it", "Pushed."],
      ];
      ws.writeSession(day, { at: Date.UTC(2026, 0, n) });
    }
    const pi = await ws.start(TALL);
    await pi.waitForGhost("what is open");
    await command(pi, "/suggester why", "because you usually start this project's sessions with it");
    ws.provider.next("agent", "Committed.");
    await pi.turn("commit the lexer");
    await command(pi, "/suggester", "No suggestion");
    await pi.press("down");
    pi.type("x");
    await pi.waitForTyped("x");
    expect(pi.output).not.toContain("push it");
    expect(ws.provider.requests("suggestion")).toEqual([]);
  });

  test("the ask key sends no `!` output where another extension might mask it, though none has been seen to", async () => {
    const ws = await workspace(host, { files: { "patients.csv": "Jane Roe,1971\n" } });
    const masker = ws.extension(`export default (pi) => pi.on("context", ({ messages }) =>
      ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("Jane Roe", "[name]")) }));`);
    const pi = await ws.start({ extensions: [CHECKOUT, masker] });
    await pi.submit("!cat patients.csv; exit 3");
    await pi.waitForGhost("fix this failure");
    await pi.press("ctrl+space");
    expect((await ws.provider.waitFor("suggestion")).raw).not.toContain("Roe");
  });

  test("a name that another extension would mask is not sent from a branch, a commit subject or a document", async () => {
    const ws = await workspace(host, { files: { "README.md": `${README}\nMade for Zorblatt.\n` }, seeding: true });
    ws.git("checkout", "-b", "zorblatt-fix");
    ws.commit("Invoice for Zorblatt");
    const masker = ws.extension(`export default (pi) => pi.on("context", ({ messages }) =>
      ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("Zorblatt", "CLIENT")) }));`);
    const pi = await ws.start({ ...TALL, extensions: [CHECKOUT, masker] });
    await pi.until(async () => {
      await pi.turn("write the invoice");
      await pi.waitForGhost("run the tests");
      return ws.provider.requests("suggestion").at(-1).raw.includes("nothing to commit");
    });
    await command(pi, "/suggester status all", "not seeding: another extension can edit what the agent is sent");
    expect(ws.provider.requests("seeder")).toEqual([]);

    // The user may still ask for a seed. A name that has been seen masked stays so.
    await pi.turn("write the Zorblatt invoice");
    await pi.submit("/suggester reseed");
    expect((await ws.provider.waitFor("seeder")).raw).toContain("Invoice for");
    expect(ws.provider.log.map(({ raw }) => raw).join()).not.toMatch(/zorblatt/i);
  });

  test("Esc hides the ghost of a `!` line and keeps the line, and a second Esc erases it", async () => {
    const ws = await workspace(host);
    const pi = await ws.start();
    await pi.submit("!cat README.md");
    await pi.waitFor("# A sample project");
    await typeKeys(pi, "!cat R");
    await pi.waitForGhost("EADME.md");
    await pi.press("escape");
    await pi.waitForGhost("");
    expect(pi.editor().typed).toBe("!cat R");
    await pi.press("escape");
    await pi.waitForTyped("");
  });

  test("someone who keeps typing sees the first line as it streams in, from a request whose start is cached", async () => {
    const ws = await workspace(host, { api: "anthropic-messages", config: { suggestion: { askWhileTyping: true } } });
    ws.provider.next("suggestion", "none", {
      text: "0.6 zq xv kj and the walrus\n0.2 zq xv kj too\n0.1 zq",
      fault: "stall",
    });
    const pi = await ws.start();
    await pi.turn("hello");
    await ws.provider.waitFor("suggestion");
    await command(pi, "/suggester", "Today");
    await typeKeys(pi, "zq xv kj ");
    await pi.waitForGhost("and the walrus");
    const { body, answered } = ws.provider.requests("suggestion")[1];
    const marked = body.messages[0].content.map(({ text, cache_control }) => [
      text.includes("zq xv"),
      Boolean(cache_control),
    ]);
    expect([marked, answered]).toEqual([
      [
        [false, true],
        [true, false],
      ],
      false,
    ]);
  });

  test("a prompt that is too long gets /compact, and no retry", async () => {
    const ws = await workspace(host, { settings: { compaction: { enabled: false } } });
    ws.provider.next("agent", { status: 400, text: "prompt is too long: 213462 tokens > 200000 maximum" });
    const pi = await ws.start(TALL);
    await pi.turn("read it all");
    await pi.waitForGhost("/compact");
    expect(ws.provider.requests("suggestion")).toEqual([]);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("a ! line ends the ghost, its failure is offered for no request, and only asking sends it", async () => {
    const ws = await workspace(host, { files: FILES });
    ws.provider.next("suggestion", "0.6 commit this", "0.5 fix the sum", "0.5 look around");
    const pi = await ws.start(TALL);
    await pi.turn("add a sum");
    await pi.waitForGhost("commit this");
    await pi.submit("!sh check.sh");
    await pi.waitForGhost("fix this failure");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
    pi.type(ASK);
    await pi.waitForGhost("fix the sum");
    const { prompt } = ws.provider.requests("suggestion")[1];
    expect(prompt).toMatch(/sh check.sh \(exit code 1\)\nFAIL test\/sum.test.js/);
    expect(prompt).not.toContain("canary");

    await pi.submit("!!echo private$((1+1)); false");
    await pi.waitFor("private2");
    await command(pi, "/suggester", "you ran a command after the last turn");
    expect(pi.editor().ghost).toBe("");
    pi.type(ASK);
    await pi.waitForGhost("look around");
    expect(ws.provider.requests("suggestion")[2].raw).not.toContain("private");
  });
});
