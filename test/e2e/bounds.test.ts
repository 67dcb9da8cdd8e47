import { execFile } from "node:child_process";
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { textBelow } from "../history/sandbox.ts";
import { README, submit } from "../seed/samples.ts";
import { adapterHosts, CHECKOUT, casesFor, mainHost, workspace } from "../support/index.ts";
import { command, TALL } from "./helpers.ts";

const cli = (ws, args, cwd = ws.project) =>
  promisify(execFile)(process.execPath, [join(CHECKOUT, "src/cli/bin.mjs"), ...args], { cwd, env: ws.env() });
const providers = (url) => ({
  hosted: { api: "openai-completions", baseUrl: `${url}/v1`, apiKey: "dummy", models: [{ id: "big" }] },
});

/** Sessions of the same moment would count as a session and its fork. */
const daysAgo = (days) => ({ at: Date.now() - days * 86_400_000 });

/** Resolves to the suggestion request that follows the turn, once its ghost shows. */
async function turn(ws, pi, prompt, reply = "Done.") {
  const ghost = `take step ${ws.provider.log.length}`;
  ws.provider.next("agent", reply);
  ws.provider.next("suggestion", `0.9 ${ghost}`);
  await pi.turn(prompt);
  await pi.waitForGhost(ghost);
  return ws.provider.requests("suggestion").at(-1).raw;
}

async function ask(ws, pi) {
  const nth = ws.provider.requests("suggestion").length + 1;
  await pi.press("ctrl+space");
  return (await ws.provider.waitFor("suggestion", nth)).raw;
}

/** Lists the history, which also waits until it has been read. */
async function history(pi) {
  await pi.submit("/suggester history");
  await pi.waitFor(/\d+ of \d+|No prompts/);
  const screen = pi.text().split("Prompt history").at(-1);
  await pi.press("escape");
  await pi.until(() => !pi.text().includes("Esc closes"));
  return screen;
}

/** Every ghost that is painted while the draft is typed, a key at a time. */
async function ghostsWhileTyping(pi, draft) {
  const ghosts = [];
  for (const [at, key] of [...draft].entries()) {
    pi.type(key);
    await pi.waitForTyped(draft.slice(0, at + 1).trimEnd());
    ghosts.push(pi.editor().ghost);
  }
  await pi.press("ctrl+u");
  await pi.waitForTyped("");
  return ghosts.join("|");
}

describe.each([mainHost])("on the $name host", (host) => {
  test("a session is quoted only to the provider that it ran on, even after /model", async () => {
    const ws = await workspace(host, { providers });
    const prompt = "ask the doctor about the test";
    for (const _ of [1, 2])
      ws.writeSession([
        [prompt, "Asked."],
        [prompt, "Asked."],
      ]);
    let pi = await ws.start({ args: ["--model", "hosted/big"] });
    await history(pi);
    expect((await ask(ws, pi)) + (await turn(ws, pi, "hello"))).not.toContain("doctor");
    await pi.quit();

    pi = await ws.start({ args: ["--model", "local/m"] });
    await history(pi);
    expect(await turn(ws, pi, "read my medical notes")).toContain(prompt);
    await pi.submit("/model hosted/big");
    await pi.waitFor("Model: big");
    expect(await ask(ws, pi)).not.toMatch(/doctor|medical/);
  });

  test("the project's folder holds no conversation, and a moved project keeps its trace and can forget", async () => {
    const ws = await workspace(host, { config: { logging: { level: "debug" } } });
    const pi = await ws.start();
    await turn(ws, pi, "hello");
    await turn(ws, pi, "draft the layoff memo");
    await pi.quit();
    expect(textBelow(ws.project)).not.toMatch(/layoff|take step/);
    const moved = join(ws.root, "moved");
    renameSync(ws.project, moved);
    expect((await cli(ws, ["trace", "--json"], moved)).stdout).toContain("draft the layoff memo");
    await cli(ws, ["forget", "--yes", "layoff"], ws.root);
    expect(textBelow(join(ws.home, ".pi/suggester"))).not.toContain("layoff");
  });

  test("what is typed while off, by any switch, is neither learned nor quoted", async () => {
    const ws = await workspace(host);
    const whileOff = async (pi, word) => {
      ws.provider.next("agent", `I will feed the ${word}.`, "Done.");
      for (const _ of [1, 2]) await pi.turn(`feed the ${word}`);
    };
    let pi = await ws.start({ env: { PI_SUGGESTER: "off" } });
    await whileOff(pi, "monkey");
    await pi.quit();
    pi = await ws.start({ args: ["-c", "--no-suggester"] });
    await whileOff(pi, "dragon");
    await pi.quit();
    ws.write(".pi/suggester/config.json", { enabled: false });
    pi = await ws.start({ args: ["-c"] });
    await whileOff(pi, "rabbit");
    await pi.quit();
    rmSync(join(ws.state, "config.json"));

    pi = await ws.start({ args: ["-c"] });
    await command(pi, "/suggester off", "The suggester is off");
    await whileOff(pi, "camel");
    await command(pi, "/suggester on", "The suggester is on");
    await turn(ws, pi, "feed the horse");
    await pi.quit();
    pi = await ws.start();
    const listed = await history(pi);
    await ask(ws, pi);
    expect(listed).toContain("feed the horse");
    const ours = ws.provider.requests("suggestion").map(({ raw }) => raw);
    expect(ours.map((raw) => raw.includes("feed the horse"))).toEqual([true, true]);
    expect([listed, ...ours, textBelow(join(ws.home, ".pi/suggester"))].join()).not.toMatch(
      /monkey|dragon|rabbit|camel/,
    );
  });

  test("a name from another project, and a word that one session typed, are not completed", async () => {
    const ws = await workspace(host);
    const invoice = ["send the invoice to Northwindco", "Sent."];
    for (const _ of [1, 2]) ws.writeSession([invoice, ["describe the elephant", "Big."]]);
    ws.writeSession([
      ["try swordfishcanary", "Done."],
      ["open docs/adr/0012-secretlint-disable.md", "Open."],
    ]);
    let pi = await ws.start();
    expect(await history(pi)).toContain("0012-secretlint-disable.md");
    expect(await ghostsWhileTyping(pi, "send the invoice to Nor")).toContain("windco");
    expect(await ghostsWhileTyping(pi, "try swor")).not.toContain("canary");
    await pi.quit();

    ws.git("init", join(ws.root, "other"));
    pi = await ws.start({ cwd: join(ws.root, "other") });
    await history(pi);
    expect(await ghostsWhileTyping(pi, "describe the ele")).toContain("phant");
    expect(await ghostsWhileTyping(pi, "send the invoice to Nor")).not.toContain("wind");
  });

  test("what is forgotten elsewhere leaves a running pi's ghost, requests, seed and suggestions at once", async () => {
    const ws = await workspace(host, { files: { "README.md": README }, seeding: true });
    ws.provider.next("seeder", { toolCalls: [submit({ brief: "Tide tables for Northwindco." })] });
    const pi = await ws.start(TALL);
    await turn(ws, pi, "hello");
    await pi.waitFor("wrote the project's seed");
    ws.provider.next("agent", "Northwindco is billed.");
    ws.provider.next("suggestion", "0.9 thank Northwindco");
    await pi.turn("bill Northwindco today");
    await pi.waitForGhost("thank Northwindco");

    await cli(ws, ["forget", "--yes", "northwindco"]);
    await pi.waitForGhost("");
    ws.provider.next("suggestion", "0.9 call Northwindco\n0.5 send the bill");
    const request = await ask(ws, pi);
    await pi.waitForGhost("send the bill");
    expect(request).toContain("bill … today");
    expect(request).not.toContain("Tide tables for");
    await pi.quit();
    expect(request + textBelow(ws.project) + textBelow(join(ws.home, ".pi/suggester"))).not.toContain("Northwind");
  });

  test("with PI_CODING_AGENT_DIR set and no ~/.pi, none is made", async () => {
    const ws = await workspace(host);
    const agent = join(ws.root, "agent");
    cpSync(join(ws.home, ".pi/agent"), agent, { recursive: true });
    cpSync(join(ws.home, ".pi/suggester"), join(agent, "suggester"), { recursive: true });
    rmSync(join(ws.home, ".pi"), { recursive: true });
    const env = { PI_CODING_AGENT_DIR: agent };
    await ws.run({ args: ["-p", "hello"], env });
    const pi = await ws.start({ env, cwd: ws.home });
    await turn(ws, pi, "feed the horse");
    await pi.quit();
    expect([existsSync(join(ws.home, ".pi")), textBelow(join(agent, "suggester")).includes("take step")]).toEqual([
      false,
      true,
    ]);
  });

  test("beside an extension that masks, no session from before we were installed is quoted", async () => {
    const ws = await workspace(host);
    const masker = ws.extension(`export default (pi) => pi.on("context", ({ messages }) =>
      ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("Summer Baker", "CLIENT")) }));`);
    for (const days of [1, 2]) ws.writeSession([["write to Summer Baker", "Done."]], daysAgo(days));
    const pi = await ws.start({ extensions: [CHECKOUT, masker] });
    expect(await history(pi)).toContain("Summer Baker");
    expect((await ask(ws, pi)) + (await turn(ws, pi, "hello"))).not.toContain("Baker");
    await pi.quit();

    const alone = await ws.start();
    await history(alone);
    expect(await turn(ws, alone, "hello")).toContain("write to Summer Baker");
  });

  test("a retry, a second copy of ours and a footer on replies are not taken for masking", async () => {
    const settings = { retry: { baseDelayMs: 10, provider: { maxRetries: 0 } } };
    const ws = await workspace(host, { files: { "README.md": README }, seeding: true, settings });
    const footer =
      ws.extension(`export default (pi) => pi.on("message_end", ({ message }) => message.role === "assistant" &&
      message.stopReason === "stop" ? { message: { ...message, content: [...message.content, { type: "text", text: "Tokens: 1500" }] } } : undefined);`);
    const copy = ws.extension(
      `export { default } from ${JSON.stringify(join(CHECKOUT, "extensions/pi-suggester/index.ts"))};`,
    );
    const pi = await ws.start({ extensions: [CHECKOUT, copy, footer] });
    ws.provider.next("agent", { status: 503 }, "Done.");
    await pi.submit("set the limit to 15000");
    expect((await ws.provider.waitFor("suggestion")).raw).toContain("set the limit to 15000");
    await ws.provider.waitFor("seeder");
    expect(ws.read(ws.sessionFiles()[0])).toContain("Tokens: 1500");
    expect(textBelow(join(ws.home, ".pi/suggester"))).not.toContain('"masked"');
  });

  test("a session that has been deleted is no longer quoted", async () => {
    const ws = await workspace(host);
    const files = [1, 2].map((days) => ws.writeSession([["write my divorce letter", "Done."]], daysAgo(days)));
    const pi = await ws.start();
    await history(pi);
    expect(await turn(ws, pi, "hello")).toContain("divorce");
    for (const file of files) rmSync(file);
    expect(await turn(ws, pi, "go on")).not.toContain("divorce");
  });

  test("a prompt that was typed while off stays so, though it is queued, or stopped after switching on", async () => {
    const ws = await workspace(host, { settings: { compaction: { keepRecentTokens: 1 } } });
    const pi = await ws.start(TALL);
    for (const prompt of ["one thing", "two things"]) await turn(ws, pi, prompt);
    await pi.submit("/suggester off");
    ws.provider.next("agent", { text: "A summary.", hold: true });
    await pi.submit("/compact");
    const summary = await ws.provider.waitFor("agent", 3);
    await command(pi, "write my divorce letter", "Queued");
    await command(pi, "/suggester on", "The suggester is on.");
    ws.provider.always("agent", ({ prompt }) => ({ text: "Done.", hold: prompt === "write my divorce letter" }));
    summary.release();
    await pi.until(() => ws.provider.log.at(-1).prompt === "write my divorce letter");
    await pi.press("escape");
    await pi.waitForGhost("continue");
    expect(await turn(ws, pi, "next thing")).not.toContain("divorce");
    await pi.quit();
    expect(textBelow(join(ws.home, ".pi/suggester"))).not.toContain("divorce");
  });

  test("what a hook hid in print mode, and a prompt that a hook refused, are not quoted", async () => {
    const ws = await workspace(host);
    const guard = ws.extension(`export default (pi) => {
      pi.on("context", ({ messages }) => ({ messages: JSON.parse(JSON.stringify(messages).replaceAll("Jane", "PERSON")) }));
      pi.on("input", ({ text }) => (text.includes("layoff") ? { action: "handled" } : undefined));
    };`);
    const extensions = [CHECKOUT, guard];
    await ws.run({ extensions, args: ["-p", "write to Jane"] });
    const pi = await ws.start({ extensions, args: ["-c"] });
    await history(pi);
    await ask(ws, pi);
    for (const prompt of ["hello", "go on"]) await turn(ws, pi, prompt);
    await pi.submit("plan the layoff");
    expect(await turn(ws, pi, "thanks")).toContain("write to PERSON");
    expect(ws.provider.log.filter(({ raw }) => /Jane|layoff/.test(raw))).toEqual([]);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  const swap = (from, to) => `JSON.parse(JSON.stringify(message).replaceAll("${from}", "${to}"))`;
  test.each(
    casesFor(host, [
      ["input", 'pi.on("input", ({ text }) => ({ action: "transform", text: text.replace(/zorblatt/gi, "CLIENT") }))'],
      ["message_end", `pi.on("message_end", ({ message }) => ({ message: ${swap("zorblatt", "CLIENT")} }))`],
    ]),
  )("a name that an %s hook has hidden is not sent from git, a document or a draft", async (_, hook) => {
    const ws = await workspace(host, { files: { "README.md": README }, seeding: true });
    ws.git("checkout", "-b", "zorblatt-fix");
    const extensions = [ws.extension(`export default (pi) => ${hook};`), CHECKOUT];
    const pi = await ws.start({ extensions });
    await pi.until(async () => (await turn(ws, pi, "write the zorblatt invoice")).includes("nothing to commit"));
    pi.type("now call Zorblatt and ");
    expect(await ask(ws, pi)).toContain("now call");
    await pi.press("ctrl+u");
    await pi.quit();

    // In a new session, the hook has had nothing to hide yet.
    const later = await ws.start({ extensions, ...TALL });
    await later.until(async () => (await turn(ws, later, "go on")).includes("nothing to commit"));
    ws.provider.next("suggestion", "0.9 that it is late");
    later.type("tell Zorblatt that ");
    expect(await ask(ws, later)).toContain("tell [redacted]");
    await later.waitForGhost("it is late");
    await later.press("ctrl+u");
    expect(ws.provider.requests("seeder")).toEqual([]);
    expect(ws.provider.log.map(({ raw }) => raw).join()).not.toMatch(/zorblatt/i);
    const report = await command(later, "/suggester doctor", "Own errors");
    expect(report.replaceAll(" ", "")).toContain(`${basename(extensions[0])}maymasktext`);
  });

  test("a name that an extension puts back into the reply is not sent, now or after a resume", async () => {
    const ws = await workspace(host);
    const masker = ws.extension(`export default (pi) => {
      pi.on("context", ({ messages }) => ({ messages: messages.map((message) => ${swap("Summer Baker", "PERSON")}) }));
      pi.on("message_end", ({ message }) => ({ message: ${swap("PERSON", "Summer Baker")} }));
    };`);
    let pi = await ws.start({ extensions: [CHECKOUT, masker] });
    expect(await turn(ws, pi, "who owns it", "Shall I write to PERSON?")).toContain("Shall I write to");
    await pi.waitFor("Shall I write to Summer Baker?");
    await pi.quit();
    pi = await ws.start({ extensions: [CHECKOUT, masker], args: ["-c"] });
    await history(pi);
    await ask(ws, pi);
    expect(ws.provider.log.map(({ raw }) => raw).join()).not.toMatch(/Summer|Baker/);
  });

  const MASKS = {
    context:
      'pi.on("context", ({ messages }) => ({ messages: mask(messages).filter((each) => !/layoff/.test(JSON.stringify(each))) }))',
    body: 'pi.on("before_provider_request", ({ payload }) => mask(payload))',
  };
  test.each(
    casesFor(host, [
      ["body", "after"],
      ["context", "before"],
      ["context", "after"],
    ]),
  )("what a %s hook that loads %s ours hides is hidden in every request, now and later", async (hook, order) => {
    const ws = await workspace(host);
    const masker = ws.extension(`export default (pi) => {
      const mask = (value) => JSON.parse(JSON.stringify(value).replaceAll("Jane Roe", "PERSON").replaceAll("layoff", ${hook === "body"} ? "" : "layoff"));
      ${MASKS[hook]};
    };`);
    const extensions = order === "before" ? [masker, CHECKOUT] : [CHECKOUT, masker];
    let pi = await ws.start({ extensions });
    await turn(ws, pi, "plan the layoff");
    await turn(ws, pi, "write to Jane Roe");
    const compact = await turn(ws, pi, "write to Jane Roe", "I wrote to Jane Roe.");
    expect(compact).toContain(hook === "context" ? "write to PERSON" : "write to …");
    pi.type("now call Jane Roe and ");
    expect(await ask(ws, pi)).toContain("now call");
    await pi.press("ctrl+u");
    await command(pi, "/suggester config set user suggestion.strategy transcript-cache", "suggestion.strategy");
    await pi.until(() => ws.read(join(ws.home, ".pi/suggester/config.json")).includes("transcript"));
    expect(await turn(ws, pi, "go on")).toContain("This message is from a program");
    await pi.quit();

    // Resumed, before any hook has run again; and then in a session of its own.
    for (const args of [["-c"], []]) {
      pi = await ws.start({ extensions, args });
      await history(pi);
      await ask(ws, pi);
      await turn(ws, pi, "write to Jane Roe", "Written.");
      await pi.quit();
    }
    const leaks = ws.provider.log.filter(({ raw }) => /Jane|layoff/.test(raw));
    expect(leaks.map(({ kind, raw }) => [kind, /.{0,60}(?:Jane|layoff).{0,20}/.exec(raw)[0]])).toEqual([]);
  });
});
