import { Worker } from "node:worker_threads";
import { RUNS, type Run } from "../../journal/runs.ts";
import { counted } from "../../safety/format.ts";
import { excerpt } from "../../safety/secrets.ts";
import type { Project } from "../../store/project.ts";
import { partsOf } from "../../store/rotating-file.ts";
import type { StateFolder } from "../../store/state-folder.ts";
import { type Pairing, readRatings } from "../ratings.ts";
import { reportSavings, type SavingsReport } from "../savings/report.ts";
import { type Experiment, judge } from "./criteria.ts";
import { type Estimate, Share } from "./statistics.ts";
import { INTERVENTIONS, type Intervention, interventionOf, type Summary, summarise } from "./summary.ts";
import { eachOf, groupsOf, readTurns, type Turn } from "./turns.ts";

const MAX_GROUPS = 24;
const ARMS = ["compact", "transcript-cache", "fell-back"] as const;

type Arm = (typeof ARMS)[number];

interface InterventionCount {
  kind: Intervention;
  /** Offers that it led. */
  led: number;
  /** Of those that were seen and answered. */
  accepted: Estimate | null;
  /** Times it was taken from behind another candidate. */
  takenAsAlternative: number;
}

/** The shape that docs/inspecting.md promises. All its text is plain. */
export interface Report {
  version: 1;
  savings: SavingsReport;
  turns: number;
  experiments: Experiment[];
  strategies: ({ arm: Arm } & Summary)[];
  variants: ({ variant: string; arm: Arm } & Summary)[];
  fallbacks: { reason: string; turns: number }[];
  interventions: InterventionCount[];
  ratings: Pairing[];
  problems: string[];
}

/**
 * The report, with no stall of this thread. Once there is more than a file of rows, even collecting their garbage
 * would be one, so a worker's heap holds them. Below that, starting a worker takes longer than the work.
 */
export async function reportInBackground({ folder, root, isHome }: Project, signal: AbortSignal): Promise<Report> {
  const isRotated = (await partsOf(folder, RUNS.name)).length > 1;
  if (!isRotated && ((await folder.size(RUNS.name).catch(() => 0)) ?? 0) <= RUNS.fileBytes) return buildReport(folder);
  signal.throwIfAborted();
  return new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./worker.mjs", import.meta.url), { workerData: { root, isHome }, execArgv: [] });
    worker.once("message", resolve).once("error", reject);
    worker.once("exit", () => reject(new Error("The report's worker ended early. pi-suggester report prints it too.")));
    signal.addEventListener("abort", () => void worker.terminate());
  });
}

export async function buildReport(folder: StateFolder): Promise<Report> {
  const saved = await reportSavings(folder);
  const runs = await readTurns(folder);
  const rated = await readRatings(folder);
  const report = await reportOn(runs.turns);
  const problems = [saved, runs, rated, report].flatMap((part) => part.problems);
  return { ...report, savings: saved.savings, ratings: rated.pairings, problems };
}

export async function reportOn(turns: Turn[]): Promise<Omit<Report, "savings" | "ratings">> {
  const problems: string[] = [];
  async function largest(what: string, keyOf: (run: Run) => string | false): Promise<[Turn, ...Turn[]][]> {
    const groups = await groupsOf(turns, (run) => run.used !== "none" && keyOf(run));
    if (groups.length > MAX_GROUPS) problems.push(`${counted(groups.length - MAX_GROUPS, `smaller ${what}`)} left out`);
    return groups.slice(0, MAX_GROUPS);
  }

  const arms = await largest("arm", armOf);
  const armNamed = (arm: Arm): Turn[] => arms.find(([{ run }]) => armOf(run) === arm) ?? [];
  const strategies: Report["strategies"] = [];
  for (const arm of ARMS) strategies.push({ arm, ...(await summarise(armNamed(arm))) });

  const variants: Report["variants"] = [];
  for (const group of await largest("variant group", (run) => `${armOf(run)} ${run.variant}`)) {
    const { run } = group[0];
    variants.push({ variant: excerpt(run.variant, 60), arm: armOf(run), ...(await summarise(group)) });
  }
  variants.sort((a, b) => a.variant.localeCompare(b.variant, "en") || ARMS.indexOf(a.arm) - ARMS.indexOf(b.arm));

  const experiments: Experiment[] = [];
  for (const group of await largest("experiment", (run) => run.asked !== "compact" && `${run.variant}\n${run.model}`)) {
    experiments.push(await judge(group, armNamed("compact")));
  }

  const fallbacks = (await largest("fallback reason", (run) => run.fallback ?? false)).map((group) => ({
    reason: excerpt(group[0].run.fallback ?? "", 40),
    turns: group.length,
  }));
  const interventions = await countInterventions(turns);
  return {
    version: 1,
    turns: turns.length,
    experiments,
    strategies,
    variants,
    fallbacks,
    interventions,
    problems,
  };
}

function armOf({ asked, used }: Run): Arm {
  return asked === "compact" || asked === used ? asked : "fell-back";
}

async function countInterventions(turns: Turn[]): Promise<InterventionCount[]> {
  const tallies = INTERVENTIONS.map((kind) => ({ kind, led: 0, accepted: new Share(), takenAsAlternative: 0 }));
  await eachOf(turns, (turn) => {
    const { run, outcome } = turn;
    const kind = interventionOf(turn);
    const wasLeadTaken = !outcome || outcome.matched === run.lead;
    const leader = wasLeadTaken ? kind : run.lead;
    for (const tally of tallies) {
      if (tally.kind === kind && kind !== leader) tally.takenAsAlternative++;
      if (tally.kind !== leader) continue;
      tally.led++;
      if (outcome?.seen) tally.accepted.add(wasLeadTaken && outcome.steering !== "changed_course");
    }
  });
  return tallies.map((tally) => ({ ...tally, accepted: tally.accepted.estimate() }));
}
