import { clip } from "../safety/text.ts";
import type { Seed } from "./schema.ts";

type Section = [label: string, content: string | string[]];

/** The sections of a brief, which come first. A seed that has no brief offers as many of its others. */
const BACKGROUND_SECTIONS = 4;

/** The seed's texts and lists, the most useful for suggesting the next prompt first. */
export function sectionsOf(seed: Seed): Section[] {
  return allSections(seed).filter(([, content]) => content.length > 0);
}

/** The seed's text for a suggestion request, with one line for each section. */
export function backgroundOf(seed: Seed, maxChars: number): string {
  const lines = (seed.brief ? allSections(seed) : sectionsOf(seed))
    .slice(0, BACKGROUND_SECTIONS)
    .filter(([, content]) => content.length > 0)
    .map(([label, content]) => `${label}: ${[content].flat().join("; ")}`);
  return joinWithin(lines, maxChars);
}

/** Joins texts as lines in at most `maxChars`. Each gets an equal share, and what the short ones leave over. */
export function joinWithin(texts: string[], maxChars: number): string {
  const shortestFirst = [...texts.entries()].sort(([, a], [, b]) => a.length - b.length);
  const shares: string[] = [];
  let room = maxChars + 1;
  for (const [done, [index, text]] of shortestFirst.entries()) {
    shares[index] = clip(text, Math.floor(room / (texts.length - done)) - 1);
    room -= shares[index].length + 1;
  }
  return shares.filter(Boolean).join("\n");
}

function allSections(seed: Seed): Section[] {
  return [
    ["Project", seed.brief ?? ""],
    ["Tests", seed.howToTest ?? ""],
    ["Commits", seed.howToCommit ?? ""],
    ["Ships", seed.howToShip ?? ""],
    ["Intent", seed.projectIntentSummary],
    ["Top objectives", seed.topObjectives],
    ["Status", seed.implementationStatusSummary],
    ["Principles", seed.principlesGuidelinesSummary],
    ["Rules", seed.constraints],
    ["Objectives", seed.objectivesSummary],
    ["Constraints", seed.constraintsSummary],
    ["Open questions", seed.openQuestions],
  ];
}
