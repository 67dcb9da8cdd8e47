import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmdirSync } from "node:fs";
import { afterEach, describe, expect, it, vi } from "vitest";
import { textBelow } from "../history/sandbox.ts";
import { repository, seeder } from "./harness.ts";
import { call, FIELDS, NEW_PARAGRAPH, README, submit } from "./samples.ts";

afterEach(() => vi.useRealTimers());

function skipMinutes(minutes) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + minutes * 60_000, shouldAdvanceTime: true });
}

describe("a run", () => {
  it("starts after the first turn, goes on past refusals, and writes the seed at the git root", async () => {
    const repo = repository({ "README.md": README, ".env": "A=1", "src/deep/a.ts": "" });
    const s = seeder(repo, { cwd: repo.path("src/deep") });
    await s.seeding.current();
    expect([s.requests, existsSync(repo.path(".pi")), s.seeding.background(500)]).toEqual([[], false, ""]);

    s.script.push([call("read", { path: ".env" }), call("read", { path: "gone.md" }), call("bash")]);
    s.script.push([call("read", { path: "README.md" })]);
    await s.turn();
    expect(s.requests[0].context.tools.map((tool) => tool.name)).toEqual(["ls", "find", "grep", "read", "submit_seed"]);
    expect(s.results()).toEqual([
      "refused: may hold secrets",
      "missing: no such file",
      "error: there is no such tool",
      README,
    ]);
    expect(s.notes("tool").map(({ outcome }) => outcome)).toEqual(["refused", "missing", "error", "ok", "ok"]);
    expect(s.notes("tool")[3]).toEqual({
      tool: "read",
      path: "README.md",
      outcome: "ok",
      tokens: Math.ceil(README.length / 3.5),
      step: 2,
      args: '{"path":"README.md"}',
      result: README,
    });
    expect(s.notes("run")).toMatchObject([{ outcome: "seeded", steps: 3, usage: { calls: 3, input: 2700 } }]);
    expect(repo.seed()).toMatchObject({
      ...FIELDS,
      sourceCommit: repo.git("rev-parse", "HEAD"),
      keyFiles: [{ path: "README.md", hash: `sha256:${createHash("sha256").update(README).digest("hex")}` }],
    });
    expect(s.notices).toEqual([
      "suggester: wrote the project's seed (3 calls, 3,000 tokens, $0.012). See /suggester seed",
    ]);
    expect([repo.git("status", "--short"), existsSync(repo.path("src/deep/.pi"))]).toEqual(["", false]);

    await s.turn();
    expect(s.path()).toEqual(["TRIGGERED busy.running", "SUCCEEDED idle"]);
  });

  it("sends an invalid submission back", async () => {
    const repo = repository({ "README.md": README, ".env": "A=1" });
    const s = seeder(repo);
    const { vision, architecture } = FIELDS.categoryFindings;
    const cite = (path) => ({ ...FIELDS.categoryFindings, vision: { ...vision, files: [path] } });
    s.script.push(
      [submit({ categoryFindings: { vision, architecture } })],
      [submit({ categoryFindings: cite("VISION.md") })],
      [submit({ keyFiles: [{ path: ".env" }] })],
      [submit({ keyFiles: Array(11).fill({ path: "README.md" }) })],
      [
        submit({
          keyFiles: [{ path: "./README.md" }, { path: repo.path("README.md") }],
          categoryFindings: cite("./README.md"),
        }),
      ],
    );
    await s.turn();
    const errors = [
      /principles_guidelines/,
      /VISION.md \(no such file\)/,
      /\.env \(may hold secrets\)/,
      /keyFiles: .*10/,
    ];
    expect(s.results()).toEqual(errors.map((error) => expect.stringMatching(error)));
    expect(repo.seed()).toMatchObject({ keyFiles: [{ path: "README.md" }], categoryFindings: FIELDS.categoryFindings });
  });

  it("warns before the 16th step, stops there, and keeps the old seed", async () => {
    const repo = repository();
    const s = seeder(repo);
    await s.turn();
    const old = repo.seed();
    s.script.push(...Array(30).fill([call("ls")]));
    await s.request();
    expect(s.notes("run")[1]).toMatchObject({ outcome: "failed", steps: 16, detail: "no seed within 16 steps" });
    expect(s.results().map((text) => text.includes("Call submit_seed now"))).toEqual([
      ...Array(13).fill(false),
      true,
      true,
    ]);
    expect([repo.seed(), s.seeding.background(700)]).toEqual([old, expect.stringContaining("Tide tables")]);
  });

  it("returns at most 25,000 tokens of tool results, however much is asked for", async () => {
    const s = seeder(repository({ "README.md": README, "big.md": "tide and time\n".repeat(20_000) }));
    s.script.push(Array(100).fill(call("read", { path: "big.md", limit: 65_536 })));
    await s.turn();
    expect(Buffer.byteLength(s.results().join("")) / 3.5).toSatisfy((tokens) => tokens > 23_000 && tokens <= 25_000);
    expect(s.results().at(-1)).toMatch(/no tokens left[\s\S]*Call submit_seed now/);
    expect(s.requests[1].context.messages[1].content).toHaveLength(s.results().length);
    expect(s.outcomes()).toEqual(["seeded"]);
  });

  it("fills at most half of a small model's context", async () => {
    const s = seeder(repository({ "README.md": README.repeat(200) }));
    s.model = { ...s.model, contextWindow: 8000 };
    s.script.push([call("read", { path: "README.md" })]);
    await s.turn();
    expect(s.notes("tool")[0].tokens).toSatisfy((tokens) => tokens > 3000 && tokens <= 4000);
  });

  it("stops at its time-out", async () => {
    const s = seeder(repository());
    s.script.push(() => skipMinutes(6) ?? [call("ls")]);
    await s.turn();
    expect(s.requests.map((request) => Math.round(request.timeoutMs / 60_000))).toEqual([5]);
    expect(s.notes("run")).toMatchObject([{ outcome: "failed", detail: "no seed within 300 seconds" }]);
  });

  it("tries a step again after a 429 or a 5xx, three times a run", async () => {
    const failure = "rate_limit";
    const s = seeder(repository());
    s.script.push([call("read", { path: "README.md" })], { failure, retryable: true }, [submit()]);
    await s.turn();
    expect(s.requests[2].context).toEqual(s.requests[1].context);
    expect(s.notes("retry")).toEqual([{ step: 2, failure, detail: `provider: ${failure}`, waitMs: 1 }]);
    s.script.push({ failure, retryable: true }, [call("ls")], ...Array(9).fill({ failure, retryable: true }));
    await s.request();
    expect(s.notes("run")).toMatchObject([
      { outcome: "seeded", steps: 2, usage: { calls: 3 } },
      { outcome: "failed", steps: 2, usage: { calls: 5 } },
    ]);
  });

  it("never takes a cut-off or malformed call for a seed, and says what the good one changed", async () => {
    const repo = repository();
    const s = seeder(repo);
    await s.turn();
    repo.append("README.md", NEW_PARAGRAPH);
    s.script.push(
      { cutOff: [submit({ brief: "Tide tab" })] },
      { failure: "thinking_only" },
      [{ ...submit({ brief: "Half" }), argumentsError: "Unexpected end of JSON" }],
      [call("submit_seed", {})],
      [call("submit_seed", { brief: "A hosted service.", topObjectives: ["Billing", ...FIELDS.topObjectives] })],
    );
    await s.turn();
    expect(s.results()).toEqual(
      ["cut off", "not valid JSON", "no field"].map((cause) => expect.stringContaining(cause)),
    );
    expect(s.notes("run")[1].changes).toEqual([
      { field: "Project", before: FIELDS.brief, after: "A hosted service." },
      { field: "Top objectives", after: "Billing" },
    ]);

    s.script.push(...Array(9).fill({ failure: "cut_off" }));
    await s.request();
    expect(s.notes("run")[2]).toMatchObject({ outcome: "failed", steps: 3, detail: expect.stringMatching(/cut off/) });
  });

  it("points the model to the guides, scripts and commits, and asks for a brief", async () => {
    const files = { "AGENTS.md": README, Makefile: "test:", ".github/workflows/ci.yml": "on: push", "src/a.ts": "" };
    const s = seeder(repository({ "README.md": README, ...files }));
    await s.turn();
    expect(s.task()).toContain("CI: AGENTS.md, Makefile, .github/workflows/ci.yml\n\nThe latest commits:\nWork");
    expect(s.requests[0].context.tools.at(-1).parameters.required).toEqual(
      expect.arrayContaining(["brief", "howToTest", "howToCommit", "howToShip"]),
    );
    expect(s.seeding.background(700)).toBe(
      `Project: ${FIELDS.brief}\nTests: ${FIELDS.howToTest}\nCommits: ${FIELDS.howToCommit}\nShips: ${FIELDS.howToShip}`,
    );
  });

  it("sends, journals and stores no secret of a file, a commit or the model's own reply", async () => {
    const key = `sk-${"a1B2".repeat(8)}`;
    const repo = repository({ "README.md": `${README}key: ${key}\n` });
    repo.git("commit", "--allow-empty", "-m", `Use ${key}`);
    const s = seeder(repo);
    s.script.push([call("read", { path: "README.md", offset: 250 }), call("grep", { pattern: "key" })]);
    s.script.push([submit({ brief: `Deploys with ${key}` })]);
    await s.turn();
    const stored = textBelow(repo.path(".pi"));
    for (const text of [s.task(), ...s.results(), JSON.stringify(s.recorder.notes), stored]) {
      expect([text.includes("[redacted]"), text.includes("a1B2")]).toEqual([true, false]);
    }
  });

  it("reminds a model that only talks, once", async () => {
    const s = seeder(repository());
    s.script.push("Let me think.", [call("ls")], "Hm.", "It is about tides.");
    await s.turn();
    expect(s.notes("run")).toMatchObject([{ outcome: "failed", steps: 4, detail: "the model calls no tools" }]);
  });
});

describe("what nobody asked for", () => {
  const CODE = "export const harmonic = 'CANARY';\n";
  const citing = (...paths) => ({
    keyFiles: paths.map((path) => ({ path })),
    categoryFindings: { ...FIELDS.categoryFindings, architecture: { found: true, rationale: "", files: paths } },
  });
  const sentAndStored = (repo, s) => JSON.stringify([s.requests, s.recorder.notes, textBelow(repo.path(".pi"))]);

  it("is told what it may read, and loses no call by citing a file that it has only seen listed", async () => {
    const repo = repository({ "README.md": README, "src/tide.ts": CODE });
    const s = seeder(repo);
    s.script.push([submit(citing("README.md", "src/tide.ts"))]);
    await s.turn();
    expect(s.requests.map(({ context }) => context.systemPrompt)).toEqual([expect.stringContaining("only the names")]);
    expect(repo.seed().keyFiles.map(({ path }) => path)).toEqual(["README.md"]);
    expect(sentAndStored(repo, s)).not.toContain("CANARY");
  });

  it("neither watches nor reads the source files of a seed that was asked for, and updates it in one call", async () => {
    const repo = repository({ "README.md": README, "src/tide.ts": CODE, "src/old.ts": CODE });
    const asked = seeder(repo);
    asked.script.push(
      [call("read", { path: "src/tide.ts" })],
      [submit(citing("README.md", "src/tide.ts", "src/old.ts"))],
    );
    await asked.request();
    expect([asked.results(), repo.seed().keyFiles.length]).toEqual([[CODE], 3]);
    expect(textBelow(repo.path(".pi"))).not.toMatch(/CANARY|skippers/);

    const s = seeder(repo);
    repo.write("src/tide.ts", `// CANARY\n${README}`);
    repo.git("rm", "src/old.ts");
    await s.turn();
    expect([s.requests, s.seeding.status()]).toEqual([[], expect.not.stringContaining("due")]);

    repo.append("README.md", NEW_PARAGRAPH);
    s.script.push([call("submit_seed", { brief: "A hosted service." })]);
    await s.turn();
    await s.turn();
    expect([s.outcomes(), s.requests.length]).toEqual([["updated"], 1]);
    expect(repo.seed()).toMatchObject({ brief: "A hosted service.", howToTest: FIELDS.howToTest });
    expect(sentAndStored(repo, s)).not.toContain("CANARY");
  });
});

describe("spending", () => {
  it("backs off after a failure, in new sessions too, and for longer each time", async () => {
    const repo = repository();
    const first = seeder(repo);
    first.script.push({ failure: "provider" });
    for (let turn = 0; turn < 5; turn++) await first.turn();
    expect([first.requests.length, first.notes("held").length, first.notices.length]).toEqual([1, 1, 1]);
    expect(first.seeding.status()).toMatch(/failed \(provider: provider\); next try in 5 min, or \/suggester reseed/);

    const calls = [];
    for (const minutes of [4, 2, 19, 2]) {
      skipMinutes(minutes);
      const next = seeder(repo);
      next.script.push({ failure: "provider" });
      await next.turn();
      calls.push(next.requests.length);
    }
    expect(calls).toEqual([0, 1, 0, 1]);
  });

  it("holds a growing plan until the cool-down ends, in any session, but never the user's request", async () => {
    const repo = repository();
    const config = { reseed: { cooldownMinutes: 30 } };
    await seeder(repo, { config }).turn();
    const s = seeder(repo, { config });
    const runs = [];
    for (let turn = 0; turn < 7; turn++) {
      skipMinutes(7);
      repo.append("README.md", NEW_PARAGRAPH);
      await s.turn();
      runs.push(s.requests.length);
    }
    expect(runs).toEqual([0, 0, 0, 0, 1, 1, 1]);
    expect(s.notes("held")).toMatchObject(Array(2).fill({ reason: "cooldown", files: ["README.md"] }));
    expect(s.seeding.status()).toMatch(/update is due \(.*README.md\); the cool-down ends in 16 min/);
    await s.request();
    expect(s.outcomes()).toEqual(["updated", "seeded"]);
  });

  it("does not repeat a run that failed in another session while this one waited for the lock", async () => {
    const repo = repository();
    const lock = repo.path(".pi/suggester/seed.lock");
    mkdirSync(lock, { recursive: true });
    const both = [seeder(repo), seeder(repo)];
    for (const s of both) s.script.push({ failure: "provider" });
    await Promise.all(both.map((s) => s.check()));
    rmdirSync(lock);
    for (const s of both) await s.idle();
    for (const s of both) await s.turn();
    expect(both.flatMap((s) => s.outcomes()).sort()).toEqual(["failed", "overtaken"]);
    expect(both.map((s) => s.notes("held")[0].reason)).toEqual(["backoff", "backoff"]);
  });

  it("keeps only the kind of a provider's error in the project's folder", async () => {
    const repo = repository();
    const s = seeder(repo);
    s.script.push({ failure: "rate_limit" });
    await s.turn();
    expect(JSON.parse(repo.read(".pi/suggester/seed-last-run.json")).error).toBe("rate limit error");
    expect(s.seeding.status()).toContain("failed (provider: rate_limit)");
  });

  it("reads the golden record of the last run, and ignores a damaged one", async () => {
    const repo = repository();
    const golden = readFileSync("fixtures/formats/seed-last-run.v1.json");
    vi.useFakeTimers({ toFake: ["Date"], now: JSON.parse(golden).at + 60_000, shouldAdvanceTime: true });
    repo.write(".pi/suggester/seed-last-run.json", golden);
    const s = seeder(repo);
    await s.turn();
    expect(s.seeding.status()).toContain("failed (no seed within 16 steps); next try in 19 min");
    repo.write(".pi/suggester/seed-last-run.json", "{");
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded"]);
    expect(Object.keys(JSON.parse(repo.read(".pi/suggester/seed-last-run.json")))).toEqual(
      Object.keys(JSON.parse(golden)),
    );
  });

  it("pauses on a refused key until the settings change", async () => {
    const s = seeder(repository());
    s.script.push({ failure: "auth" });
    await s.turn();
    skipMinutes(600);
    await s.turn();
    expect([s.outcomes(), s.seeding.status()]).toEqual([["failed"], expect.stringContaining("/login")]);
    s.seeding.settingsChanged();
    await s.turn();
    expect(s.outcomes()).toEqual(["failed", "seeded"]);
  });

  it("checks the budget before every call", async () => {
    const s = seeder(repository());
    s.script.push(() => {
      s.blockedBy = "budget";
      return [call("ls")];
    });
    await s.turn();
    await s.turn();
    await s.request();
    expect([s.requests.length, s.outcomes()]).toEqual([1, ["cancelled"]]);
    expect(s.notices.at(-1)).toMatch(/^Cannot seed: .*budget/);
    expect(s.seeding.status()).toContain("budget.sessionUsd");
  });

  it.each([
    ["the off switch", (s) => Object.assign(s, { blockedBy: "off" })],
    ["reseed.enabled", (s) => Object.assign(s.config.reseed, { enabled: false })],
  ])("aborts the call in flight for %s", async (_, turnOff) => {
    const s = seeder(repository());
    const held = s.hold();
    await s.check();
    await held.asked();
    turnOff(s);
    s.seeding.settingsChanged();
    expect(held.signal.aborted).toBe(true);
    await s.turn();
    expect([s.requests.length, s.path()[1]]).toEqual([1, "SETTINGS_CHANGED idle"]);
  });

  it.each([
    ["the home folder", (repo) => ({ home: repo.root })],
    ["--no-session", () => ({ hasSession: false })],
    ["no tools", () => ({ hasTools: false })],
    ["another extension can edit what the agent is sent", () => ({ mayMask: true })],
    ["reseed.enabled is false", () => ({ config: { reseed: { enabled: false } } })],
  ])("runs only on request for %s", async (cause, options) => {
    const repo = repository();
    const s = seeder(repo, options(repo));
    await s.turn();
    expect([s.requests, s.seeding.status()]).toEqual([[], expect.stringContaining(cause)]);
    await s.request();
    repo.append("README.md", NEW_PARAGRAPH);
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded"]);
  });

  it("never runs outside a repository, and tells someone who asks why", async () => {
    const s = seeder(repository(undefined, { git: false }));
    await s.turn();
    await s.request();
    expect(s.requests).toEqual([]);
    expect(s.notices).toEqual([expect.stringMatching(/^Cannot seed: this is not a git repository.*git tracks/)]);
  });

  it("shares one seed with a worktree, whose branch does not make it stale", async () => {
    const repo = repository();
    const cwd = `${repo.outside}/feature`;
    repo.git("worktree", "add", cwd);
    repo.write("../feature/README.md", NEW_PARAGRAPH);
    const [inWorktree, inMain] = [seeder(repo, { cwd }), seeder(repo)];
    for (const s of [inWorktree, inMain, inWorktree]) await s.turn();
    expect([inWorktree.outcomes(), inMain.outcomes(), existsSync(`${cwd}/.pi`)]).toEqual([["seeded"], [], false]);
    expect(inMain.seeding.background(700)).toContain(FIELDS.brief);
  });

  it("waits until git tracks something that it may read", async () => {
    const repo = repository({ "main.py": "print(1)" });
    repo.write("README.md", README);
    const s = seeder(repo);
    await s.turn();
    expect([s.requests, s.seeding.status()]).toEqual([[], expect.stringContaining("once git tracks a document")]);
    repo.git("add", "README.md");
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded"]);
  });
});

describe("while busy", () => {
  it("skips the follow-up that the new seed covers", async () => {
    const s = seeder(repository());
    const held = s.hold();
    for (let turn = 0; turn < 3; turn++) await s.check();
    (await held.asked())();
    await s.idle();
    expect(s.path()).toEqual(["TRIGGERED busy.running", "TRIGGERED busy.pendingCoalesced", "SUCCEEDED idle"]);
  });

  it("does not lose an edit to a file that the model has already read", async () => {
    const repo = repository();
    const s = seeder(repo);
    s.script.push([call("read", { path: "README.md" })]);
    const held = s.hold();
    await s.check();
    await held.asked();
    repo.append("README.md", NEW_PARAGRAPH);
    await s.check();
    held.release();
    await s.idle();
    expect([s.outcomes(), s.task()]).toEqual([["seeded", "updated"], expect.stringContaining("+ From now on")]);
  });

  it("holds the follow-up for the cool-down, and says why", async () => {
    const repo = repository();
    const s = seeder(repo, { config: { reseed: { cooldownMinutes: 30 } } });
    s.script.push([call("read", { path: "README.md" })]);
    const held = s.hold();
    await s.check();
    await held.asked();
    repo.append("README.md", NEW_PARAGRAPH);
    await s.check();
    held.release();
    await s.idle();
    expect([s.outcomes(), s.notes("held").map(({ reason }) => reason)]).toEqual([["seeded"], ["running", "cooldown"]]);
  });

  it("follows any number of triggers with one run", async () => {
    const repo = repository();
    const s = seeder(repo);
    await s.turn();
    repo.append("README.md", NEW_PARAGRAPH);
    const held = s.hold();
    await s.check();
    await held.asked();
    for (const name of ["VISION.md", "docs/architecture.md"]) {
      repo.add(name, NEW_PARAGRAPH);
      await s.check();
    }
    expect(s.seeding.status()).toMatch(/seeding now .*README.md.*again .*VISION.md, docs\/architecture.md/);
    held.release();
    await s.idle();
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded", "updated", "updated"]);
    expect(repo.seed().lastChangedFiles).toEqual(["VISION.md", "docs/architecture.md"]);
  });

  it("is idle after a restart, and backs off from the run that was cut short", async () => {
    const repo = repository();
    const first = seeder(repo);
    const held = first.hold();
    await first.check();
    await held.asked();
    await first.seeding.stop();
    expect([held.signal.aborted, first.saved.reseed.state]).toEqual([true, "busy.running"]);

    const second = seeder(repo, { saved: first.saved });
    await second.seeding.current();
    expect([second.path(), second.requests]).toEqual([["STARTED idle"], []]);
    await second.turn();
    expect([second.requests, second.seeding.status()]).toEqual([[], expect.stringContaining("cut short")]);
    skipMinutes(6);
    await second.turn();
    expect(second.outcomes()).toEqual(["seeded"]);
  });
});
