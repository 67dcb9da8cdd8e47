import { reportInBackground } from "../insight/report/report.ts";
import { reportView } from "../insight/report/view.ts";
import { whyView } from "../insight/why.ts";
import { counted } from "../safety/numbers.ts";
import { misuse, numberIn } from "./arguments.ts";
import type { Command } from "./command.ts";
import { describeFree, describeNow } from "./status.ts";

export const whyCommand: Command = {
  name: "why",
  usage: "[n]",
  summary: "Explain the latest suggestion or its absence, with its request",
  async run({ args, session, notify, show }) {
    const place = numberIn(args, { usual: 1, most: Infinity });
    if (!place) throw misuse(whyCommand);
    const kept = session.suggestion.explanations;
    const explanation = kept[place - 1];
    if (kept.length === 0)
      return notify(describeFree(session) ?? "Nothing to explain yet. /suggester status has more.");
    if (!explanation) throw new Error(`Only ${counted(kept.length, "explanation")} in memory.`);
    const earlier = place < kept.length ? `; earlier: /suggester why ${place + 1}` : "";
    const { leaf, messages } = session.host.branch();
    // A turn leaves no explanation while its request is out, once that is cancelled, or when we are off.
    const isOutdated = place === 1 && (explanation.leaf !== leaf || messages.at(-1)?.role === "bashExecution");
    const now = isOutdated ? describeNow(session) : undefined;
    const ghosts = place === 1 && !isOutdated && !explanation.draft ? session.ghosts.suggestions("") : undefined;
    return show(`Why (${place} of ${kept.length}${earlier})`, whyView(explanation, { now, ghosts }));
  },
};

export const reportCommand: Command = {
  name: "report",
  usage: "",
  summary: "Time saved, suggestions taken and money spent in this project",
  async run({ args, session, show, wait }) {
    if (args) throw misuse(reportCommand);
    await Promise.all([session.suggestion.flush(), session.savings.flush()]);
    const report = await wait("Reading the project's turns…", (signal) => reportInBackground(session.project, signal));
    if (report) await show("Suggester report", reportView(report));
  },
};
