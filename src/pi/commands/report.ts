import { buildReport } from "../../insight/report/report.ts";
import { reportView } from "../../insight/report/view.ts";
import type { Command } from "./command.ts";
import { misuse } from "./config-words.ts";

export const reportCommand: Command = {
  name: "report",
  usage: "",
  summary: "Compare strategies and variants across the project's sessions",
  async run({ args, session, show }) {
    if (args) throw misuse(reportCommand);
    await session.suggesting.runs.flush();
    await show("Suggester report", reportView(await buildReport(session.project.folder)));
  },
};
