import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { SKILL_PATH, VERSION_LINE } from "../../src/guidance/card.ts";
import { realCgc, SHOP, standIn, table } from "../guidance/cgc.ts";
import { CHECKOUT } from "../support/hosts.ts";
import { adapterHosts, mainHost, workspace } from "../support/index.ts";

const bash = (command) => ({ toolCalls: [{ name: "bash", arguments: { command } }] });
const cardsIn = (request) => request.raw.split(VERSION_LINE).length - 1;
const cards = (ws) => ws.provider.requests("agent").map(cardsIn);
const steps = (ws) => ws.journal().filter(({ kind, machine }) => kind === "transition" && machine === "readiness");
const reaches = (pi, ws, state) => pi.until(() => steps(ws).at(-1)?.to === state, `the gate to reach ${state}`);
const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });

function indexedStandIn(ws) {
  const cgc = standIn(join(ws.root, "bin"));
  cgc.prints("list", table(ws.project));
  return cgc;
}

describe.each([mainHost])("on the $name host", (host) => {
  test("with the real cgc: no card before indexing, and exactly one in every request after it", async (context) => {
    const settings = { compaction: { keepRecentTokens: 1 } };
    const ws = await workspace(host, { copy: SHOP, settings, config: { guidance: { skill: true } } });
    const cgc = realCgc(context, ws.home);
    const options = { path: [cgc.folder], env: cgc.variables };
    let pi = await ws.start(options);
    await pi.turn("one");
    await reaches(pi, ws, "waiting");
    await pi.submit("/suggester guidance");
    await pi.waitFor("has no index of this workspace");
    await pi.press("escape");
    await pi.turn("two");
    expect(ws.provider.log.filter(({ raw }) => /\bcgc\b|CodeGraph/i.test(raw))).toEqual([]);
    expect(ws.git("status", "--porcelain")).toBe("");

    await cgc.shell("cgc index .", ws.project);
    await reaches(pi, ws, "open.delivering");
    ws.provider.next("agent", bash("cgc analyze callers add_tax"), "Found it.");
    await pi.turn("three");
    await pi.turn("four");
    await pi.during("resources_discover", () => pi.submit("/reload"));
    await pi.turn("five");
    expect(cards(ws)).toEqual([0, 0, 1, 1, 1, 1]);
    const delivered = ws.provider.requests("agent").slice(2);
    expect(delivered[0].raw).toContain(SKILL_PATH);
    expect(delivered[1].raw).toContain("order_total");
    // Each request extends the one before it, so the cache holds.
    for (const [at, { body }] of delivered.slice(1).entries()) {
      const earlier = delivered[at].body.messages;
      expect(body.messages.slice(0, earlier.length)).toEqual(earlier);
    }

    async function expectOneCard(prompt) {
      await pi.turn(prompt);
      expect(cards(ws).at(-1), prompt).toBe(1);
    }
    await pi.during("session_compact", () => pi.submit("/compact"));
    await expectOneCard("after compaction");
    await pi.quit();
    const mover = ws.extension(`export default (pi) => {
      const users = (ctx) => ctx.sessionManager.getEntries().filter((entry) => entry.message?.role === "user");
      pi.registerCommand("back", { handler: (_, ctx) => ctx.navigateTree(users(ctx)[1].parentId) });
      pi.registerCommand("split", { handler: (_, ctx) => ctx.fork(ctx.sessionManager.getLeafId(), { position: "at" }) });
    };`);
    pi = await ws.start({ ...options, args: ["-c"], extensions: [CHECKOUT, mover] });
    await expectOneCard("after resuming");
    await pi.during("session_tree", () => pi.submit("/back"));
    await expectOneCard("on a branch from before the index");
    await pi.during("resources_discover", () => pi.submit("/split"));
    await expectOneCard("in a fork");
    await pi.submit("/suggester off");
    await pi.waitFor("is off");
    await expectOneCard("with suggestions off");
    await pi.submit("/suggester guidance");
    await pi.waitFor(/The card \(\d+ characters, about \d+ tokens\)/);
    await pi.press("escape");
    await pi.quit();

    expect((await ws.run({ ...options, args: ["-c", "-p", "resumed in print mode"] })).code).toBe(0);
    expect(ws.provider.requests("agent").at(-1).prompt).toBe("resumed in print mode");
    expect(cards(ws).at(-1)).toBe(1);
    expect(steps(ws).filter(({ event }) => event.card)).toHaveLength(1);
    // pi 1.x records its own system prompt, whatever is in it.
    const entries = ws.sessionFiles().flatMap((file) => readFileSync(file, "utf8").split("\n"));
    const holders = entries.filter((line) => line.includes(VERSION_LINE)).map((line) => JSON.parse(line));
    expect(holders.filter((entry) => (entry.systemMessage ?? entry.message)?.role !== "system")).toEqual([]);
  }, 600_000);

  test("indexing in the conversation opens the gate for the next prompt, unless it fails", async () => {
    const ws = await workspace(host, { api: "anthropic-messages" });
    const cgc = standIn(join(ws.root, "bin"));
    cgc.on("index", "echo 'Error: no parser'; exit 1");
    const pi = await ws.start({ path: [cgc.folder] });
    await pi.turn("hello");
    await reaches(pi, ws, "waiting");
    ws.provider.next("agent", bash("cgc index . | tail"), "It failed.");
    await pi.turn("index it");
    cgc.on("index", "echo 'Error: still no parser'; exit 1");
    await pi.submit("!cgc index .");
    await pi.waitFor("(exit 1)");
    cgc.on("index", "echo Successfully finished");
    ws.provider.next("agent", bash("cgc index ."), "Indexed.");
    await pi.turn("try again");
    await pi.turn("go on");
    expect(cards(ws)).toEqual([0, 0, 0, 0, 0, 1]);
  });

  test("print mode: a hung probe holds up nothing, and a finished one reaches the running task", async () => {
    const ws = await workspace(host);
    const cgc = indexedStandIn(ws);
    const start = () => ws.run({ path: [cgc.folder], args: ["-p", "work"] });
    cgc.on("list", "sleep 600");
    ws.provider.next("agent", { text: "Done.", hold: true });
    const hung = start();
    const first = await ws.provider.waitFor("agent", 1);
    await until(() => expect(cgc.calls()).toContain("list"));
    first.release();
    expect(await hung).toMatchObject({ code: 0, stdout: "Done.\n", stderr: "" });
    expect(existsSync(ws.state)).toBe(false);

    cgc.on("list", `while [ ! -e '${ws.root}/go' ]; do sleep 0.1; done; cat <<'END'\n${table(ws.project)}END\n`);
    ws.provider.next("agent", { ...bash("true"), hold: true }, bash("true"), "Done.");
    const running = start();
    const second = await ws.provider.waitFor("agent", 2);
    ws.write(join(ws.root, "go"), "");
    await until(() => expect(steps(ws).at(-1)?.to).toBe("open.delivering"));
    second.release();
    expect((await running).stdout).toBe("Done.\n");
    expect(cards(ws)).toEqual([0, 0, 1, 1]);
  });

  test("RPC mode gets the card, and a repository's own cgc is never run", async () => {
    const ws = await workspace(host);
    const planted = standIn(join(ws.project, "bin"));
    const rpc = ws.rpc({ path: ["bin", "./bin", indexedStandIn(ws).folder] });
    await until(() => expect(steps(ws).at(-1)?.to).toBe("open.delivering"));
    rpc.send({ type: "prompt", message: "hello" });
    expect(cardsIn(await ws.provider.waitFor("agent", 1))).toBe(1);
    expect(planted.calls()).toEqual([]);
  });
});

describe.each(adapterHosts)("the adapter on the $name host", (host) => {
  test("other extensions' prompts: kept when they add, one retry when they replace", async () => {
    const ws = await workspace(host);
    const path = [indexedStandIn(ws).folder];
    const earlier = ws.extension(`export default (pi) => pi.on("before_agent_start", (event) =>
      event.prompt === "add" ? { systemPrompt: event.systemPrompt + "EARLIER" } : undefined);`);
    const later = ws.extension(`export default (pi) => pi.on("before_agent_start", (event) =>
      event.prompt === "replace" ? { systemPrompt: "Only this." } : undefined);`);
    const pi = await ws.start({ path, extensions: [earlier, CHECKOUT, later] });
    await reaches(pi, ws, "open.delivering");
    for (const prompt of ["replace", "add", "replace", "plain"]) await pi.turn(prompt);
    expect(cards(ws)).toEqual([0, 1, 1, 1]);
    expect(ws.provider.requests("agent")[1].raw).toContain("EARLIER");

    await pi.during("resources_discover", () => pi.submit("/new"));
    await pi.until(() => steps(ws).filter(({ to }) => to === "open.delivering").length === 2, "the new gate");
    for (const prompt of ["replace", "replace", "plain"]) await pi.turn(prompt);
    expect(cards(ws).slice(4)).toEqual([0, 0, 0]);
    await pi.submit("/suggester status all");
    await pi.waitFor("no card in this session");
  });
});
