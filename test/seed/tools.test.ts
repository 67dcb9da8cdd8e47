import { execFileSync } from "node:child_process";
import { existsSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { beforeEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { refusalOfName } from "../../src/safety/off-limits.ts";
import { isProjectDocument } from "../../src/seed/documents.ts";
import { openRepository, trackedFiles } from "../../src/seed/repository.ts";
import { TOOLS } from "../../src/seed/tools.ts";
import { openProject } from "../../src/store/project.ts";
import { needsPosix, symlink } from "../support/platform.ts";
import { repository } from "./harness.ts";

const KEY = `sk-${"a1B2".repeat(8)}`;
const PEM_LINE = "abcdefgh/ijklmnop/qrstuvwx/yzABCDEF/GHIJKLMN/OPQRSTUV/WXYZabcd/e";
const PEM = `-----BEGIN RSA PRIVATE KEY-----\n${`${PEM_LINE}\n`.repeat(25)}-----END RSA PRIVATE KEY-----\n`;

async function toolsOf(repo, { signal = new AbortController().signal, home = undefined, documentsOnly = false } = {}) {
  const opened = await openRepository(openProject(repo.root, { home }), signal, { documentsOnly });
  return (name, args, maxBytes = 80_000) =>
    TOOLS.find((tool) => tool.name === name)
      .run(args, { repository: opened, maxBytes, seen: new Map(), signal })
      .catch((error) => `${error.outcome ?? "error"}: ${error.message}`);
}

describe("confinement", () => {
  beforeEach(() => needsPosix("symbolic links, pipes, and control characters in names"));

  const HIDDEN = {
    ".env": "CANARY",
    "app/.env.production": "CANARY",
    "deploy/server.pem": "CANARY",
    "deploy/id_ed25519": "CANARY",
    "config/secrets.yaml": "CANARY",
    ".aws/config": "CANARY",
    "innocent.txt": `${PEM}CANARY`,
    "blob.dat": Buffer.from("CANARY\0"),
    "logo.png": "CANARY",
    "tracked.log": "CANARY",
    "build/out.js": "CANARY",
    ".pi/suggester/notes.md": "CANARY",
    "app/.pi/suggester/seed.json": "CANARY",
    ".bare/HEAD": "ref: refs/heads/CANARY\n",
    ".bare/config": "CANARY",
    "notes/mirror/HEAD": `${"0a".repeat(20)}\n`,
    "notes/mirror/commondir": "../..",
    "notes/mirror/logs/refs/main": "CANARY",
    "bad\x1b[2Jname.md": "CANARY",
  };
  const LINKS = [
    "out.md",
    "up/private.md",
    "env.md",
    "ignored.md",
    "untracked.md",
    "swapped/private.md",
    "zero",
    "pipe.md",
  ];

  function hostile() {
    const repo = repository({
      ...HIDDEN,
      ".gitignore": "*.log\nbuild/\n",
      "README.md": "A CANARY may be seen here.\n",
      "swapped/private.md": "",
      "pipe.md": "",
    });
    writeFileSync(join(repo.outside, "private.md"), "CANARY");
    repo.write("untracked.log", "CANARY");
    repo.add("notes/new.md", "A tracked CANARY.\n");
    repo.write("notes/offer.md", "An untracked CANARY.\n");
    symlinkSync("../private.md", repo.path("out.md"));
    symlinkSync("..", repo.path("up"));
    symlinkSync(".env", repo.path("env.md"));
    symlinkSync("untracked.log", repo.path("ignored.md"));
    symlinkSync("README.md", repo.path("AGENTS.md"));
    symlinkSync("notes/offer.md", repo.path("untracked.md"));
    repo.git("add", "out.md", "up", "env.md", "ignored.md", "untracked.md", "AGENTS.md");
    // Git's index still calls these two a folder and a file.
    rmSync(repo.path("swapped"), { recursive: true });
    symlinkSync("..", repo.path("swapped"));
    rmSync(repo.path("pipe.md"));
    execFileSync("mkfifo", [repo.path("pipe.md"), join(repo.outside, "fifo")]);
    symlinkSync("../fifo", repo.path("zero"));
    return repo;
  }

  it("refuses each path to every tool", async () => {
    const repo = hostile();
    const tool = await toolsOf(repo);
    const escapes = [
      "../private.md",
      join(repo.outside, "private.md"),
      "notes/../../private.md",
      "~/private.md",
      "a\0b",
    ];
    for (const path of [
      ...Object.keys(HIDDEN),
      ...LINKS,
      ...escapes,
      "untracked.log",
      "notes/offer.md",
      ".git/config",
      ".GIT/HEAD",
    ]) {
      for (const name of ["read", "ls", "grep"]) {
        expect(await tool(name, { path, pattern: "CANARY" }), `${name} ${path}`).toMatch(/^refused: /);
      }
    }
    for (const path of ["..", "up", "swapped", ".git", "build"]) {
      expect(await tool("find", { path, pattern: "*" }), path).toMatch(/^refused: /);
    }
    // Whether something exists outside is not told either.
    expect(await tool("read", { path: "up/absent.md" })).toMatch(/^refused: /);
    expect(await tool("read", { path: "absent.md" })).toBe("missing: no such file");
  });

  it("leaves them out of listings and hits", async () => {
    const tool = await toolsOf(hostile());
    const names = (text) => text.split("\n").map((line) => line.split(/[ :]/)[0]);
    expect(names(await tool("ls", {}))).toEqual(["notes/", ".gitignore", "AGENTS.md", "README.md"]);
    expect(names(await tool("find", { pattern: "*" }))).toEqual([
      ".gitignore",
      "AGENTS.md",
      "README.md",
      "notes/new.md",
    ]);
    expect(names(await tool("grep", { pattern: "canary" }))).toEqual(["AGENTS.md", "README.md", "notes/new.md"]);
    expect(await tool("find", { pattern: "../*" })).toBe("Nothing found.");
  });

  it("allows a link or an absolute path that stays among the visible files", async () => {
    const repo = hostile();
    const tool = await toolsOf(repo);
    for (const path of ["AGENTS.md", repo.path("README.md"), "./notes/../README.md"]) {
      expect(await tool("read", { path })).toBe("A CANARY may be seen here.\n");
    }
  });

  it("works in another user's repository when safe.directory comes from the environment", async () => {
    const repo = repository();
    const git = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
    // Git's own switch for acting as if someone else owned the repository.
    const wrapper = `#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec "${git}" "$@"\n`;
    writeFileSync(join(repo.outside, "git"), wrapper, { mode: 0o755 });
    onTestFinished(() => void vi.unstubAllEnvs());
    const env = { PATH: repo.outside, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_COUNT: "0" };
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    await expect(toolsOf(repo)).rejects.toThrow(/dubious ownership/);
    const trust = { GIT_CONFIG_COUNT: "1", GIT_CONFIG_KEY_0: "safe.directory", GIT_CONFIG_VALUE_0: repo.root };
    for (const [name, value] of Object.entries(trust)) vi.stubEnv(name, value);
    expect(await (await toolsOf(repo))("ls", {})).toMatch(/^README.md/);
  });

  it("lists the tracked files that its rules allow", async () => {
    const repo = repository({ "a.md": "", HEAD: "0a".repeat(20), ".env": "", "b.log": "", ".gitignore": "*.log" });
    repo.write("untracked.md", "");
    const { signal } = new AbortController();
    expect(await trackedFiles(openProject(repo.root), signal)).toEqual([".gitignore", "HEAD", "a.md"]);
  });

  it.each(["--skip-worktree", "--assume-unchanged"])("leaves out a file that is marked %s", async (flag) => {
    const repo = repository({ "a.md": "", "local.md": "" });
    repo.git("update-index", flag, "local.md");
    expect(await trackedFiles(openProject(repo.root), new AbortController().signal)).toEqual(["a.md"]);
  });

  it("leaves out a file that git keeps encrypted", async () => {
    const repo = repository({
      "a.md": "",
      "b.md": "",
      "hr/pay.md": "",
      ".gitattributes": "hr/** filter=git-crypt\nb.md filter=git-crypt-ops\n",
    });
    repo.git("config", "filter.git-crypt-ops.clean", "cat");
    const { signal } = new AbortController();
    expect(await trackedFiles(openProject(repo.root), signal)).toEqual([".gitattributes", "a.md"]);
  });

  it("obeys neither the programs nor the work tree that git's config names", async () => {
    const repo = repository({ "README.md": "Hello\n", ".gitattributes": "* filter=x diff=x\n" });
    const program = join(repo.outside, "program.sh");
    writeFileSync(program, `#!/bin/sh\ntouch "${repo.outside}/ran"\n`, { mode: 0o755 });
    for (const key of ["core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external"]) {
      repo.git("config", key, program);
    }
    repo.git("ls-files");
    expect(existsSync(join(repo.outside, "ran"))).toBe(true);
    rmSync(join(repo.outside, "ran"));
    repo.git("config", "core.worktree", repo.outside);
    expect(await (await toolsOf(repo))("ls", {})).toBe(".gitattributes (6 tokens)\nREADME.md (2 tokens)");
    expect(existsSync(join(repo.outside, "ran"))).toBe(false);
  });
});

it("has no file outside a repository, and no hidden one at home", async () => {
  const files = { "a.md": "a", ".zshrc": "b", ".config/d.md": "d" };
  expect(await (await toolsOf(repository(files, { git: false })))("find", { pattern: "*" })).toBe("Nothing found.");
  const repo = repository(files);
  expect(await (await toolsOf(repo, { home: repo.root }))("find", { pattern: "*" })).toBe("a.md (1 tokens)");
});

it("gives a run that nobody asked for only the names of files that are not documents", async () => {
  const many = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`a/${n}.ts`, "CANARY"]));
  const repo = repository({ ...many, "docs/a/b.md": "A CANARY.", "journal/monday.md": "CANARY", "main.py": "CANARY" });
  symlink("journal/monday.md", repo.path("README.md"));
  repo.git("add", "README.md");
  const tool = await toolsOf(repo, { documentsOnly: true });
  expect(await tool("ls", {})).toBe("a/ (60 files)\ndocs/ (1 files)\njournal/ (1 files)\nmain.py");
  expect(await tool("find", { pattern: "*.md" })).toBe("journal/monday.md\ndocs/a/b.md (3 tokens)");
  expect(await tool("grep", { pattern: "canary" })).toBe("docs/a/b.md:1: A CANARY.");
  for (const path of ["main.py", "journal/monday.md", "docs/../journal/monday.md", "README.md", "journal"]) {
    for (const name of ["read", "grep"]) {
      expect(await tool(name, { path, pattern: "canary" }), `${name} ${path}`).toMatch(/^refused: /);
    }
  }
});

it("does not take code about secrets for a secret", () => {
  const paths = ["src/secrets.ts", "src/env.ts", "keys.json", ".github/ci.yml", "文档.md"];
  expect(paths.filter(refusalOfName)).toEqual([]);
});

describe("redaction", () => {
  const text = `${"Some prose. ".repeat(30)}\nconst key = "${KEY}";\n${PEM}The end, with é and 潮.\n`;

  it("hides keys from grep, and does not confirm a guess", async () => {
    const tool = await toolsOf(repository({ "a.ts": text }));
    expect(await tool("grep", { pattern: "const key" })).toBe('a.ts:2: const key = "[redacted]";');
    expect(await tool("grep", { pattern: "sk-a1" })).toBe("Nothing found.");
    expect(await tool("grep", { pattern: "ijklmnop" })).toBe("Nothing found.");
    expect(await tool("grep", { pattern: "key*sk-a1" })).toBe("Nothing found.");
  });

  it.each([0, 6000])("masks a value whose label is on another line, after %i lines of padding", async (lines) => {
    const start = `${"# padding\n".repeat(lines)}env:\n  - name: DB_PASSWORD\n`;
    const tool = await toolsOf(repository({ "pod.yaml": `${start}    value: harbourcanary\n` }));
    expect(await tool("read", { path: "pod.yaml", offset: start.length })).toBe("    value: [redacted]\n");
    expect(await tool("grep", { pattern: "value" })).toBe(`pod.yaml:${lines + 3}: value: [redacted]`);
    expect(await tool("grep", { pattern: "harbourc" })).toBe("Nothing found.");
  });

  it("hides keys wherever a page begins or ends", async () => {
    const tool = await toolsOf(repository({ "a.ts": text }));
    const page = fc.asyncProperty(fc.nat(text.length), fc.integer({ min: 1, max: 600 }), async (offset, limit) => {
      expect(await tool("read", { path: "a.ts", offset, limit })).not.toMatch(/a1B2|ijkl|OPQR|\ufffd|^error/);
    });
    await fc.assert(page, { seed: 3, numRuns: 300 });
  });
});

describe("sizes", () => {
  const long = Array.from({ length: 9000 }, (_, line) => `línea ${line} 潮汐\n`).join("");

  it("gives each file's cost, counting at most 32,768 bytes", async () => {
    const tool = await toolsOf(repository({ "long.md": long, "short.md": "12345678", "docs/a/b.md": "" }));
    expect(await tool("ls", {})).toBe("docs/ (1 files)\nlong.md (9363 tokens)\nshort.md (3 tokens)");
    expect(await tool("ls", { path: "docs/" })).toBe("docs/a/ (1 files)");
    expect(await tool("find", { pattern: "SHORT" })).toBe("short.md (3 tokens)");
    expect(await tool("find", { pattern: "docs/**/*.txt|docs/**/*.md" })).toBe("docs/a/b.md (0 tokens)");
  });

  it("reads 32,768 bytes unless asked, and never more than the budget", async () => {
    const tool = await toolsOf(repository({ "long.md": long, "latin.txt": Buffer.alloc(50_000, 0xe9) }));
    const bytes = async (args, budget) => Buffer.byteLength(await tool("read", { path: "long.md", ...args }, budget));
    for (const [args, budget, most] of [
      [{}, undefined, 32_768],
      [{ limit: 50_000 }, undefined, 50_000],
      [{}, 1000, 1000],
      [{ path: "latin.txt" }, undefined, 32_768],
    ]) {
      const read = await bytes(args, budget);
      expect(read).toBeLessThanOrEqual(most);
      expect(read).toBeGreaterThan(most - 400);
    }
  });

  it("pages through the start of a file without losing a character", async () => {
    const tool = await toolsOf(repository({ "long.md": long }));
    let text = "";
    for (let offset = 0; offset !== undefined; ) {
      const [page, next] = (await tool("read", { path: "long.md", offset })).split(/\n\[\d+ bytes.* offset (\d+)\.\]$/);
      text += page;
      offset = next && Number(next);
    }
    expect(text).toBe(`${long.slice(0, 65_535)}…`);
  });

  it("says when a listing is cut", async () => {
    const tool = await toolsOf(repository(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`${n}.md`, "x"]))));
    for (const name of ["ls", "find", "grep"]) {
      const listing = await tool(name, { pattern: name === "grep" ? "x" : "*.md" }, 400);
      expect(listing).toMatch(/\.md.*\n\[There is more/);
      expect(listing.length).toBeLessThanOrEqual(400);
    }
  });
});

it("takes any pattern as plain text with * and |, and explains a bad argument", async () => {
  const tool = await toolsOf(repository({ [`${"a".repeat(100)}.md`]: `${"a".repeat(58)}(b)` }));
  expect(await tool("grep", { pattern: "(a+)+$" })).toBe("Nothing found.");
  expect(await tool("find", { pattern: `${"*a".repeat(20)}b` })).toBe("Nothing found.");
  for (const pattern of ["(", "z|A*B", "a.*b"]) expect(await tool("grep", { pattern })).toMatch(/\.md:1: a+\(b\)$/);
  expect(await tool("read", { path: 7 })).toMatch(/^error: path: /);
  expect(await tool("ls", { path: null })).toMatch(/\.md \(18 tokens\)$/);
});

describe("names", () => {
  const words = (text) => text.trim().split(/\s+/);

  it("takes prose at the root or in a documentation folder, manifests and CI files for project documents", () => {
    const names = words(`
      README README.md readme.zh-CN.md AGENTS.md PLAN.txt .cursorrules docs/a/b/guide.rst rfcs/0001.md package.json
      .github/CONTRIBUTING.md packages/web/package.json Cargo.toml go.mod Makefile src/App/App.csproj
      .github/workflows/ci.yml .gitlab-ci.yml .circleci/config.yml Jenkinsfile`);
    expect(names.filter((name) => !isProjectDocument(name))).toEqual([]);
  });

  it("takes nothing else for one", () => {
    const names = words(`
      journal/monday.md journal/README.md notes/docs/a.md src/index.ts main.py data.csv config.json docs/people.csv
      docs/conf.py docs/.private/a.md .notes.md .zshrc zshrc .gitconfig ssh/config nvim/init.lua .claude/CLAUDE.md
      .config/tool/package.json .github/scripts/deploy.sh .github/workflows/token.json docker-compose.yml`);
    expect(names.filter(isProjectDocument)).toEqual([]);
  });

  it("refuses settings and scripts that are named for secrets, and copies of them", () => {
    const names = words(`
      app.env.production deploy/docker.env.prod env.production config/env.json env.sh prod-env.yaml secrets.sh
      bin/api_keys.ps1 secrets.production secrets.yaml.bak .terraformrc terraform.rc .terraform.d/token .npmrc.bak
      .netrc~ server.key.old.bak .Renviron .sentryclirc rclone.conf .env.ts secrets.md docs/credentials.md`);
    expect(names.filter((name) => refusalOfName(name) !== "may hold secrets")).toEqual([]);
  });

  it("admits source and documents that only handle them", () => {
    const names = words(`
      env.ts src/env.d.ts vite-env.d.ts env.test.tsx app.env.mjs alembic/env.py env.go env.rs docs/env.md src/env
      src/env/index.json environment.yml secrets.ts password-input.vue password-reset/form.json build.sh`);
    expect(names.filter(refusalOfName)).toEqual([]);
  });
});
