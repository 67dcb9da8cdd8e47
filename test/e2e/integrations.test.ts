import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { adapterHosts, CHECKOUT, mainHost, workspace } from "../support/index.ts";
import { command, events, NO_COMPLETION, TALL } from "./helpers.ts";

const PATIENCE = { timeout: 60_000 };

const offersOf = (rpc) =>
  rpc
    .events()
    .flatMap(({ statusKey, statusText }) => (statusKey === "suggester:suggestions" ? JSON.parse(statusText) : []));

async function send(rpc, message, until = "agent_end") {
  const count = () => rpc.events().filter(({ type }) => type === until).length;
  const before = count();
  rpc.send(typeof message === "string" ? { type: "prompt", message } : message);
  await expect.poll(count, PATIENCE).toBeGreaterThan(before);
}

describe.each([mainHost])("on the $name host", (host) => {
  test("the manual's client prints the ghost, though a reply holds Unicode's line separators", async () => {
    const ws = await workspace(host);
    ws.provider.always("agent", "One\u2028two\u2029three.");
    ws.provider.always("suggestion", "0.6 push it");
    const [, source] = /```js\n(.*?)```/s.exec(readFileSync(join(CHECKOUT, "docs/integrations.md"), "utf8"));
    const { program, args, cwd, env } = ws.command();
    const client = [ws.writeHome("client.mjs", source), "commit it", program, ...args];
    const { stdout } = await promisify(execFile)(host.node, client, { cwd, env });
    expect(stdout).toBe("push it (careful)\n");
  });

  test("another extension hears each offer, and its own pass the model's checks", async () => {
    const ws = await workspace(host, { config: NO_COMPLETION });
    const other = ws.extension(`export default (pi) => {
      const heard = [];
      pi.events.on("suggester:suggestions", ({ candidates }) =>
        heard.push(candidates.map(({ text, probability, source }) => [source, probability, text].join(" ")).join(" + ")));
      pi.on("session_start", () => pi.events.emit("suggester:offer", { text: "read the handover" }));
      pi.registerCommand("heard", { handler: async (_args, ctx) => ctx.ui.notify("Heard: " + heard.join(" | ")) });
      pi.registerCommand("offer", { handler: async (args) => pi.events.emit("suggester:offer", JSON.parse(args)) });
    };`);
    const pi = await ws.start({ ...TALL, extensions: [CHECKOUT, other] });
    await pi.waitForGhost("read the handover");
    await pi.turn("fix the bug");
    await pi.waitForGhost("run the tests");
    const texts = ["!touch x", "git reset --hard", "use sk-abcdEFGH1234abcdEFGH1234", "update the \x1b[31mchangelog"];
    await pi.submit(`/offer ${JSON.stringify({ candidates: texts.map((text) => ({ text, probability: 0.9 })) })}`);
    await pi.waitForGhost("update the changelog");
    await command(
      pi,
      "/heard",
      "Heard: extension 0.5 read the handover | | model 0.6 run the tests | extension 0.9 update the changelog + model 0.6 run the tests",
    );
    await command(pi, "/offer 7", "suggester:offer was ignored");
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("the user's switch brings offers over RPC, with the journal and the budget, until the client ends them", async () => {
    const ws = await workspace(host, { config: { suggestion: { rpc: true }, budget: { sessionUsd: 0.5 } } });
    ws.provider.next("suggestion", "0.6 run the tests", { text: "0.5 commit it", usage: { input: 200_000 } });
    const rpc = ws.rpc();
    await send(rpc, "fix the bug");
    const offer = {
      version: 1,
      candidates: [{ text: "run the tests", probability: 0.6, risk: "build_test", source: "model" }],
    };
    await expect.poll(() => offersOf(rpc), PATIENCE).toEqual([offer]);
    await send(rpc, "run the tests");
    await expect
      .poll(() => offersOf(rpc).map(({ candidates }) => candidates[0]?.text), PATIENCE)
      .toEqual(["run the tests", undefined, "commit it"]);
    await send(rpc, "go on");
    await expect.poll(() => events(ws, "SETTLED").at(-1)?.event.turn.obstacle, PATIENCE).toBe("budget");
    expect(events(ws, "STEERED")[0].event).toMatchObject({ accepted: true, seen: true });

    await send(rpc, "/suggester rpc off", "response");
    await send(rpc, { type: "new_session" }, "response");
    await send(rpc, "start afresh");
    await send(rpc, "/suggester", "extension_ui_request");
    await rpc.end();
    expect(ws.provider.requests("suggestion")).toHaveLength(2);
  });
});
