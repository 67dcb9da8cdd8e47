import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Run } from "../../journal/runs.ts";
import { excerpt } from "../../safety/secrets.ts";
import { packageFile } from "../../store/package.ts";
import { openProject, type Project } from "../../store/project.ts";
import { type Pairing, readRatings } from "../ratings.ts";
import { reportSavings, type SavingsReport } from "../savings/report.ts";
import { type Experiment, judge } from "./criteria.ts";
import { type Estimate, largestGroups, shareOf } from "./statistics.ts";
import { INTERVENTIONS, type Intervention, interventionOf, type Summary, summarise } from "./summary.ts";
import { type ReportedTurn, readTurns } from "./turns.ts";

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

/** The report, built in a worker so that pi's thread never stalls. */
export async function reportInBackground({ root, home }: Project, signal: AbortSignal): Promise<Report> {
  signal.throwIfAborted();
  const worker = new Worker(packageFile("src/launch/worker.mjs"), { workerData: { root, home }, execArgv: [] });
  // An error with no listener would end pi, and one may still come after an abort.
  worker.on("error", () => undefined);
  const [report] = await once(worker, "message", { signal }).finally(() => void worker.terminate());
  return report;
}

/** @public The worker calls it. */
export function reportAt({ root, home }: Pick<Project, "root" | "home">): Promise<Report> {
  return buildReport(openProject(root, { home }));
}

export async function buildReport(project: Project): Promise<Report> {
  const saved = await reportSavings(project);
  const runs = await readTurns(project.folder);
  const rated = await readRatings(project.folder);
  const problems = [saved, runs, rated].flatMap((part) => part.problems);
  return { ...reportOn(runs.turns), savings: saved.savings, ratings: rated.pairings, problems };
}

export function reportOn(turns: ReportedTurn[]): Omit<Report, "savings" | "ratings" | "problems"> {
  const requested = turns.filter(({ run }) => run.used !== "none");
  const inArm = (arm: Arm): ReportedTurn[] => requested.filter(({ run }) => armOf(run) === arm);
  const compact = inArm("compact");
  const variants = largestGroups(requested, ({ run }) => `${armOf(run)} ${run.variant}`)
    .map((group) => ({ variant: excerpt(group[0].run.variant, 60), arm: armOf(group[0].run), ...summarise(group) }))
    .sort((a, b) => a.variant.localeCompare(b.variant, "en") || ARMS.indexOf(a.arm) - ARMS.indexOf(b.arm));
  const tried = requested.filter(({ run }) => run.asked !== "compact");
  const experiments = largestGroups(tried, ({ run }) => `${run.variant}\n${run.model}`);
  const reasons = requested.flatMap(({ run }) => run.fallback ?? []);
  return {
    version: 1,
    turns: turns.length,
    experiments: experiments.map((group) => judge(group, compact)),
    strategies: ARMS.map((arm) => ({ arm, ...summarise(inArm(arm)) })),
    variants,
    fallbacks: largestGroups(reasons, String).map((same) => ({ reason: excerpt(same[0], 40), turns: same.length })),
    interventions: countInterventions(turns),
  };
}

function armOf({ asked, used }: Run): Arm {
  return asked === "compact" || asked === used ? asked : "fell-back";
}

function countInterventions(turns: ReportedTurn[]): InterventionCount[] {
  const offers = turns.map((turn) => {
    const { run, outcome } = turn;
    const taken = interventionOf(turn);
    const wasLeadTaken = !outcome || outcome.matched === run.lead;
    const isAccepted = wasLeadTaken && outcome?.steering !== "changed_course";
    return { taken, leader: wasLeadTaken ? taken : run.lead, isSeen: outcome?.seen, isAccepted };
  });
  return INTERVENTIONS.map((kind) => {
    const led = offers.filter(({ leader }) => leader === kind);
    const accepted = shareOf(led.filter(({ isSeen }) => isSeen).map(({ isAccepted }) => isAccepted));
    const behind = offers.filter(({ taken, leader }) => taken === kind && leader !== kind);
    return { kind, led: led.length, accepted, takenAsAlternative: behind.length };
  });
}
