import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { openProject } from "../../src/base/project.ts";
import { openRepository } from "../../src/seed/repository.ts";
import { seedSchema } from "../../src/seed/schema.ts";
import { StalenessCheck } from "../../src/seed/staleness.ts";
import { SeedStore } from "../../src/seed/store.ts";
import { acceptSubmission } from "../../src/seed/submission.ts";
import { TOOLS } from "../../src/seed/tools.ts";
import { FIELDS, NEW_PARAGRAPH, README } from "../seed/samples.ts";

const FILES = 100_000;
const ROUNDS = 5;
const TARGET_MS = 20;

/** The staleness check and each tool on 100,000 tracked files: the time taken, and the longest event-loop stall. */
export async function run() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "seeder-bench-")));
  try {
    const keyFiles = fill(root);
    const rows = await measureAll(root, keyFiles);
    console.log(`Seeder on ${FILES} files, ${ROUNDS} rounds. Target: no stall above ${TARGET_MS} ms.`);
    console.table(rows);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function measureAll(root, keyFiles) {
  const { signal } = new AbortController();
  const project = openProject(root);
  const rows = {};
  let repository;
  rows["list the repository"] = await measure(async () => {
    repository = await openRepository(project, signal);
  });

  const store = new SeedStore(project.folder);
  const submission = { ...FIELDS, keyFiles: keyFiles.map((path) => ({ path })) };
  const { fields, basis } = await acceptSubmission(submission, { repository, seen: new Map(), base: undefined });
  await store.save(seedSchema.parse({ seedVersion: 3, ...fields, documents: [] }), basis);
  const staleness = new StalenessCheck(project, store);
  const check = async (reasons) => {
    await store.refresh();
    const { trigger } = await staleness.run(signal);
    if (trigger.reasons.length !== reasons) throw new Error(`The check found ${JSON.stringify(trigger)}`);
  };
  await check(0);
  rows["check, nothing touched"] = await measure(() => check(0));
  rows["check, ten 64 KB key files changed"] = await measure(
    () => check(1),
    () => {
      for (const path of keyFiles) appendFileSync(join(root, path), NEW_PARAGRAPH);
    },
  );

  const calls = {
    "ls, the root": ["ls", {}, /src\//],
    "ls, a folder of 20,000": ["ls", { path: "flat" }, /There is more/],
    "find, every file": ["find", { pattern: "*.ts" }, /There is more/],
    "find, one file": ["find", { pattern: "module-99999.*" }, /module-99999/],
    "grep, a common word": ["grep", { pattern: "export" }, /There is more/],
    "grep, every file read": ["grep", { pattern: "value99999\\b" }, /module-99999|too long/],
    "grep, pathological": ["grep", { pattern: "([\\w ]+)+!" }, /too long/],
    "read, 65,536 bytes": ["read", { path: "long.md", offset: 100_000, limit: 65_536 }, /Continue/],
  };
  for (const [label, [name, args, expected]] of Object.entries(calls)) {
    const tool = TOOLS.find((candidate) => candidate.name === name);
    rows[label] = await measure(async () => {
      const result = await tool.run(args, { repository, maxBytes: 80_000, seen: new Map(), signal }).catch(String);
      if (!expected.test(result)) throw new Error(`${label} gave ${result}`);
    });
  }
  return rows;
}

/** A stall is the gap between two ticks of a 1 ms timer, so time lost to other programs counts too. */
async function measure(work, prepare = () => {}) {
  const times = [];
  const stalls = [];
  for (let round = 0; round < ROUNDS; round++) {
    prepare();
    const start = performance.now();
    let last = start;
    let stall = 0;
    const timer = setInterval(() => {
      stall = Math.max(stall, performance.now() - last);
      last = performance.now();
    }, 1);
    await work();
    times.push(performance.now() - start);
    await sleep(2);
    clearInterval(timer);
    stalls.push(stall);
  }
  const sorted = (values) => values.toSorted((a, b) => a - b).map((value) => Number(value.toFixed(1)));
  const middle = Math.floor(ROUNDS / 2);
  return {
    "median ms": sorted(times)[middle],
    "median stall": sorted(stalls)[middle],
    "worst stall": sorted(stalls).at(-1),
  };
}

function fill(root) {
  for (let n = 0; n < FILES; n++) {
    const folder = join(root, n < 20_000 ? "flat" : `src/package-${n % 40}/part-${n % 2000}`);
    if (n === 0 || (n >= 20_000 && n < 22_000)) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `module-${n}.ts`), `export const value${n} = ${n};\n`);
  }
  const prose = (lines) => Array.from({ length: lines }, (_, n) => `Note ${n}: ${README}`).join("");
  const keyFiles = ["README.md", ...Array.from({ length: 9 }, (_, n) => `notes-${n}.md`)];
  for (const path of keyFiles) writeFileSync(join(root, path), prose(230));
  writeFileSync(join(root, "long.md"), prose(4000));
  const git = (args) => execFileSync("git", args, { cwd: root });
  git(["init", "--quiet"]);
  // Tracked without 100,000 objects being written.
  git(["add", "--intent-to-add", "."]);
  return keyFiles;
}
