import { setImmediate } from "node:timers/promises";
import { oneLine } from "../../safety/text.ts";
import { type Person, replayTurns } from "./replay.ts";
import { scoreOf, sumTallies, type Tally, type TypingScore, tallyTyping } from "./typing.ts";

interface Figures {
  typing: TypingScore;
  /** The fish shell's method: the newest prompt with the draft as its prefix. */
  fish: TypingScore;
  sessions: number;
  damagedLines: number;
}

export interface TypingReport extends Figures {
  folders: (Figures & { folder: string })[];
}

/** Scores each person with a predictor of their own, and pools the keystrokes. */
export async function evaluateTyping(
  people: Person[],
  onProgress: (done: number, total: number) => void,
): Promise<TypingReport> {
  const total = people.reduce((sum, person) => sum + person.turns.length, 0);
  let done = 0;
  const results: { person: Person; typing: Tally; fish: Tally }[] = [];
  for (const person of people) {
    const result = { person, typing: sumTallies([]), fish: sumTallies([]) };
    const earlier: string[] = [];
    for await (const { prompt, predictor } of replayTurns(person)) {
      result.typing = sumTallies([result.typing, tallyTyping(prompt, (draft) => predictor.complete(draft))]);
      result.fish = sumTallies([result.fish, tallyTyping(prompt, fishOver(earlier))]);
      earlier.push(prompt);
      onProgress(++done, total);
      await setImmediate();
    }
    results.push(result);
  }
  const figuresOf = (some: typeof results): Figures => ({
    typing: scoreOf(sumTallies(some.map((result) => result.typing))),
    fish: scoreOf(sumTallies(some.map((result) => result.fish))),
    sessions: some.reduce((sum, { person }) => sum + person.sessions, 0),
    damagedLines: some.reduce((sum, { person }) => sum + person.damagedLines, 0),
  });
  return {
    ...figuresOf(results),
    folders: results.map((result) => ({ folder: result.person.folder, ...figuresOf([result]) })),
  };
}

/** For one prompt, whose draft only grows. */
function fishOver(earlier: string[]): (draft: string) => string | undefined {
  let matches = earlier;
  return (draft) => {
    if (!draft) return undefined;
    matches = matches.filter((prompt) => prompt.length > draft.length && prompt.startsWith(draft));
    return matches.at(-1)?.slice(draft.length);
  };
}

export function formatTypingReport(report: TypingReport): string {
  const headings = ["Prompts", "Keys saved", "Wrong ghosts", "fish: saved", "fish: wrong"];
  const row = (cells: string[], name: string): string =>
    [...cells.map((cell, column) => cell.padStart(headings[column]?.length ?? 0)), oneLine(name)].join("  ");
  const cellsOf = ({ typing, fish }: Figures): string[] => [
    String(typing.prompts),
    ...[typing, fish].flatMap((score) => [`${(score.saved * 100).toFixed(1)}%`, score.wrongGhostsPerPrompt.toFixed(2)]),
  ];
  return [
    row(headings, "Folder"),
    ...report.folders.map((figures) => row(cellsOf(figures), figures.folder)),
    ...(report.folders.length > 1 ? [row(cellsOf(report), "all")] : []),
    "",
    "Wrong ghosts are per prompt. fish is the fish shell's method: the newest prompt with that prefix.",
    `Session files: ${report.sessions}. Damaged lines skipped: ${report.damagedLines}.`,
  ].join("\n");
}
