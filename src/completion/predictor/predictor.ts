import type { Quoting } from "../../history/habits.ts";
import { HabitBook, type Habits } from "../../history/habits.ts";
import { learnableReply, type PastPrompt, REPLY_LENGTH, withoutKeys } from "../../history/learnable.ts";
import { type Audience, RareWords } from "../../history/rare-words.ts";
import { type Position, positionAfter, UNSPACED } from "../../history/tokens.ts";
import { withoutDestructive } from "../../safety/dangers.ts";
import { redact } from "../../safety/secrets.ts";
import type { Forecast, ModelScores } from "../local-model/model-scores.ts";
import type { RepositoryNames } from "../names/repository-names.ts";
import { type Guess, phraseAfter, WRONG_GHOST_COSTS } from "../phrase.ts";
import { blend, proposalsOf } from "./blend.ts";
import { addPrior, candidateSource, conversationSources, dialogueOf, type TurnContext } from "./evidence-sources.ts";
import { type Evidence, gather, guessesOf, type IndexedTexts } from "./mixture.ts";
import { type Followers, TextIndex } from "./text-index.ts";
import { BLEND, WEIGHTS } from "./weights.ts";

/** The replies to this many of the newest prompts are learned from, at most. */
export const REPLY_WINDOW = 400;
const OTHER_PROJECT = 0.6;
const MAX_REMEMBERED = { answers: 500, contexts: 40, prompts: 12 };
const SECRET_LOOK_BACK = 200;

export interface PredictorOptions {
  wrongGhostCost?(): { counts: number; model: number };
  names?: RepositoryNames;
  scores?: ModelScores;
}

/** Turns what it has been told into ghosts. It reads no file and no clock, so a replay gives the editor's answers. */
export class Predictor {
  /** The project and the session being typed in. Set them before `setTurn`. */
  project = "";
  session = "";
  private readonly options: PredictorOptions;
  private readonly history = new TextIndex();
  /** By the number of a prompt in the history. */
  private readonly projects: string[] = [];
  private readonly latestPrompts: string[] = [];
  private readonly habitBooks = new Map<string, HabitBook>();
  private readonly rareWords = new RareWords();
  /** The second holds the newer half of the first, and takes over from it: old replies go without a rebuild. */
  private replies: [TextIndex, TextIndex] = [new TextIndex(), new TextIndex()];
  private readonly prior: IndexedTexts[] = [];
  private readonly priorSteps = addPrior(this.prior);
  private conversation: IndexedTexts[] = [];
  private conversationText = "";
  private candidates: IndexedTexts[] = [];
  private readonly answers = new Map<string, string>();
  private readonly followers = new Map<string, Map<IndexedTexts["index"], Followers>>();
  private shown = { draft: "", ghost: "" };

  constructor(options: PredictorOptions = {}) {
    this.options = options;
    this.history.weightOf = (text) => this.nearness(text) * (0.6 + 1 / (1 + (this.history.texts - text) / 40));
  }

  /** Does a little of the work that the first keystroke would have to do. False when none is left. */
  warmUp(): boolean {
    return !this.priorSteps.next().done;
  }

  /** Call in time order. */
  learn(prompt: PastPrompt, project: string): void {
    const { text, reply, session = this.session } = prompt;
    if (!text) return;
    if (this.history.texts % (REPLY_WINDOW / 2) === 0) this.replies = [this.replies[1], new TextIndex()];
    this.history.add(text);
    this.projects.push(project);
    if (this.latestPrompts.push(text) > MAX_REMEMBERED.prompts) this.latestPrompts.shift();
    this.rareWords.add(text, reply, { session, project });
    for (const index of this.replies) index.add(reply);
    const [replies] = this.replies;
    replies.weightOf = (number) => {
      const age = replies.texts - number;
      return this.nearness(this.history.texts - age) * (0.3 + 1 / (1 + age / 20));
    };
    const book = this.habitBooks.get(project) ?? new HabitBook();
    this.habitBooks.set(project, book);
    if (prompt.provider !== undefined) book.add({ ...prompt, session });
    this.clearCaches();
  }

  /** Also drops the last turn's candidates. */
  setTurn(context: TurnContext): void {
    this.updateTurn(context);
    this.candidates = [];
    this.shown = { draft: "", ghost: "" };
    this.options.scores?.setContext(
      dialogueOf(
        context,
        this.latestPrompts.map((text) => this.quotable(text)),
      ),
    );
  }

  /** For a turn that goes on while the user types. The ghost stays, and the language model does not read it again. */
  updateTurn(context: TurnContext): void {
    this.conversation = conversationSources(context);
    this.conversationText = [...context.prompts, context.reply, ...context.files].join("\n").toLowerCase();
    this.clearCaches();
  }

  setCandidates(texts: string[]): void {
    this.candidates = texts.length > 0 ? [candidateSource(texts)] : [];
    this.clearCaches();
  }

  /** A draft keeps its ghost. One that had none is tried again, since scores or names may have arrived. */
  complete(draft: string): string | undefined {
    const ghost = this.answers.get(draft) ?? this.typedAlong(draft) ?? this.freshGhost(draft);
    if (ghost) remember(this.answers, draft, ghost, draft.length > 2000 ? 1 : MAX_REMEMBERED.answers);
    this.shown = { draft, ghost };
    this.options.scores?.setShown(draft, ghost);
    return ghost || undefined;
  }

  /** The text's last word as the sources spell it, if any has it. */
  spelling(text: string): string | undefined {
    const position = positionAfter(text);
    const key = position.typed.toLowerCase();
    const spellings = [
      ...this.sources().map(({ index }) => index.spellingOf(key)),
      this.options.names?.complete(position.typed, false)?.spelling.slice(0, key.length),
    ].filter((spelling) => spelling !== undefined);
    // The history may have it as it was once typed, in lower case.
    return spellings.find((spelling) => spelling !== key) ?? spellings[0];
  }

  habits(reply: string, allows: Quoting["allows"]): Habits {
    const book = this.habitBooks.get(this.project) ?? new HabitBook();
    return book.habits(learnableReply(reply, REPLY_LENGTH), { allows, mask: (text) => this.quotable(text) });
  }

  /** Text from an earlier session, without the words that may not be sent to a provider. */
  quotable(text: string): string {
    return this.rareWords.mask(text, this.audience());
  }

  evidenceAt(position: Position): Evidence {
    // The followers stay the same while a word is being typed.
    const key = position.context.slice(-5).join(" ");
    const known = this.followers.get(key) ?? new Map<TextIndex, Followers>();
    remember(this.followers, key, known, MAX_REMEMBERED.contexts);
    return gather(this.sources(), position, ({ kind, index, isPrompts }) => {
      if (kind === "words" || kind === "names" || (position.context.length === 1 && !isPrompts)) return undefined;
      if (!known.has(index)) known.set(index, index.followers(position.context));
      return known.get(index);
    });
  }

  private sources(): IndexedTexts[] {
    while (this.warmUp());
    return [
      { kind: "history", index: this.history, isPrompts: true },
      ...this.conversation,
      ...this.candidates,
      { kind: "pastReplies", index: this.replies[0], isPrompts: false },
      ...this.prior,
    ];
  }

  /** While the user types what the ghost says, it only gets shorter. */
  private typedAlong(draft: string): string | undefined {
    const whole = this.shown.draft + this.shown.ghost;
    const follows = draft.length > this.shown.draft.length && whole.startsWith(draft);
    return follows && whole.slice(draft.length).trim() ? whole.slice(draft.length) : undefined;
  }

  private freshGhost(draft: string): string {
    const { scores, wrongGhostCost } = this.options;
    const before = draft.slice(-SECRET_LOOK_BACK);
    // The model could repeat a secret from the draft, and its blend is not fitted for scripts without spaces.
    const usesModel = scores?.covers(draft) === true && !UNSPACED.test(before) && redact(draft) === draft;
    const cost = (wrongGhostCost?.() ?? WRONG_GHOST_COSTS.normal)[usesModel ? "model" : "counts"];
    const predict = (position: Position, text: string): Guess[] =>
      this.predict(position, usesModel ? scores?.forecast(text, position.typed) : undefined);
    const phrase = phraseAfter(draft, predict, { wrongGhostCost: cost, mayWait: usesModel });
    const ghost = withoutDestructive(draft, this.rareWords.cut(draft, phrase, this.audience()));
    // Accepting one character saves nothing.
    return [...ghost].length > 1 && withoutKeys(before + ghost).endsWith(ghost) ? ghost : "";
  }

  private predict(position: Position, forecast: Forecast | undefined): Guess[] {
    const evidence = this.evidenceAt(position);
    const counted = guessesOf(evidence, WEIGHTS);
    const name = this.options.names?.complete(position.typed, counted.length > 0);
    // The model would make up a likely name, where the repository has the real one.
    const guesses =
      forecast && !name?.isCode ? blend(proposalsOf(counted, evidence, forecast, position), BLEND) : counted;
    return (name ? withName(guesses, name) : guesses).sort((a, b) => b.probability - a.probability);
  }

  private audience(): Audience {
    const { session, project, conversationText, options } = this;
    return {
      session,
      project,
      hasWord: (word) => conversationText.includes(word) || options.names?.has(word) === true,
    };
  }

  private nearness(prompt: number): number {
    return this.projects[prompt] === this.project ? 1 : OTHER_PROJECT;
  }

  private clearCaches(): void {
    this.answers.clear();
    this.followers.clear();
  }
}

/** A name from the repository takes its probability from the share that is left for unknown words. */
function withName(guesses: Guess[], name: Guess): Guess[] {
  const unknown = guesses.reduce((rest, guess) => rest - guess.probability, 1);
  const known = guesses.find(({ key }) => key === name.key)?.probability ?? 0;
  return [
    ...guesses.filter(({ key }) => key !== name.key),
    { ...name, probability: known + unknown * name.probability },
  ];
}

function remember<Value>(cache: Map<string, Value>, key: string, value: Value, limit: number): void {
  if (cache.size >= limit && !cache.has(key)) cache.clear();
  cache.set(key, value);
}
