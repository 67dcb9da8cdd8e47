import { parseArgs } from "node:util";
import { Misuse } from "../commands/front-end.ts";
import { numberIn } from "../commands/numbers.ts";
import { buildReport } from "../insight/report/report.ts";
import { reportView } from "../insight/report/view.ts";
import { episodesOf, LIMIT, LIMIT_HELP, latest } from "../insight/trace/episodes.ts";
import { traceJson, traceMermaid } from "../insight/trace/export.ts";
import { findSession, seedTrace, sessionTrace } from "../insight/trace/load.ts";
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
  const trace = await sessionTrace(project, session);
  if (values.mermaid) return print(traceMermaid(trace));
  const page = { trace, episodes: episodesOf(trace.steps, "suggestion"), isDetailed: !values.brief };
  printResult(values.json && traceJson(session, trace), (width, paint) => [
    paint.bold(`Session ${session}`),
    ...traceLines(page, width, paint),
  ]);
}

export async function seedTraceCommand(args: string[]): Promise<void> {
  const { values, positionals } = parseArgs({ args, allowPositionals: true, options: { brief: FLAG } });
  const limit = numberIn(positionals.join(" "), LIMIT);
  if (limit === undefined) throw new Misuse(`seed-trace takes ${LIMIT_HELP}`);
  const trace = await seedTrace(openProject(process.cwd()), { enough: limit });
  if (trace.steps.length + trace.problems.length === 0) return print("No seeder run is recorded in this project.");
  const episodes = latest(episodesOf(trace.steps, "reseed"), limit);
  const page = { trace, episodes, isDetailed: !values.brief };
  printView((width, paint) => traceLines(page, width, paint));
}

export async function reportCommand(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { json: FLAG } });
  const report = await buildReport(openProject(process.cwd()));
  printResult(values.json && report, reportView(report));
}
