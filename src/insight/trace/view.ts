import { counted } from "../../safety/format.ts";
import type { Paint } from "../view.ts";
import { indented, labelled, wrapWords } from "../view.ts";
import { describe } from "./describe.ts";
import { type Episode, headingOf } from "./episodes.ts";
import type { Trace } from "./load.ts";
import type { Entry } from "./replayed.ts";
import { timeOf, wordsOf } from "./values.ts";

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
  /** The transition whose state is opened. */
  selected?: Entry;
}

export function traceLines(page: TracePage, width: number, paint: Paint): { lines: string[]; selectedLine: number } {
  const { trace, episodes, namesCharts, selected } = page;
  const lines = verdictLines(trace, width, paint);
  let selectedLine = 0;
  for (const episode of episodes) {
    const { title, summary } = headingOf(episode);
    lines.push("", ...wrapWords(title, width).map(paint.bold), ...(summary ? wrapWords(summary, width) : []));
    if (episode.hidden > 0) lines.push(paint.dim(`  … ${counted(episode.hidden, "earlier record")}`));
    for (const entry of episode.entries.slice(episode.hidden)) {
      // A run's heading sums these.
      if (episode.kind === "run" && entry.record.kind === "note" && entry.record.topic === "usage") continue;
      if (entry === selected) selectedLine = lines.length;
      lines.push(...entryLines(entry, { isSelected: entry === selected, namesCharts }, width, paint));
      if (entry === selected) lines.push(...stateLines(entry, width, paint));
    }
  }
  const shown = episodes.reduce((sum, { entries, hidden }) => sum + entries.length - hidden, 0);
  if (shown < trace.entries.length) lines.push("", ...wrapWords(OLDER, width).map(paint.dim));
  const problems = trace.problems.slice(0, LISTED_PROBLEMS).flatMap((problem) => indented(problem, 2, width));
  if (trace.problems.length > 1) lines.push("", paint.warn("Problems"), ...problems);
  return { lines, selectedLine };
}

function verdictLines({ entries, problems }: Trace, width: number, paint: Paint): string[] {
  const replayed = entries.filter((entry) => entry.replayed);
  const disagreeing = replayed.filter((entry) => !entry.replayed?.agrees);
  const first = disagreeing[0]?.record;
  const total = counted(replayed.length, "transition");
  const verdict = first
    ? wrapWords(
        `Replay disagrees with the record at ${disagreeing.length} of ${total}, first at record ${first.seq} (${timeOf(first.at).clock}).`,
        width,
      ).map(paint.bad)
    : wrapWords(replayed.length > 0 ? `Replay agrees with ${total}.` : "Nothing was replayed.", width).map(paint.dim);
  if (problems.length === 0) return verdict;
  const more = problems.length > 1 ? ` (and ${problems.length - 1} more, at the end)` : "";
  return [...verdict, ...wrapWords(`Problem: ${problems[0]}${more}`, width).map(paint.warn)];
}

function entryLines(
  entry: Entry,
  { isSelected, namesCharts }: { isSelected: boolean; namesCharts: boolean },
  width: number,
  paint: Paint,
): string[] {
  const { record } = entry;
  const { what, move, detail, isTrouble, disagreement } = describe(entry);
  const isRoomy = width - CHART_COLUMNS - 12 >= MIN_TEXT_COLUMNS;
  const chart = namesCharts ? `${record.machine.padEnd(isRoomy ? CHART_COLUMNS : 0)} ` : "";
  const margin = `${isSelected ? ">" : " "} ${timeOf(record.at).clock} ${chart}`;
  const isNote = record.kind === "note";
  const text = isNote ? `${what} ${detail}` : [`${what} ${move}`.trim(), detail].filter(Boolean).join(": ");
  const indent = (width - margin.length >= MIN_TEXT_COLUMNS ? margin.length : 2) + 2;
  // The margin goes through the wrapping as one word, to take its room on the first line.
  const filler = "x".repeat(Math.max(0, margin.length + (isNote ? 2 : 0) - indent));
  const [first = "", ...rest] = wrapWords(filler + text, width - indent);
  const tone = isTrouble ? paint.warn : (line: string) => line;
  const opening = first.slice(filler.length);
  const lead =
    isNote || isTrouble ? tone(opening) : paint.accent(opening.slice(0, what.length)) + opening.slice(what.length);
  return [
    (isSelected ? paint.bold : paint.dim)(margin) + (isNote ? "  " : "") + lead,
    ...rest.map((line) => " ".repeat(indent) + tone(line)),
    ...(disagreement ? indented(`! record ${record.seq}: ${disagreement}`, indent, width).map(paint.bad) : []),
  ];
}

function stateLines({ record, replayed }: Entry, width: number, paint: Paint): string[] {
  const fields = Object.entries(replayed?.context ?? {}).slice(0, 40);
  const rows: [string, string][] = [
    ["state", replayed ? `${replayed.state}, after record ${record.seq}` : "unknown: this record cannot be replayed"],
    ...fields.map(([key, value]): [string, string] => [wordsOf(key), value === 0 ? "" : wordsOf(value)]),
  ];
  const filled = rows.filter(([, value]) => value !== "");
  return labelled(filled, width - 4, paint).map((line) => `  ${paint.dim("│")} ${line}`);
}
