import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { hashOf } from "../../src/seed/changes.ts";
import { openRepository } from "../../src/seed/repository.ts";
import { seedSchema } from "../../src/seed/schema.ts";
import { StalenessCheck } from "../../src/seed/staleness.ts";
import { SeedStore } from "../../src/seed/store.ts";
import { TOOLS } from "../../src/seed/tools.ts";
import { openProject } from "../../src/store/project.ts";
import { FIELDS, NEW_PARAGRAPH, README } from "../../test/seed/samples.ts";

const FILES = 100_000;
const ROUNDS = 5;
const TARGET_MS = 20;
const SCHEDSTAT = "/proc/thread-self/schedstat";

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
    repository = await openRepository(project, signal, { documentsOnly: false });
  });

  const store = new SeedStore(project, new AbortController().signal);
  const hashed = keyFiles.map((path) => ({ path, hash: hashOf(readFileSync(join(root, path))) }));
  await store.save(seedSchema.parse({ seedVersion: 3, ...FIELDS, keyFiles: hashed, documents: [] }));
  const staleness = new StalenessCheck(project, store);
  const check = async (reasons) => {
    const { trigger } = await staleness.run(signal);
    if (trigger.reasons.length !== reasons) throw new Error(`The check found ${JSON.stringify(trigger)}`);
  };
  await check(0);
  rows["check, nothing touched"] = await measure(() => check(0));
  rows["check, git's index touched"] = await measure(
    () => check(0),
    () => utimesSync(join(root, ".git", "index"), new Date(), new Date()),
  );
  rows["check, ten 60 KB key files changed"] = await measure(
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
    "grep, every file read": ["grep", { pattern: "value99999" }, /module-99999|There is more/],
    "read, 65,536 bytes": ["read", { path: "long.md", limit: 65_536 }, /Note 1:/],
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

/** A stall is the gap between two ticks of a 1 ms timer. `ours` leaves out the time spent waiting for a free core. */
async function measure(work, prepare = () => {}) {
  const times = [];
  const worst = { wall: 0, ours: 0 };
  for (let round = 0; round < ROUNDS; round++) {
    prepare();
    const start = clocks();
    let last = start;
    const timer = setInterval(() => {
      const now = clocks();
      for (const clock of ["wall", "ours"]) worst[clock] = Math.max(worst[clock], now[clock] - last[clock]);
      last = now;
    }, 1);
    await work();
    times.push(performance.now() - start.wall);
    await sleep(2);
    clearInterval(timer);
  }
  const tidy = (ms) => Number(ms.toFixed(1));
  const median = times.sort((a, b) => a - b)[Math.floor(ROUNDS / 2)];
  return { "median ms": tidy(median), "worst stall": tidy(worst.wall), "of it ours": tidy(worst.ours) };
}

/** Only Linux tells how long a thread was ready but not running. */
function clocks() {
  const waited = () => (existsSync(SCHEDSTAT) ? Number(readFileSync(SCHEDSTAT, "utf8").split(" ")[1]) / 1e6 : 0);
  for (;;) {
    const [before, wall, after] = [waited(), performance.now(), waited()];
    if (before === after) return { wall, ours: wall - after };
  }
}

function fill(root) {
  for (let n = 0; n < FILES; n++) {
    const folder = join(root, n < 20_000 ? "flat" : `src/package-${n % 40}/part-${n % 2000}`);
    if (n === 0 || (n >= 20_000 && n < 22_000)) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `module-${n}.ts`), `export const value${n} = ${n};\n`);
  }
  const prose = (lines) => Array.from({ length: lines }, (_, n) => `Note ${n}: ${README}`).join("");
  const keyFiles = ["README.md", ...Array.from({ length: 9 }, (_, n) => `notes-${n}.md`)];
  for (const path of keyFiles) writeFileSync(join(root, path), prose(210));
  writeFileSync(join(root, "long.md"), prose(4000));
  const git = (args, input = "") =>
    execFileSync("git", args, { cwd: root, input, encoding: "utf8", maxBuffer: 2 ** 26 });
  git(["init", "--quiet"]);
  // Tracks every file without writing 100,000 objects.
  const blob = git(["hash-object", "-w", "--stdin"]).trim();
  git(["update-index", "--index-info"], git(["ls-files", "--others"]).replace(/^(?=.)/gm, `100644 ${blob}\t`));
  return keyFiles;
}
