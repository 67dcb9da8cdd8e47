import type { Paint } from "../insight/view.ts";
import { excerpt } from "../safety/secrets.ts";
import { sectionsOf } from "../seed/background.ts";
import { REASONS } from "../seed/messages.ts";
import { CATEGORIES, GENERATOR, type Seed } from "../seed/schema.ts";
import type { Command } from "./command.ts";

const TOPICS = { vision: "Vision", architecture: "Architecture", principles_guidelines: "Guidelines" };

export const seedCommand: Command = {
  name: "seed",
  summary: "Show the seed: what the model has written about this project",
  async run({ session, notify, show }) {
    const seed = await session.seed.current();
    const status = `Seed: ${session.seed.status()}`;
    if (!seed) return notify(status);
    await show("Project seed", (_, paint) => [...contentLines(seed, paint), ...sourceLines(seed, paint), "", status]);
  },
};

export const reseedCommand: Command = {
  name: "reseed",
  summary: "Read the project again, and write a new seed",
  async run({ session }) {
    await session.seed.current();
    session.emit({ type: "reseed_requested" });
  },
};

function contentLines(seed: Seed, paint: Paint): string[] {
  return sectionsOf(seed).flatMap(([label, content]) =>
    typeof content === "string"
      ? `${paint.bold(`${label}:`)} ${content}`
      : [paint.bold(`${label}:`), ...content.map((item) => `  - ${item}`)],
  );
}

function sourceLines(seed: Seed, paint: Paint): string[] {
  const name = (path: string): string => paint.accent(excerpt(path, 200));
  const reasons = seed.lastReseedReason?.split(", ").flatMap((reason) => REASONS[reason] ?? []) ?? [];
  const origin = [
    `by ${seed.generatorVersion === GENERATOR ? (seed.model ?? GENERATOR) : "pi-prompt-suggester"}`,
    seed.sourceCommit && `at commit ${seed.sourceCommit.slice(0, 8)}`,
    reasons.length > 0 &&
      `because ${[reasons.join(", "), seed.lastChangedFiles.join(", ")].filter(Boolean).join(": ")}`,
  ];
  return [
    "",
    `${paint.bold("Drawn from")} ${paint.dim(`(${origin.filter(Boolean).join(", ")})`)}`,
    ...seed.keyFiles.map((file) => `  ${name(file.path)}: ${file.whyImportant}`),
    paint.bold("Findings"),
    ...CATEGORIES.map((category) => {
      const finding = seed.categoryFindings[category];
      const verdict = finding?.found ? finding.files.map(name).join(", ") || "found" : "not found";
      return `  ${TOPICS[category]}: ${finding ? `${verdict}. ${finding.rationale}` : "not reported"}`;
    }),
  ];
}
