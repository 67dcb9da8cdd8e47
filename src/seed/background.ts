import { clip } from "../safety/text.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { isObject } from "../store/ndjson.ts";
import { NOT_PROSE } from "../store/seed-files.ts";
import type { Seed } from "./schema.ts";

type Section = [label: string, content: string | string[]];

const sentenceSegmenter = new Intl.Segmenter("en", { granularity: "sentence" });

/** The seed's brief, summaries and lists, the most useful for guessing the next prompt first. */
export function sectionsOf(seed: Seed): Section[] {
  return [...briefOf(seed), ...summariesOf(seed)];
}

/**
 * The seed's text for a suggestion request: its brief or, for a seed that has none, its summaries. One line a
 * section, in whole sentences. Each section gets a sentence before any gets another.
 */
export function backgroundOf(seed: Seed, maxChars: number): string {
  const sections = seed.brief ? briefOf(seed) : summariesOf(seed);
  const lines = sections.map(([label, content]) => ({ label, rest: sentencesOf(content), text: "" }));
  let room = maxChars + 1;
  while (lines.some(({ rest }) => rest.length > 0)) {
    for (const line of lines) {
      const sentence = line.rest.shift();
      if (sentence === undefined) continue;
      const addition = line.text ? sentence : `\n${line.label}: ${sentence}`;
      // The first line says what the project is, so it is shortened where another would be left out.
      const kept = addition.length <= room ? addition : room > maxChars ? cutAtWord(addition, room) : "";
      if (kept !== addition) line.rest = [];
      line.text += kept;
      room -= kept.length;
    }
  }
  return lines
    .map(({ text }) => text)
    .join("")
    .slice(1);
}

/** The seed without each sentence and item that holds forgotten text. */
export function withoutForgotten(seed: Seed, forgotten: Forgotten): Seed {
  const time = Date.parse(seed.generatedAt) || 0;
  const holds = (value: unknown): boolean => typeof value === "string" && forgotten.isIn(value, time);
  const kept = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.filter((item) => !holds(item)).map(kept);
    if (isObject(value)) {
      const fields = Object.entries(value).map(([name, each]) => [name, NOT_PROSE.test(name) ? each : kept(each)]);
      return Object.fromEntries(fields);
    }
    if (!holds(value)) return value;
    const sentences = sentencesOf(String(value)).filter((sentence) => !holds(sentence));
    const rest = sentences.join("").trim();
    return holds(rest) ? "" : rest;
  };
  return kept(seed) as Seed;
}

function briefOf(seed: Seed): Section[] {
  return withContent([
    ["Project", seed.brief ?? ""],
    ["Tests", seed.howToTest ?? ""],
    ["Commits", seed.howToCommit ?? ""],
    ["Ships", seed.howToShip ?? ""],
  ]);
}

function summariesOf(seed: Seed): Section[] {
  return withContent([
    ["Intent", seed.projectIntentSummary],
    ["Top objectives", seed.topObjectives],
    ["Status", seed.implementationStatusSummary],
    ["Principles", seed.principlesGuidelinesSummary],
    ["Rules", seed.constraints],
    ["Objectives", seed.objectivesSummary],
    ["Constraints", seed.constraintsSummary],
    ["Open questions", seed.openQuestions],
  ]);
}

function withContent(sections: Section[]): Section[] {
  return sections.filter(([, content]) => content.length > 0);
}

/** Each with the space that leads up to it. An item of a list counts as a sentence. */
function sentencesOf(content: Section[1]): string[] {
  if (typeof content !== "string") return content.map((item, index) => (index === 0 ? item : `; ${item}`));
  const sentences = Array.from(sentenceSegmenter.segment(content), ({ segment }) => segment);
  return sentences.map((sentence, index) => (sentences[index - 1]?.endsWith(" ") ? " " : "") + sentence.trimEnd());
}

function cutAtWord(text: string, max: number): string {
  return clip(text, max).replace(/ \S{0,30}…$/, "…");
}
