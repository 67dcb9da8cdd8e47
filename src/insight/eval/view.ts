import { percent } from "../../safety/numbers.ts";
import { clip, oneLine } from "../../safety/text.ts";
import { NO_PAINT, table } from "../view.ts";
import type { AnswersReport } from "./model-answers.ts";
import type { ModelFigures, ModelScore } from "./model-score.ts";
import { type Figures, TIMED, type TypingReport } from "./typing-report.ts";

const MAX_NAMED = 10;

export function typingLines(report: TypingReport, width: number): string[] {
  const rowsOf = ({ typing, localModel, fish }: Figures, name: string): string[][] => [
    ...[typing, localModel].flatMap((score, index) => {
      if (!score) return [];
      const times = TIMED.map((speed) => percent(score.time[speed].saved, 1));
      return [[index === 0 ? name : "  with the local model", String(score.prompts), ...times, ...keyCells(score)]];
    }),
    ["  the fish shell's way", "", "", "", "", ...keyCells(fish)],
  ];
  const rows = [
    ["Folder", "Prompts", "Time saved: slow", "steady", "fast", "Keys saved", "Wrong ghosts"],
    ...report.folders.flatMap((figures) => rowsOf(figures, oneLine(figures.folder))),
    ...(report.folders.length > 1 ? rowsOf(report, "All") : []),
  ];
  return [
    ...table(rows, width, NO_PAINT),
    "",
    "Simulated typists of three speeds entered each prompt, and took every ghost that was right.",
    "Wrong ghosts are per prompt. The fish shell offers the newest prompt that starts with the draft.",
    `Session files: ${report.sessions}. Damaged lines skipped: ${report.damagedLines}.`,
  ];
}

export function modelLines({ turns, model, local, thresholds }: ModelScore, width: number): string[] {
  const { judged } = model;
  const rowOf = ({ minConfidence, coverage, exactMatches, typing, judged }: ModelFigures): string[] => [
    `${minConfidence.toFixed(2)}${minConfidence === model.minConfidence ? " *" : ""}`,
    percent(coverage, 1),
    String(exactMatches),
    ...keyCells(typing),
    ...(judged ? [percent(judged.servedShare, 1), percent(judged.precision, 1)] : []),
  ];
  const headings = [
    "Confidence",
    "Suggested",
    "Exact",
    "Keys saved",
    "Wrong ghosts",
    ...(judged ? ["Served", "Usable"] : []),
  ];
  const served = judged && [
    `Turns served: ${judged.served} (${percent(judged.servedShare, 1)}), holding ${percent(judged.characterShare, 1)} of the characters typed.`,
    `A turn is served when the judge finds its suggestion usable. Not judged, so not usable: ${judged.unlabelled}.`,
  ];
  return [
    `Turns answered: ${turns}. With a suggestion: ${model.shown}. Exact matches: ${model.exactMatches}.`,
    ...(served ?? []),
    "",
    ...table([headings, ...thresholds.map(rowOf), ["no model", "", "", ...keyCells(local)]], width, NO_PAINT),
    "",
    "A row shows only suggestions of at least that probability. * marks suggestion.minConfidence.",
    "Wrong ghosts are per prompt. They and the keys saved include local completion.",
  ];
}

export function skippedLines({ skipped, skippedLabels }: AnswersReport): string[] {
  return Object.entries({
    "Answers that match no turn in these folders": skipped.unknownIds,
    "Repeated answers, of which the first counts": skipped.duplicateIds,
    "Unreadable lines of answers": skipped.damagedLines,
    "Labels that match no answer": skippedLabels?.unknownIds,
    "Repeated labels, of which the first counts": skippedLabels?.duplicateIds,
    "Unreadable lines of labels": skippedLabels?.damagedLines,
  }).flatMap(([label, items = []]) =>
    items.length > 0 ? `${label} (${items.length}): ${clip(oneLine(items.slice(0, MAX_NAMED).join(", ")), 500)}` : [],
  );
}

function keyCells({ prompts, saved, wrongGhostsPerPrompt }: Figures["fish"]): string[] {
  return prompts === 0 ? ["–", "–"] : [percent(saved, 1), wrongGhostsPerPrompt.toFixed(2)];
}
