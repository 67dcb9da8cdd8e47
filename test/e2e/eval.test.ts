import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { COURSE_CHECK } from "../../src/suggestion/request.ts";
import { CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { sessionFile } from "../support/session-file.ts";

const textOf = ({ content }) => (typeof content === "string" ? content : content.map(({ text }) => text).join(""));
const sentBy = ({ body }) => ({ system: textOf(body.messages[0]), user: textOf(body.messages[1]) });
const SEED_SAMPLE = join(CHECKOUT, "fixtures", "formats", "seed.json");
const habit = ["commit it", "The change is ready. Shall I commit?"];

describe.each([mainHost])("evaluation on the $name host", (host) => {
  test("the exported requests are those that pi sent", async () => {
    const ws = await workspace(host);
    const rare = ["commit the zebrafish atlas", habit[1]];
    for (const days of [1, 2, 3]) ws.writeSession([habit, rare], { at: Date.now() - days * 86_400_000 });
    ws.provider.always("suggestion", "no suggestion");
    const read = { name: "read", arguments: { path: "README.md" } };
    const write = { name: "write", arguments: { path: "notes.md", content: "hello" } };
    const failing = { name: "bash", arguments: { command: "echo broken; exit 1" } };
    ws.provider.next("agent", { toolCalls: [read, read, read, write, failing] }, habit[1], "Committed.");
    const pi = await ws.start();
    await pi.type("commit the zebr");
    await pi.until(async () => {
      await pi.press("left", "right");
      await pi.settle();
      return pi.text().includes("zebrafish");
    }, "the history to load");
    await pi.press("ctrl+u");
    for (const [n, prompt] of ["write the notes", "yes please", "thanks"].entries()) {
      await pi.turn(prompt);
      await pi.until(() => ws.provider.requests("suggestion").length > n, "the request");
    }
    await pi.quit();

    const bin = join(CHECKOUT, "src", "cli", "bin.mjs");
    execFileSync(process.execPath, [bin, "eval", "--requests", "out"], {
      cwd: ws.project,
      env: ws.env(),
      stdio: "pipe",
    });
    const exported = ws.read("out").trim().split("\n").map(JSON.parse);
    // A session file records neither the repository's state nor the new host's own slash commands.
    const sent = ws.provider
      .requests("suggestion")
      .slice(0, 2)
      .map(sentBy)
      .map(({ system, user }) => ({ system, user: user.replace(/<(commands|repository) .*?<\/\1>\n\n/gs, "") }));
    for (const part of ["<habits", "<precedents", "<tools", COURSE_CHECK]) expect(sent[0].user).toContain(part);
    expect(exported.map(({ system, user }) => ({ system, user }))).toEqual(expect.arrayContaining(sent));
  });

  test("/suggester eval asks first, sends this project only, and stops when it should", async () => {
    const ws = await workspace(host);
    const file = ws.writeSession(Array(6).fill(habit));
    const model = { api: "openai-completions", provider: "local", id: "m" };
    const foreign = sessionFile(Array(3).fill(["open the file", habit[1]]), { cwd: ws.root, model, at: 1000 });
    ws.write(join(dirname(file), "foreign.jsonl"), foreign);
    const requests = () => ws.provider.requests("suggestion");
    const pi = await ws.start({ cols: 120, rows: 50 });
    const evaluate = async (args, ...keys) => {
      await pi.submit(`/suggester eval ${args}`);
      await pi.waitFor(/Estimated cost: \$0\.0\d+/);
      await pi.press(...keys);
    };

    await pi.submit("/suggester eval many");
    await pi.waitFor("a whole number from 1 to 1000");
    await pi.submit("/suggester eval compare");
    await pi.waitFor("this project has no seed yet");
    await evaluate("9", "down", "enter");
    await pi.waitFor("Nothing was sent");
    expect(ws.provider.log).toEqual([]);

    ws.provider.always("suggestion", "0.6 commit it");
    await evaluate("9", "enter");
    await pi.waitFor("Turns answered: 5. With a suggestion: 5. Exact matches: 5.");
    expect(requests()).toHaveLength(5);
    expect(JSON.stringify(requests().map(sentBy))).not.toContain("open the file");
    await pi.until(() => ws.journal().filter(({ topic }) => topic === "usage").length === 5, "the usage");

    ws.provider.next("suggestion", "0.6 commit it", { fault: "hang" });
    await evaluate("4", "enter");
    await pi.waitFor("Asking about turn 2 of 4");
    await pi.until(() => requests().length === 7, "the second request");
    await pi.press("escape");
    await pi.waitFor("Stopped after 1 of 4 turns: cancelled");
    await pi.until(() => requests()[6].aborted, "the request to be aborted");

    ws.provider.always("suggestion", { status: 500 });
    await evaluate("5", "enter");
    await pi.waitFor("Stopped after 0 of 5 turns: the provider's requests fail");
    expect(requests()).toHaveLength(10);

    ws.provider.always("suggestion", { text: "0.6 commit it", usage: { input: 1_000_000, output: 10 } });
    await evaluate("3", "enter");
    await pi.waitFor("Stopped after 1 of 3 turns: this session's budget is spent");
    await pi.submit("/suggester eval 2");
    await pi.waitFor("Cannot evaluate: this session's budget");
    expect(requests()).toHaveLength(11);
  });

  test("/suggester eval compares with and without the seed, by a judge's labels", async () => {
    const ws = await workspace(host);
    ws.writeSession(Array(5).fill(habit));
    ws.write(join(ws.state, "seed.json"), readFileSync(SEED_SAMPLE, "utf8"));
    const hasSeed = (request) => request.prompt.includes("<project");
    ws.provider.next("suggestion", "0.6 explain it");
    ws.provider.always("suggestion", (request) => (hasSeed(request) ? "0.6 please commit" : "0.6 explain it"));
    ws.provider.always("agent", ({ prompt }) => (JSON.parse(prompt).suggestion === "please commit" ? "Yes." : "no"));
    const pi = await ws.start({ cols: 120, rows: 70 });
    await pi.submit("/suggester eval compare 9 judge");
    await pi.waitFor("4, in up to 16 requests");
    await pi.press("enter");
    await pi.waitFor("What the seed adds to the turns served: 75 points (95% interval -");
    await pi.waitFor(/With the seed[\s\S]*Turns served: 3 \(75.0%\)[\s\S]*Without a seed[\s\S]*Turns served: 0 /);
    expect(ws.provider.requests("suggestion").map(hasSeed)).toEqual(Array(4).fill([true, false]).flat());
    expect(ws.provider.log).toHaveLength(16);
  });
});
