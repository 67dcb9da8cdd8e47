import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { describe, expect, test } from "vitest";
import { replayTurns, surveyPerson } from "../../src/insight/eval/replay.ts";
import { keystrokes } from "../../src/insight/eval/typing.ts";
import { mainHost, workspace } from "../support/index.ts";

const KEYS = { accept: "right", acceptWord: "alt+right" };
const REPLY = "The leak is in flushPendingWrites, in src/billing/ledger.ts.";
const PROMPT = "deploy the walrus service to canary, can you explain flushPendingWrites? 请运行所有的测试";

describe.each([mainHost])("on the $name host", (host) => {
  test("the editor shows the ghosts that the evaluation scores", async () => {
    const ws = await workspace(host);
    ws.provider.always("suggestion", "none");
    const habit = ["deploy the walrus service to staging", "Deployed."];
    for (const ago of [2000, 1000])
      ws.writeSession([habit, habit, habit, ["请运行所有的测试", "好"], ["quokkas need grooming", "Noted."]], {
        at: Date.now() - ago,
      });
    const pi = await ws.start({ cols: 160 });
    // This word is in the history alone, so its ghost shows that the history has loaded.
    await pi.type("quokk");
    await pi.until(async () => {
      await pi.press("backspace");
      await pi.waitForTyped("quok");
      await pi.type("k");
      await pi.waitForTyped("quokk");
      return pi.editor().ghost.startsWith("as");
    });
    await pi.press("ctrl+u");
    ws.provider.next("agent", REPLY);
    await pi.turn("find the leak");
    await ws.provider.waitFor("suggestion");

    // The evaluation gets a copy of the sessions in which the prompt has been sent.
    const message = { role: "user", content: PROMPT };
    const sent = `${JSON.stringify({ type: "message", timestamp: new Date().toISOString(), message })}\n`;
    await pi.until(() => ws.sessionFiles().some((file) => readFileSync(file, "utf8").includes(REPLY)));
    for (const file of ws.sessionFiles()) {
      const text = readFileSync(file, "utf8");
      ws.writeHome(join("copy", basename(file)), text.includes(REPLY) ? text + sent : text);
    }
    let keys = [];
    for await (const { prompt, completer } of replayTurns(await surveyPerson(join(ws.home, "copy")))) {
      if (prompt === PROMPT) keys = [...keystrokes(prompt, (draft) => completer.complete(draft))];
    }
    expect(new Set(keys.map(({ action }) => action))).toEqual(new Set(["type", "accept", "acceptWord"]));
    expect(keys.some(({ isWrong }) => isWrong)).toBe(true);

    // The screen does not show a space between the draft and the ghost, but the finished draft does.
    for (const { draft, ghost = "", action, text } of keys) {
      await pi.until(() => {
        const editor = pi.editor();
        return editor.typed === draft.trimEnd() && editor.ghost.trim() === ghost.trim();
      }, `"${draft}" with the ghost "${ghost}"`);
      await (action === "type" ? pi.type(text) : pi.press(KEYS[action]));
    }
    await pi.during("agent_end", () => pi.press("enter"));
    expect(ws.provider.requests("agent").at(-1).prompt).toBe(PROMPT);
  });
});
