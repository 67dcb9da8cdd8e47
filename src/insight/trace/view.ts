import { counted, localTime, sum } from "../../safety/numbers.ts";
import { indented, type Paint, section, wrapWords } from "../view.ts";
import { describe, disagreementOf } from "./describe.ts";
import { headingOf } from "./episodes.ts";
import type { TracePage } from "./load.ts";
import type { Step } from "./steps.ts";
import { fieldsOf, showField } from "./values.ts";

const LISTED_PROBLEMS = 10;
const OLDER = "Older records are left out. pi-suggester trace [session] prints them all.";

export function traceLines(page: TracePage, isDetailed: boolean, width: number, paint: Paint): string[] {
  const { steps, problems, episodes } = page;
  const listed = episodes.flatMap((episode) => {
    const [title, ...summary] = headingOf(episode);
    const lines = [
      ...summary.flatMap((line) => wrapWords(line, width)),
      ...(episode.hidden > 0 ? [paint.dim(`… ${counted(episode.hidden, "earlier record")}`)] : []),
      ...episode.steps.slice(episode.hidden).flatMap((step) => stepLines(step, isDetailed, width, paint)),
    ];
    return section(wrapWords(title, width).join("\n"), lines, paint);
  });
  const shown = sum(episodes, (episode) => episode.steps.length - episode.hidden);
  const named = problems.slice(0, LISTED_PROBLEMS).flatMap((problem) => wrapWords(`Problem: ${problem}`, width));
  return [
    ...wrapWords(agreementOf(steps), width),
    ...named.map(paint.warn),
    ...listed,
    ...(shown < steps.length ? ["", ...wrapWords(OLDER, width).map(paint.dim)] : []),
  ];
}

/** A record's line, and what a seeder run changed. With details, also the state, the jobs and what the step changed. */
export function stepLines(step: Step, isDetailed: boolean, width: number, paint: Paint): string[] {
  const [first = "", ...rest] = wrapWords(`${localTime(step.at).clock} ${step.chart} ${describe(step)}`, width - 2);
  const below = (text: string): string[] => indented(text, 4, width);
  const disagreement = disagreementOf(step);
  return [
    first,
    ...rest.map((line) => `  ${line}`),
    ...(disagreement ? below(`! record ${step.seq}: ${disagreement}`).map(paint.bad) : []),
    ...[...(isDetailed ? detailsOf(step) : []), ...seedChangesOf(step)].flatMap(below).map(paint.dim),
  ];
}

function agreementOf(steps: Step[]): string {
  const replayed = steps.filter((step) => step.kind === "transition" && step.replay);
  const disagreeing = replayed.filter(disagreementOf);
  const total = counted(replayed.length, "transition");
  const [first] = disagreeing;
  if (first)
    return `Replay disagrees with the record at ${disagreeing.length} of ${total}, first at record ${first.seq}.`;
  return replayed.length > 0 ? `Replay agrees with ${total}.` : "Nothing was replayed.";
}

function detailsOf(step: Step): string[] {
  if (step.kind === "note") {
    const fields = { state: step.state, arguments: step.data.args, result: step.data.result };
    return Object.entries(fields).flatMap(([name, value]) => (value ? `${name}: ${showField(value)}` : []));
  }
  if (!step.replay) return ["this record cannot be replayed"];
  const { state, jobs, changes } = step.replay;
  return [
    `state: ${state}`,
    ...Object.entries(jobs).map(([verb, key]) => `job ${verb}: ${key}`),
    ...changes.map(changeLine),
  ];
}

function seedChangesOf(step: Step): string[] {
  const changes = step.kind === "note" && step.topic === "run" && step.data.changes;
  return Array.isArray(changes) ? changes.map(changeLine) : [];
}

function changeLine(change: unknown): string {
  const { field, before, after } = fieldsOf(change);
  return `${showField(field)}: ${showField(before) || "none"} → ${showField(after) || "none"}`;
}
