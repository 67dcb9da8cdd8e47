import { describeUsage, totalUsage } from "../../journal/usage.ts";
import { counted, localTime } from "../../safety/numbers.ts";
import { oneLine } from "../../safety/text.ts";
import type { Fields } from "../../store/ndjson.ts";
import { usageIn } from "./describe.ts";
import type { Step } from "./steps.ts";
import { showField } from "./values.ts";

/** How many records a trace shows. */
export const LIMIT = { usual: 200, most: 1000 };
export const LIMIT_HELP = `a number of records from 1 to ${LIMIT.most}`;

/** A seeder run or a turn, with what followed it. */
export interface Episode {
  steps: Step[];
  kind: "run" | "turn" | "other";
  /** How many of its first steps a limit hides. */
  hidden: number;
}

/** Cuts each session's steps where a seeder run or a turn begins. Oldest first. */
export function episodesOf(steps: Step[], by: "reseed" | "suggestion"): Episode[] {
  const episodes: Episode[] = [];
  const open = new Map<string, Episode>();
  for (const step of steps) {
    const isStart = begins(step, by);
    let episode = open.get(step.session);
    if (!episode || isStart) {
      episode = { steps: [], kind: !isStart ? "other" : by === "reseed" ? "run" : "turn", hidden: 0 };
      episodes.push(episode);
      open.set(step.session, episode);
    }
    episode.steps.push(step);
  }
  // Runs come from several sessions. Turns keep the journal's order, which a clock that was set back does not change.
  return by === "reseed" ? episodes.sort((a, b) => startOf(a) - startOf(b)) : episodes;
}

/** The episodes that hold the last `limit` steps, newest first. The latest seeder run always leads. */
export function latest(episodes: Episode[], limit: number): Episode[] {
  const run = episodes.findLast(({ kind }) => kind === "run");
  const others = episodes.filter((episode) => episode !== run).reverse();
  const kept: Episode[] = [];
  let room = limit;
  for (const episode of run ? [run, ...others] : others) {
    if (room <= 0) break;
    kept.push({ ...episode, hidden: Math.max(0, episode.steps.length - room) });
    room -= episode.steps.length;
  }
  return kept;
}

/** A run's heading holds its result, so that it is on the first screen however long the run. */
export function headingOf(episode: Episode): [title: string, ...summary: string[]] {
  const { day, clock } = localTime(startOf(episode));
  const { steps, kind } = episode;
  if (kind !== "run") return [`${kind === "turn" ? "Turn ended" : "From"} ${day} ${clock}`];
  const notes = (topic: string): Fields[] =>
    steps.flatMap((step) => (step.kind === "note" && step.topic === topic ? [step.data] : []));
  const [[end], tools] = [notes("run"), notes("tool")];
  const refused = tools.filter(({ outcome }) => outcome === "refused").length;
  const outcome = end ? showField([end.outcome, end.detail]) : "no end recorded";
  return [
    `Run of ${day} ${clock}, session ${oneLine(steps[0]?.session.slice(-8) ?? "")}: ${outcome}`,
    `${counted(tools.length, "tool call")}, ${refused} refused; ${describeUsage(totalUsage(notes("usage").map(usageIn)))}`,
  ];
}

export function begins(step: Step, by: "reseed" | "suggestion"): boolean {
  if (step.kind !== "transition" || step.chart !== by) return false;
  return by === "reseed" ? step.to === "busy.running" && step.from !== step.to : step.event.type === "TURN_ENDED";
}

function startOf({ steps }: Episode): number {
  return steps[0]?.at ?? 0;
}
