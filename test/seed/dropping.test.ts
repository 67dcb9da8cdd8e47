import { cpSync, existsSync, readFileSync, rmSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { eraseForgotten, forget } from "../../src/history/erase.ts";
import { openProject } from "../../src/store/project.ts";
import { textBelow } from "../history/sandbox.ts";
import { repository, seeder } from "./harness.ts";
import { call, NEW_PARAGRAPH, README, submit } from "./samples.ts";

const STATE = ".pi/suggester";
const released = (name) => JSON.parse(readFileSync(`fixtures/formats/7e826bf/project/${name}`, "utf8"));
const sent = (s) => JSON.stringify(s.requests.map(({ context }) => context));

describe("a seed of 7e826bf", () => {
  const SEED = released("seed.json");
  const offer = { path: "offer.md", whyImportant: "An offer.", category: "other", hash: "sha256:0" };
  const asKeyFile = { keyFiles: [...SEED.keyFiles, offer] };
  const vision = { found: true, rationale: "It says so.", files: ["offer.md"] };

  function upgraded(fields, repo = repository()) {
    const seed = { ...SEED, sourceCommit: repo.git("rev-parse", "HEAD"), brief: "A CANARY salary.", ...fields };
    const basis = released("seed-basis.json");
    repo.write("offer.md", "The CANARY salary.");
    repo.write(`${STATE}/seed.json`, seed);
    repo.write(`${STATE}/seed-basis.json`, { ...basis, files: [...basis.files, { ...offer, text: "CANARY" }] });
    cpSync(repo.path(`${STATE}/seed.json`), repo.path(`${STATE}/seed.json.damaged-1`));
    return repo;
  }

  it.each([
    ["as a key file", asKeyFile, () => {}],
    ["in a finding", { categoryFindings: { vision } }, () => {}],
    ["among its documents", { documents: ["README.md", "offer.md"] }, () => {}],
    ["that has since been deleted", asKeyFile, (repo) => rmSync(repo.path("offer.md"))],
  ])("goes with its copies, unsent, when it names an untracked file %s", async (_, fields, change) => {
    const repo = upgraded(fields);
    change(repo);
    const s = seeder(repo);
    await s.seeding.loaded;
    expect([s.seeding.background(2000), textBelow(repo.path(STATE))]).toEqual(["", ""]);
    await s.turn();
    await seeder(repo).turn();
    expect([s.outcomes(), repo.seed().brief]).toEqual([["seeded"], SEED.brief]);
    expect(sent(s) + textBelow(repo.path(STATE))).not.toMatch(/CANARY|offer/);
  });

  it.each([
    ["seeding is off", () => {}, { reseed: { enabled: false } }],
    ["the folder is no repository", (repo) => rmSync(repo.path(".git"), { recursive: true }), {}],
  ])("goes even where %s", async (_, change, config) => {
    const repo = upgraded(asKeyFile);
    change(repo);
    const s = seeder(repo, { config });
    await s.turn();
    expect([s.seeding.background(2000), textBelow(repo.path(STATE)), s.requests]).toEqual(["", "", []]);
  });

  it.each(["docs/secrets.md", "hr/pay.md"])("goes too when it names %s, which is tracked but secret", async (path) => {
    const files = { "README.md": README, [path]: "", ".gitattributes": "hr/** filter=git-crypt\n" };
    const repo = upgraded({ keyFiles: [...SEED.keyFiles, { ...offer, path }] }, repository(files));
    const s = seeder(repo);
    await s.seeding.loaded;
    expect([s.seeding.background(2000), textBelow(repo.path(STATE))]).toEqual(["", ""]);
  });

  it("is neither used nor removed while git fails", async () => {
    const repo = upgraded(asKeyFile);
    repo.write(".git/index", "damaged");
    const s = seeder(repo);
    await s.turn();
    expect([s.seeding.background(2000), existsSync(repo.path(`${STATE}/seed.json`))]).toEqual(["", true]);
    expect(s.seeding.status()).toContain("git failed");
  });

  it.each([
    ["2025-12-31T00:00:00Z", false],
    ["2026-01-02T00:00:00Z", true],
  ])("is judged by what that release forgot only if it is older: written %s", async (generatedAt, stays) => {
    const repo = upgraded({ generatedAt, brief: "Tide tables for the walrus." });
    const project = openProject(repo.root, { home: repo.outside });
    await project.userFolder.write("forgotten.ndjson", readFileSync("fixtures/formats/forgotten.v1.ndjson"));
    await project.forgotten.refresh();
    await eraseForgotten(project, () => undefined);
    const s = seeder(repo, { project });
    await s.seeding.loaded;
    expect(s.seeding.background(2000).includes("Tide tables for the walrus.")).toBe(stays);
    expect(existsSync(repo.path(`${STATE}/seed.json`))).toBe(stays);
  });

  it("stays when the file was tracked, even once it is deleted", async () => {
    const repo = upgraded(asKeyFile, repository({ "README.md": README, "offer.md": "" }));
    repo.git("rm", "--force", "offer.md");
    const s = seeder(repo);
    await s.seeding.loaded;
    expect(s.seeding.background(2000)).toContain("CANARY");
  });
});

it("a new seed stays when a document that it read was only staged, and has gone", async () => {
  const repo = repository();
  repo.add("docs/design.md", README);
  const first = seeder(repo);
  first.script.push([submit({ keyFiles: [{ path: "docs/design.md", whyImportant: "The design." }] })]);
  await first.turn();
  repo.git("mv", "docs/design.md", "docs/plan.md");
  const later = seeder(repo);
  await later.seeding.loaded;
  expect(later.seeding.background(2000)).not.toBe("");
  expect(repo.seed().keyFiles).toMatchObject([{ path: "docs/design.md" }]);
});

describe("a seed that holds forgotten text", () => {
  it.each(["small harbours", "no_seed", "README"])("costs at most one more run: %s", async (text) => {
    const repo = repository();
    const project = openProject(repo.root, { home: repo.outside });
    await seeder(repo, { home: repo.outside }).turn();
    const outcomes = [];
    // The README keeps the text, and the model repeats it in every seed.
    for (let session = 0; session < 3; session++) {
      await forget(project, "text", text, []);
      const s = seeder(repo, { project });
      await s.turn();
      await s.turn();
      outcomes.push(...s.outcomes());
    }
    expect(outcomes).toEqual(text === "no_seed" ? [] : ["seeded"]);
    expect(textBelow(repo.path(STATE))).not.toContain("…");
  });

  it("is out of use at once, and is written again in whole sentences", async () => {
    const repo = repository();
    const project = openProject(repo.root, { home: repo.outside });
    const s = seeder(repo, { project });
    await s.turn();
    await project.forgotten.add([{ kind: "text", text: "small harbours" }]);
    expect(s.seeding.background(2000)).toBe("");
    s.script.push([submit({ projectIntentSummary: "Tide tables.", topObjectives: ["Small harbours", "Export"] })]);
    await s.turn();
    expect(repo.seed()).toMatchObject({ brief: "A calendar export is next.", topObjectives: ["Export"] });
    expect(textBelow(repo.path(STATE))).not.toMatch(/small harbours/i);

    repo.append("README.md", NEW_PARAGRAPH);
    s.script.push([call("submit_seed", { brief: "A hosted service." })]);
    await s.turn();
    await s.turn();
    expect(s.outcomes()).toEqual(["seeded", "seeded", "updated"]);
  });

  it("stays, at no cost, when only a document has the text", async () => {
    const repo = repository();
    const project = openProject(repo.root, { home: repo.outside });
    const s = seeder(repo, { project });
    await s.turn();
    await forget(project, "text", "skippers", []);
    await s.turn();
    expect([s.outcomes(), textBelow(repo.path(STATE)).includes("skippers")]).toEqual([["seeded"], false]);
  });
});
