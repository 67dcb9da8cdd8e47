import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { DEFAULT_CONFIG } from "../../src/config/schema.ts";
import { SKILL_PATH, VERSION_LINE, writeCard } from "../../src/guidance/card.ts";
import { findCgc } from "../../src/guidance/find-cgc.ts";
import { Guidance } from "../../src/guidance/index.ts";
import { tokensOfChars } from "../../src/journal/usage.ts";
import { openProject } from "../../src/store/project.ts";
import { memoryRecorder } from "../machines/model.ts";
import { symlink } from "../support/platform.ts";
import { EMPTY_LIST, LOCKED, scratch, standIn, table, write } from "./cgc.ts";

const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 });
const INDEX = { name: "bash", args: { command: "cgc index ." } };

function setUp() {
  const root = scratch();
  const [home, app] = [join(root, "home"), join(root, "app")];
  for (const folder of [home, join(app, ".git"), join(app, "src")]) mkdirSync(folder, { recursive: true });
  const cgc = standIn(join(root, "bin"));
  const recorder = { ...memoryRecorder(), keep: vi.fn() };
  const live = { tools: ["bash"], skill: false };
  function start({ cwd = app, path = cgc.folder, timeoutMs = 30_000 } = {}) {
    const gate = new Guidance(
      {
        project: openProject(cwd, { home }),
        journal: recorder,
        settings: { current: () => ({ ...DEFAULT_CONFIG, guidance: { skill: live.skill } }) },
        host: { toolNames: () => live.tools, launch: { env: { PATH: path, HOME: home } } },
      },
      { timeoutMs, pollMs: 5 },
    );
    onTestFinished(() => {
      gate.stop();
      expect(recorder.defects).toEqual([]);
    });
    return Object.assign(gate, { reaches: (status) => until(() => expect(gate.status()).toMatch(status)) });
  }
  const database = (text) => write(join(home, ".codegraphcontext/global/db/kuzudb"), text);
  return { root, home, app, cgc, recorder, live, start, database };
}

function hasEnded(pid) {
  try {
    process.kill(pid, 0);
    return existsSync("/proc") && / Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return true;
  }
}

test("only a program in an absolute PATH entry is found", () => {
  const { root, cgc } = setUp();
  mkdirSync(join(root, "folder/cgc"), { recursive: true });
  chmodSync(write(join(root, "text/cgc"), ""), 0o644);
  const decoys = ["", ".", relative(".", cgc.folder), join(root, "folder"), join(root, "text"), join(root, "text/cgc")];
  expect(findCgc({ PATH: decoys.join(":") })).toBeUndefined();
  expect(findCgc({ PATH: [...decoys, cgc.folder].join(":") })).toBe(join(cgc.folder, "cgc"));
  expect(findCgc({})).toBeUndefined();
});

describe("probing", () => {
  test("an index of the repository opens the gate from a subfolder, and keeps the journal", async () => {
    const { app, cgc, recorder, start } = setUp();
    cgc.prints("list", table("/other", app));
    const gate = start({ cwd: join(app, "src") });
    expect(gate.card()).toBeUndefined();
    await gate.reaches(/gets the card: cgc 0.6.13 has indexed/);
    expect(gate.card()).toContain("cgc analyze callers");
    expect(cgc.calls()).toEqual(["--version", "list"]);
    expect(recorder.keep).toHaveBeenCalled();
  });

  test("a neighbour, a parent and a part are not the workspace; ordinary turns cost nothing", async () => {
    const { root, app, cgc, recorder, start } = setUp();
    cgc.prints("list", table(`${app}2`, root, join(app, "src")));
    const gate = start();
    await gate.reaches(/^no card: .* no index/);
    gate.toolStarted("1", { name: "bash", args: { command: "ls" } });
    gate.toolEnded("1", "bash", { failed: true, text: "Error: no" });
    gate.runEnded();
    await sleep(100);
    expect(recorder.transitions.map(({ event }) => event.type)).toEqual(["STARTED", "PROBED"]);
    expect(recorder.keep).not.toHaveBeenCalled();
    expect(gate.card()).toBeUndefined();
  });

  test.each([
    ["a lock", "list", `echo '${LOCKED}'; exit 1`, /index unknown .*another cgc process has locked/],
    ["an error with exit code 0", "list", "echo 'An error occurred: boom'", /index unknown .*boom/],
    ["endless output", "list", "yes", /index unknown .*printed over 512 KB/],
    ["a crash", "--version", "echo 'ImportError: no typer' >&2; exit 1", /--version failed: ImportError/],
    ["another program", "--version", "echo 'cgc version 3.1'", /does not call itself CodeGraphContext/],
    ["a question", "list", "read answer; exit 1", /index unknown/],
  ])("%s keeps the gate shut and is named", async (_name, verb, script, reason) => {
    const { cgc, start } = setUp();
    cgc.on(verb, script);
    const gate = start();
    await gate.reaches(reason);
    expect(gate.card()).toBeUndefined();
  });

  test("a program whose interpreter is gone is named", async () => {
    const { cgc, start } = setUp();
    write(join(cgc.folder, "cgc"), "#!/no/such/python\n");
    await start().reaches(/could not start/);
  });

  test.each(["time-out", "stop"])("a hung cgc and its child end at the %s, and leave no folder", async (end) => {
    const { root, cgc, start } = setUp();
    const note = join(root, "note");
    cgc.on("--version", `sleep 600 & echo "$! $PWD" > ${note}.new; mv ${note}.new ${note}; wait`);
    const gate = start(end === "stop" ? {} : { timeoutMs: 2000 });
    const [pid, folder] = await until(() => readFileSync(note, "utf8").trim().split(" "));
    if (end === "stop") gate.stop();
    else await gate.reaches(/did not answer in 2 s/);
    expect(existsSync(folder)).toBe(false);
    await until(() => expect(hasEnded(Number(pid))).toBe(true));
  });

  test("cgc runs where it can neither read nor write the workspace's files", async () => {
    const { root, app, cgc, start } = setUp();
    write(join(app, "mcp.json"), "{}");
    cgc.on("list", `ls > ${root}/seen; touch litter; echo 'No repositories indexed yet.'`);
    await start().reaches(/no index/);
    expect(readFileSync(join(root, "seen"), "utf8")).toBe("");
    expect(readdirSync(app).sort()).toEqual([".git", "mcp.json", "src"]);
  });

  test("in per-repo mode, a database that is a link is not opened", async () => {
    const { root, home, app, cgc, start } = setUp();
    write(join(home, ".codegraphcontext/config.yaml"), `\ufeff"mode" : 'per-repo' # was global\r\n`);
    write(join(app, ".codegraphcontext/db/kuzudb"), "data");
    cgc.on("list", 'echo "Error: <$(basename "$CGC_RUNTIME_DB_PATH")>"');
    await start().reaches(/<kuzudb>/);
    symlink(write(join(root, "precious"), "data"), join(app, ".codegraphcontext/db/kuzudb.wal"));
    await start().reaches(/<>/);
  });
});

describe("with FalkorDB", () => {
  test("a probe gets a server of its own, unless one is running", async () => {
    const { root, home, cgc, start } = setUp();
    const real = write(join(home, ".codegraphcontext/global/db/falkordb"), "graph");
    const note = join(root, "note");
    cgc.on("list", `echo "$CGC_RUNTIME_DB_PATH $(cat "$CGC_RUNTIME_DB_PATH")" > ${note}; echo '${EMPTY_LIST}'`);
    await start().reaches(/no index/);
    expect(readFileSync(note, "utf8")).toMatch(/pi-suggester-cgc-\w+\/falkordb graph/);
    write(`${real}.sock`, "");
    await start().reaches(/no index/);
    expect(readFileSync(note, "utf8")).toBe(`${real} graph\n`);
  });

  test("another backend in cgc's .env is respected, however it is written", async () => {
    const { home, cgc, start } = setUp();
    write(join(home, ".codegraphcontext/global/db/falkordb"), "graph");
    write(
      join(home, ".codegraphcontext/.env"),
      'DEFAULT_DATABASE=falkordb\r\nexport DEFAULT_DATABASE = "neo4j" # ours\r\n',
    );
    cgc.on("list", 'echo "Error: <$CGC_RUNTIME_DB_TYPE>"');
    await start().reaches(/<>/);
  });

  test("a stopped probe is left to stop that server, and its folder goes afterwards", async () => {
    const { root, home, cgc, start } = setUp();
    write(join(home, ".codegraphcontext/global/db/falkordb"), "graph");
    cgc.on(
      "list",
      `cd ${root}; echo "$OLDPWD" > new; mv new note; until [ -e go ]; do sleep 0.1; done; ls "$OLDPWD" > saw`,
    );
    const gate = start();
    const folder = await until(() => readFileSync(join(root, "note"), "utf8").trim());
    gate.stop();
    write(join(root, "go"), "");
    await until(() => expect(readFileSync(join(root, "saw"), "utf8")).toBe("falkordb\n"));
    await until(() => expect(existsSync(folder)).toBe(false));
  });

  test("a few bytes more in its file are a mere touch", async () => {
    const { home, recorder, start } = setUp();
    const path = write(join(home, ".codegraphcontext/global/db/falkordb"), "graph");
    await start().reaches(/no index/);
    const signs = () => recorder.transitions.flatMap(({ event }) => event.sign ?? []);
    write(path, "x".repeat(300));
    await until(() => expect(recorder.transitions).toHaveLength(4));
    write(path, "x".repeat(5000));
    await until(() => expect(signs()).toEqual(["touched", "resized"]));
  });
});

describe("signs of change", () => {
  test("an index made elsewhere is noticed, also after a lock", async () => {
    const { app, cgc, start, database } = setUp();
    cgc.prints("list", LOCKED, 1);
    const gate = start();
    await gate.reaches(/locked/);
    cgc.prints("list", table(app));
    database("indexed");
    await gate.reaches(/gets the card/);
  });

  test("a probe's own touch of the database is no sign", async () => {
    const { cgc, start, database } = setUp();
    cgc.on("list", `echo more >> ${database("")}; echo 'No repositories indexed yet.'`);
    await start().reaches(/no index/);
    await sleep(200);
    expect(cgc.calls()).toEqual(["--version", "list"]);
  });

  test("a cgc installed later is noticed", async () => {
    const { root, app, start } = setUp();
    const gate = start({ path: join(root, "later") });
    gate.runEnded();
    expect(gate.status()).toBe("not used: CodeGraphContext (cgc) is not on PATH");
    standIn(join(root, "later")).prints("list", table(app));
    gate.runEnded();
    await gate.reaches(/gets the card/);
  });

  test("indexing opens the gate at once, and its failure shuts it", async () => {
    const gate = setUp().start();
    await gate.reaches(/no index/);
    gate.toolStarted("1", INDEX);
    expect(gate.card()).toBeDefined();
    gate.toolEnded("1", "bash", { failed: true, text: "" });
    expect(gate.card()).toBeUndefined();
    await gate.reaches(/no index/);
  });

  test("the MCP server that holds the lock can confirm the index", async () => {
    const { app, cgc, start } = setUp();
    cgc.prints("list", LOCKED, 1);
    const gate = start();
    await gate.reaches(/locked/);
    gate.toolEnded("1", "mcp__cgc__list_indexed_repositories", {
      failed: false,
      text: JSON.stringify([{ path: app }]),
    });
    expect(gate.card()).toBeDefined();
  });
});

describe("the card", () => {
  test("stays as delivered through new tools, new config and a restart, which probes nothing", async () => {
    const { app, cgc, live, recorder, start } = setUp();
    cgc.prints("list", table(app));
    const gate = start();
    await gate.reaches(/gets the card/);
    const card = gate.card();
    gate.requesting(card, () => card, true);
    gate.stop();
    Object.assign(live, { tools: ["analyze_code_relationships"], skill: true });
    recorder.keep.mockClear();
    expect(start().card()).toBe(card);
    expect(recorder.keep).toHaveBeenCalled();
    expect(start({ path: "" }).card()).toBeUndefined();
    expect(start().card()).toBe(card);
    expect(cgc.calls()).toHaveLength(2);
  });

  test("is held back from an agent that could not act on it", async () => {
    const { app, cgc, live, start } = setUp();
    cgc.prints("list", table(app));
    live.tools = ["read"];
    const gate = start();
    await gate.reaches(/held back/);
    expect(gate.card()).toBeUndefined();
  });

  test("names only the MCP tools that exist, in place of the commands", () => {
    const names = ["mcp__graph__analyze_code_relationships", "mcp__graph__find_dead_code"];
    const card = writeCard(["bash", "mcp__other__find_code", ...names], false);
    expect(card.match(/^- .*/gm)).toEqual(names.map((name) => `- ${name}`));
    expect(writeCard(["bash", "mcp__other__find_code"], false)).toBe(writeCard(["bash"], false));
  });

  test("and the skill keep to their budgets and share the version line", () => {
    const [plain, withSkill] = [writeCard(["bash"], false), writeCard(["bash"], true)];
    const skill = readFileSync(SKILL_PATH, "utf8");
    expect(tokensOfChars(plain.length)).toBeLessThanOrEqual(200);
    expect(plain).not.toMatch(/skill/i);
    expect(withSkill).toContain(SKILL_PATH);
    expect(tokensOfChars(withSkill.length - plain.length)).toBeLessThanOrEqual(100);
    expect(tokensOfChars(skill.length)).toBeLessThan(5000);
    for (const text of [plain, skill]) expect(text).toContain(VERSION_LINE);
  });
});
