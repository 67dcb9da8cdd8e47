import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { reportInBackground } from "../../src/insight/report/background.ts";
import { RUNS } from "../../src/journal/runs.ts";
import { openProject } from "../../src/store/project.ts";
import { FALSE_CLAIMS, metRate } from "../insight/scenarios.ts";
import { rowsOf, seeded, simulate } from "../insight/simulate.ts";

const EXPERIMENTS = 2000;
const TRUE_CLAIM = ["acceptance 40% against 30% (a true gain)", "quality", { transcript: { accepts: 0.4 } }];

export async function run() {
  await atTheSizeLimit();
  const rows = {};
  for (const [name, criterion, world] of [...FALSE_CLAIMS, TRUE_CLAIM]) {
    rows[name] = {};
    for (const turns of [200, 1000]) {
      rows[name][`${turns} turns`] =
        `${(100 * (await metRate(criterion, { ...world, turns }, EXPERIMENTS))).toFixed(1)}%`;
    }
  }
  console.log(`Judged "met", of ${EXPERIMENTS} simulated experiments. The nominal rate of a false one is 2.5%.`);
  console.table(rows);
}

async function atTheSizeLimit() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "report-bench-")));
  try {
    const project = openProject(root);
    const random = seeded(1);
    let bytes = 0;
    for (let part = 0; bytes < RUNS.keptBytes; part++) {
      const rows = rowsOf(simulate(random, { turns: 3300, long: 0.2 }));
      const text = rows.map((row) => `${JSON.stringify({ ...row, id: `${part}-${row.id}` })}\n`).join("");
      await project.folder.append(`runs.${1_790_000_000_000 + part}-00000000.ndjson`, text);
      bytes += text.length;
    }
    const delay = monitorEventLoopDelay({ resolution: 1 });
    const start = performance.now();
    delay.enable();
    const { turns } = await reportInBackground(project, new AbortController().signal);
    delay.disable();
    const ms = (nanoseconds) => Math.round(nanoseconds / 1e5) / 10;
    console.log("The report at its size limit. Target: no stall above 20 ms.");
    console.table([
      {
        MB: Math.round(bytes / 2 ** 20),
        turns,
        seconds: Math.round((performance.now() - start) / 100) / 10,
        "p99 stall, ms": ms(delay.percentile(99)),
        "longest stall, ms": ms(delay.max),
      },
    ]);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}
