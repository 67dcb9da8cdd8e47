import { parseArgs } from "node:util";
import { episodesOf } from "../insight/trace/episodes.ts";
import { traceJson } from "../insight/trace/json.ts";
import { findSession, sessionTrace } from "../insight/trace/load.ts";
import { walkthrough } from "../insight/trace/mermaid.ts";
import { traceLines } from "../insight/trace/view.ts";
import { openProject } from "../store/project.ts";
import { Misuse, print, printView } from "./terminal.ts";

export async function traceCommand(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: { json: { type: "boolean" }, mermaid: { type: "boolean" } },
  });
  if (values.json && values.mermaid) throw new Misuse("choose --json or --mermaid, not both");
  if (positionals.length > 1) throw new Misuse("trace takes one session");
  const { folder } = openProject(process.cwd());
  const session = await findSession(folder, positionals[0]);
  const trace = await sessionTrace(folder, session);
  if (values.json) return print(JSON.stringify(traceJson(session, trace), null, 2));
  if (values.mermaid) return print(walkthrough(trace));
  const episodes = episodesOf(trace.entries, "suggestion");
  printView((width, paint) => [
    paint.bold(`Session ${session}`),
    ...traceLines({ trace, episodes, namesCharts: true }, width, paint).lines,
  ]);
}
