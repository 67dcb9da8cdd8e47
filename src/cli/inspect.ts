import { parseArgs } from "node:util";
import { Misuse, numberIn } from "../commands/arguments.ts";
import { buildReport } from "../insight/report/report.ts";
import { reportView } from "../insight/report/view.ts";
import { LIMIT, LIMIT_HELP } from "../insight/trace/episodes.ts";
import { traceJson, traceMermaid } from "../insight/trace/export.ts";
import { findSession, loadTrace } from "../insight/trace/load.ts";
import { traceLines } from "../insight/trace/view.ts";
import { openProject } from "../store/project.ts";
import { FLAG, print, printResult, printView } from "./terminal.ts";

export async function traceCommand(args: string[]): Promise<void> {
  const options = { json: FLAG, mermaid: FLAG, brief: FLAG };
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options });
  const [first, second] = Object.keys(values);
  if (second) throw new Misuse(`choose --${first} or --${second}, not both`);
  if (positionals.length > 1) throw new Misuse("trace takes one session");
  const project = openProject(process.cwd());
  const session = await findSession(project.folder, positionals[0]);
  const trace = await loadTrace(project, { session });
  if (values.mermaid) return print(traceMermaid(trace));
  if (!values.json) print(`Session ${session}`);
  printResult(values.json && traceJson(session, trace), (width, paint) =>
    traceLines(trace, !values.brief, width, paint),
  );
}

export async function seedTraceCommand(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { brief: FLAG } });
  const limit = numberIn(positionals.join(" "), LIMIT);
  if (limit === undefined) throw new Misuse(`seed-trace takes ${LIMIT_HELP}`);
  const trace = await loadTrace(openProject(process.cwd()), { limit });
  if (trace.steps.length + trace.problems.length === 0) return print("No seeder run is recorded in this project.");
  printView((width, paint) => traceLines(trace, !values.brief, width, paint));
}

export async function reportCommand(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { json: FLAG } });
  const report = await buildReport(openProject(process.cwd()));
  printResult(values.json && report, reportView(report));
}
