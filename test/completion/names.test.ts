import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { Completer } from "../../src/completion/completer.ts";
import { NamesLoader } from "../../src/completion/names/names-loader.ts";
import { RepositoryNames } from "../../src/completion/names/repository-names.ts";
import { openProject } from "../../src/store/project.ts";
import { symlink } from "../support/platform.ts";
import { ghostsAlong } from "./helpers.ts";

function repository() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "names-")));
  onTestFinished(() => rmSync(home, { recursive: true, force: true }));
  const root = join(home, "project");
  mkdirSync(root);
  const git = (...args) =>
    execFileSync("git", ["-C", root, "-c", "user.name=t", "-c", "user.email=t@example.test", ...args]);
  git("init", "--quiet");
  const write = (files) => {
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
  };
  const commit = (files) => {
    write(files);
    git("add", "--force", "--", ...Object.keys(files));
    git("commit", "--quiet", "--no-gpg-sign", "-m", "change");
  };
  const completer = async () => {
    const loader = new NamesLoader(openProject(root, { home }));
    await loader.refresh();
    return new Completer({ names: loader.names });
  };
  return { home, root, git, write, commit, completer };
}

test("paths, file names and folders are completed as far as they are clear", async () => {
  const { commit, completer } = repository();
  commit(Object.fromEntries(["invoice-totals.ts", "refunds.ts", "vat.ts"].map((name) => [`lib/billing/${name}`, ""])));
  const known = await completer();
  expect(known.complete("open lib/b")).toBe("illing/");
  expect(known.complete("look at lib/billing/r")).toBe("efunds.ts");
  expect(known.complete("fix invoice-t")).toBe("otals.ts");
  expect(known.complete("see lib/x")).toBeUndefined();
});

test.each([
  ["a.ts", "export async function reconcileLedger(entries) {", "reconcileLedger"],
  ["a.ts", "export const MAX_QUOKKA_COUNT = 4;", "MAX_QUOKKA_COUNT"],
  ["a.ts", "class A {\r\n  private flushPendingWrites(): void {\r\n", "flushPendingWrites"],
  ["a.py", "class A:\n    async def parse_walrus_header(self):", "parse_walrus_header"],
  ["a.go", "func (s *Store) CompactSegments(ctx context.Context) error {", "CompactSegments"],
  ["a.rs", "pub(crate) struct ZeppelinHangar {", "ZeppelinHangar"],
  ["A.java", "  public static List<String> findOrphanRows(int limit) {", "findOrphanRows"],
  ["a.c", "static char *gyro_read_axis(int axis) {", "gyro_read_axis"],
])("%s: %s defines a name", async (file, code, name) => {
  const { commit, completer } = repository();
  commit({ [file]: code });
  const known = await completer();
  expect(known.complete(`rename ${name.slice(0, -3)}`)).toBe(name.slice(-3));
  expect(known.predictor.spelling(`rename ${name.toLowerCase()}`)).toBe(name);
});

test("the name from the file that changed last wins", async () => {
  const { commit, completer } = repository();
  const others = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`other/${n}.md`, ""]));
  commit({ "a.ts": "function walrusTusk() {}", "b.ts": "function walrusTail() {}" });
  commit(others);
  commit({ "a.ts": "function walrusTusk() { return 1; }" });
  expect((await completer()).complete("call walrusT")).toBe("usk");
  commit(Object.fromEntries(Object.keys(others).map((path) => [path, "again"])));
  commit({ "b.ts": "function walrusTail() { return 1; }" });
  expect((await completer()).complete("call walrusT")).toBe("ail");
});

test("a file name with spaces is not completed as a sentence, but the names around it are", async () => {
  const { commit, completer } = repository();
  const spaced = [
    "Quarterly walrus census results.md",
    "zoo/Feeding rota for winter/vet-visits.md",
    "報告書類\u3000最終版.md",
  ];
  commit(Object.fromEntries([...spaced, "handbook/keepers/Night shift.md"].map((path) => [path, ""])));
  const known = await completer();
  for (const prose of ["the quarterly walrus count", "the feeding rota for spring", "see 報告書類"])
    expect(ghostsAlong(known, prose)).toEqual(ghostsAlong(new Completer(), prose));
  expect(known.complete("open handbook/k")).toBe("eepers/");
  expect(known.complete("open vet-v")).toBe("isits.md");
});

test("the repository is read again only when its list of files, a source file or an ignore rule has changed", async () => {
  const { home, root, git, write, commit } = repository();
  commit({ "a.ts": "function walrusTusk() {}", ".gitignore": "" });
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const onLoaded = vi.fn();
  const loader = new NamesLoader(openProject(root, { home }), onLoaded);
  const later = async (name) => {
    vi.setSystemTime(Date.now() + 3_600_000);
    await loader.refresh();
    return [loader.names.has(name), onLoaded.mock.calls.length];
  };
  expect(await later("walrustusk")).toEqual([true, 1]);
  write({ "quokka-notes.md": "" });
  expect(await later("quokka-notes")).toEqual([false, 1]);
  git("add", "quokka-notes.md");
  expect(await later("quokka-notes")).toEqual([true, 2]);
  write({ "a.ts": "function walrusWhisker() {}" });
  expect(await later("walruswhisker")).toEqual([true, 3]);
  write({ ".gitignore": "*.md" });
  expect(await later("quokka-notes")).toEqual([false, 4]);
  expect(await later("walruswhisker")).toEqual([true, 4]);
});

test("nothing comes from what the seeder may not read, or from a secret", async () => {
  const { home, root, git, write, commit, completer } = repository();
  writeFileSync(join(home, "outside.ts"), "function quokkaOutside() {}");
  symlink(join(home, "outside.ts"), join(root, "link.ts"));
  git("add", "link.ts");
  commit({
    ".gitignore": "ignored.ts\n",
    "ignored.ts": "function quokkaIgnored() {}",
    "deploy/quokka-server.pem": "",
    "fine.ts": "function quokkaFine() {}\nconst ghp_Zq81mXv02LpRt55Ywb9KZq81mXv02LpRt55Y = 1;",
  });
  write({ "untracked.ts": "function quokkaUntracked() {}" });
  const known = await completer();
  expect(known.complete("see quokkaF")).toBe("ine");
  for (const start of ["quokkaOu", "quokkaIg", "quokkaUn", "quokka-se", "deploy/qu", "ghp_Zq"]) {
    expect(known.complete(`see ${start}`) ?? "", start).not.toMatch(/tside|nored|tracked|\.pem|okka|mXv/);
  }
});

test("prose gets the same ghosts with names that begin like its words", async () => {
  const { commit, completer } = repository();
  const names = [
    "checkAccess",
    "pleaseWait",
    "theThing",
    "testsRunner",
    "changeLog",
    "explainQuery",
    "walrusState",
    "yodelDown",
    "spliceMarker",
    "failingFast",
  ];
  commit({ "a.ts": names.map((name) => `function ${name}() {}`).join("\n") });
  const prose = "please check the failing tests, and explain the change: walrus yodeled splice";
  expect(ghostsAlong(await completer(), prose)).toEqual(ghostsAlong(new Completer(), prose));
});

test("any name of thousands is found, whatever their order and case", () => {
  const property = fc.property(fc.uniqueArray(fc.nat(1e6), { minLength: 2500, maxLength: 3000 }), (numbers) => {
    const spelled = numbers.map((n) => `${n % 2 ? "Ab" : "aB"}_${n}_end`);
    const names = new RepositoryNames();
    Array.from(names.replace(spelled.map((name) => ({ name, weight: 1 }))));
    for (const name of spelled.slice(0, 100)) expect(names.complete(name.slice(0, -2), false)?.spelling).toBe(name);
  });
  fc.assert(property, { seed: 5, numRuns: 3 });
});

test("branches are completed, local or remote, and a new one is noticed though no file has changed", async () => {
  const { home, root, git, commit } = repository();
  commit({ "a.md": "" });
  git("branch", "feature/walrus-import");
  git("update-ref", "refs/remotes/origin/quokka-hotfix", "HEAD");
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  const loader = new NamesLoader(openProject(root, { home }));
  await loader.refresh();
  const known = new Completer({ names: loader.names });
  known.costs = () => ({ accept: 10, wrong: 20, minLength: 15 });
  expect(known.complete("merge feature/w")).toBe("alrus-import");
  expect(known.complete("see quokka-h")).toBe("otfix");
  expect(known.complete("rebase on origin/q")).toBe("uokka-hotfix");
  git("branch", "zeppelin-hangar");
  vi.setSystemTime(Date.now() + 3_600_000);
  await loader.refresh();
  expect(known.complete("try zeppelin-h")).toBe("angar");
});
