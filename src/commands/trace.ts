import type { ChartName } from "../../machines/chart.ts";
import { CHARTS } from "../../machines/charts.ts";
import { LIMIT, LIMIT_HELP } from "../insight/trace/episodes.ts";
import { loadTrace, type TraceOptions } from "../insight/trace/load.ts";
import { stepLines, traceLines } from "../insight/trace/view.ts";
import { misuse, numberIn, takeWord } from "./arguments.ts";
import type { Command, CommandCall } from "./command.ts";
import { page } from "./screen.ts";

const NO_JOURNAL = "With --no-session no journal is stored.";
const CHART_NAMES: ChartName[] = CHARTS.map(({ name }) => name);

export const seedTraceCommand: Command = {
  name: "seed-trace",
  usage: "[limit]",
  summary: "Show how the project's seed was written, the latest run first",
  async run(call) {
    const limit = numberIn(call.args, LIMIT);
    if (limit === undefined) throw new Error(`${misuse(seedTraceCommand).message}, where limit is ${LIMIT_HELP}`);
    const ifEmpty = "No seeder run is recorded in this project. /suggester reseed starts one.";
    await showTrace(call, "Seeder trace, latest run first", ifEmpty, { limit });
  },
};

export const traceCommand: Command = {
  name: "trace",
  usage: `[${CHART_NAMES.join(" | ")}]`,
  summary: "Show what happened in this session, step by step",
  complete: (words) => (words.length === 0 ? CHART_NAMES : []),
  async run(call) {
    const [chart, rest] = takeWord(call.args, CHART_NAMES);
    if (rest) throw misuse(traceCommand);
    const options = { session: call.session.host.sessionId, chart, limit: LIMIT.usual };
    await showTrace(
      call,
      `Trace of ${chart ?? "all charts"}, latest first`,
      "Nothing is recorded in this session.",
      options,
    );
  },
};

/** Opens on the list of records. The arrow keys step through them in time order, one to a page. */
async function showTrace(call: CommandCall, title: string, ifEmpty: string, options: TraceOptions): Promise<void> {
  const { ctx, session, notify, wait } = call;
  const content = await wait("Replaying the journal…", async (signal) => {
    await session.journal.flush();
    return loadTrace(session.project, { ...options, signal });
  });
  if (!content) return;
  if (content.steps.length + content.problems.length === 0)
    return notify(session.host.sessionFile ? ifEmpty : NO_JOURNAL);
  const steps = content.episodes.toReversed().flatMap((episode) => episode.steps.slice(episode.hidden));
  const firstOfLatest = steps.findIndex((step) => content.episodes[0]?.steps.includes(step));
  let index: number | undefined;
  const goTo = (next: number | undefined): number => {
    index = next && Math.max(0, Math.min(next, steps.length - 1));
    return 0;
  };
  const move = (by: number) => () => goTo(index === undefined ? firstOfLatest : index + by);
  return page(ctx, {
    title,
    view(width, paint) {
      const step = steps[index ?? -1];
      if (!step) return traceLines(content, false, width, paint);
      return [paint.bold(`Step ${steps.indexOf(step) + 1} of ${steps.length}`), ...stepLines(step, true, width, paint)];
    },
    keys: {
      help: "←→ step · l list",
      handlers: { right: move(1), n: move(1), left: move(-1), p: move(-1), l: () => goTo(undefined) },
    },
  });
}
