import type { ModelFigures, ModelScore } from "./model-score.ts";
import type { TypingScore } from "./typing.ts";

export function formatModelScore({ turns, model, local, thresholds }: ModelScore): string[] {
  const { judged } = model;
  const headings = ["Confidence", "Coverage", "Exact", "Closeness", "Keys saved", "Wrong ghosts"];
  if (judged) headings.push("Served", "Usable");
  const row = (cells: string[]): string => rowUnder(headings, cells);
  const typingCells = (score: TypingScore): string[] => (score.prompts === 0 ? ["-", "-"] : scoreCells(score));
  const cellsOf = (figures: ModelFigures): string[] => [
    `${figures.minConfidence === model.minConfidence ? "* " : ""}${figures.minConfidence.toFixed(2)}`,
    percent(figures.coverage),
    String(figures.exactMatches),
    figures.shown === 0 ? "-" : figures.closeness.toFixed(2),
    ...typingCells(figures.typing),
    ...(figures.judged ? [percent(figures.judged.servedShare), percent(figures.judged.precision)] : []),
  ];
  return [
    `Turns answered: ${turns}. With a suggestion: ${model.shown}. Exact matches: ${model.exactMatches}.`,
    ...(judged
      ? [
          `Turns served: ${judged.served} (${percent(judged.servedShare)}), holding ${percent(judged.characterShare)} of the characters typed.`,
        ]
      : []),
    ...(judged?.unlabelled ? [`Suggestions with no label, counted as not usable: ${judged.unlabelled}.`] : []),
    "",
    row(headings),
    ...thresholds.map((figures) => row(cellsOf(figures))),
    row(["no model", "-", "-", "-", ...typingCells(local)]),
    "",
    "* is suggestion.minConfidence. Closeness is word overlap, from 0 to 1.",
    `Keys saved and wrong ghosts (a prompt) include local completion. Prompts short enough to score: ${local.prompts}.`,
    ...(judged ? ["Served is a share of all turns, and Usable a share of the suggestions shown."] : []),
  ];
}

export function rowUnder(headings: string[], cells: string[]): string {
  return cells.map((cell, column) => cell.padStart(headings[column]?.length ?? 0)).join("  ");
}

export function scoreCells({ saved, wrongGhostsPerPrompt }: TypingScore): string[] {
  return [percent(saved), wrongGhostsPerPrompt.toFixed(2)];
}

export function percent(fraction: number): string {
  return `${(fraction * 100).toFixed(1)}%`;
}
