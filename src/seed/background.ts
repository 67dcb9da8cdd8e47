import { clip } from "../safety/text.ts";
import type { Seed } from "./schema.ts";

/** A line shorter than this says too little to be worth its label. */
const MIN_LINE_CHARS = 70;

/** The seed's summaries and lists, the most useful for guessing the next prompt first. */
export function sectionsOf(seed: Seed): [label: string, content: string | string[]][] {
  const sections: [string, string | string[]][] = [
    ["Intent", seed.projectIntentSummary],
    ["Top objectives", seed.topObjectives],
    ["Status", seed.implementationStatusSummary],
    ["Principles", seed.principlesGuidelinesSummary],
    ["Rules", seed.constraints],
    ["Objectives", seed.objectivesSummary],
    ["Constraints", seed.constraintsSummary],
    ["Open questions", seed.openQuestions],
  ];
  return sections.filter(([, content]) => content.length > 0);
}

/** One line a section. When they do not all fit, the longest are cut first, and then the last are dropped. */
export function backgroundOf(seed: Seed, maxChars: number): string {
  const all = sectionsOf(seed).map(([label, content]) => `${label}: ${[content].flat().join("; ")}`);
  let needed = -1;
  const lines = all.filter((line, index) => {
    needed += Math.min(line.length, MIN_LINE_CHARS) + 1;
    return index === 0 || needed <= maxChars;
  });
  let room = maxChars - (lines.length - 1);
  let longest = room;
  for (const [index, length] of lines
    .map((line) => line.length)
    .sort((a, b) => a - b)
    .entries()) {
    longest = Math.floor(room / (lines.length - index));
    if (length > longest) break;
    room -= length;
  }
  return lines.map((line) => clip(line, longest)).join("\n");
}
