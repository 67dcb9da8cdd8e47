import { parseArgs } from "node:util";
import { buildReport } from "../insight/report/report.ts";
import { reportView } from "../insight/report/view.ts";
import { openProject } from "../store/project.ts";
import { print, printView } from "./terminal.ts";

export async function reportCommand(args: string[]): Promise<void> {
  const { values } = parseArgs({ args, options: { json: { type: "boolean" } } });
  const report = await buildReport(openProject(process.cwd()).folder);
  if (values.json) print(JSON.stringify(report, null, 2));
  else printView(reportView(report));
}
