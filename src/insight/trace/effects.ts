import { isObject } from "../../store/ndjson.ts";
import type { Step } from "./steps.ts";
import { plainValue, showField } from "./values.ts";

const MAX_CHANGES = 20;
/** The events that jobs resolve to. Any other event that ends a job has cancelled it. */
const JOB_RESULTS = ["SETTLED", "REPLIED", "FAILED", "SUCCEEDED", "SKIPPED", "CANCELLED", "PROBED", "CHANGED"];

/** What a step did to its chart. Every value is plain and small. */
export interface Effects {
  /** `field` is a dotted path into the context. */
  changes: { field: string; before: unknown; after: unknown }[];
  /** Job keys. */
  jobs: { finished?: string; cancelled?: string; started?: string };
}

export function effectsOf({ record, replayed }: Step): Effects {
  if (!replayed || record.kind === "note") return { changes: [], jobs: {} };
  const { before, after } = replayed;
  const changes = differences(before.context, after.context, []).slice(0, MAX_CHANGES);
  // No job outlives its process, and none starts before a new process's first event.
  const running = record.event.type === "STARTED" || record.event.restarted ? undefined : before.job;
  const jobs: Effects["jobs"] = {};
  if (running === after.job) return { changes, jobs };
  if (running) jobs[JOB_RESULTS.includes(record.event.type) ? "finished" : "cancelled"] = showField(running);
  if (after.job) jobs.started = showField(after.job);
  return { changes, jobs };
}

/** Goes into the context's groups, and no deeper. */
function differences(before: unknown, after: unknown, path: string[]): Effects["changes"] {
  if (before === after) return [];
  if (path.length < 2 && isObject(before) && isObject(after)) {
    const names = Object.keys({ ...before, ...after });
    return names.flatMap((name) => differences(before[name], after[name], [...path, name]));
  }
  const [from, to] = [plainValue(before ?? null), plainValue(after ?? null)];
  return JSON.stringify(from) === JSON.stringify(to)
    ? []
    : [{ field: showField(path.join(".")), before: from, after: to }];
}
