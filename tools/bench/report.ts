import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { reportInBackground } from "../../src/insight/report/report.ts";
import { loadTrace } from "../../src/insight/trace/load.ts";
import { traceLines } from "../../src/insight/trace/view.ts";
import { NO_PAINT } from "../../src/insight/view.ts";
import { RUNS } from "../../src/journal/runs.ts";
import { openProject } from "../../src/store/project.ts";
import { recording, seederRun } from "../../test/insight/recording.ts";
import { FALSE_CLAIMS, metRate } from "../../test/insight/scenarios.ts";
import { rowsOf, seeded, simulate } from "../../test/insight/simulate.ts";

const JOURNAL_BYTES = 32 * 1024 * 1024;
const EXPERIMENTS = 2000;
const TRUE_CLAIM = ["acceptance 40% against 30% (a true gain)", "quality", { transcript: { accepts: 0.4 } }];

export async function run() {
  await atTheSizeLimits();
  const rows = {};
  for (const [name, criterion, world] of [...FALSE_CLAIMS, TRUE_CLAIM]) {
    rows[name] = {};
    for (const turns of [200, 1000]) {
      rows[name][`${turns} turns`] = `${(100 * metRate(criterion, { ...world, turns }, EXPERIMENTS)).toFixed(1)}%`;
    }
  }
  console.log(`Judged "met", of ${EXPERIMENTS} simulated experiments. The nominal rate of a false one is 2.5%.`);
  console.table(rows);
}

async function atTheSizeLimits() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "report-bench-")));
  try {
    const project = openProject(root);
    const { folder } = project;
    await fillRuns(folder);
    await fillJournals(project);
    const listed = async (options) =>
      traceLines(await loadTrace(project, { ...options, limit: 200 }), false, 80, NO_PAINT);
    console.log("Opening each screen at the size limits. Target: no stall above 20 ms.");
    console.table({
      "report, 64 MB of runs": await stalls(() => reportInBackground(project, new AbortController().signal)),
      "trace, 32 MB of journals": await stalls(() => listed({ session: "s1" })),
      "seed-trace, with its one run in the oldest": await stalls(() => listed({})),
    });
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

async function stalls(work) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const start = performance.now();
  delay.enable();
  await work();
  delay.disable();
  const ms = (nanoseconds) => Math.round(nanoseconds / 1e5) / 10;
  return {
    seconds: Math.round((performance.now() - start) / 10) / 100,
    "p99 stall, ms": ms(delay.percentile(99)),
    "longest stall, ms": ms(delay.max),
  };
}

async function fillRuns(folder) {
  const random = seeded(1);
  for (let part = 0, bytes = 0; bytes < RUNS.maxBytes; part++) {
    const rows = rowsOf(simulate(random, { turns: 3300, long: 0.2 }));
    const text = rows.map((row) => `${JSON.stringify({ ...row, id: `${part}-${row.id}` })}\n`).join("");
    await folder.append(`runs.${1_790_000_000_000 + part}-00000000.ndjson`, text);
    bytes += text.length;
  }
}

/** The worst case for seed-trace: every segment has a record of the seeder's, so none can be passed over. */
async function fillJournals(project) {
  const { folder } = project;
  const oldest = await recording(project, "oldest");
  seederRun(oldest);
  await oldest.journal.flush();
  const { journal, suggestion } = await recording(project, "s0");
  journal.note("reseed", "held", { reason: "cooldown", detail: "the last run was a moment ago" });
  for (let turn = 0; turn < 99; turn++) {
    const candidates = [{ text: `run the tests of module ${turn}`, kind: "prediction", risk: "ordinary", p: 0.5 }];
    suggestion({ type: "TURN_ENDED", run: `r${turn}` });
    suggestion({ type: "SETTLED", turn: { leaf: `l${turn}`, minConfidence: 0, model: "local/m" } });
    suggestion({ type: "REPLIED", candidates, abstained: false });
    suggestion({ type: "SHOWN", leaf: `l${turn}` });
    suggestion({ type: "PROMPTED" });
  }
  await journal.flush();
  const segment = await folder.read("sessions/s0/000001.ndjson", Infinity);
  for (let copy = 1; copy * segment.length < JOURNAL_BYTES; copy++) {
    await folder.append(`sessions/s${copy}/000001.ndjson`, segment.toString());
  }
}
