import { counted } from "../../safety/format.ts";
import { indented, labelled, localTime, type Paint, wrapWords } from "../view.ts";
import { describe } from "./describe.ts";
import { type DetailRow, detailRows, seedChangeRows } from "./details.ts";
import { type Episode, headingOf } from "./episodes.ts";
import type { Trace } from "./load.ts";
import type { Step } from "./steps.ts";

const CHART_COLUMNS = "suggestion".length;
/** With less room than this beside the time, wrapped lines start further left. */
const MIN_TEXT_COLUMNS = 45;
const LISTED_PROBLEMS = 50;
const OLDER = "Older records are left out. pi-suggester trace [session] prints them all.";

export interface TracePage {
  trace: Trace;
  /** In the order in which they are shown. */
  episodes: Episode[];
  namesCharts: boolean;
  /** Every step's details are listed too. */
  isDetailed?: boolean;
}

interface Layout {
  width: number;
  paint: Paint;
  namesCharts: boolean;
}

/** The whole list, a step at a time, so that a caller can pause between steps. */
export function* traceLines(page: TracePage, width: number, paint: Paint): Generator<string[]> {
  const { trace, episodes, namesCharts, isDetailed } = page;
  const layout = { width, paint, namesCharts };
  yield agreementLines(trace, width, paint);
  for (const episode of episodes) {
    const { title, summary } = headingOf(episode);
    yield ["", ...wrapWords(title, width).map(paint.bold), ...(summary ? wrapWords(summary, width) : [])];
    if (episode.hidden > 0) yield [paint.dim(`  … ${counted(episode.hidden, "earlier record")}`)];
    for (const step of episode.steps.slice(episode.hidden)) {
      const { record } = step;
      // A run's heading sums these.
      if (!isDetailed && episode.kind === "run" && record.kind === "note" && record.topic === "usage") continue;
      const rows = isDetailed ? detailRows(step, paint) : record.kind === "note" ? seedChangeRows(record) : [];
      yield [...recordLines(step, " ", layout), ...detailLines(rows, layout)];
    }
  }
  const shown = episodes.reduce((sum, { steps, hidden }) => sum + steps.length - hidden, 0);
  if (shown < trace.steps.length) yield ["", ...wrapWords(OLDER, width).map(paint.dim)];
  const problems = trace.problems.slice(0, LISTED_PROBLEMS).flatMap((problem) => indented(problem, 2, width));
  if (trace.problems.length > 1) yield ["", paint.warn("Problems"), ...problems];
}

/** One step with its details, between the records before and after it. */
export function stepLines(episode: Episode, step: Step, layout: Layout): string[] {
  const { width, paint } = layout;
  const index = episode.steps.indexOf(step);
  const near = (from: number, to: number): string[] =>
    episode.steps.slice(Math.max(0, from), to).map((each) => {
      const [first, ...rest] = recordLines(each, " ", { ...layout, width: width - 1 });
      return `${first}${rest.length > 0 ? "…" : ""}`;
    });
  return [
    ...wrapWords(`Step ${index + 1} of ${episode.steps.length}. ${headingOf(episode).title}`, width).map(paint.bold),
    ...near(index - 1, index),
    ...recordLines(step, ">", layout),
    ...detailLines(detailRows(step, paint), layout),
    ...near(index + 1, index + 3),
  ];
}

function agreementLines({ steps, problems }: Trace, width: number, paint: Paint): string[] {
  const replayed = steps.filter((step) => step.replayed && step.record.kind === "transition");
  const disagreeing = replayed.filter((step) => !step.replayed?.agrees);
  const first = disagreeing[0]?.record;
  const total = counted(replayed.length, "transition");
  const agreement = first
    ? wrapWords(
        `Replay disagrees with the record at ${disagreeing.length} of ${total}, first at record ${first.seq} (${localTime(first.at).clock}).`,
        width,
      ).map(paint.bad)
    : wrapWords(replayed.length > 0 ? `Replay agrees with ${total}.` : "Nothing was replayed.", width).map(paint.dim);
  if (problems.length === 0) return agreement;
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more, at the end)` : "";
  return [...agreement, ...wrapWords(`Problem: ${problems[0]}${more}`, width).map(paint.warn)];
}

function recordLines(step: Step, mark: ">" | " ", { width, paint, namesCharts }: Layout): string[] {
  const { record } = step;
  const { what, move, detail, isError, disagreement } = describe(step);
  const isRoomy = width - CHART_COLUMNS - 12 >= MIN_TEXT_COLUMNS;
  const chart = namesCharts ? `${record.machine.padEnd(isRoomy ? CHART_COLUMNS : 0)} ` : "";
  const margin = `${mark} ${localTime(record.at).clock} ${chart}`;
  const isNote = record.kind === "note";
  const text = isNote ? `${what} ${detail}` : [`${what} ${move}`.trim(), detail].filter(Boolean).join(": ");
  const indent = (width - margin.length >= MIN_TEXT_COLUMNS ? margin.length : 2) + 2;
  // The margin goes through the wrapping as filler, to take its room on the first line.
  const filler = "x".repeat(Math.max(0, margin.length + (isNote ? 2 : 0) - indent)).replace(/x$/, " ");
  const [first = "", ...rest] = wrapWords(filler + text, width - indent);
  const tone = isError ? paint.warn : (line: string) => line;
  const opening = first.slice(filler.length);
  const lead =
    isNote || isError ? tone(opening) : paint.accent(opening.slice(0, what.length)) + opening.slice(what.length);
  return [
    (mark === ">" ? paint.bold : paint.dim)(margin) + (isNote ? "  " : "") + lead,
    ...rest.map((line) => " ".repeat(indent) + tone(line)),
    ...(disagreement ? indented(`! record ${record.seq}: ${disagreement}`, indent, width).map(paint.bad) : []),
  ];
}

function detailLines(rows: DetailRow[], { width, paint }: Layout): string[] {
  return labelled(rows, width - 4, paint).map((line) => `  ${paint.dim("│")} ${line}`);
}
