import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { mainHost, workspace } from "../support/index.ts";
import { command, NO_COMPLETION, TALL, typeKeys } from "./helpers.ts";

const askStates = (ws) => ws.journal().flatMap(({ machine, to }) => (machine === "ask" && to ? to : []));

function allStoredText(ws) {
  return [ws.state, join(ws.home, ".pi")]
    .flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "utf8"))
    .join("\n");
}

describe.each([mainHost])("on the $name host", (host) => {
  test("the ask key finishes a draft, drops a reply that was typed past, and stores no draft", async () => {
    const ws = await workspace(host, { config: { ...NO_COMPLETION, logging: { level: "debug" } } });
    const { provider } = ws;
    provider.next("suggestion", "0.05 write the changelog");
    const pi = await ws.start({ ...TALL });
    await pi.turn("fix the bug");
    await pi.until(() => ws.journal().some(({ event }) => event?.type === "REPLIED"));
    expect(pi.editor().ghost).toBe("");
    await pi.press("down");
    await pi.waitForGhost("write the changelog");

    provider.next("suggestion", { hold: true, text: "0.02 rename the quokka module to marsupial\n0.01 unrelated" });
    pi.type("rename the quokka");
    await pi.waitForTyped("rename the quokka");
    expect(provider.requests("suggestion")).toHaveLength(1);
    await pi.press("ctrl+space", "ctrl+space");
    const asked = await provider.waitFor("suggestion", 2);
    expect(asked.prompt).toContain("rename the quokka");
    pi.type(" mod");
    await pi.waitForTyped("rename the quokka mod");
    asked.release();
    await pi.waitForGhost("ule to marsupial");
    await pi.press("right");
    await pi.waitForTyped("rename the quokka module to marsupial");

    provider.next("suggestion", { hold: true, text: "0.9 rename the quokka module to marsupial everywhere" });
    await pi.press("ctrl+space");
    const late = await provider.waitFor("suggestion", 3);
    pi.type(" but");
    await pi.waitForTyped("rename the quokka module to marsupial but");
    late.release();
    await pi.until(() => askStates(ws).at(-1) === "idle");
    expect(pi.editor().ghost).toBe("");

    provider.next("suggestion", { status: 429 });
    await pi.press("ctrl+space");
    await pi.waitFor("rate limit");
    await pi.press("ctrl+u");
    const status = await command(pi, "/suggester status all", "Asks taken");
    expect(status).toMatch(/Suggestions 1 call.* Asks 3 calls.* Asks taken 1 of 1 shown/);
    await pi.quit();
    expect(provider.requests("suggestion")).toHaveLength(4);
    expect(allStoredText(ws)).not.toMatch(/quokka|marsupial/);
  });

  test("asks by itself for a first prompt and while typing, and only when the user's config says so", async () => {
    const suggestion = { askWhileTyping: true, onSessionStart: true };
    const ws = await workspace(host, { config: NO_COMPLETION });
    const { provider } = ws;
    ws.write(".pi/suggester/config.json", { suggestion });
    const cloned = await ws.start();
    await cloned.waitFor("/suggester trust");
    await typeKeys(cloned, "now add a test for");
    await cloned.press("ctrl+u");
    await cloned.turn("fix the failing test");
    await cloned.waitForGhost("run the tests");
    expect(provider.requests("suggestion")).toHaveLength(1);
    await cloned.quit();

    ws.writeHome(".pi/suggester/config.json", { suggestion, reseed: { enabled: false } });
    provider.next("suggestion", "0.7 carry on with the failing test", "0.7 now add a test for neap tides");
    const pi = await ws.start();
    await pi.waitForGhost("carry on with the failing test");
    expect(provider.requests("suggestion")[1].prompt).toMatch(/<last_session[\s\S]*fix the failing test/);
    await typeKeys(pi, "now add a ");
    await pi.waitFor("now add a test for neap tides");
    await typeKeys(pi, "benchmark for the whole thing ");
    expect((await provider.waitFor("suggestion", 4)).prompt).toMatch(/now add a benchmark[\w ]*$/);
  });
});
