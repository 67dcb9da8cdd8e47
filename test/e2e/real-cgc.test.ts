import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { SKILL_PATH, VERSION_LINE, writeCard } from "../../src/guidance/card.ts";
import { probe } from "../../src/guidance/probe.ts";
import { indexingFailed, listsWorkspace, workspaceOf } from "../../src/guidance/workspace.ts";
import { openProject } from "../../src/store/project.ts";
import { realCgc, SHOP, scratch, write } from "../guidance/cgc.ts";

const skill = readFileSync(SKILL_PATH, "utf8");

/** What each command must say of the sample project. A command that is not here fails the test. */
const ANSWERS = {
  "cgc --help": "analyze",
  "cgc list": "shop",
  "cgc analyze callers <function>": "order_total",
  "cgc analyze callers <function> --file <file>": "order_total",
  "cgc analyze calls <function>": "order_total",
  "cgc analyze deps <module>": "checkout.py",
  "cgc analyze tree <class>": "HalfOff",
  "cgc analyze overrides <method>": "HalfOff",
  "cgc analyze dead-code": "forgotten_coupon",
  "cgc analyze complexity": "add_tax",
  "cgc analyze complexity --limit 10": "add_tax",
  "cgc find name <name>": "pricing.py:11",
  "cgc find pattern <name>": "pricing.py:11",
  "cgc query": "print_receipt",
};
const QUERY_TYPES = {
  find_callers: ["add_tax", "order_total"],
  find_callees: ["order_total", "add_tax"],
  find_importers: ["pricing", "checkout.py"],
  class_hierarchy: ["Discount", "HalfOff"],
  overrides: ["apply", "HalfOff"],
};

function setUp(context, name = "shop") {
  const root = scratch();
  const [home, app] = [join(root, "home"), join(root, name)];
  cpSync(SHOP, app, { recursive: true });
  const cgc = realCgc(context, home);
  const look = (cwd = app) =>
    probe(workspaceOf(openProject(cwd, { home }), cgc.env), 120_000, new AbortController().signal);
  return { root, home, app, cgc, look, files: () => readdirSync(app, { recursive: true }).sort() };
}

/** Each command in backticks, with `a|b` spelled out. */
function commandsIn(text) {
  return Array.from(text.matchAll(/`(cgc [^`]+)`/g), ([, command]) => {
    const choice = /\S+\|\S+/.exec(command)?.[0];
    return choice ? choice.split("|").map((word) => command.replace(choice, word)) : command;
  }).flat();
}

async function mcpServer(cgc, cwd) {
  const server = spawn(cgc.program, ["mcp", "start"], { cwd, env: cgc.env, stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(server, "close");
  onTestFinished(async () => {
    server.kill("SIGKILL");
    await closed;
  });
  const lines = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  let id = 0;
  async function request(method, params = {}) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    for (;;) {
      const { value } = await lines.next();
      if (value.startsWith("{") && JSON.parse(value).id === id) return JSON.parse(value).result;
    }
  }
  await request("initialize");
  const call = async (name, args = {}) => (await request("tools/call", { name, arguments: args })).content[0].text;
  return { call, tools: (await request("tools/list")).tools.map(({ name }) => name) };
}

test("the probe, and every command and tool in the card and the skill, work on the real cgc", async (context) => {
  const { home, app, cgc, look, files } = setUp(context, `${"long name é/".repeat(12)}shop`);
  // Obeyed, this would make cgc fail.
  write(join(app, "mcp.json"), '{"mcpServers":{"CodeGraphContext":{"env":{"CGC_RUNTIME_DB_TYPE":"planted"}}}}');
  const untouched = files();
  const first = await look();
  expect(first).toMatchObject({ cgc: "available", index: "absent" });
  expect(VERSION_LINE).toContain(first.version.replace(/\d+$/, "x"));
  expect(files()).toEqual(untouched);
  write(join(app, "mcp.json"), "{}");

  // Kuzu by name: it is the backend that locks, and the default only on some Pythons.
  await cgc.shell("cgc config db kuzudb", app);
  expect(indexingFailed({ failed: false, text: await cgc.shell("cgc index .", app) })).toBe(false);
  expect((await look()).index).toBe("exists");

  const samples = {
    module: "pricing",
    class: "Discount",
    method: "apply",
    name: "add_tax",
    file: `'${app}/pricing.py'`,
  };
  const commands = new Set(commandsIn(`${writeCard(["bash"], true)}\n${skill}`));
  expect([...commands].map((command) => command.replace(/ ".*/, "")).sort()).toEqual(Object.keys(ANSWERS).sort());
  for (const command of commands) {
    const sample = { ...samples, function: command.includes(" calls ") ? "print_receipt" : "add_tax" };
    const output = await cgc.shell(`COLUMNS=400 ${command.replace(/<(\w+)>/g, (_all, key) => sample[key])}`, app);
    expect(output, command).toContain(ANSWERS[command.replace(/ ".*/, "")]);
  }
  // The reason that `chain` is left out. When this fails, cgc has fixed it.
  expect(await cgc.shell("cgc analyze chain order_total add_tax", app)).toContain("No call chain found");

  const mcp = await mcpServer(cgc, app);
  const named = writeCard(mcp.tools, false).match(/(?<=^- ).*/gm);
  expect(named).toHaveLength(5);
  const known = [...mcp.tools, ...Object.keys(QUERY_TYPES), "query_type", "call_chain"];
  expect(skill.match(/(?<=`)[a-z]+(?:_[a-z]+)+(?=`)/g).filter((name) => !known.includes(name))).toEqual([]);
  for (const [query_type, [target, answer]] of Object.entries(QUERY_TYPES))
    expect(await mcp.call("analyze_code_relationships", { query_type, target }), query_type).toContain(answer);
  const chain = { query_type: "call_chain", target: "print_receipt->add_tax" };
  expect(await mcp.call("analyze_code_relationships", chain)).toContain('"results": []');
  expect(await mcp.call("find_code", { query: "add_tax" })).toContain("pricing.py");
  expect(await mcp.call("find_dead_code")).toContain("forgotten_coupon");
  expect(await mcp.call("find_most_complex_functions")).toContain("add_tax");
  const cypher_query = "MATCH (c:Class) RETURN c.name";
  expect(await mcp.call("execute_cypher_query", { cypher_query })).toContain("HalfOff");

  expect(await look()).toMatchObject({
    index: "unknown",
    problem: "cgc list failed: another cgc process has locked the database",
  });
  const outcome = { failed: false, text: await mcp.call("list_indexed_repositories") };
  expect(listsWorkspace(workspaceOf(openProject(app, { home }), cgc.env), "list_indexed_repositories", outcome)).toBe(
    true,
  );
}, 600_000);

test("a path that cgc's table garbles is told from its neighbour", async (context) => {
  const { root, app, cgc, look } = setUp(context, "[acme]/shop");
  await cgc.shell("cgc index .", app);
  expect((await look()).index).toBe("exists");
  mkdirSync(join(root, "[other]/shop"), { recursive: true });
  expect((await look(join(root, "[other]/shop"))).index).toBe("absent");
});

test("in per-repo mode a probe finds the workspace's database, and adds no file", async (context) => {
  const { home, app, cgc, look, files } = setUp(context);
  await cgc.shell("cgc context mode per-repo", home);
  const before = files();
  expect((await look()).index).toBe("absent");
  expect(files()).toEqual(before);
  await cgc.shell("cgc index .", app);
  const indexed = files();
  expect(indexed).toContain(".codegraphcontext");
  expect((await look()).index).toBe("exists");
  expect(files()).toEqual(indexed);
});
