import { dollars } from "../../journal/usage.ts";
import { count, counted, duration } from "../../safety/format.ts";
import type { Pairing } from "../ratings.ts";
import { savingsLines } from "../savings/report.ts";
import { indented, type Paint, type View, wrapWords } from "../view.ts";
import { type Criterion, type CriterionStatus, type Experiment, MIN_OBSERVATIONS, RULES } from "./criteria.ts";
import type { Report } from "./report.ts";
import type { Estimate } from "./statistics.ts";
import { PROMPT_MS, type Summary } from "./summary.ts";
import { bar, percent, shareCell, sideBySide } from "./table.ts";

type CriterionName = keyof typeof RULES;

const CRITERIA: [CriterionName, title: string][] = [
  ["quality", "Better quality"],
  ["cost", "Acceptable cost"],
  ["latency", "Acceptable latency"],
  ["cacheReuse", "Cache reuse"],
];
const STATUSES: Record<CriterionStatus, [words: string, tone: keyof Paint]> = {
  met: ["met", "good"],
  not_met: ["not met", "bad"],
  too_little_data: ["too little data", "warn"],
};
const ARMS = { compact: "with a summary", "transcript-cache": "whole conversation", "fell-back": "summary instead" };
const LEGEND = [
  "Offered: the requests that gave a suggestion. Accepted: the suggestions on screen that you took. Useful: both at once.",
  "Words shared: between the suggestion and what you sent. Cache kept: the next turns that still read the provider's cache.",
  "Brackets hold the range that the true share is in, 19 times in 20.",
].join(" ");
const VERDICT_LEGEND = `A verdict needs ${MIN_OBSERVATIONS} observations a side. The decision is yours: nothing changes on its own.`;

const ROWS: [label: string, cell: (summary: Summary) => string][] = [
  ["Turns", ({ turns }) => count(turns)],
  ["No answer", ({ results }) => `${count(results.failed)} failed, ${count(results.cancelled)} cancelled`],
  ["Offered", ({ offered }) => shareCell(offered)],
  ["Ghosts", ({ accepted, unseen }) => `${count(accepted?.n ?? 0)} seen, ${count(unseen)} not`],
  ["Accepted", ({ accepted }) => shareCell(accepted)],
  ["Useful", ({ useful }) => shareCell(useful)],
  ["Words shared", ({ closeness }) => shareCell(closeness)],
  ["Length", ({ meanLength }) => (meanLength === null ? "–" : `${count(meanLength)} chars`)],
  ["Tokens/turn", ({ usage, turns }) => `${count(promptTokens(usage) / turns)} in, ${count(usage.output / turns)} out`],
  ["From cache", ({ usage }) => (promptTokens(usage) > 0 ? percent(usage.cacheRead / promptTokens(usage)) : "–")],
  [
    "Cost/turn",
    ({ usage, turns, costShare }) =>
      dollars(usage.cost / turns) + (costShare ? `, adds ${percent(costShare.value)}` : ""),
  ],
  ["Usual wait", ({ latencyMs: ms }) => (ms ? duration(ms.median) : "–")],
  ["9 in 10 within", ({ latencyMs: ms }) => (ms ? duration(ms.p90) : "–")],
  [`Within ${PROMPT_MS / 1000} s`, ({ inTime }) => shareCell(inTime)],
  ["Cache kept", ({ cacheKept }) => shareCell(cacheKept)],
];

export function reportView(report: Report): View {
  return (width, paint) => {
    const section = (title: string, lines: string[]): string[] =>
      lines.length > 0 ? ["", paint.bold(title), ...lines] : [];
    const table = <S extends Summary>(summaries: S[], headsOf: (summary: S) => string[]): string[] => {
      const columns = summaries
        .filter(({ turns }) => turns > 0)
        .map((summary) => ({ heads: headsOf(summary), cells: ROWS.map(([, cell]) => cell(summary)) }));
      return sideBySide(
        ROWS.map(([label]) => label),
        columns,
        width,
        paint,
      );
    };
    const hasVariants = new Set(report.variants.map(({ variant }) => variant)).size > 1;
    const experiments = report.experiments.flatMap((experiment) => experimentLines(experiment, width, paint));
    const hasExperiment = experiments.length > 0;
    const strategies = table(report.strategies, ({ arm }) => [ARMS[arm]]);
    const legend = hasExperiment ? `${LEGEND} ${VERDICT_LEGEND}` : LEGEND;
    return [
      ...savingsLines(report.savings, width, paint),
      ...problemLines(report.problems, width, paint),
      "",
      ...wrapWords(`${counted(report.turns, "turn")} recorded in this project.`, width),
      ...section("Is the whole conversation better?", experiments),
      ...section(hasExperiment ? "Strategies" : "Requests for a suggestion", strategies),
      ...section("Variants", hasVariants ? table(report.variants, ({ variant, arm }) => [variant, ARMS[arm]]) : []),
      ...section("Why a summary was sent instead", fallbackLines(report)),
      ...section("Special suggestions, counted apart", interventionLines(report, width)),
      ...section("A/B ratings", ratingLines(report.ratings, width, paint)),
      ...(report.turns > 0 ? ["", ...wrapWords(legend, width).map(paint.dim)] : []),
    ];
  };
}

export function ratingLines(pairings: Pairing[], width: number, paint: Paint): string[] {
  return pairings.flatMap(({ variants: [a, b], wins, ties, bothBad, fellBack, firstPreferred: share }) => {
    const apart = fellBack > 0 ? `; ${count(fellBack)} set apart, as a variant fell back` : "";
    const leader = share && (share.low > 0.5 ? a : share.high < 0.5 ? b : undefined);
    const preference = leader ? `${leader} is preferred` : "no clear preference";
    return [
      ...wrapWords(`${a} vs ${b}: ${preference}`, width).map(paint.accent),
      ...indented(
        `${a} ${count(wins[0])}, ${b} ${count(wins[1])}, tie ${count(ties)}, both bad ${count(bothBad)}${apart}`,
        2,
        width,
      ),
      ...(share ? indented(`${shareCell(share)} of wins to ${a}`, 2, width) : []),
    ];
  });
}

export function problemLines(problems: string[], width: number, paint: Paint): string[] {
  return problems.flatMap((problem) => wrapWords(`Problem: ${problem}`, width)).map(paint.warn);
}

function experimentLines(experiment: Experiment, width: number, paint: Paint): string[] {
  const { variant, model, control, turns, criteria, qualityWithoutFallbacks } = experiment;
  const origin =
    control === "concurrent"
      ? "from the same variant and period"
      : "from any variant or time, so a difference may have other causes";
  const counts = `${counted(turns.asked, "turn")} asked for the transcript, of which ${count(turns.fellBack)} fell back. Control: ${counted(turns.control, "compact turn")}`;
  const measured: Record<CriterionName, string> = {
    quality:
      points(criteria.quality.estimate) +
      (turns.fellBack > 0 ? `; without fallbacks ${points(qualityWithoutFallbacks)}` : ""),
    cost: criteria.cost.estimate ? points(criteria.cost.estimate) : "no priced turns on both sides",
    latency: withCount(criteria.latency),
    cacheReuse: withCount(criteria.cacheReuse),
  };
  return [
    ...wrapWords(`Variant ${variant} on ${model}`, width).map(paint.accent),
    ...wrapWords(`${counts}${turns.control > 0 ? ` ${origin}` : ""}.`, width),
    ...CRITERIA.flatMap(([name, title]) =>
      criterionLines({ name, title, verdict: criteria[name].verdict, measured: measured[name] }, width, paint),
    ),
  ];
}

function criterionLines(
  {
    name,
    title,
    verdict,
    measured,
  }: { name: CriterionName; title: string; verdict: CriterionStatus; measured: string },
  width: number,
  paint: Paint,
): string[] {
  const [words, tone] = STATUSES[verdict];
  const start = `  ${title.padEnd(20)}`;
  const isBeside = start.length + 17 + measured.length <= width;
  return [
    start + paint[tone](isBeside ? words.padEnd(17) : words) + (isBeside ? measured : ""),
    ...(isBeside ? [] : indented(measured, 4, width)),
    ...indented(`needs: ${RULES[name]}`, 4, width).map(paint.dim),
  ];
}

function fallbackLines({ fallbacks }: Report): string[] {
  const total = fallbacks.reduce((sum, { turns }) => sum + turns, 0);
  return fallbacks.map(({ reason, turns }) => `${reason.padEnd(18)} ${bar(turns / total)} ${count(turns)}`);
}

function interventionLines({ interventions }: Report, width: number): string[] {
  return interventions
    .filter(({ led, takenAsAlternative }) => led + takenAsAlternative > 0)
    .flatMap(({ kind, led, accepted, takenAsAlternative }) => {
      const taken = accepted
        ? `${shareCell(accepted)} accepted of ${count(accepted.n)} seen`
        : "none seen and answered";
      const alternative = takenAsAlternative > 0 ? `; ${count(takenAsAlternative)} taken as an alternative` : "";
      const lines = wrapWords(`${taken}; first in ${counted(led, "offer")}${alternative}`, width - 13);
      return lines.map((line, index) => (index === 0 ? kind : "").padEnd(13) + line);
    });
}

function points(estimate: Estimate | null): string {
  if (!estimate) return "nothing to compare";
  const signed = (share: number): string => `${share < 0 ? "" : "+"}${(share * 100).toFixed(1)}`;
  // One observation bounds nothing.
  const interval = estimate.n > 1 ? ` (${signed(estimate.low)} to ${signed(estimate.high)})` : "";
  return `${signed(estimate.value)} points${interval}, n=${estimate.n}`;
}

function withCount({ estimate }: Criterion): string {
  return estimate ? `${shareCell(estimate)}, n=${estimate.n}` : "nothing measured";
}

function promptTokens({ input, cacheRead, cacheWrite }: Summary["usage"]): number {
  return input + cacheRead + cacheWrite;
}
