import { counted } from "../../safety/format.ts";
import { clip } from "../../safety/text.ts";
import { wrapWords } from "../view.ts";
import { describe } from "./describe.ts";
import type { Trace } from "./load.ts";
import type { Entry } from "./replayed.ts";
import { timeOf } from "./values.ts";

/** Mermaid refuses to draw more than 50,000 characters. */
const MAX_STEP_CHARS = 40_000;
const LABEL_CHARS = 200;
const LABEL_COLUMNS = 44;
const LISTED_PROBLEMS = 3;
const PARTICIPANTS = ["pi", "suggestion", "reseed", "readiness", "repository"];

/** A sequence diagram of the trace's end, as much of it as Mermaid will draw. */
export function walkthrough({ entries, problems }: Trace): string {
  const steps: string[][] = [];
  let chars = 0;
  for (const entry of entries.toReversed()) {
    const step = stepOf(entry);
    chars += step.join("\n  ").length + 3;
    if (chars > MAX_STEP_CHARS) break;
    steps.unshift(step);
  }
  const omitted = entries.length - steps.length;
  const remarks = [
    ...problems.slice(0, LISTED_PROBLEMS),
    ...(omitted > 0 ? [`${counted(omitted, "earlier record")} left out`] : []),
  ];
  return [
    "sequenceDiagram",
    ...PARTICIPANTS.map((name) => `participant ${name}`),
    ...remarks.map((remark) => `Note over pi,repository: ${label(remark)}`),
    ...steps.flat(),
  ].join("\n  ");
}

/** Only the chart's name, which the journal's schema limits to three, stands outside a label. */
function stepOf(entry: Entry): string[] {
  const { record } = entry;
  const { what, move, detail, disagreement } = describe(entry);
  const note = (text: string): string => `Note over ${record.machine}: ${label(text)}`;
  if (record.kind === "note") {
    return [
      record.topic === "tool"
        ? `${record.machine}->>repository: ${label(`${what} ${detail}`)}`
        : note(`${what} ${detail}`),
    ];
  }
  const arrow = `pi->>${record.machine}: ${label(`${timeOf(record.at).clock} ${what} ${detail}`)}`;
  return [arrow, ...[move, disagreement].filter(Boolean).map(note)];
}

/** All but letters, digits and a few harmless marks become Mermaid's numeric entities. */
function label(text: string): string {
  const lines = wrapWords(clip(text.trim(), LABEL_CHARS) || "?", LABEL_COLUMNS);
  return lines
    .map((line) => line.replace(/[^\p{L}\p{N} .,_/()→]/gu, (mark) => `#${mark.codePointAt(0)};`))
    .join("<br/>");
}
