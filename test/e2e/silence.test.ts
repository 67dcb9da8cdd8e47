import { describe, expect, test } from "vitest";
import { CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, NO_COMPLETION, settledTurn, TALL } from "./helpers.ts";

describe.each([mainHost])("silence and spend, on the $name host", (host) => {
  test("status names the cause of each silence that a provider's fault can give", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const pi = await ws.start(TALL);
    await command(pi, "/suggester", "none is stored for this point");
    for (const [reply, cause] of [
      [{ fault: "endless", text: "and on ".repeat(200) }, "the provider's request failed"],
      [undefined, "backing off"],
    ]) {
      if (reply) ws.provider.next("suggestion", reply);
      await settledTurn(ws, pi, "go");
      expect(pi.editor().ghost).toBe("");
      await command(pi, "/suggester status", cause);
    }

    await command(pi, "/suggester on", "The suggester is on");
    ws.provider.next("suggestion", { status: 401 });
    for (const _ of [1, 2, 3, 4]) await settledTurn(ws, pi, "go");
    expect(ws.provider.requests("suggestion")).toHaveLength(2);
    await command(pi, "/suggester status", "No suggestion the provider refused the credentials");
    await command(pi, "/suggester doctor", "Suggester PROBLEM: the provider refused");
    await command(pi, "/suggester config set suggestion.minConfidence 0.3", "0.3");
    await pi.turn("go");
    await pi.waitForGhost("run the tests");

    for (const fault of ["cut", "garbage"]) {
      await command(pi, "/suggester on", "The suggester is on");
      ws.provider.next("suggestion", { fault, text: "0.9 half a rep" });
      await settledTurn(ws, pi, "go");
      expect(ws.journal().findLast(({ to }) => to)).toMatchObject({ from: "generating.compact", to: "idle" });
    }
  });

  test("the budget counts the old extension's totals, stops requests, and says so once", async () => {
    const ws = await workspace(host, { config: { budget: { sessionUsd: 1 } } });
    const file = ws.writeSession([["please update the changelog", "Done."]]);
    const { id } = JSON.parse(ws.read(file).split("\n")[0]);
    const usage = (calls, costTotal) => ({ calls, inputTokens: 5, outputTokens: 1, costTotal });
    ws.write(`.pi/suggester/sessions/${id}/usage.json`, {
      suggestionUsage: usage(7, 0.5),
      seederUsage: usage(2, 0.4999),
    });
    const pi = await ws.start({ ...TALL, args: ["--session", file] });
    for (const _ of [1, 2, 3]) await settledTurn(ws, pi, "please update the changelog");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
    expect(pi.text({ scrollback: true }).match(/budget is spent/g)).toHaveLength(1);
    expect(await command(pi, "/suggester status all", "Session total 10 calls")).toContain(
      "Seed writing 2 calls, $0.4999",
    );
    await pi.type("please update the ch");
    await pi.waitForGhost("angelog");
  });

  test("Copilot gets no request until a model is chosen, and a missing model is not replaced", async () => {
    const providers = (url) => ({
      "github-copilot": {
        api: "openai-completions",
        baseUrl: `${url}/v1`,
        apiKey: "dummy",
        models: [{ id: "c", api: "openai-completions" }],
      },
    });
    const ws = await workspace(host, { config: NO_COMPLETION, seeding: true, providers });
    const pi = await ws.start({ ...TALL, args: ["--model", "github-copilot/c"] });
    for (const _ of [1, 2]) await settledTurn(ws, pi, "go");
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent"]);
    expect(pi.text({ scrollback: true }).match(/Copilot bills the suggester/g)).toHaveLength(1);

    await command(pi, "/suggester model set suggester local/other", "local/other");
    await pi.turn("go");
    await pi.waitForGhost("run the tests");
    expect(ws.provider.requests("suggestion")[0].body.model).toBe("other");

    ws.write(".pi/suggester/config.json", {});
    ws.writeHome(".pi/suggester/config.json", { ...NO_COMPLETION, inference: { suggesterModel: "local/gone" } });
    await pi.until(async () => (await command(pi, "/suggester", "State")).includes("model is not available"));
    await settledTurn(ws, pi, "go");
    await pi.waitFor("suggester: the chosen model is not available");
    expect(ws.provider.requests("suggestion")).toHaveLength(1);
  });

  test("nothing is paid for beside another suggester", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION, seeding: true });
    const rival = ws.extension(`export default (pi) => pi.registerCommand("suggester", { handler: async () => {} });`);
    const beside = await ws.start({ ...TALL, extensions: [rival, CHECKOUT] });
    await settledTurn(ws, beside, "go");
    await settledTurn(ws, beside, "go");
    expect(beside.text({ scrollback: true }).match(/is loaded too/g)).toHaveLength(1);
    await beside.quit();
    expect(ws.provider.log.map(({ kind }) => kind)).toEqual(["agent", "agent"]);
  });

  test("help, completion, typos, and a doctor's report with no prompt in it", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const pi = await ws.start(TALL);
    await command(pi, "/suggester help", "Check the set-up");
    await command(pi, "/suggester help model", "/suggester model ");
    await command(pi, "/suggester stauts", "Did you mean /suggester status?");
    await pi.type("/suggester thinking set see");
    await pi.waitFor("→ seeder");
    await pi.press("tab");
    await pi.waitForTyped("/suggester thinking set seeder");
    await pi.press("ctrl+u");
    await settledTurn(ws, pi, "a private matter");
    const report = (await command(pi, "/suggester doctor", "Own errors ok"))
      .split("Suggester doctor")[1]
      .split("───")[0];
    expect(report).toMatch(/Host pi \d.*Editor ok.*Suggester ok: local\/m.*Project folder ok.*Config ok/);
    expect(report).not.toMatch(/private matter|run the tests|dummy/);
    expect(report).toContain("Now a suggestion is ready");
    expect(report).not.toMatch(/Chart|skip reason|[a-z]_[a-z]/);
    expect(report).not.toContain(ws.root);
  });

  test.each([
    ["advises a user whose local server loses", { input: 4900, cacheRead: 100 }, true],
    ["gives no advice when a server does not say whether it loses", { input: 5000 }, false],
    ["gives no advice when it keeps", { input: 100, cacheRead: 4900 }, false],
  ])("status %s the conversation's cache to compact requests", async (_, usage, isAdvised) => {
    const ws = await workspace(host);
    ws.provider.always("agent", { text: "Done.", usage });
    const pi = await ws.start(TALL);
    for (const prompt of ["one", "two", "three"]) await settledTurn(ws, pi, prompt);
    const status = await command(pi, "/suggester status", "/suggester status all");
    expect(status.includes("give it a second slot or --cache-ram"), status).toBe(isAdvised);
  });
});
