import { describe, expect, test } from "vitest";
import { adapterHosts, mainHost, workspace } from "../support/index.ts";
import { events } from "./helpers.ts";

const quiet = (suggestion = {}) => ({ completion: { enabled: false }, suggestion });

/** A key whose effect can be waited for, so that the keys before it are known to have been handled. */
async function expectDraft(pi, draft) {
  // Read together with a Tab or Space, it would make a paste of them.
  await pi.waitForTyped(draft);
  await pi.type("§");
  await pi.waitForTyped(`${draft}§`);
  await pi.press("backspace");
  await pi.waitForTyped(draft);
}

async function showGhost(pi, draft, ghost) {
  await pi.press("ctrl+u");
  pi.type(draft);
  await pi.waitForTyped(draft);
  await pi.waitForGhost(ghost);
}

describe.each(adapterHosts)("the editor on the $name host", (host) => {
  test("a ghost is accepted, typed through and dismissed, and never sent or mixed into a draft", async () => {
    const ws = await workspace(host, { config: quiet(), files: { "src/parser.ts": "" } });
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

    for (const key of ["\x1b[C", "\x1b[1;1:1C\x1b[1;1:3C", "\x1b[F", "\t", "\x1b[9u", "\x05", "\x06"]) {
      await pi.press("ctrl+u");
      await pi.waitForGhost("run the tests");
      await pi.type(key);
      await expectDraft(pi, "run the tests");
    }

    await pi.press("ctrl+u");
    await pi.waitForGhost("run the tests");
    await pi.press("alt+right", "alt+right");
    await pi.waitForTyped("run the");
    await pi.waitForGhost(" tests");

    await pi.press("left");
    await pi.waitForGhost("");
    await pi.press("right");
    await pi.waitForGhost(" tests");
    expect(pi.editor().typed).toBe("run the");

    await pi.press("ctrl+u");
    await pi.type("src/");
    await pi.waitForTyped("src/");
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
    for (const next of ["use postgres", "ask me later", "", "use sqlite"]) {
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

  test("Enter takes a row of the list, or a quote, and sends nothing", async () => {
    const ws = await workspace(host);
    ws.provider.next("agent", "I moved the parser. Should I keep the old tests?");
    ws.provider.next("suggestion", "0.5 yes\n0.3 drop them");
    const pi = await ws.start();
    await pi.turn("move the parser");
    await pi.waitForGhost("yes");
    await pi.press("down");
    await pi.waitFor("→ drop them");
    await pi.press("enter");
    await pi.waitForTyped("drop them");
    await pi.press("ctrl+u");
    pi.type(">");
    await pi.press("down");
    await pi.waitFor("→ > Should I keep the old tests?");
    await pi.press("enter");
    pi.type("n");
    await pi.during("agent_end", () => pi.press("enter"));
    expect(ws.provider.requests("agent").map(({ prompt }) => prompt)).toEqual([
      "move the parser",
      "> Should I keep the old tests?\nn",
    ]);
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
    await pi.settle();
    await pi.press("right");
    await pi.until(() => pi.editor().typed.endsWith("end"));
  });

  test("our notices leave a command's output, and a paste into one of our screens is kept", async () => {
    const ws = await workspace(host, { config: quiet(), settings: { quietStartup: false } });
    const pi = await ws.start({ rows: 90, cols: 120 });
    expect(pi.text()).toMatch(/\[Extensions\]\s+.*\bpi-suggester\b/);
    await pi.submit("/suggester help");
    await pi.waitFor("/suggester <command>");
    await pi.submit("/suggester off");
    await pi.waitFor(/is off|are off/);
    expect(pi.text()).toContain("/suggester <command>");

    pi.resize(120, 16);
    await pi.submit("/suggester help");
    await pi.waitFor("q closes");
    pi.paste("quit this\nand that");
    await pi.waitFor("Your paste is kept");
    pi.type("q");
    await pi.waitForTyped("quit this\nand that");
  });
});

describe.each([mainHost])("on the $name host", (host) => {
  test("the agent's options are listed by Down, named by their number, and brought back after Esc", async () => {
    const ws = await workspace(host);
    ws.provider.next("agent", "Which store?\n1. SQLite, in one file\n2. Postgres, on a server");
    ws.provider.next("suggestion", "0.5 use sqlite\n0.3 use postgres");
    const pi = await ws.start();
    await pi.turn("save the orders to the database and add an index");
    await pi.waitForGhost("use sqlite");
    await pi.press("escape");
    await pi.waitForGhost("");
    await pi.press("down");
    await pi.waitFor(/→ use sqlite\n {2}use postgres\n/);
    await pi.press("down");
    await pi.waitFor(/ {2}use sqlite\n→ use postgres\n/);
    for (const cols of [9, 100]) {
      pi.resize(cols);
      await pi.until(() => pi.text().includes("─".repeat(cols)) && pi.text().includes("→ use postgres") === cols > 9);
    }
    await pi.press("up");
    await pi.waitForGhost("use sqlite");
    pi.type("2");
    await pi.waitForGhost(": use postgres");
    await pi.press("right");
    await pi.waitForTyped("2: use postgres");

    await pi.press("ctrl+u");
    pi.type("sa");
    await pi.waitForTyped("sa");
    await pi.press("escape", "down");
    await pi.waitFor(
      /save the orders to the database and add an index[\s\S]*save the orders to the database and add an index/,
    );
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
  });

  test("a remapped key is named in the first hints, and Space never takes a risky ghost", async () => {
    const ws = await workspace(host, { config: quiet({ ghostAcceptKeys: ["space"] }) });
    const pi = await ws.start();
    await pi.turn("fix it and push");
    await pi.waitFor("Space accepts");
    await pi.press("right", "ctrl+e");
    await pi.type("run ");
    await pi.waitForGhost("the tests");
    await pi.press("ctrl+u");
    await pi.waitForGhost("run the tests");
    await pi.press("space");
    await expectDraft(pi, "run the tests");

    ws.provider.next("suggestion", "0.7 push");
    await pi.during("agent_end", () => pi.press("enter"));
    await pi.waitFor("push  ‹suggested · push›");
    await pi.press("space");
    await pi.waitForGhost("");
    await expectDraft(pi, " ");

    await pi.press("ctrl+u");
    await pi.turn("third");
    await pi.waitFor("Space accepts");
    await pi.turn("fourth");
    await pi.waitFor("run the tests  ‹suggested›");
  });

  test("no key takes a ghost that was not seen, and a held key stops", async () => {
    const ws = await workspace(host);
    ws.provider.always("suggestion", "none");
    const habit = ["fix the login bug and then commit", "Fixed."];
    ws.writeSession([habit, habit, habit]);
    const pi = await ws.start();
    ws.provider.always("agent", "The race is in atomicWriteJson, which calls lcsLength and then returns.");
    await pi.turn("fix the login bug and then commit");
    await ws.provider.waitFor("suggestion");

    await pi.during("agent_end", () => pi.type("fix the login bug\x1b[F\r"));
    expect(ws.provider.requests("agent").at(-1).prompt).toBe("fix the login bug");

    await showGhost(pi, "fix the login bug and", " then");
    await pi.press("home");
    await pi.hold("right", 40);
    await expectDraft(pi, "fix the login bug and");

    await pi.waitForGhost(" then commit");
    await pi.during("agent_end", () => pi.type("\x1b[C\r"));
    expect(ws.provider.requests("agent").at(-1).prompt).toBe("fix the login bug and then commit");

    await showGhost(pi, "look at atomicw", "riteJson");
    await pi.press("ctrl+right");
    await pi.waitForTyped("look at atomicWriteJson");
    await pi.press("undo");
    await pi.waitForTyped("look at atomicw");

    await showGhost(pi, "fix the lo", "gin");
    await pi.press("escape");
    pi.type("g");
    await pi.waitForTyped("fix the log");
    expect(pi.editor().ghost).toBe("");
    pi.type("in lcsL");
    await pi.waitForGhost("ength");
    expect(pi.editor().rows.join()).not.toContain("‹completion");
  });

  test("the ask key finishes a draft, Down reveals more, Ctrl+R opens the history, and hints end for good", async () => {
    const ws = await workspace(host);
    ws.provider.next("suggestion", "0.05 explain the cache", { text: "0.1 now fix the parser", hold: true }, "none");
    const pi = await ws.start();
    await pi.turn("look at the quokka");
    await pi.until(() => events(ws, "REPLIED").length > 0);
    expect(pi.editor().ghost).toBe("");
    await pi.press("down");
    await pi.waitFor("explain the cache  ‹unlikely›");
    await pi.press("alt+right", "alt+right", "alt+right");
    await pi.waitForTyped("explain the cache");

    await pi.press("ctrl+u");
    pi.type("now fix");
    await pi.press("ctrl+space");
    await pi.waitFor("‹asking…›");
    pi.type(" the p");
    await pi.waitForTyped("now fix the p");
    (await ws.provider.waitFor("suggestion", 2)).release();
    await pi.waitFor("now fix the parser  ‹suggested›");
    await pi.press("right", "ctrl+space");
    await pi.waitFor("‹no suggestion›");
    await pi.press("ctrl+u");
    await pi.waitForTyped("");
    expect(pi.text()).not.toContain("‹no suggestion›");

    await pi.press("ctrl+r");
    await pi.until(() => pi.editor().rows.join().includes("look at the quokka"));
    await pi.press("escape");
    await pi.quit();

    const next = await ws.start({ env: { NO_COLOR: "1" } });
    await next.turn("again");
    await next.waitFor("run the tests  ‹suggested›");
    next.type("can you expl");
    await next.waitFor(/can you explain.* ‹completion›/);
  });
});
