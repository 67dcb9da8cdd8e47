import type { ChartName } from "../../../machines/chart.ts";
import { CHARTS } from "../../../machines/charts.ts";
import { episodesOf, latest } from "../../insight/trace/episodes.ts";
import { seedTrace, sessionTrace } from "../../insight/trace/load.ts";
import { type TracePage, traceLines } from "../../insight/trace/view.ts";
import type { View } from "../../insight/view.ts";
import { page } from "../screen.ts";
import type { Command, CommandCall } from "./command.ts";
import { misuse, takeWord } from "./config-words.ts";

const DEFAULT_RECORDS = 200;
const MAX_RECORDS = 1000;
/** Lines kept in view above the selected transition. */
const LINES_ABOVE = 3;
const CHART_NAMES: ChartName[] = CHARTS.map(({ name }) => name);

export const seedTraceCommand: Command = {
  name: "seed-trace",
  usage: "[limit]",
  summary: "Replay the project's seeder runs, the latest first",
  async run(call) {
    const { args, session } = call;
    const limit = args === "" ? DEFAULT_RECORDS : Number(args);
    if (!/^\d*$/.test(args) || limit < 1 || limit > MAX_RECORDS) {
      throw new Error(
        `${misuse(seedTraceCommand).message}, where limit is a number of records from 1 to ${MAX_RECORDS}`,
      );
    }
    await session.journal.flush();
    const trace = await seedTrace(session.project.folder, session.host.sessionId);
    if (trace.entries.length + trace.problems.length === 0) {
      return call.notify("No seeder run is recorded in this project. /suggester reseed starts one.");
    }
    const episodes = latest(episodesOf(trace.entries, "reseed"), limit);
    await stepThrough(call, "Seeder trace, latest run first", { trace, episodes, namesCharts: false });
  },
};

export const traceCommand: Command = {
  name: "trace",
  usage: `[${CHART_NAMES.join(" | ")}]`,
  summary: "Replay this session's journal through the charts",
  complete: (words) => (words.length === 0 ? CHART_NAMES : []),
  async run(call) {
    const { args, session } = call;
    const [chart, rest] = takeWord(args, CHART_NAMES);
    if (rest) throw misuse(traceCommand);
    await session.journal.flush();
    const trace = await sessionTrace(session.project.folder, session.host.sessionId, {
      chart,
      enough: DEFAULT_RECORDS,
    });
    if (trace.entries.length + trace.problems.length === 0) {
      const hint =
        chart === "reseed"
          ? "/suggester seed-trace looks in every session"
          : "The journal begins with the first prompt";
      return call.notify(`Nothing is recorded${chart ? ` for the ${chart} chart` : ""} in this session. ${hint}.`);
    }
    const episodes = latest(episodesOf(trace.entries, chart === "reseed" ? chart : "suggestion"), DEFAULT_RECORDS);
    await stepThrough(call, `Trace of ${chart ?? "all charts"}, latest first`, {
      trace,
      episodes,
      namesCharts: !chart,
    });
  },
};

function stepThrough({ ctx }: CommandCall, title: string, content: TracePage): Promise<void> {
  const transitionsOf = ({ entries, hidden }: TracePage["episodes"][number]) =>
    entries.slice(hidden).filter(({ record }) => record.kind === "transition");
  const transitions = content.episodes.toReversed().flatMap(transitionsOf);
  // Either key starts at the top of the screen: the first transition of the latest run or turn.
  const start = transitions.length - (content.episodes.slice(0, 1).flatMap(transitionsOf).length || 1);
  let index: number | undefined;
  let screen: Parameters<View> | undefined;
  let stepped: string[] | undefined;
  const layOut = (...on: Parameters<View>) => traceLines({ ...content, selected: transitions[index ?? -1] }, ...on);
  const step = (by: number) => (): number | undefined => {
    index = Math.max(0, Math.min(index === undefined ? start : index + by, transitions.length - 1));
    const layout = screen && layOut(...screen);
    stepped = layout?.lines;
    return layout && Math.max(0, layout.selectedLine - LINES_ABOVE);
  };
  return page(ctx, {
    title,
    view(width, paint) {
      // A step has just laid the trace out, to find its line.
      const lines = (screen?.[0] === width && stepped) || layOut(width, paint).lines;
      [screen, stepped] = [[width, paint], undefined];
      return lines;
    },
    keys: { help: "←→ step", handlers: { right: step(1), n: step(1), left: step(-1), p: step(-1) } },
  });
}
