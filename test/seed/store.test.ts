import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { backgroundOf } from "../../src/seed/background.ts";
import { seedSchema } from "../../src/seed/schema.ts";
import { SeedStore } from "../../src/seed/store.ts";
import { openProject } from "../../src/store/project.ts";
import { symlink } from "../support/platform.ts";
import { until } from "../support/wait.ts";
import { repository, seeder } from "./harness.ts";
import { FIELDS, NEW_PARAGRAPH, README, submit } from "./samples.ts";

const STATE = ".pi/suggester";
const SEED = `${STATE}/seed.json`;
const GOLDEN = JSON.parse(readFileSync("fixtures/formats/seed.json", "utf8"));
const WITH_BRIEF = JSON.parse(readFileSync("fixtures/formats/seed-with-brief.json", "utf8"));

it("uses the golden seed, removes its copies of documents, and writes the same fields", async () => {
  const repo = repository();
  mkdirSync(repo.path(STATE), { recursive: true });
  for (const name of ["seed.json", "seed-basis.json"])
    cpSync(`fixtures/formats/${name}`, repo.path(`${STATE}/${name}`));
  const s = seeder(repo);
  await s.turn();
  expect(readdirSync(repo.path(STATE))).toEqual(["seed.json"]);
  expect([await s.seeding.current(), s.requests, s.storageErrors]).toEqual([GOLDEN, [], []]);
  await s.request();
  expect(Object.keys(repo.seed())).toEqual(Object.keys(WITH_BRIEF));
  const latest = JSON.parse(readFileSync("fixtures/formats/seed-with-uncommitted-words.json", "utf8"));
  expect(Object.keys(repo.seed().keyFiles[0])).toEqual(Object.keys(latest.keyFiles[0]));
  for (const sample of [WITH_BRIEF, latest]) expect(seedSchema.parse(sample)).toEqual(sample);
  expect(readdirSync(repo.path(STATE)).sort()).toEqual([".gitignore", "seed-last-run.json", "seed.json"]);
});

it.each([
  ["a comment and a trailing comma", (text) => `// ours\n${text.replace(/}$/, ",}")}`],
  ["a BOM", (text) => `\ufeff${text}`],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
])("opens a seed that was edited by hand and saved with %s", async (_, saved) => {
  const repo = repository();
  mkdirSync(repo.path(STATE), { recursive: true });
  writeFileSync(repo.path(SEED), saved(JSON.stringify(GOLDEN)));
  const s = seeder(repo);
  expect([await s.seeding.current(), s.storageErrors]).toEqual([GOLDEN, []]);
});

it("uses what is readable of a Latin-1 seed, and does not rewrite it", async () => {
  const repo = repository();
  const bytes = Buffer.from(JSON.stringify({ ...GOLDEN, objectivesSummary: "Marées." }), "latin1");
  repo.write(SEED, bytes);
  const s = seeder(repo);
  await s.turn();
  expect(s.seeding.background(700)).toContain(GOLDEN.projectIntentSummary);
  expect([s.storageErrors, readFileSync(repo.path(SEED))]).toEqual([[], bytes]);
});

describe("a seed that cannot be used", () => {
  it.each([
    ["torn", '{"seedVersion": 3, "projectIn', /not JSON/],
    ["UTF-16 with no BOM", "{\0}\0", /not JSON/],
    ["empty", "", /not JSON/],
    ["misshapen", '{"seedVersion": 3, "projectIntentSummary": 7}', /projectIntentSummary/],
  ])("is reported once, set aside whole and replaced when %s", async (_, content, cause) => {
    const repo = repository();
    repo.write(SEED, content);
    const s = seeder(repo);
    await s.turn();
    const aside = readdirSync(repo.path(STATE)).filter((name) => name.startsWith("seed.json.damaged"));
    expect(aside.map((name) => repo.read(`${STATE}/${name}`) === content)).toEqual([true]);
    expect([s.storageErrors, s.outcomes()]).toEqual([[expect.stringMatching(cause)], ["seeded"]]);
  });

  it("is left untouched, at no cost, when a newer release wrote it", async () => {
    const repo = repository();
    repo.write(SEED, { seedVersion: 4, intent: {} });
    const s = seeder(repo);
    await s.turn();
    await s.request();
    expect([s.requests, repo.seed(), s.storageErrors.length]).toEqual([[], { seedVersion: 4, intent: {} }, 1]);
    expect(s.seeding.status()).toContain("newer release");
  });

  it("is reported and left untouched, at no cost, when it is huge", async () => {
    const repo = repository();
    repo.write(SEED, { ...GOLDEN, padding: "x".repeat(3e6) });
    const s = seeder(repo);
    await s.turn();
    expect([s.requests, s.storageErrors]).toEqual([[], [expect.stringContaining("over the limit of 262144")]]);
    expect(repo.seed().padding).toHaveLength(3e6);
  });

  it("is left untouched when a newer release writes it during our run", async () => {
    const repo = repository();
    const s = seeder(repo);
    s.script.push(() => repo.write(SEED, { seedVersion: 4 }) ?? [submit()]);
    await s.turn();
    expect(repo.seed()).toEqual({ seedVersion: 4 });
  });

  it("never makes reading reject", async () => {
    const repo = repository({}, { git: false });
    const store = new SeedStore(openProject(repo.root, { home: repo.outside }), new AbortController().signal);
    const mutant = fc
      .tuple(fc.constantFrom(...Object.keys(GOLDEN)), fc.jsonValue())
      .map(([key, value]) => ({ ...GOLDEN, [key]: value }));
    const property = fc.asyncProperty(fc.oneof(fc.jsonValue(), mutant), async (json) => {
      repo.write(SEED, JSON.stringify(json));
      await store.refresh();
      expect(store.seed ? typeof backgroundOf(store.seed, 300) : store.problem.message).toMatch(/string|damaged|newer/);
    });
    await fc.assert(property, { seed: 3, numRuns: 200 });
  });
});

describe("a hostile clone", () => {
  it("gets no escapes or keys into the background, and no outside file into a request", async () => {
    const repo = repository({ "README.md": README, ".env": "CANARY" });
    writeFileSync(join(repo.outside, "private.md"), "CANARY");
    const paths = ["../private.md", join(repo.outside, "private.md"), ".env", "README.md", "\x1b[2Jgone.md"];
    repo.write(SEED, {
      ...GOLDEN,
      sourceCommit: "--output=x",
      projectIntentSummary: `\x1b]52;c;eA==\x07Tides\u202e\nsk-${"a1B2".repeat(8)}`,
      keyFiles: paths.map((path) => ({ path, hash: "other" })),
    });
    const s = seeder(repo);
    await s.seeding.current();
    expect(s.seeding.background(2000).split("\n")[0]).toBe("Intent: Tides [redacted]");
    await s.turn();
    expect(s.recorder.transitions[0].event.files).toEqual(["README.md"]);
    expect(JSON.stringify(s.requests.map((request) => request.context))).not.toContain("CANARY");
  });

  it.each([".pi", STATE, SEED, `${STATE}/seed.lock`, `${STATE}/seed-last-run.json`])(
    "cannot make us write through a link at %s",
    async (name) => {
      const repo = repository();
      const victim = join(repo.outside, "victim");
      mkdirSync(victim);
      writeFileSync(join(victim, "file"), "mine");
      mkdirSync(join(repo.path(name), ".."), { recursive: true });
      symlink(name.endsWith(".json") ? join(victim, "file") : victim, repo.path(name));
      const s = seeder(repo);
      await s.turn();
      expect([readdirSync(victim), readFileSync(join(victim, "file"), "utf8")]).toEqual([["file"], "mine"]);
      expect(s.storageErrors).toEqual([expect.stringContaining("symbolic link")]);
    },
  );
});

describe("a state folder that fails", () => {
  it("costs nothing when a file is in its place", async () => {
    const repo = repository();
    repo.write(STATE, "a file");
    const s = seeder(repo);
    await s.turn();
    await s.turn();
    expect([s.requests, s.notices, s.storageErrors]).toEqual([[], [], [expect.stringContaining("is not a folder")]]);
  });

  it("costs nothing when the lock cannot be made", async () => {
    const repo = repository();
    repo.write(`${STATE}/seed.lock/file`, "");
    const s = seeder(repo);
    await s.turn();
    await s.turn();
    expect([s.requests, s.notices, s.outcomes(), s.storageErrors.length]).toEqual([[], [], ["failed"], 1]);
  });

  it("costs nothing, and keeps the seed in use, when it is read-only", async ({ skip }) => {
    const repo = repository({ "README.md": README + NEW_PARAGRAPH });
    repo.write(SEED, GOLDEN);
    chmodSync(repo.path(STATE), 0o500);
    const isWritable = await mkdir(repo.path(`${STATE}/probe`)).then(
      () => true,
      () => false,
    );
    skip(isWritable, "permissions bind neither root nor Windows");
    const s = seeder(repo);
    await s.turn();
    await s.turn();
    chmodSync(repo.path(STATE), 0o700);
    expect([s.requests, s.notices, s.storageErrors]).toEqual([[], [], [expect.stringContaining("EACCES")]]);
    expect(s.seeding.background(100)).toContain("Tide tables");
  });

  it("leaves a paid seed in use when it cannot be stored", async () => {
    const repo = repository();
    const s = seeder(repo);
    s.script.push(() => void mkdirSync(repo.path(SEED)) ?? [submit()]);
    await s.turn();
    await s.turn();
    expect([s.requests.length, s.seeding.background(100)]).toEqual([1, expect.stringContaining("Tide tables")]);
    expect(s.storageErrors[0]).toContain("not a regular file");
  });

  it("is made again after it was deleted", async () => {
    const repo = repository();
    const s = seeder(repo);
    await s.turn();
    rmSync(repo.path(".pi"), { recursive: true });
    await s.turn();
    expect([s.outcomes(), repo.seed().topObjectives]).toEqual([["seeded", "seeded"], FIELDS.topObjectives]);
  });
});

it("adopts another's seed with no turn, even in a folder that comes and goes", async () => {
  const repo = repository();
  const s = seeder(repo);
  await s.seeding.current();
  for (const intent of ["First", "Second"]) {
    repo.write(SEED, { ...GOLDEN, projectIntentSummary: intent });
    await until(() => s.seeding.background(100).includes(intent));
    rmSync(repo.path(".pi"), { recursive: true });
    await until(() => s.seeding.background(100) === "");
  }
});

it("has the stored seed once `loaded` resolves", async () => {
  const repo = repository();
  repo.write(SEED, WITH_BRIEF);
  const { seeding } = seeder(repo);
  await seeding.loaded;
  expect(seeding.background(700)).toContain("Tests: Run npm test.");
});

it("fits a seed to any budget, and cuts its longest sections first", () => {
  const seed = seedSchema.parse({ ...WITH_BRIEF, brief: "Tide prints tables. ".repeat(20) });
  for (let max = 0; max < 200; max++) expect(backgroundOf(seed, max).length).toBeLessThanOrEqual(max);
  expect(backgroundOf(seed, 200).split("\n")).toEqual([
    expect.stringMatching(/^Project: Tide prints tables.*…$/),
    `Tests: ${seed.howToTest}`,
    `Commits: ${seed.howToCommit}`,
    `Ships: ${seed.howToShip}`,
  ]);
});
