import { CHARTS } from "../../../machines/charts.ts";
import { counted, localTime } from "../../safety/numbers.ts";
import { clip } from "../../safety/text.ts";
import { wrapWords } from "../view.ts";
import { describe, disagreementOf } from "./describe.ts";
import type { Step, Trace } from "./steps.ts";

/** Mermaid refuses to draw more than 50,000 characters. */
const MAX_STEP_CHARS = 40_000;
const LABEL_CHARS = 200;
const LABEL_COLUMNS = 44;
const LISTED_PROBLEMS = 3;
const PARTICIPANTS = ["pi", ...CHARTS.map(({ name }) => name), "repository"];

/** The shape that docs/inspecting.md promises. */
export function traceJson(session: string, { steps, problems }: Trace): object {
  const records = steps.map(({ session: _, cause: __, ...record }) => record);
  const disagreements = steps.filter(disagreementOf).length;
  return { version: 1, session, disagreements, problems, records };
}

/** A sequence diagram of the trace's end, as much of it as Mermaid will draw. */
export function traceMermaid({ steps, problems }: Trace): string {
  const drawn: string[][] = [];
  let chars = 0;
  for (const step of steps.toReversed()) {
    const arrows = arrowsOf(step);
    chars += arrows.join("\n  ").length + 3;
    if (chars > MAX_STEP_CHARS) break;
    drawn.unshift(arrows);
  }
  const omitted = steps.length - drawn.length;
  const notes = problems.slice(0, LISTED_PROBLEMS);
  if (omitted > 0) notes.push(`${counted(omitted, "earlier record")} left out`);
  return [
    "sequenceDiagram",
    ...PARTICIPANTS.map((name) => `participant ${name}`),
    ...notes.map((note) => `Note over pi,repository: ${label(note)}`),
    ...drawn.flat(),
  ].join("\n  ");
}

/** Only the chart's name, which the journal's schema limits, stands outside a label. */
function arrowsOf(step: Step): string[] {
  const { chart, at } = step;
  const note = (text: string): string => `Note over ${chart}: ${label(text)}`;
  if (step.kind === "note")
    return [step.topic === "tool" ? `${chart}->>repository: ${label(describe(step))}` : note(describe(step))];
  const arrow = `pi->>${chart}: ${label(`${localTime(at).clock} ${describe(step)}`)}`;
  return disagreementOf(step) ? [arrow, note(disagreementOf(step))] : [arrow];
}

/** All but letters, digits and a few harmless marks become Mermaid's numeric entities. */
function label(text: string): string {
  const lines = wrapWords(clip(text.trim(), LABEL_CHARS) || "?", LABEL_COLUMNS);
  return lines
    .map((line) => line.replace(/[^\p{L}\p{N} .,_/()→]/gu, (mark) => `#${mark.codePointAt(0)};`))
    .join("<br/>");
}
