import { describeUsage, NO_USAGE, type Usage } from "../../journal/usage.ts";
import { counted, duration } from "../../safety/numbers.ts";
import type { Fields } from "../../store/ndjson.ts";
import type { NoteStep, Step } from "./steps.ts";
import { numberOf, showField } from "./values.ts";

/** An event's bookkeeping and bulky inputs, which only `--json` shows. */
const UNSHOWN = ["type", "at", "run", "leaf", "offer", "turn", "facts", "card", "minConfidence", "cacheRead"];

/** A record in one line. */
export function describe(step: Step): string {
  if (step.kind === "note") return describeNote(step);
  const { event, from, to, cause } = step;
  const fields = showField(Object.fromEntries(Object.entries(event).filter(([name]) => !UNSHOWN.includes(name))));
  const detail = [fields, cause].filter(Boolean).join("; ");
  return `${event.type}${from === to ? "" : ` ${from} → ${to}`}${detail && `: ${detail}`}`;
}

/** How the replay differs from the record. Empty when it does not. */
export function disagreementOf(step: Step): string {
  if (step.kind === "note" || step.replay?.agrees !== false) return "";
  const { from, to, replay } = step;
  return `replay disagrees: the chart ${replay.state === to ? `was not in ${from}` : `is in ${replay.state}, not ${to}`}`;
}

/** A journal's usage may hold anything. */
export function usageIn(data: Fields): Usage {
  const fields = [...Object.keys(NO_USAGE), "estimated"].map((name) => [name, numberOf(data[name])]);
  return Object.fromEntries(fields);
}

function describeNote({ topic, data }: NoteStep): string {
  const outcome = [data.outcome, data.detail].map(showField).filter(Boolean).join(": ");
  switch (topic) {
    case "tool": {
      const result = data.outcome === "ok" ? counted(numberOf(data.tokens), "token") : outcome;
      return [data.tool, data.pattern, data.path, `(${result})`].map(showField).filter(Boolean).join(" ");
    }
    case "run":
      return `outcome ${outcome} (${counted(numberOf(data.steps), "step")}, ${duration(numberOf(data.ms))})`;
    case "usage":
      return `usage: ${[showField(data.purpose), describeUsage(usageIn(data))].filter(Boolean).join(", ")}`;
    case "offer":
      return `offer: ${showField(data.candidates)}`;
    default:
      return `${topic}: ${showField(data)}`;
  }
}
