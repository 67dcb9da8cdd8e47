import { HabitBook, type Habits } from "../history/habits.ts";
import { learnableReply, type PastPrompt, REPLY_LENGTH } from "../history/learnable.ts";
import type { Position } from "../history/tokens.ts";
import { withoutDestructive } from "../safety/destructive.ts";
import { type Evidence, gather, probabilities, type Source } from "./mixture.ts";
import { type Guess, phraseAfter, WRONG_GHOST_COST } from "./phrase.ts";
import { addPrior, candidateSource, conversationSources } from "./sources.ts";
import { type Followers, TextIndex } from "./text-index.ts";
import type { TurnContext } from "./turn-context.ts";
import { WEIGHTS } from "./weights.ts";

/** The replies to this many of the newest prompts are learned from, at most. */
export const REPLY_WINDOW = 400;
const OTHER_PROJECT = 0.6;
const MAX_REMEMBERED = { answers: 500, contexts: 40 };

/** Turns what it has been told into ghosts. It reads no file and no clock, so a replay gives the editor's answers. */
export class Predictor {
  /** The project being typed in. Set it before `setTurn`. */
  project = "";
  private readonly wrongGhostCost: number;
  private readonly history = new TextIndex();
  /** By the number of a prompt in the history. */
  private readonly projects: string[] = [];
  private readonly habitBooks = new Map<string, HabitBook>();
  /** The second holds the newer half of the first, and takes over from it: old replies go without a rebuild. */
  private replies: [TextIndex, TextIndex] = [new TextIndex(), new TextIndex()];
  private readonly prior: Source[] = [];
  private readonly priorSteps = addPrior(this.prior);
  private conversation: Source[] = [];
  private candidates: Source[] = [];
  private readonly answers = new Map<string, string>();
  private readonly followers = new Map<string, Map<Source["index"], Followers>>();
  private shown = { draft: "", ghost: "" };

  constructor(wrongGhostCost = WRONG_GHOST_COST) {
    this.wrongGhostCost = wrongGhostCost;
    this.history.weightOf = (text) => this.nearness(text) * (0.6 + 1 / (1 + (this.history.texts - text) / 40));
  }

  /** Does a little of the work that the first keystroke would have to do. False when none is left. */
  warmUp(): boolean {
    return !this.priorSteps.next().done;
  }

  /** Call in time order. */
  learn({ text, reply }: PastPrompt, project: string): void {
    if (!text) return;
    if (this.history.texts % (REPLY_WINDOW / 2) === 0) this.replies = [this.replies[1], new TextIndex()];
    this.history.add(text);
    this.projects.push(project);
    for (const index of this.replies) index.add(reply);
    const [replies] = this.replies;
    replies.weightOf = (number) => {
      const age = replies.texts - number;
      return this.nearness(this.history.texts - age) * (0.3 + 1 / (1 + age / 20));
    };
    const book = this.habitBooks.get(project) ?? new HabitBook();
    this.habitBooks.set(project, book);
    book.add(text, reply);
    this.forgetAnswers();
  }

  /** Also drops the last turn's candidates. */
  setTurn(context: TurnContext): void {
    this.conversation = conversationSources(context);
    this.candidates = [];
    this.shown = { draft: "", ghost: "" };
    this.forgetAnswers();
  }

  setCandidates(texts: string[]): void {
    this.candidates = texts.length > 0 ? [candidateSource(texts)] : [];
    this.forgetAnswers();
  }

  complete(draft: string): string | undefined {
    const ghost = this.answers.get(draft) ?? this.typedAlong(draft) ?? this.freshGhost(draft);
    remember(this.answers, draft, ghost, draft.length > 2000 ? 1 : MAX_REMEMBERED.answers);
    this.shown = { draft, ghost };
    return ghost || undefined;
  }

  habits(reply: string): Habits {
    return (this.habitBooks.get(this.project) ?? new HabitBook()).habits(learnableReply(reply, REPLY_LENGTH));
  }

  evidenceAt(position: Position): Evidence {
    while (this.warmUp());
    const sources: Source[] = [
      { kind: "history", index: this.history, isPrompts: true },
      ...this.conversation,
      ...this.candidates,
      { kind: "pastReplies", index: this.replies[0], isPrompts: false },
      ...this.prior,
    ];
    // The followers stay the same while a word is being typed.
    const key = position.context.slice(-5).join(" ");
    const known = this.followers.get(key) ?? new Map<TextIndex, Followers>();
    remember(this.followers, key, known, MAX_REMEMBERED.contexts);
    return gather(sources, position, ({ kind, index, isPrompts }) => {
      if (kind === "words" || kind === "names" || (position.context.length === 1 && !isPrompts)) return undefined;
      if (!known.has(index)) known.set(index, index.followers(position.context));
      return known.get(index);
    });
  }

  /** While the user types what the ghost says, it only gets shorter. */
  private typedAlong(draft: string): string | undefined {
    const whole = this.shown.draft + this.shown.ghost;
    const follows = draft.length > this.shown.draft.length && whole.startsWith(draft);
    return follows && whole.slice(draft.length).trim() ? whole.slice(draft.length) : undefined;
  }

  private freshGhost(draft: string): string {
    const phrase = phraseAfter(draft, (position) => this.predict(position), this.wrongGhostCost);
    const ghost = withoutDestructive(draft, phrase);
    // Accepting one character saves nothing.
    return [...ghost].length > 1 ? ghost : "";
  }

  private predict(position: Position): Guess[] {
    const evidence = this.evidenceAt(position);
    const chances = probabilities(evidence, WEIGHTS);
    return evidence.options
      .map(({ key, spelling, isSpaced }, at) => ({ key, spelling, isSpaced, probability: chances[at] ?? 0 }))
      .sort((a, b) => b.probability - a.probability);
  }

  private nearness(prompt: number): number {
    return this.projects[prompt] === this.project ? 1 : OTHER_PROJECT;
  }

  private forgetAnswers(): void {
    this.answers.clear();
    this.followers.clear();
  }
}

function remember<Value>(cache: Map<string, Value>, key: string, value: Value, limit: number): void {
  if (cache.size >= limit && !cache.has(key)) cache.clear();
  cache.set(key, value);
}
