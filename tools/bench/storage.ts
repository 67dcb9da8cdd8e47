import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { CHECKOUT } from "../../test/support/hosts.ts";
import { median, round } from "./measure.ts";
import { openSimulator, playTurns } from "./simulated-day.ts";

const SAMPLED_TURNS = 1000;
const TURNS = 10_000;

function usage(state) {
  const files = readdirSync(state, { recursive: true })
    .map((name) => statSync(join(state, name)))
    .filter((stats) => stats.isFile());
  return { files: files.length, bytes: files.reduce((sum, { size }) => sum + size, 0) };
}

function lastSegmentLines(state) {
  const folder = join(state, "sessions", "simulated");
  return readFileSync(join(folder, readdirSync(folder).sort().at(-1)), "utf8").split("\n").length;
}

/** In a process of its own, so that no code is warm. */
function resumeMs(project) {
  const script = `
    const jiti = require("jiti").createJiti(process.cwd() + "/");
    const { openProject } = await jiti.import("./src/store/project.ts");
    const { openJournal } = await jiti.import("./src/journal/journal.ts");
    const began = performance.now();
    const journal = await openJournal({ ...openProject(process.argv[1], { home: process.argv[1] + "/../home" }), sessionId: "simulated", logLevel: () => "info" });
    console.log(JSON.stringify([performance.now() - began, journal.ledger().spend.suggester.calls]));
    process.exit();`;
  return JSON.parse(
    execFileSync(process.execPath, ["-e", `(async () => {${script}})()`, project], { cwd: CHECKOUT, encoding: "utf8" }),
  );
}

export async function run() {
  const { pi, root } = await openSimulator();
  const state = pi.session.project.folder.path();
  await playTurns(pi, 0, SAMPLED_TURNS);
  const early = usage(state);
  await playTurns(pi, SAMPLED_TURNS, TURNS);
  // The worst moment to resume is when the last segment is nearly full.
  let turns = TURNS;
  for (; lastSegmentLines(state) < 480; turns++) {
    await playTurns(pi, turns, turns + 1);
    await pi.session.journal.flush();
  }
  const resume = () => Array.from({ length: 7 }, () => resumeMs(join(root, "project")));
  const afterCrash = resume();
  await pi.close();
  const late = usage(state);
  const resumes = resume();
  console.table([
    { what: "kB a turn, before any pruning", value: round(early.bytes / SAMPLED_TURNS / 1000), target: "4" },
    { what: "turns a file", value: Math.round(SAMPLED_TURNS / early.files), target: "over 1" },
    { what: `MB after ${turns} turns`, value: round(late.bytes / 1e6), target: "bounded" },
    { what: "calls still counted", value: resumes[0][1], target: `${turns}` },
    { what: "resume ms", value: median(resumes.map(([ms]) => ms)), target: "50" },
    { what: "resume ms after a crash, at worst", value: median(afterCrash.map(([ms]) => ms)), target: "50" },
  ]);
  rmSync(root, { recursive: true });
}
