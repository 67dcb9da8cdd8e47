import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import type { Completer } from "../../completion/completer.ts";
import type { Pieces } from "../../completion/local-model/model-scores.ts";
import { ModelScores } from "../../completion/local-model/model-scores.ts";
import { Typist } from "../../completion/typist/typist.ts";
import { oneLine } from "../../safety/text.ts";
import { percent, rowUnder, scoreCells } from "./model-table.ts";
import { type Person, replayTurns, type TurnRef } from "./replay.ts";
import type { Speed, TimeScore } from "./simulated-typist.ts";
import { SimulatedTypist, SPEEDS, timeScoreOf } from "./simulated-typist.ts";
import { isScored, scoreOf, sumTallies, type Tally, type TypingScore, tallyTyping } from "./typing.ts";

const TIMED = ["slow", "steady", "fast"] as const;

type Score = TypingScore & { time: Record<(typeof TIMED)[number], TimeScore> };

interface Figures {
  typing: Score;
  localModel?: Score;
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
  score(context: string, text: string): Promise<Pieces>;
  size: number;
  seed: string;
}

/** One prompt, as one method let one typist enter it. */
export interface Typed {
  person: Person;
  method: "typing" | "localModel" | "fish";
  speed: Speed;
  tally: Tally;
}

/** Scores each person with a completer of their own, and pools the keystrokes. */
export async function evaluateTyping(
  people: Person[],
  onProgress: (done: number, total: number) => void,
  sample?: ModelSample,
): Promise<TypingReport> {
  const typed = await typeAll(people, onProgress, sample);
  const figuresOf = (some: Person[]): Figures => {
    const pooled = (method: Typed["method"], speed: Speed): Tally =>
      sumTallies(
        typed.flatMap((each) =>
          each.method === method && each.speed === speed && some.includes(each.person) ? each.tally : [],
        ),
      );
    const scoreWith = (method: Typed["method"]): Score => ({
      ...scoreOf(pooled(method, "free")),
      time: Object.fromEntries(
        TIMED.map((speed) => [speed, timeScoreOf(pooled(method, speed), speed)]),
      ) as Score["time"],
    });
    return {
      typing: scoreWith("typing"),
      ...(sample && { localModel: scoreWith("localModel") }),
      fish: scoreOf(pooled("fish", "free")),
      sessions: some.reduce((sum, { sessions }) => sum + sessions, 0),
      damagedLines: some.reduce((sum, { damagedLines }) => sum + damagedLines, 0),
    };
  };
  return { ...figuresOf(people), folders: people.map((person) => ({ folder: person.folder, ...figuresOf([person]) })) };
}

/** Each typist starts as a stranger, for each person and method. */
export async function typeAll(
  people: Person[],
  onProgress: (done: number, total: number) => void,
  sample?: ModelSample,
  newTypist = (): Typist => new Typist(),
): Promise<Typed[]> {
  const drawn = sample && (await drawTurns(people, sample));
  const total = drawn?.size ?? people.reduce((sum, person) => sum + person.turns.length, 0);
  const typed: Typed[] = [];
  let done = 0;
  for (const person of people) {
    const typists = (sample ? (["typing", "localModel"] as const) : (["typing"] as const)).flatMap((method) =>
      (Object.keys(SPEEDS) as Speed[]).map((speed) => ({
        method,
        speed,
        typist: new SimulatedTypist(speed, newTypist()),
      })),
    );
    const earlier: string[] = [];
    const scores = new ModelScores();
    for await (const turn of replayTurns(person, sample && { scores })) {
      const { prompt, completer } = turn;
      const isDrawn = drawn?.has(idOf(turn)) ?? true;
      if (isDrawn && isScored(prompt)) {
        const settle = sample && settler(completer, scores, sample);
        for (const { method, speed, typist } of typists) {
          const tally = await typist.type(prompt, completer, method === "localModel" ? settle : undefined);
          typed.push({ person, method, speed, tally });
          scores.clear();
        }
        typed.push({ person, method: "fish", speed: "free", tally: tallyTyping(prompt, fishOver(earlier)) });
      }
      if (isDrawn) onProgress(++done, total);
      earlier.push(prompt);
      await setImmediate();
    }
  }
  return typed;
}

/**
 * Paints a draft as the editor would with the language model: at once, from the scores that earlier keys asked for, and
 * again as each new one arrives. The typist waits for the last. For one prompt, whose typists share what is scored.
 */
function settler(completer: Completer, scores: ModelScores, { score }: ModelSample): (draft: string) => Promise<void> {
  const scored = new Map<string, Pieces>();
  return async (draft) => {
    completer.complete(draft);
    for (let text = scores.next(); text !== undefined; text = scores.next()) {
      const pieces = scored.get(text) ?? (await score(scores.context, text));
      scored.set(text, pieces);
      scores.add(text, pieces);
      completer.complete(draft);
    }
  };
}

/** The ids of a seeded sample of the prompts that are short enough to score. */
export async function drawTurns(people: Person[], { size, seed }: Omit<ModelSample, "score">): Promise<Set<string>> {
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
  const headings = [
    "Prompts",
    "  Time: slow",
    "      steady",
    "        fast",
    "Keys saved",
    "Wrong ghosts",
    "fish: saved",
    "fish: wrong",
  ];
  const row = (cells: string[], name: string): string => rowUnder(headings, [...cells, oneLine(name)]);
  const table = (method: "typing" | "localModel"): string[] => {
    const rowOf = ({ [method]: score, fish }: Figures, name: string): string[] => {
      if (!score) return [];
      const times = TIMED.map((speed) => score.time[speed]).map(
        ({ saved, ghostsPerPrompt }) => `${percent(saved)} (${ghostsPerPrompt.toFixed(1)})`,
      );
      return [row([String(score.prompts), ...times, ...scoreCells(score), ...scoreCells(fish)], name)];
    };
    return [
      row(headings, "Folder"),
      ...report.folders.flatMap((figures) => rowOf(figures, figures.folder)),
      ...(report.folders.length > 1 ? rowOf(report, "all") : []),
      "",
    ];
  };
  return [
    ...table("typing"),
    ...(report.localModel ? ["With the local model, on the same prompts:", ...table("localModel")] : []),
    "Time is what each simulated typist saves, with the ghosts a prompt in brackets.",
    "Keys saved and wrong ghosts (a prompt) are for a typist whose accepts cost nothing.",
    "fish is the fish shell's method: the newest prompt with that prefix.",
    `Session files: ${report.sessions}. Damaged lines skipped: ${report.damagedLines}.`,
  ].join("\n");
}
