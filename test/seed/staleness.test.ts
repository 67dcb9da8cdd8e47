import { createHash } from "node:crypto";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { describeChanges, isMaterial } from "../../src/seed/changes.ts";
import { repository, seeder } from "./harness.ts";
import { call, FIELDS, NEW_PARAGRAPH, README, submit } from "./samples.ts";

const LEGACY = JSON.parse(readFileSync("fixtures/formats/seed-pi-prompt-suggester.json", "utf8"));
const SEED = ".pi/suggester/seed.json";

async function seeded(config = {}) {
  const repo = repository({ "README.md": README, ".gitignore": "ROADMAP.md\n", "docs/design.md": NEW_PARAGRAPH });
  const first = seeder(repo);
  await first.turn();
  await first.seeding.stop();
  return { repo, s: seeder(repo, { config }) };
}

const triggers = (s) =>
  s.recorder.transitions.flatMap(({ event }) => (event.reasons ? [[event.reasons, event.files]] : []));

describe("what triggers an update", () => {
  it("is not a trivial edit, another file, or a document that is empty, untracked, ignored or already known", async () => {
    const { repo, s } = await seeded();
    const edits = {
      newline: () => repo.append("README.md", "\n"),
      typo: () => repo.write("README.md", README.replace("harbours", "harbors")),
      reflow: () => repo.write("README.md", README.replaceAll(" ", "\r\n")),
      code: () => repo.add("src/design.ts", NEW_PARAGRAPH),
      empty: () => repo.add("VISION.md", ""),
      untracked: () => repo.write("ARCHITECTURE.md", NEW_PARAGRAPH),
      elsewhere: () => repo.add("journal/goals.md", NEW_PARAGRAPH),
      ignored: () => repo.add("ROADMAP.md", NEW_PARAGRAPH),
      known: () => repo.append("docs/design.md", README),
    };
    for (const [name, edit] of Object.entries(edits)) {
      edit();
      await s.turn();
      expect(s.path(), name).toEqual([]);
    }
  });

  it.each([
    ["key_file_changed", "README.md", (repo) => repo.append("README.md", NEW_PARAGRAPH)],
    ["key_file_changed", "README.md", (repo) => rmSync(repo.path("README.md"))],
    ["new_document", "ARCHITECTURE.md", (repo) => repo.add("ARCHITECTURE.md", NEW_PARAGRAPH)],
    ["new_document", "docs/plans/product-vision.md", (repo) => repo.add("docs/plans/product-vision.md", README)],
    ["new_document", "AGENTS.md", (repo) => repo.add("AGENTS.md", NEW_PARAGRAPH)],
    ["new_format", undefined, (repo) => repo.write(SEED, { ...repo.seed(), seedVersion: 2 })],
  ])("is %s %s, once", async (reason, file, change) => {
    const { repo, s } = await seeded();
    change(repo);
    const none = FIELDS.categoryFindings.architecture;
    if (!existsSync(repo.path("README.md"))) {
      s.script.push([submit({ keyFiles: [], categoryFindings: { ...FIELDS.categoryFindings, vision: none } })]);
    }
    await s.turn();
    await s.turn();
    expect([triggers(s), s.requests.length]).toEqual([[[[reason], file ? [file] : []]], 1]);
  });

  it("is small edits once they add up", async () => {
    const { repo, s } = await seeded();
    const counts = [];
    for (const words of ["One more.", "Two further.", "Three others.", "Four extra.", "Five besides."]) {
      repo.append("README.md", `${words}\n`);
      await s.turn();
      counts.push(s.requests.length);
    }
    expect(counts).toEqual([0, 0, 0, 1, 1]);
  });

  it.each([
    [{ checkAfterEveryTurn: false, checkOnSessionStart: false, turnCheckInterval: 3 }, [0, 0, 1, 1]],
    [{ checkAfterEveryTurn: false, checkOnSessionStart: false, turnCheckInterval: 0 }, [0, 0, 0, 0]],
    [{ checkAfterEveryTurn: false, checkOnSessionStart: true, turnCheckInterval: 0 }, [1, 1, 1, 1]],
  ])("is checked as %j says", async (reseed, expected) => {
    const { repo, s } = await seeded({ reseed });
    const counts = [];
    for (const _ of expected) {
      repo.append("README.md", NEW_PARAGRAPH.repeat(2));
      await s.turn();
      counts.push(s.requests.length);
    }
    expect(counts).toEqual(expected);
  });

  it("needs a rewrite of code, and counts words in scripts without spaces", () => {
    const code = Array.from({ length: 100 }, (_, n) => `const value${n} = compute(${n});`).join("\n");
    const moved = (path, before, after) => isMaterial({ path }, Buffer.from(before), Buffer.from(after));
    expect([moved("main.ts", code, code + NEW_PARAGRAPH), moved("main.ts", code, README)]).toEqual([false, true]);
    const chinese = "这个程序为小港口打印潮汐表并且可以离线使用";
    expect(moved("a.md", chinese, `${chinese}。`)).toBe(false);
    expect(moved("a.md", chinese, "今后的主要目标是提供带有账户和计费的托管服务")).toBe(true);
  });

  it.each([
    ["edited", () => repository({ "README.md": `${README}A CANARY was here.\n` })],
    ["only added", () => repository({})],
  ])("is not what the seed saw of a file that was %s, before or after it is committed", async (_, make) => {
    const repo = make();
    repo.add("README.md", README + NEW_PARAGRAPH);
    const s = seeder(repo);
    await s.turn();
    repo.append("README.md", "Thanks.\n");
    await s.turn();
    repo.git("commit", "-am", "Plan");
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded"]);
    repo.append("README.md", NEW_PARAGRAPH);
    await s.turn();
    expect([s.outcomes(), s.task()]).toEqual([["seeded", "updated"], expect.not.stringContaining("CANARY")]);
  });
});

describe("an update", () => {
  it("starts from the old seed and the diff, under smaller bounds, and may submit only what changed", async () => {
    const { repo, s } = await seeded();
    repo.write("README.md", README.replace(/^It is.*\n/m, "") + NEW_PARAGRAPH);
    s.script.push([call("submit_seed", { topObjectives: ["Build the service"] })]);
    await s.turn();
    expect(s.task()).toMatch(/Tide tables for small harbours[\s\S]*\+ From now on[\s\S]*- It is for skippers/);
    expect(s.task()).not.toContain("harmonic");
    expect(s.requests[0].context.systemPrompt).toContain("6 replies and 6000 tokens");
    expect(repo.seed()).toMatchObject({ ...FIELDS, topObjectives: ["Build the service"] });
  });

  it("is not run for a seed that lacks a brief, but adds one when it runs anyway", async () => {
    const repo = repository({ "README.md": README, "AGENTS.md": NEW_PARAGRAPH });
    repo.write(SEED, readFileSync("fixtures/formats/seed.json"));
    const s = seeder(repo);
    await s.turn();
    expect(s.requests).toEqual([]);
    repo.append("README.md", NEW_PARAGRAPH);
    await s.turn();
    expect(s.task()).toMatch(/lacks brief[\s\S]*AGENTS.md/);
  });

  it("keeps the diff within maxDiffChars, with a share for each file", async () => {
    const changes = ["a.md", "b.md", "c.md"].map((path) => ({
      path,
      kind: "new",
      after: Buffer.from(README.repeat(9)),
    }));
    expect(await describeChanges(changes, 300)).toMatch(/a\.md[\s\S]*b\.md[\s\S]*c\.md/);
    for (const max of [0, 1, 50, 300]) expect((await describeChanges(changes, max)).length).toBeLessThanOrEqual(max);
  });
});

describe("a seed from pi-prompt-suggester", () => {
  const fileHashOf = (text) => `sha256:${createHash("sha256").update(text).digest("hex")}`;
  const legacy = (fields = {}, text = README) => ({
    ...LEGACY,
    keyFiles: [{ ...LEGACY.keyFiles[0], hash: fileHashOf(text) }],
    ...fields,
  });

  it("is used as it is, and copied before it is first replaced", async () => {
    const repo = repository({ "README.md": README, "ARCHITECTURE.md": NEW_PARAGRAPH });
    repo.write(SEED, legacy());
    const original = repo.read(SEED);
    const s = seeder(repo);
    await s.turn();
    expect([s.requests, repo.read(SEED)]).toEqual([[], original]);
    expect(s.seeding.background(2000)).toContain(LEGACY.projectIntentSummary);
    repo.append("README.md", NEW_PARAGRAPH);
    await s.turn();
    await s.request();
    expect([s.outcomes(), repo.read(`${SEED}.original`)]).toEqual([["updated", "seeded"], original]);
  });

  it("tells a trivial edit made before we saw it", async () => {
    const repo = repository();
    repo.write(SEED, legacy({ sourceCommit: repo.git("rev-parse", "HEAD") }));
    repo.write("README.md", README.replace("harbours", "harbors"));
    const s = seeder(repo);
    await s.turn();
    expect(s.path()).toEqual([]);
  });

  it("finds the diff from its commit, running nothing that git's config names", async () => {
    const repo = repository({ "README.md": README, "DESIGN.md": README, ".gitattributes": "* filter=x diff=x\n" });
    const sourceCommit = repo.git("rev-parse", "HEAD");
    repo.append("README.md", NEW_PARAGRAPH);
    repo.commit();
    repo.write(SEED, legacy({ sourceCommit }));
    const program = join(repo.outside, "program.sh");
    writeFileSync(program, `#!/bin/sh\ntouch "${repo.outside}/ran"\n`, { mode: 0o755 });
    for (const key of ["core.fsmonitor", "filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external"]) {
      repo.git("config", key, program);
    }
    const s = seeder(repo);
    await s.turn();
    expect(triggers(s)).toEqual([[["key_file_changed"], ["README.md"]]]);
    expect(s.task()).toContain("README.md (changed)\n+ From now on");
    expect(existsSync(join(repo.outside, "ran"))).toBe(false);
  });
});
