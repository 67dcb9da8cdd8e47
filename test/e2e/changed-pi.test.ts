import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { README } from "../seed/samples.ts";
import { adapterHosts, CHECKOUT, casesFor, workspace } from "../support/index.ts";
import { command, settledTurn, TALL, typeKeys } from "./helpers.ts";

const MASK = 'const mask = (value) => JSON.parse(JSON.stringify(value).replaceAll("Jane Roe", "PERSON"));';
const HOOKS = {
  emitContext: 'pi.on("context", ({ messages }) => ({ messages: mask(messages) }))',
  emitBeforeProviderRequest: 'pi.on("before_provider_request", ({ payload }) => mask(payload))',
};
const masker = (ws, method) => ws.extension(`export default (pi) => { ${MASK} ${HOOKS[method]}; };`);

/** pi's own runners go on calling the method, but no longer through the class. */
const bypass = (ws, method, isKept) =>
  ws.extension(`
    import { ExtensionRunner } from "@mariozechner/pi-coding-agent";
    export default () => {
      const { prototype } = ExtensionRunner;
      const { bindCore, ${method}: moved } = prototype;
      prototype.bindCore = function (...args) { this.${method} = moved; return bindCore.apply(this, args); };
      if (!${isKept}) delete prototype.${method};
    };`);

/** pi's TUI still knows its focus, but under a name that we do not know. */
const HIDDEN_FOCUS = `
  export default (pi) => pi.on("session_start", (_, { ui }) => ui.setWidget("hide", (reference) => {
    // Newer hosts give extensions a proxy.
    reference.itself = function () { return this; };
    const tui = reference.itself();
    let focused = tui.focusedComponent;
    const isOurs = () => new Error().stack.split("\\n").slice(1, 6).some((line) => line.includes("focusOf"));
    Object.defineProperty(tui, "focusedComponent", {
      get: () => (isOurs() ? undefined : focused),
      set: (value) => { focused = value; },
    });
    return { render: () => [], invalidate() {} };
  }));`;

/** Ends pi as soon as the reply is in the session's file. */
const KILLER = 'export default (pi) => pi.on("agent_end", () => process.kill(process.pid, "SIGKILL"));';

const count = (pi, text) => pi.text({ scrollback: true }).replace(/\s+/g, " ").split(text).length - 1;

describe.each(adapterHosts)("on a $name host that has changed", (host) => {
  test.each(
    casesFor(host, [
      ["emitContext", false],
      ["emitContext", true],
      ["emitBeforeProviderRequest", true],
    ]),
  )("with %s out of reach (its name kept: %s), a hidden name is not sent", async (method, isKept) => {
    const ws = await workspace(host);
    const later = masker(ws, method);
    let pi = await ws.start({ ...TALL, extensions: [bypass(ws, method, isKept), CHECKOUT, later] });
    for (const _ of [1, 2]) await settledTurn(ws, pi, "write to Jane Roe");
    await pi.press("ctrl+space");
    await pi.waitFor("not with this pi");
    expect(count(pi, "does not show what other extensions mask")).toBe(1);
    const report = await command(pi, "/suggester doctor", "Own errors");
    expect(report).toContain(`Other extensions PROBLEM: pi's requests do not pass through ExtensionRunner.${method}`);
    await pi.quit();
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent"]);

    // A later pi that we can watch quotes nothing of what went unwatched, until it has seen it sent.
    pi = await ws.start({ ...TALL, extensions: [CHECKOUT, later], args: ["-c"] });
    await command(pi, "/suggester doctor", "Other extensions not known");
    await pi.press("ctrl+space");
    expect((await ws.provider.waitFor("suggestion")).raw).not.toContain("write to");
    await pi.turn("go on");
    expect((await ws.provider.waitFor("suggestion", 2)).raw).toContain("write to");
    expect(ws.provider.log.filter(({ raw }) => raw.includes("Jane"))).toEqual([]);
  });

  test("with no editor to be found, nothing is requested, and one notice says so", async () => {
    const config = { suggestion: { onSessionStart: true } };
    const ws = await workspace(host, { config, files: { "README.md": README }, seeding: true });
    const pi = await ws.start({ ...TALL, extensions: [ws.extension(HIDDEN_FOCUS), CHECKOUT] });
    for (const prompt of ["hello", "go on"]) await settledTurn(ws, pi, prompt);
    await pi.waitFor("no editor was found");
    expect(count(pi, "no editor was found")).toBe(1);
    expect(await command(pi, "/suggester doctor", "Own errors")).toContain("Editor PROBLEM: pi's editor was not found");
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent"]);
  });
});

describe.each(adapterHosts)("beside an extension that masks, on the $name host", (host) => {
  test.each(
    casesFor(host, [
      ["as it is", {}],
      ["with its requests out of reach", { isBypassed: true }],
      ["while our list cannot be written", { isBlocked: true }],
    ]),
  )("a masked prompt is never quoted, though pi is killed at its reply, %s", async (_, { isBypassed, isBlocked }) => {
    const ws = await workspace(host);
    const killed = await ws.start({
      ...TALL,
      extensions: [
        ...(isBypassed ? [bypass(ws, "emitContext", true)] : []),
        CHECKOUT,
        masker(ws, "emitContext"),
        ws.extension(KILLER),
      ],
    });
    await command(killed, "/suggester", "Today");
    const list = join(ws.home, ".pi/suggester/withheld.ndjson");
    if (isBlocked) mkdirSync(list, { recursive: true });
    await killed.submit("write to Jane Roe");
    await killed.until(() => killed.exit);
    expect(ws.read(ws.sessionFiles()[0])).toContain("Done.");
    if (isBlocked) rmdirSync(list);

    // A new session, which is told how the last one ended, and then the same one.
    for (const [earlier, args] of [[], ["-c"]].entries()) {
      const pi = await ws.start({ ...TALL, args });
      await command(pi, "/suggester", "Today");
      await pi.press("ctrl+space");
      expect((await ws.provider.waitFor("suggestion", earlier + 1)).raw).not.toContain("write to");
      await pi.quit();
    }
  });

  test("a session that was never watched is quoted without its names, and doctor tells what it has seen", async () => {
    const ws = await workspace(host, {
      config: { suggestion: { askWhileTyping: true } },
      files: { "p.csv": "Jane Roe" },
    });
    const file = ws.writeSession([["write to Jane Roe about parseTides", "I wrote about parseTides."]]);
    const pi = await ws.start({
      ...TALL,
      extensions: [CHECKOUT, masker(ws, "emitContext")],
      args: ["--session", file],
    });
    await command(pi, "/suggester doctor", "Other extensions not known");
    await pi.press("ctrl+space");
    await pi.waitForGhost("run the tests");
    expect(ws.provider.requests("suggestion")[0].raw).toContain("write to … … about parseTides");

    await settledTurn(ws, pi, "go on");
    await command(pi, "/suggester doctor", "their hooks changed pi's last request");
    await typeKeys(pi, "now call the other one ");
    await pi.press("ctrl+u");
    await pi.submit("!cat p.csv; exit 3");
    await pi.waitFor(/exit 3\)/);
    await pi.waitForGhost("fix");
    await pi.press("ctrl+space");
    expect((await ws.provider.waitFor("suggestion", 3)).raw).not.toContain("p.csv");
    expect(ws.provider.log.filter(({ raw }) => /Jane|now call/.test(raw))).toEqual([]);
  });
});
