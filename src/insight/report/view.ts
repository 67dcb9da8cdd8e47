import { totalTokens } from "../../journal/usage.ts";
import { FALLBACKS } from "../../model/reasons.ts";
import { count, counted, dollars, duration, percent } from "../../safety/numbers.ts";
import { clip } from "../../safety/text.ts";
import type { Pairing } from "../ratings.ts";
import { savingsLines } from "../savings/report.ts";
import { labelled, type Paint, section, table, type View, wrapWords } from "../view.ts";
import { type Criterion, type Experiment, MIN_OBSERVATIONS, RULES } from "./criteria.ts";
import type { Report } from "./report.ts";
import type { Estimate } from "./statistics.ts";
import type { Summary } from "./summary.ts";

const VERDICTS = { met: "met", not_met: "not met", too_little_data: "too little data" };
const ARMS = { compact: "compact", "transcript-cache": "transcript", "fell-back": "fell back" };
const LEGEND =
  "Offered: the requests that gave a suggestion. Matched: the suggestions on screen that were close to your next prompt, whether you took them or typed it. Useful: both at once. Brackets hold the 95% interval.";

const ROWS: [label: string, cell: (summary: Summary) => string][] = [
  ["Turns", ({ turns }) => count(turns)],
  ["Failed", ({ results }) => count(results.failed)],
  ["Offered", ({ offered }) => share(offered)],
  ["Matched", ({ accepted }) => share(accepted)],
  ["Useful", ({ useful }) => share(useful)],
  ["Tokens a turn", ({ usage, turns }) => count(totalTokens(usage) / turns)],
  ["Cost a turn", ({ usage, turns }) => dollars(usage.cost / turns)],
  ["Usual wait", ({ latencyMs }) => (latencyMs ? duration(latencyMs.median) : "–")],
];

/** The savings come first. The rest is shown only to someone who compares strategies or variants. */
export function reportView({ savings, problems, experiments, variants, fallbacks, ratings }: Report): View {
  return (width, paint) => {
    const verdicts = experiments.flatMap((experiment) => experimentLines(experiment, width, paint));
    const reasons = fallbacks.flatMap(({ reason, turns }) => {
      const why = new Map(Object.entries(FALLBACKS)).get(reason) ?? "an unknown reason";
      return wrapWords(`${counted(turns, "turn")}: ${why}`, width);
    });
    const isComparing = experiments.length > 0 || variants.length > 1;
    return [
      ...savingsLines(savings, width, paint),
      ...problemLines(problems, width, paint),
      ...section("Is the whole conversation better?", verdicts, paint),
      ...section("Why the transcript was not sent", reasons, paint),
      ...section("Variants", isComparing ? variantLines(variants, width, paint) : [], paint),
      ...section("A/B ratings", ratingLines(ratings, width), paint),
    ];
  };
}

export function ratingLines(pairings: Pairing[], width: number): string[] {
  return pairings.flatMap(({ variants: [a, b], wins, ties, bothBad, fellBack, firstPreferred: first }) => {
    const leader = first && (first.low > 0.5 ? a : first.high < 0.5 ? b : undefined);
    const counts = `${a} ${wins[0]}, ${b} ${wins[1]}, tie ${ties}, both bad ${bothBad}`;
    const apart = fellBack > 0 ? `; ${fellBack} set apart, as a variant fell back` : "";
    return wrapWords(`${counts}${apart}. ${leader ? `You prefer ${leader}` : "No clear preference"}.`, width);
  });
}

export function problemLines(problems: string[], width: number, paint: Paint): string[] {
  return problems.flatMap((problem) => wrapWords(`Problem: ${problem}`, width)).map(paint.warn);
}

function variantLines(variants: Report["variants"], width: number, paint: Paint): string[] {
  const rows = [
    ["", ...variants.map(({ variant }) => clip(variant, 20))],
    ["Request", ...variants.map(({ arm }) => ARMS[arm])],
    ...ROWS.map(([label, cell]) => [label, ...variants.map(cell)]),
  ];
  return [...table(rows, width, paint), ...wrapWords(LEGEND, width).map(paint.dim)];
}

function experimentLines(experiment: Experiment, width: number, paint: Paint): string[] {
  const { variant, model, control, turns, criteria } = experiment;
  const origin =
    control === "concurrent" ? "this variant and period" : "any variant or time, so other things may differ";
  const judged = (name: keyof typeof RULES, show: (estimate: Estimate) => string): string => {
    const { verdict, estimate }: Criterion = criteria[name];
    const measured = estimate ? `: ${show(estimate)}, n=${estimate.n}` : "";
    return `${VERDICTS[verdict]}${measured}\nneeds: ${RULES[name]}`;
  };
  const rows: [string, string][] = [
    ["Variant", `${variant} on ${model}`],
    ["Tried", `${counted(turns.asked, "turn")} asked for the transcript, of which ${count(turns.fellBack)} fell back`],
    [
      "Control",
      `${counted(turns.control, "compact turn")} from ${origin}. A verdict needs ${MIN_OBSERVATIONS} a side.`,
    ],
    ["Better quality", judged("quality", points)],
    ["Acceptable cost", judged("cost", points)],
    ["Acceptable latency", judged("latency", share)],
    ["Cache reuse", judged("cacheReuse", share)],
  ];
  return labelled(rows, width, paint);
}

/** `41% (33–50)` */
function share(estimate: Estimate | null): string {
  if (!estimate) return "–";
  return `${percent(estimate.value)} (${Math.round(estimate.low * 100)}–${Math.round(estimate.high * 100)})`;
}

/** A difference of two shares. One observation gives no interval. */
function points({ value, low, high, n }: Estimate): string {
  const signed = (part: number): string => `${part < 0 ? "" : "+"}${(part * 100).toFixed(1)}`;
  return `${signed(value)} points${n > 1 ? ` (${signed(low)} to ${signed(high)})` : ""}`;
}
