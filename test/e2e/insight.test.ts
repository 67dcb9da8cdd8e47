import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { countTyping, keystrokes, sumCounts } from "../../src/insight/eval/typing.ts";
import { textBelow } from "../history/sandbox.ts";
import { ndjson } from "../insight/setup.ts";
import { rowsOf, seeded, simulate } from "../insight/simulate.ts";
import { call, README, submit } from "../seed/samples.ts";
import { mainHost, workspace } from "../support/index.ts";

const RATINGS = ".pi/suggester/ab-results.ndjson";

async function closePager(pi) {
  pi.type("q");
  await pi.until(() => !pi.text().includes("q closes"), "the pager to close");
}

describe.each([mainHost])("on the $name host", (host) => {
  test("seed-trace opens on an earlier session's run, and steps through it", async () => {
    const ws = await workspace(host, { files: { "README.md": README, ".env": "TOKEN=CANARY" } });
    const reads = [call("read", { path: "README.md" }), call("read", { path: ".env" })];
    ws.provider.next("seeder", { toolCalls: reads }, { toolCalls: [submit()] });
    const first = await ws.start();
    await first.submit("/suggester seed-trace");
    await first.waitFor("No seeder run is recorded");
    await first.submit("/suggester reseed");
    await first.waitFor("wrote the project's seed");
    await first.quit();

    const pi = await ws.start({ cols: 80, rows: 24 });
    await pi.submit("/suggester seed-trace many");
    await pi.waitFor("Usage: /suggester seed-trace [limit]");
    await pi.submit("/suggester seed-trace");
    await pi.waitFor("q closes");
    for (const expected of [
      "Replay agrees with 2 transitions",
      /Run of .*: seeded\n3 tool calls, 1 refused; 2 calls, \$[\d.]+, [\d,]+ tokens in/,
      /\d\d:\d\d:\d\d reseed TRIGGERED idle → busy.running: reasons manual/,
      "read .env (refused: may hold secrets)",
      /: none → \S+/,
    ]) {
      expect(pi.text()).toMatch(expected);
    }
    await pi.press("right");
    await pi.waitFor(/Step 1 of [\s\S]*TRIGGERED.*\n +state: busy.running\n +job started: run/);
    await pi.press("right", "right");
    await pi.waitFor(/read README.md.*\n.*\n +arguments: \{"path":"README.md"\}\n +result/);
    expect(pi.text()).toContain(README.split("\n")[0]);
    await pi.press(...Array(8).fill("right"));
    await pi.waitFor(/SUCCEEDED.*\n +state: idle\n +job finished/);
    pi.resize(20);
    await pi.press("left");
    await pi.waitFor("outcome");
    pi.type("l");
    await pi.waitFor("Replay agrees");
    expect(pi.output).not.toContain("CANARY");
    await closePager(pi);
    expect(ws.provider.log).toHaveLength(2);
  });

  test("trace and report show this session's acceptance, fallback and error", async () => {
    const config = { suggestion: { strategy: "transcript-cache" } };
    const ws = await workspace(host, { config });
    ws.provider.next("suggestion", "0.8 commit it", { toolCalls: [call("ls")] }, { status: 429 });
    const pi = await ws.start({ cols: 160, rows: 70 });
    await pi.turn("fix the bug");
    await pi.waitForGhost("commit it");
    await pi.press("right");
    await pi.during("agent_end", () => pi.press("enter"));
    const failed = await pi.until(() => ws.journal().find(({ event }) => event?.failure === "rate_limit"));

    await pi.submit("/suggester trace suggestion");
    await pi.waitFor("fell back (tool_call): the model answered with a tool call");
    expect(pi.text()).toContain(`rate_limit, detail ${failed.event.detail.slice(0, 20)}`);
    expect(pi.text()).toMatch(/Replay agrees[\s\S]*"commit it" \(0.8\)[\s\S]*accepted_exact/);
    await closePager(pi);
    await pi.submit("/suggester trace");
    await pi.waitFor(/readiness +STARTED/);
    await closePager(pi);

    await pi.submit("/suggester report");
    await pi.waitFor("2 turns asked for the transcript, of which 1 fell back");
    expect(pi.text()).toMatch(/Better quality +too little data/);
    expect(pi.text()).toMatch(
      /1 turn: the model answered with a tool call[\s\S]*transcript +fell back[\s\S]*Matched +100%/,
    );

    // Rotated parts are read too.
    if (pi.text().includes("q closes")) await closePager(pi);
    const rotated = ndjson(rowsOf(simulate(seeded(1), { turns: 500 })));
    ws.write(".pi/suggester/runs.1790000000000-0a1b2c3d.ndjson", rotated);
    await pi.submit("/suggester report");
    await pi.waitFor(/\d{3} turns asked for the transcript/);
  });

  test("why explains a ghost and a silence, as text, and stores none of it", async () => {
    const ws = await workspace(host);
    const reply = "0.7 commit it\n0.2 rm -rf build\nReasoning: \x1b]0;walrus\x07\x1b[31mred";
    ws.provider.next("suggestion", reply, "0.05 try again");
    const pi = await ws.start({ cols: 80, rows: 24 });
    await pi.submit("/suggester why");
    await pi.waitFor("Nothing to explain yet");
    await pi.turn("fix the bug");
    await pi.waitForGhost("commit it");
    await pi.turn("no, the other bug");
    await pi.until(() => ws.journal().filter(({ event }) => event?.type === "REPLIED").length === 2);
    await pi.submit("/suggester why");
    await pi.waitFor(/Outcome +no suggestion: .*too unlikely[\s\S]*0.05 +try again\n +held back/);
    await closePager(pi);

    await pi.submit("/suggester why 2");
    await pi.waitFor(/Outcome +suggested "commit it"\nTrigger +the agent finished a turn/);
    expect(pi.text()).toMatch(/0.70 +commit it\n +shown[\s\S]*0.20 +rm -rf build\n +dropped: risky/);
    pi.resize(2000, 150);
    await pi.waitFor("Message");
    const [{ body }] = ws.provider.requests("suggestion");
    const sent = body.messages.map(({ content }) => content[0]?.text ?? content).join("\n");
    for (const line of sent.split("\n")) expect(pi.text()).toContain(`│ ${line}`.trimEnd());
    expect(pi.text()).toMatch(/local\/m, thinking off[\s\S]*instructions \d+[\s\S]*␛\]0;walrus␛\[31mred/);
    expect(pi.output).not.toContain("\x1b]0;walrus");
    expect(JSON.stringify(ws.journal())).not.toContain("walrus");
  });

  test("status and report count the keys saved as the evaluation does", async () => {
    const ws = await workspace(host, { config: { completion: { enabled: false } } });
    const candidates = ["run the tests and commit", "explain the last failure"];
    const prompts = ["fix it", "run the linter", "explain the last failure"];
    ws.provider.always("suggestion", candidates.map((text) => `0.4 ${text}`).join("\n"));
    const pi = await ws.start({ rows: 60 });
    // Keys are counted once the extension has loaded.
    await pi.submit("/suggester status");
    await pi.waitFor("Nothing saved yet. Spent $0.00");
    const counted = [];
    for (const prompt of prompts) {
      const offered = counted.length > 0 ? candidates : [];
      for (const { draft, ghost, action, text } of keystrokes(prompt, () => undefined, offered)) {
        await pi.waitForGhost(ghost ? new RegExp(`^ ?${ghost.trim()}`) : "");
        // Slower than a held key, which accepts only once.
        if (action !== "type") await pi.settle(200);
        pi.type({ type: text, accept: "\x1b[C", acceptWord: "\x1b[1;3C" }[action]);
        await pi.waitForTyped(draft + text);
      }
      await pi.during("agent_end", () => pi.press("enter"));
      counted.push(countTyping(prompt, () => undefined, offered));
    }
    const { characters, keys } = sumCounts(counted);
    expect(characters - keys).toBeGreaterThan(20);
    const line = ` s and ${characters - keys} keys (${Math.round(100 * (1 - keys / characters))}% of your prompts, pastes not counted)`;
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await pi.submit("/suggester status");
    await pi.waitFor(line);
    await pi.submit("/suggester report");
    await pi.waitFor("3 prompts on 1 day");
    expect(pi.text().split("Suggester report")[1]).toContain(line);
    expect(pi.text()).not.toMatch(/Variants|whole conversation/);
  });

  test("ab rates blind, says who fell back, can be cancelled, and obeys the off switch", async () => {
    const ws = await workspace(host, { config: { suggestion: { transcriptMaxMessages: 1 } } });
    const { provider } = ws;
    const variants = { default: {}, terse: { maxSuggestionChars: 60 }, whole: { strategy: "transcript-cache" } };
    ws.write(".pi/suggester/variants.json", { activeVariant: "default", variants });
    const pi = await ws.start({ cols: 200 });
    await pi.submit("/suggester ab test default terse");
    await pi.waitFor("There is no finished turn");
    await pi.submit("/suggester ab test default nope");
    await pi.waitFor("There is no variant nope");
    await pi.submit("/suggester ab test default whole");
    await pi.waitFor("Variant whole has values that are held back");
    await pi.submit("/suggester trust");
    await pi.waitFor("Yes, allow them");
    await pi.press("down", "enter");
    await pi.waitFor("Confirmed.");
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");

    provider.next("suggestion", { hold: true });
    await pi.submit("/suggester ab test default terse");
    const held = await provider.waitFor("suggestion", 2);
    await pi.waitFor("Esc cancels");
    await pi.press("escape");
    await pi.waitFor("A/B test cancelled");
    await pi.until(() => held.aborted);
    expect([provider.requests("suggestion").length, existsSync(join(ws.project, RATINGS))]).toEqual([2, false]);

    // Until each order has come up. Forty rounds of one order would come once in 500 billion runs.
    const places = new Set();
    let rounds = 0;
    while (places.size < 2 && rounds++ < 40) {
      provider.next("suggestion", `0.8 commit round ${rounds}`, "0.8 explain it");
      await pi.submit("/suggester ab test default terse");
      const [, place] = await pi.waitFor(new RegExp(`([12]): commit round ${rounds}\\b`));
      expect(pi.text().split("Which is the better")[1]).not.toMatch(/default|terse/);
      places.add(place);
      await pi.press(...(place === "2" ? ["down", "enter"] : ["enter"]));
      await pi.waitFor(`Stored: you preferred default. default said "commit round ${rounds}"`);
    }
    expect(places.size).toBe(2);
    expect(JSON.parse(ws.read(RATINGS).split("\n")[0])).toEqual({
      v: 1,
      at: expect.stringMatching(/^\d{4}-.*Z$/),
      session: expect.any(String),
      turnId: expect.any(String),
      variantA: "default",
      variantB: "terse",
      suggestionA: "",
      suggestionB: "",
      winner: "A",
    });
    expect(textBelow(join(ws.home, ".pi/suggester/texts"))).toContain('["commit round 1","explain it"]');

    await pi.submit("/suggester ab test terse whole");
    await pi.waitFor("Both are bad");
    expect(pi.text()).not.toContain("fell back");
    await pi.press("enter");
    await pi.waitFor(/whole said "run the tests", after it fell back to compact/);
    await pi.submit("/suggester ab stats");
    await pi.waitFor(`default ${rounds}, terse 0, tie 0, both bad 0`);
    expect(pi.text()).toContain("1 set apart, as a variant fell back");

    const requests = provider.requests("suggestion").length;
    const booked = () => ws.journal().filter(({ topic }) => topic === "usage").length;
    await pi.until(() => booked() === requests, "each request's usage to be booked");
    await pi.submit("/suggester config set user budget.sessionUsd 0.000001");
    await pi.waitFor(/budget.sessionUsd.*0.000001/);
    await pi.submit("/suggester ab test default terse");
    await pi.waitFor("may make no request: this session's budget is spent");
    await pi.submit("/suggester off");
    await pi.waitFor("The suggester is off");
    await pi.submit("/suggester ab test default terse");
    await pi.waitFor("may make no request: switched off");
    expect(provider.requests("suggestion")).toHaveLength(requests);
  });
});
