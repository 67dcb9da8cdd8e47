import type { Trace } from "./load.ts";
import { plainValue } from "./values.ts";

/** The shape that docs/inspecting.md promises. */
export function traceJson(session: string, { entries, problems }: Trace): object {
  const records = entries.map(({ record: { v: _, machine, ...fields }, replayed }) => ({
    chart: machine,
    ...(plainValue(fields) as object),
    ...(fields.kind === "transition" && {
      replay: replayed ? { state: replayed.state, agrees: replayed.agrees } : null,
    }),
  }));
  const disagreements = entries.filter(({ replayed }) => replayed?.agrees === false).length;
  return { version: 1, session, disagreements, problems, records };
}
