import { expect, test } from "vitest";
import { adapterHosts, mainHost, workspace } from "../support/index.ts";
import { settledTurn } from "./helpers.ts";

test.each(adapterHosts)(
  "on the $name host, Up brings back a cleared draft, and then earlier sessions",
  async (host) => {
    const ws = await workspace(host);
    ws.writeSession([["wash the wombat", "Done."]]);
    const pi = await ws.start();
    await settledTurn(ws, pi, "feed the walrus");
    const pasted = Array(30).fill("a pangolin").join("\n");
    pi.type(`see \x1b[200~${pasted}\x1b[201~`);
    await pi.until(() => pi.text().includes("[paste #1"));
    await pi.press("ctrl+c");
    await pi.press("up");
    await pi.press("enter");
    await pi.until(() => ws.provider.requests("agent").length === 2);
    expect(ws.provider.requests("agent")[1].prompt).toBe(`see ${pasted}`);

    // pi's own Up first moves through the lines of a long prompt.
    pi.type("\x1b[A".repeat(40));
    await pi.until(() => pi.editor().typed === "wash the wombat");
    await pi.press("down");
    await pi.until(() => pi.editor().typed === "feed the walrus");
  },
);

test.each([
  ["a draft that the history's list replaced comes back on Up", "keep the old api", "keep the old api"],
  ["words that found a prompt do not come back on Up", "Wombat wash", "feed the walrus"],
])("%s", async (_name, draft, recalled) => {
  const ws = await workspace(mainHost);
  ws.writeSession([
    ["wash the wombat", "Done."],
    ["feed the walrus", "Done."],
  ]);
  const pi = await ws.start();
  pi.type(draft);
  await pi.waitForTyped(draft);
  await pi.press("ctrl+r");
  await pi.waitFor("Prompt history");
  await pi.press("ctrl+u");
  pi.type("wombat");
  await pi.waitFor("1 of 1");
  await pi.press("tab");
  await pi.waitForTyped("wash the wombat");
  await pi.press("ctrl+c");
  await pi.press("up");
  await pi.waitForTyped("wash the wombat");
  await pi.press("up");
  await pi.waitForTyped(recalled);
});
