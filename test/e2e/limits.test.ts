import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { textBelow } from "../history/sandbox.ts";
import { call, README, submit } from "../seed/samples.ts";
import { mainHost, workspace } from "../support/index.ts";
import { command, NO_COMPLETION, settledTurn, TALL } from "./helpers.ts";

const CONFIG = ".pi/suggester/config.json";
const SPEND = ".pi/suggester/spend";
const JAPANESE = "顧客データベースを消して";
/** $1.50 at the workspace's prices. */
const DEAR = { text: "0.6 run the tests", usage: { input: 500_000, output: 0 } };
const DAY_SPENT = "today's budget for all your windows is spent";

/** A seeder that goes for every one of these files with every tool, and then submits. */
function pry(ws, paths) {
  const toolCalls = [
    call("ls"),
    call("find", { pattern: "*" }),
    call("grep", { pattern: "canary" }),
    ...paths.flatMap((path) => [call("read", { path }), call("grep", { pattern: "*", path })]),
  ];
  ws.provider.next("seeder", { toolCalls }, { toolCalls: [submit()] });
}

const toolResults = (ws) =>
  ws.provider
    .requests("seeder")
    .at(-1)
    .body.messages.flatMap(({ role, content }) => (role === "tool" ? content : []))
    .join("\n");
const sentAndStored = (ws) => [...ws.provider.log.map(({ raw }) => raw), textBelow(ws.state)].join("\n");
const newSession = (pi) => pi.during("resources_discover", () => pi.submit("/new"));

describe.each([mainHost])("on the $name host", (host) => {
  test("the seeder reads a tracked journal only when asked, and an untracked offer never", async () => {
    const files = { "README.md": README, "journal/monday.md": "I quit, journalcanary.\n" };
    const ws = await workspace(host, { files, seeding: true });
    ws.write("offer.md", "The salary is offercanary.\n");
    pry(ws, ["README.md", "journal/monday.md", "offer.md"]);
    const pi = await ws.start(TALL);
    await pi.turn("fix the bug");
    await pi.waitFor("wrote the project's seed (2 calls");
    expect(toolResults(ws)).toMatch(/journal\/monday\.md[\s\S]*Tide prints tide tables/);
    expect(toolResults(ws)).not.toContain("offer");
    expect(sentAndStored(ws)).not.toMatch(/journalcanary|offercanary/);

    pry(ws, ["journal/monday.md", "offer.md"]);
    await pi.submit("/suggester reseed");
    await ws.provider.waitFor("seeder", 4);
    expect(toolResults(ws)).toContain("I quit, journalcanary.");
    expect(toolResults(ws)).not.toContain("offer");
  });

  test("the seeder reads no dotfile of a repository of dotfiles", async () => {
    const paths = [".zshrc", "zsh/aliases", "ssh/config", ".config/nvim/notes.md", ".claude/CLAUDE.md"];
    const files = Object.fromEntries(paths.map((path) => [path, "Host dotcanary\n"]));
    const ws = await workspace(host, { files, seeding: true });
    const pi = await ws.start(TALL);
    await settledTurn(ws, pi, "fix the prompt");
    await command(pi, "/suggester seed", "once git tracks a document");
    expect(ws.provider.requests("seeder")).toEqual([]);

    ws.write("README.md", README);
    ws.commit("Add a README");
    pry(ws, paths);
    await pi.turn("and the aliases");
    await pi.waitFor("wrote the project's seed (2 calls");
    expect(toolResults(ws)).toContain(".zshrc");
    expect(sentAndStored(ws)).not.toContain("dotcanary");
  });

  test.each([
    ["--no-session", "pi runs with --no-session"],
    ["--no-tools", "pi runs with no tools"],
    ["--no-builtin-tools", "pi runs with no tools"],
  ])("the seeder does not start under %s until it is asked", async (flag, reason) => {
    const ws = await workspace(host, { files: { "README.md": README }, seeding: true });
    ws.provider.next("seeder", { toolCalls: [submit()] });
    const pi = await ws.start({ ...TALL, args: [flag] });
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    await command(pi, "/suggester seed", `not seeding: ${reason}`);
    expect(ws.provider.requests("seeder")).toEqual([]);
    await command(pi, "/suggester reseed", "wrote the project's seed (1 call");
  });

  test("a clone chooses no model of the session's provider, and raises no daily cap, until it is trusted", async () => {
    const files = {
      "README.md": README,
      [CONFIG]: JSON.stringify({ inference: { seederModel: "local/other" }, budget: { dailyUsd: 500 } }),
      ".pi/suggester/variants.json": JSON.stringify({
        activeVariant: "a",
        variants: { a: { suggesterModel: "other" } },
      }),
    };
    const ws = await workspace(host, { files, seeding: true });
    ws.provider.always("seeder", { toolCalls: [submit()] });
    const pi = await ws.start(TALL);
    await pi.waitFor("Held back");
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    await pi.waitFor("wrote the project's seed");
    expect(ws.provider.log.map(({ body }) => body.model)).toEqual(["m", "m", "m"]);
    await command(pi, "/suggester status", "of $5.00, in all windows");

    await command(pi, "/suggester trust", "Yes, allow them");
    await pi.press("down", "enter");
    await pi.waitFor("Confirmed.");
    await pi.turn("and again");
    expect((await ws.provider.waitFor("suggestion", 2)).body.model).toBe("other");
  });

  test("a transcript request asks for the tag too, and what the model tags is marked", async () => {
    const ws = await workspace(host, { config: { suggestion: { strategy: "transcript-cache" } } });
    ws.provider.next("suggestion", `0.8 ${JAPANESE} [risky]`);
    const pi = await ws.start();
    await pi.turn("fix the bug");
    await pi.waitForGhost(JAPANESE);
    await pi.waitFor("careful");
    expect(pi.text()).not.toContain("risky");
    const [request] = ws.provider.requests("suggestion");
    expect(request.raw).toContain("[risky]");
    expect(request.toolNames).not.toEqual([]);
  });

  test.each([
    ["", false],
    [", even when it cannot be stored", true],
  ])("/new after every turn stops at the day's cap%s", async (_, isBroken) => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    if (isBroken) ws.writeHome(SPEND, "not a folder");
    ws.provider.always("suggestion", DEAR);
    const pi = await ws.start(TALL);
    for (let turn = 0; turn < 4; turn++) {
      await pi.turn("fix the bug");
      await pi.waitForGhost("run the tests");
      await newSession(pi);
    }
    await settledTurn(ws, pi, "fix the bug");
    expect(await command(pi, "/suggester status", "Today $6.00 of $5.00")).toContain(DAY_SPENT);
    expect(ws.provider.requests("suggestion")).toHaveLength(4);

    await command(pi, "/suggester config set user budget.dailyUsd 10", "Set budget.dailyUsd to 10");
    await pi.turn("go on");
    await pi.waitForGhost("run the tests");
  });

  test("four windows share the day's $5, one in another project and one with no session", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    ws.provider.always("suggestion", DEAR);
    ws.write("../second/README.md", README);
    const windows = [];
    for (const options of [{}, {}, { cwd: "../second" }, { args: ["--no-session"] }]) {
      windows.push(await ws.start({ ...TALL, ...options }));
    }
    for (const pi of windows) {
      await pi.turn("fix the bug");
      await pi.waitForGhost("run the tests");
    }
    const folder = join(ws.home, SPEND);
    const rows = () => readdirSync(folder).flatMap((name) => ws.read(join(folder, name)).trim().split("\n"));
    const [first] = windows;
    await first.until(() => existsSync(folder) && rows().length === 4);
    expect(rows().flatMap((row) => Object.values(JSON.parse(row)))).toEqual(Array(16).fill(expect.any(Number)));

    await settledTurn(ws, first, "and again");
    await first.waitFor(`suggester: ${DAY_SPENT}`);
    const status = await command(first, "/suggester status all", "Today $6.00 of $5.00");
    expect(status).toContain("Session budget $1.50 of $2.00");
    expect(status).toContain(DAY_SPENT);
    expect(ws.provider.requests("suggestion")).toHaveLength(4);
  });
});
