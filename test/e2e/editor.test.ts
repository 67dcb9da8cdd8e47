import { describe, expect, test } from "vitest";
import { CHECKOUT, hosts, workspace } from "../support/index.ts";

const quiet = (suggestion = {}) => ({ completion: { enabled: false }, suggestion });

/** A key whose effect can be waited for, so that the keys before it are known to have been handled. */
async function expectDraft(pi, draft) {
  await pi.type("§");
  await pi.waitForTyped(`${draft}§`);
  await pi.press("backspace");
  await pi.waitForTyped(draft);
}

describe.each(hosts)("the editor on the $name host", (host) => {
  test("a ghost is accepted, typed through and dismissed, and never sent or mixed into a draft", async () => {
    const ws = await workspace(host, { config: quiet(), files: { "src/parser.ts": "", "rubric.md": "" } });
    const pi = await ws.start();
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    expect(pi.editor().typed).toBe("");
    expect(pi.text()).toContain("run the tests  ‹suggested · Right accepts›");

    await pi.press("enter");
    await pi.type("x");
    await pi.waitForTyped("x");
    expect(pi.editor().rows.map((row) => row.trim())).toEqual(["x"]);

    await pi.press("backspace");
    await pi.waitForGhost("run the tests");
    await pi.type("fix the parser");
    await pi.press("right", "end", "alt+right");
    await expectDraft(pi, "fix the parser");

    for (const key of ["\x1b[C", "\x1b[1;1:1C\x1b[1;1:3C", "\x1b[F", "\t", "\x1b[9u"]) {
      await pi.press("ctrl+u");
      await pi.waitForGhost("run the tests");
      await pi.type(key);
      await expectDraft(pi, "run the tests");
    }

    await pi.press("ctrl+u", "alt+right", "alt+right");
    await pi.waitForTyped("run the");
    await pi.waitForGhost(" tests");

    await pi.press("left");
    await pi.waitForGhost("");
    await pi.press("right");
    await pi.waitForGhost(" tests");
    expect(pi.editor().typed).toBe("run the");

    await pi.press("ctrl+u");
    await pi.type("ru");
    await pi.waitForGhost("n the tests");
    await pi.press("tab");
    await pi.waitForTyped("rubric.md");

    await pi.press("ctrl+u");
    await pi.type("src/");
    await pi.press("tab");
    await pi.waitForTyped("src/parser.ts");

    await pi.press("ctrl+u");
    await pi.type("run t");
    await pi.waitForGhost("he tests");
    await pi.press("right");
    await pi.waitForTyped("run the tests");
    expect(ws.provider.requests("agent")).toHaveLength(1);
    expect(ws.provider.requests("suggestion")).toHaveLength(1);

    ws.provider.next("suggestion", "0.5 use sqlite\n0.3 use postgres\n0.1 ask me later");
    await pi.during("agent_end", () => pi.press("enter"));
    expect(ws.provider.requests("agent")[1].prompt).toBe("run the tests");
    await pi.waitForGhost("use sqlite");
    await pi.type("use p");
    await pi.waitForGhost("ostgres");
    await pi.press("ctrl+u");
    for (const next of ["use postgres", "ask me later", "use sqlite"]) {
      await pi.press("down");
      await pi.waitForGhost(next);
    }
    await pi.press("up");
    await pi.waitForTyped("run the tests");
    await pi.press("down");
    await pi.waitForGhost("use sqlite");

    await pi.press("escape");
    await pi.waitForGhost("");
    await pi.type("u");
    await pi.press("backspace", "right");
    await expectDraft(pi, "");
    expect(pi.editor().ghost).toBe("");
    expect(ws.provider.requests("suggestion")).toHaveLength(2);
    expect(ws.git("status", "--porcelain")).toBe("");
  });

  test("a remapped key is named in the first hints, and Space never takes a risky ghost", async () => {
    const ws = await workspace(host, { config: quiet({ ghostAcceptKeys: ["space"] }) });
    const pi = await ws.start();
    await pi.turn("fix it and push");
    await pi.waitFor("Space accepts");
    await pi.press("right");
    await pi.type("run ");
    await pi.waitForGhost("the tests");
    await pi.press("ctrl+u", "space");
    await expectDraft(pi, "run the tests");

    ws.provider.next("suggestion", "0.7 push");
    await pi.during("agent_end", () => pi.press("enter"));
    await pi.waitFor("push  ‹suggested · careful›");
    await pi.press("space");
    await expectDraft(pi, " ");

    await pi.press("ctrl+u");
    await pi.turn("third");
    await pi.waitFor("Space accepts");
    await pi.turn("fourth");
    await pi.waitFor("run the tests  ‹suggested›");
  });

  test("a turn that ends leaves the cursor, an open dialog and a narrow terminal alone", async () => {
    const ws = await workspace(host, { config: quiet(), settings: { tuiMode: "regular" } });
    const pi = await ws.start();
    ws.provider.next("agent", { text: "Done.", hold: true }, { text: "Done again.", hold: true });
    await pi.submit("one");
    const first = await ws.provider.waitFor("agent");
    await pi.type("run th");
    await pi.press("left", "left");
    first.release();
    await pi.until(() => ws.journal().some(({ event }) => event?.type === "REPLIED"));
    await pi.type("X");
    await pi.waitForTyped("run Xth");

    await pi.press("ctrl+e", "ctrl+u");
    ws.provider.next("suggestion", `0.6 ${"检查 the 👩‍👩‍👧 parser ".repeat(5)}end`);
    await pi.submit("two");
    const second = await ws.provider.waitFor("agent", 2);
    await pi.submit("/settings");
    await pi.waitFor("Auto-compact");
    second.release();
    await pi.until(() => ws.journal().filter(({ event }) => event?.type === "REPLIED").length === 2);
    expect(pi.text()).toContain("Auto-compact");
    expect(ws.journal().at(-1).to).not.toBe("offered.rendered");
    await pi.press("escape");
    await pi.waitForGhost("检查");

    await pi.resize(30, 30);
    await pi.waitFor(/parser end/);
    await pi.resize(100, 30);
    await pi.press("right");
    await pi.until(() => pi.editor().typed.endsWith("end"));
  });

  test("another extension's editor is wrapped whichever loads first, and history survives /reload and /new", async () => {
    const ws = await workspace(host, { config: quiet() });
    const theirs = ws.extension(`
      import { CustomEditor } from "@mariozechner/pi-coding-agent";
      class Shouting extends CustomEditor {
        handleInput(data) { super.handleInput(data === "q" ? "Q" : data); }
      }
      export default (pi) => pi.on("session_start", (_, ctx) => ctx.ui.setEditorComponent((...args) => new Shouting(...args)));
    `);
    const wrapped = await ws.start({ extensions: [CHECKOUT, theirs] });
    await wrapped.turn("hello");
    await wrapped.waitForGhost("run the tests");
    await wrapped.press("right");
    await wrapped.type("q");
    await wrapped.waitForTyped("run the testsQ");
    await wrapped.kill();

    const pi = await ws.start();
    await pi.turn("remember me");
    for (const command of ["/reload", "/new"]) {
      await pi.during("resources_discover", () => pi.submit(command));
      await pi.waitFor(command === "/new" ? "New session" : "Reloaded");
      await pi.press("up");
      await pi.waitForTyped("remember me");
      await pi.press("down");
      await pi.waitForTyped("");
    }
  });
});
