import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { ModelScores } from "../../completion/local-model/model-scores.ts";
import type { ModelProcess } from "../../completion/local-model/process.ts";
import { turnContextOf } from "../../conversation/digest.ts";
import { oneLine } from "../../safety/text.ts";
import { rowUnder, scoreCells } from "./model-table.ts";
import { type Person, replayTurns, type TurnRef } from "./replay.ts";
import { isScored, scoreOf, sumTallies, type Tally, type TypingScore, tallyTyping, tallyWithModel } from "./typing.ts";

interface Figures {
  typing: TypingScore;
  localModel?: TypingScore;
  /** The fish shell's method: the newest prompt with the draft as its prefix. */
  fish: TypingScore;
  sessions: number;
  damagedLines: number;
}

export interface TypingReport extends Figures {
  folders: (Figures & { folder: string })[];
}

/** The language model is slow, so with it every figure is of a sample of the prompts. */
export interface ModelSample {
  model: Pick<ModelProcess, "score">;
  size: number;
  seed: string;
}

/** Scores each person with a completer of their own, and pools the keystrokes. */
export async function evaluateTyping(
  people: Person[],
  onProgress: (done: number, total: number) => void,
  sample?: ModelSample,
): Promise<TypingReport> {
  const drawn = sample && (await drawTurns(people, sample));
  const total = drawn?.size ?? people.reduce((sum, person) => sum + person.turns.length, 0);
  let done = 0;
  const results: { person: Person; typing: Tally[]; localModel: Tally[]; fish: Tally[] }[] = [];
  for (const person of people) {
    const result: (typeof results)[number] = { person, typing: [], localModel: [], fish: [] };
    const earlier: string[] = [];
    const scores = new ModelScores();
    for await (const turn of replayTurns(person, sample && { scores })) {
      const { prompt, completer } = turn;
      const complete = (draft: string): string | undefined => completer.complete(draft);
      if (!drawn || drawn.has(idOf(turn))) {
        result.typing.push(tallyTyping(prompt, complete));
        result.fish.push(tallyTyping(prompt, fishOver(earlier)));
        if (sample) {
          // Drops the ghosts that were just chosen without the model.
          completer.setTurn(turnContextOf(turn.messages));
          const score = (text: string) => sample.model.score(scores.context + text);
          result.localModel.push(await tallyWithModel(prompt, complete, scores, score));
          scores.clear();
        }
        onProgress(++done, total);
      }
      earlier.push(prompt);
      await setImmediate();
    }
    results.push(result);
  }
  const figuresOf = (some: typeof results): Figures => {
    const pooled = (key: "typing" | "localModel" | "fish") =>
      scoreOf(sumTallies(some.flatMap((result) => result[key])));
    return {
      typing: pooled("typing"),
      ...(sample && { localModel: pooled("localModel") }),
      fish: pooled("fish"),
      sessions: some.reduce((sum, { person }) => sum + person.sessions, 0),
      damagedLines: some.reduce((sum, { person }) => sum + person.damagedLines, 0),
    };
  };
  return {
    ...figuresOf(results),
    folders: results.map((result) => ({ folder: result.person.folder, ...figuresOf([result]) })),
  };
}

/** The ids of a seeded sample of the prompts that are short enough to score. */
export async function drawTurns(people: Person[], { size, seed }: Omit<ModelSample, "model">): Promise<Set<string>> {
  const lots: { id: string; lot: string }[] = [];
  for (const person of people) {
    for await (const turn of replayTurns(person)) {
      // Not by the file's path, so that a moved folder gives the same sample.
      const lot = createHash("sha256").update(`${seed}${turn.entryId} ${turn.time}`).digest("hex");
      if (isScored(turn.prompt)) lots.push({ id: idOf(turn), lot });
    }
  }
  lots.sort((a, b) => (a.lot < b.lot ? -1 : 1));
  return new Set(lots.slice(0, size).map(({ id }) => id));
}

export function idOf({ file, entryId }: TurnRef): string {
  return `${file} ${entryId}`;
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
  const model = report.localModel ? ["model: saved", "model: wrong"] : [];
  const headings = ["Prompts", "Keys saved", "Wrong ghosts", ...model, "fish: saved", "fish: wrong"];
  const row = (cells: string[], name: string): string => rowUnder(headings, [...cells, oneLine(name)]);
  const cellsOf = ({ typing, localModel, fish }: Figures): string[] => [
    String(typing.prompts),
    ...[typing, ...(localModel ? [localModel] : []), fish].flatMap(scoreCells),
  ];
  return [
    row(headings, "Folder"),
    ...report.folders.map((figures) => row(cellsOf(figures), figures.folder)),
    ...(report.folders.length > 1 ? [row(cellsOf(report), "all")] : []),
    "",
    "Wrong ghosts are per prompt. fish is the fish shell's method: the newest prompt with that prefix.",
    ...(report.localModel ? ["model is completion with the local model, on the same prompts."] : []),
    `Session files: ${report.sessions}. Damaged lines skipped: ${report.damagedLines}.`,
  ].join("\n");
}
