import type { ChartName } from "../../machines/chart.ts";
import { CHARTS } from "../../machines/charts.ts";
import { episodesOf, LIMIT, LIMIT_HELP, latest } from "../insight/trace/episodes.ts";
import { seedTrace, sessionTrace } from "../insight/trace/load.ts";
import { stepLines, type TracePage, traceLines } from "../insight/trace/view.ts";
import type { Command, CommandCall } from "./command.ts";
import { misuse, takeWord } from "./config-words.ts";
import { numberIn } from "./numbers.ts";
import { page } from "./screen.ts";
import { unlessCancelled } from "./waiting.ts";

const NO_JOURNAL = "With --no-session no journal is stored.";
const CHART_NAMES: ChartName[] = CHARTS.map(({ name }) => name);

export const seedTraceCommand: Command = {
  name: "seed-trace",
  usage: "[limit]",
  summary: "Show how the project's seed was written, the latest run first",
  async run(call) {
    const limit = numberIn(call.args, LIMIT);
    if (limit === undefined) throw new Error(`${misuse(seedTraceCommand).message}, where limit is ${LIMIT_HELP}`);
    const isPrivate = !call.session.host.sessionFile;
    await showTrace(call, {
      title: `Seeder trace, latest run first${isPrivate ? " (this session's are not stored)" : ""}`,
      ifEmpty: `No seeder run is recorded in this project. ${isPrivate ? NO_JOURNAL : "/suggester reseed starts one."}`,
      async load(signal) {
        const trace = await seedTrace(call.session.project, { enough: limit, signal });
        return { trace, episodes: latest(episodesOf(trace.steps, "reseed"), limit) };
      },
    });
  },
};

export const traceCommand: Command = {
  name: "trace",
  usage: `[${CHART_NAMES.join(" | ")}]`,
  summary: "Show what happened in this session, step by step",
  complete: (words) => (words.length === 0 ? CHART_NAMES : []),
  async run(call) {
    const { project, host } = call.session;
    const [chart, rest] = takeWord(call.args, CHART_NAMES);
    if (rest) throw misuse(traceCommand);
    const hint =
      chart === "reseed" ? "/suggester seed-trace looks in every session" : "The journal begins with the first prompt";
    await showTrace(call, {
      title: `Trace of ${chart ?? "all charts"}, latest first`,
      ifEmpty: host.sessionFile
        ? `Nothing is recorded${chart ? ` for the ${chart} chart` : ""} in this session. ${hint}.`
        : `${NO_JOURNAL} /suggester why explains the latest suggestion.`,
      async load(signal) {
        const trace = await sessionTrace(project, host.sessionId, { chart, enough: LIMIT.usual, signal });
        const episodes = latest(episodesOf(trace.steps, chart === "reseed" ? chart : "suggestion"), LIMIT.usual);
        return { trace, episodes };
      },
    });
  },
};

interface TraceScreen {
  title: string;
  ifEmpty: string;
  load(signal: AbortSignal): Promise<TracePage>;
}

/** Opens on the list of records. The arrow keys step through them in time order, one to a page. */
async function showTrace({ ctx, session, notify }: CommandCall, { title, ifEmpty, load }: TraceScreen): Promise<void> {
  const content = await unlessCancelled(ctx, "Replaying the journal…", async (signal) => {
    await session.journal.flush();
    return load(signal);
  });
  if (!content) return;
  if (content.trace.steps.length + content.trace.problems.length === 0) return notify(ifEmpty);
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
      if (!step) return traceLines(content, width, paint);
      return [paint.bold(`Step ${steps.indexOf(step) + 1} of ${steps.length}`), ...stepLines(step, true, width, paint)];
    },
    keys: {
      help: "←→ step · l list",
      handlers: { right: move(1), n: move(1), left: move(-1), p: move(-1), l: () => goTo(undefined) },
    },
  });
}
