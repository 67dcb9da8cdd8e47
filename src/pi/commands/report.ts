import { reportInBackground } from "../../insight/report/background.ts";
import { reportView } from "../../insight/report/view.ts";
import type { Command } from "./command.ts";
import { misuse } from "./config-words.ts";
import { unlessCancelled } from "./waiting.ts";

export const reportCommand: Command = {
  name: "report",
  usage: "",
  summary: "Keys saved and money spent in this project, by day and by source",
  async run({ args, session, ctx, show }) {
    if (args) throw misuse(reportCommand);
    await session.suggestions.runs.flush();
    const report = await unlessCancelled(ctx, "Reading the project's turns…", (signal) =>
      reportInBackground(session.project, signal),
    );
    if (report) await show("Suggester report", reportView(report));
  },
};
