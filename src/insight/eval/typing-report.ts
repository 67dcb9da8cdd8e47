import type { Completer } from "../../completion/completer.ts";
import { ModelScores, type Pieces } from "../../completion/local-model/model-scores.ts";
import { Typist } from "../../completion/typist/typist.ts";
import { sum } from "../../safety/numbers.ts";
import { everyTurn, type Replay } from "./model-turns.ts";
import { type Person, replayTurns, type TurnRef } from "./replay.ts";
import { type Sample, sampled } from "./sample.ts";
import { SimulatedTypist, SPEEDS, type Speed, type TimeScore, timeScoreOf } from "./simulated-typist.ts";
import { countTyping, isScored, type KeyCounts, scoreOf, sumCounts, type TypingScore } from "./typing.ts";

export const TIMED = ["slow", "steady", "fast"] as const;

type Score = TypingScore & { time: Record<(typeof TIMED)[number], TimeScore> };

export interface Figures {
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
interface ModelSample extends Sample {
  score(context: string, text: string): Promise<Pieces>;
}

/** One prompt, as one method let one typist enter it. */
interface Typed {
  person: Person;
  method: "typing" | "localModel" | "fish";
  speed: Speed;
  counts: KeyCounts;
}

/** Scores each person with a completer of their own, and pools the keystrokes. */
export async function evaluateTyping({ people, onProgress }: Replay, sample?: ModelSample): Promise<TypingReport> {
  const typed = await typeAll(people, onProgress, sample);
  const figuresOf = (some: Person[]): Figures => {
    const own = typed.filter(({ person }) => some.includes(person));
    const pooled = (method: Typed["method"], speed: Speed): KeyCounts =>
      sumCounts(own.filter((each) => each.method === method && each.speed === speed).map(({ counts }) => counts));
    const scoreWith = (method: Typed["method"]): Score => {
      const times = TIMED.map((speed) => [speed, timeScoreOf(pooled(method, speed), speed)]);
      return { ...scoreOf(pooled(method, "free")), time: Object.fromEntries(times) };
    };
    return {
      typing: scoreWith("typing"),
      ...(sample && { localModel: scoreWith("localModel") }),
      fish: scoreOf(pooled("fish", "free")),
      sessions: sum(some, ({ sessions }) => sessions),
      damagedLines: sum(some, ({ damagedLines }) => damagedLines),
    };
  };
  return { ...figuresOf(people), folders: people.map((person) => ({ folder: person.folder, ...figuresOf([person]) })) };
}

/** Each typist starts from the default profile, for each person and method. */
export async function typeAll(
  people: Person[],
  onProgress: Replay["onProgress"],
  sample?: ModelSample,
  newTypist = (): Typist => new Typist(),
): Promise<Typed[]> {
  const drawn = sample && (await drawTurns(people, sample));
  const total = drawn?.size ?? sum(people, ({ turns }) => turns.length);
  const typed: Typed[] = [];
  const methods: Typed["method"][] = sample ? ["typing", "localModel"] : ["typing"];
  const speeds = Object.keys(SPEEDS) as Speed[];
  let done = 0;
  for (const person of people) {
    const typists = methods.flatMap((method) =>
      speeds.map((speed) => ({ method, speed, typist: new SimulatedTypist(speed, newTypist()) })),
    );
    const earlier: string[] = [];
    const scores = new ModelScores();
    for await (const turn of replayTurns(person, sample && { scores })) {
      const { prompt, completer } = turn;
      const isDrawn = drawn?.has(idOf(turn)) ?? true;
      if (isDrawn && isScored(prompt)) {
        const settle = sample && settler(completer, scores, sample);
        for (const { method, speed, typist } of typists) {
          const counts = await typist.type(prompt, completer, method === "localModel" ? settle : undefined);
          typed.push({ person, method, speed, counts });
          scores.clear();
        }
        typed.push({ person, method: "fish", speed: "free", counts: countTyping(prompt, fishOver(earlier)) });
      }
      if (isDrawn) onProgress?.(++done, total);
      earlier.push(prompt);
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
export async function drawTurns(people: Person[], sample: Sample): Promise<Set<string>> {
  const turns = everyTurn({ people, pause: () => undefined });
  return new Set(await sampled(turns, sample, (turn) => (isScored(turn.prompt) ? idOf(turn) : undefined)));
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
