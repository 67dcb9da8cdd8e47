import type { AnyStateNode } from "xstate";
import { CHARTS } from "../../../machines/charts.ts";
import type { Note } from "../../journal/records.ts";
import { redactedStart } from "../../safety/secrets.ts";
import { clip } from "../../safety/text.ts";
import type { Paint } from "../view.ts";
import { effectsOf } from "./effects.ts";
import type { Step } from "./steps.ts";
import { fieldsOf, showField } from "./values.ts";

const RESULT_CHARS = 300;
const RESULT_LINES = 8;
const VALUE_CHARS = 160;
const MAX_SEED_CHANGES = 20;
/** By the start of a job's key. */
const JOB_NAMES = new Map([
  ["settle", "the wait for pi to settle"],
  ["transcript", "the transcript request"],
  ["compact", "the compact request"],
  ["ask", "the asked-for request"],
  ["run", "the seeder run"],
  ["probe", "the probe of cgc"],
  ["watch", "the watch for an index"],
]);

export type DetailRow = [label: string, value: string];

/** All that a step shows below its own line. */
export function detailRows(step: Step, paint: Paint): DetailRow[] {
  const { record, replayed } = step;
  const root = CHARTS.find(({ name }) => name === record.machine)?.machine.root;
  const chart = root && replayed ? drawStates(root, replayed.after.state, paint) : "this record cannot be replayed";
  return [["chart", chart], ...(record.kind === "note" ? noteRows(record) : transitionRows(step))];
}

/** What a seeder run changed in the seed, for its last note. Empty for any other, and for an older journal. */
export function seedChangeRows({ topic, data: { changes } }: Note): DetailRow[] {
  if (topic !== "run" || !Array.isArray(changes)) return [];
  if (changes.length === 0) return [["seed", "nothing changed"]];
  const lines = changes.slice(0, MAX_SEED_CHANGES).flatMap((change) => {
    const { field, before, after } = fieldsOf(change);
    const marked = (mark: string, value: unknown): string[] =>
      showField(value) ? [`${mark} ${showField(value)}`] : [];
    return [`${showField(field)}:`, ...marked("-", before), ...marked("+", after)];
  });
  return [["seed", lines.join("\n")]];
}

/** `idle · busy ([running] · pendingCoalesced)`, with the active state in brackets. */
function drawStates(parent: AnyStateNode, active: string, paint: Paint): string {
  const drawn = Object.values(parent.states).map((state) => {
    if (state.path.join(".") === active) return paint.bold(paint.accent(`[${state.key}]`));
    const children = drawStates(state, active, paint);
    return children ? `${state.key} (${children})` : state.key;
  });
  return drawn.join(" · ");
}

function transitionRows(step: Step): DetailRow[] {
  if (!step.replayed) return [];
  const { changes, jobs } = effectsOf(step);
  const show = (value: unknown): string => clip(showField(value), VALUE_CHARS) || (value === false ? "false" : "none");
  const changed = changes.map(({ field, before, after }) => `${field}: ${show(before)} → ${show(after)}`);
  const jobLines = Object.entries(jobs).map(([verb, key]) => {
    const name = JOB_NAMES.get(key.split(/[:-]/)[0] ?? "");
    return name ? `${verb} ${name} (${key})` : `${verb} ${key}`;
  });
  return [
    ["job", jobLines.join("\n") || "none started or cancelled"],
    ["context", changed.join("\n") || "unchanged"],
  ];
}

function noteRows(note: Note): DetailRow[] {
  if (note.topic !== "tool") return seedChangeRows(note);
  const { args, path, pattern, result } = note.data;
  const lines = typeof result === "string" ? redactedStart(result, RESULT_CHARS).replaceAll("\t", " ").split("\n") : [];
  const shown = lines.filter((line) => line.trim() !== "");
  const rows: DetailRow[] = [
    ["arguments", showField(args ?? { path, pattern })],
    ["result", shown.slice(0, RESULT_LINES).join("\n") + (shown.length > RESULT_LINES ? "…" : "")],
  ];
  return rows.filter(([, value]) => value !== "");
}
