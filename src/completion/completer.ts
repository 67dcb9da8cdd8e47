import { isCommand } from "../conversation/commands.ts";
import type { TurnContext } from "../conversation/digest.ts";
import { textOfTurn } from "../conversation/digest.ts";
import type { PastPrompt } from "../history/learnable.ts";
import { withoutKeys } from "../history/learnable.ts";
import type { Audience, Origin } from "../history/rare-words.ts";
import { RareWords } from "../history/rare-words.ts";
import type { Position } from "../history/tokens.ts";
import { UNSPACED } from "../history/tokens.ts";
import { withoutDestructive } from "../safety/dangers.ts";
import { redact } from "../safety/secrets.ts";
import type { ModelScores } from "./local-model/model-scores.ts";
import type { RepositoryNames } from "./names/repository-names.ts";
import type { Guess } from "./phrase.ts";
import { phraseAfter, phrasesAfter, WRONG_GHOST_COSTS } from "./phrase.ts";
import { EarlierPrompts } from "./predictor/earlier-prompts.ts";
import { dialogueOf } from "./predictor/evidence-sources.ts";
import { Predictor } from "./predictor/predictor.ts";

const MAX_KEPT = { answers: 500, prompts: 12 };
const MAX_ALTERNATIVES = 8;
const SECRET_LOOK_BACK = 200;
/** pi completes the name of a command itself. */
const COMMAND_NAME = /^\s*\/[^\s/]*$/;
const OPEN_MENTION = /(?:^|[\s"'=])@(?:"[^"]*|\S*)$/;

export interface CompleterOptions {
  wrongGhostCost?(): { counts: number; model: number };
  /** Whoever passes it teaches it the same prompts. */
  rareWords?: RareWords;
  /** pi's commands, besides its built-in ones. */
  commands?(): { name: string }[];
  names?: RepositoryNames;
  scores?: ModelScores;
}

/** Turns what it has been told into ghosts. It reads no file and no clock, so a replay gives the editor's answers. */
export class Completer {
  readonly predictor: Predictor;
  private readonly options: CompleterOptions;
  private readonly rareWords: RareWords;
  private readonly earlier = new EarlierPrompts();
  private readonly latestPrompts: string[] = [];
  private readonly answers = new Map<string, string>();
  private origin: Origin = { project: "", session: "" };
  private conversationText = "";
  private shown = { draft: "", ghost: "" };

  constructor(options: CompleterOptions = {}) {
    this.options = options;
    this.rareWords = options.rareWords ?? new RareWords();
    this.predictor = new Predictor(options.names);
  }

  /** A draft keeps its ghost. One that had none is tried again, since scores or names may have arrived. */
  complete(draft: string): string | undefined {
    if (!this.isOurs(draft)) return undefined;
    const ghost = this.answers.get(draft) ?? this.typedAlong(draft) ?? this.freshGhost(draft);
    if (this.answers.size >= (draft.length > 2000 ? 1 : MAX_KEPT.answers)) this.answers.clear();
    if (ghost) this.answers.set(draft, ghost);
    this.shown = { draft, ghost };
    this.options.scores?.setShown(draft, ghost);
    return ghost || undefined;
  }

  /** Whole texts of one line that begin with the draft, the likeliest first: earlier prompts, then phrases. */
  alternatives(draft: string): string[] {
    if (!this.isOurs(draft) || !/\S/.test(draft)) return [];
    const prompts = this.earlier.continuing(draft, this.origin.project).slice(0, 4 * MAX_ALTERNATIVES);
    const rests = prompts.map((text) => text.slice(draft.length).split(/[\n\t…]/)[0] ?? "");
    const phrases = phrasesAfter(draft, (position) => this.predictor.guessesAt(position, undefined), MAX_ALTERNATIVES);
    const ghosts = new Set([...rests, ...phrases].map((text) => this.safePart(draft, text)).filter(Boolean));
    return [...ghosts].slice(0, MAX_ALTERNATIVES).map((ghost) => draft + ghost);
  }

  private isOurs(draft: string): boolean {
    return !isCommand(draft, this.options.commands) && !COMMAND_NAME.test(draft) && !endsInMention(draft);
  }

  /** The stages of a completion, in order. */
  private freshGhost(draft: string): string {
    const { scores, wrongGhostCost } = this.options;
    const before = draft.slice(-SECRET_LOOK_BACK);
    // 1. The model could repeat a secret from the draft, and its blend is not fitted for scripts without spaces.
    const usesModel = scores?.covers(draft) === true && !UNSPACED.test(before) && redact(draft) === draft;
    // 2. The likeliest words, as many as are worth showing.
    const guessesAt = (position: Position, text: string): Guess[] =>
      this.predictor.guessesAt(position, usesModel ? scores?.forecast(text, position.typed) : undefined);
    const cost = (wrongGhostCost?.() ?? WRONG_GHOST_COSTS.normal)[usesModel ? "model" : "counts"];
    const phrase = phraseAfter(draft, guessesAt, { wrongGhostCost: cost, mayWait: usesModel });
    return this.safePart(draft, phrase);
  }

  private safePart(draft: string, phrase: string): string {
    const before = draft.slice(-SECRET_LOOK_BACK);
    // 3. Up to the first word that belongs to another session, and the first command that cannot be undone.
    const ghost = withoutDestructive(draft, this.rareWords.cut(draft, phrase, this.audience())).trimEnd();
    // 4. Accepting one character saves nothing, and a secret is never completed.
    return [...ghost].length > 1 && withoutKeys(before + ghost).endsWith(ghost) ? ghost : "";
  }

  /** While the user types what the ghost says, it only gets shorter. */
  private typedAlong(draft: string): string | undefined {
    const whole = this.shown.draft + this.shown.ghost;
    const follows = draft.length > this.shown.draft.length && whole.startsWith(draft);
    return follows && whole.slice(draft.length).trim() ? whole.slice(draft.length) : undefined;
  }

  /** Call in time order. */
  learn(prompt: PastPrompt, project: string): void {
    if (!prompt.text) return;
    this.predictor.learn(prompt, project);
    this.earlier.add(prompt.text, project);
    if (this.latestPrompts.push(prompt.text) > MAX_KEPT.prompts) this.latestPrompts.shift();
    this.answers.clear();
  }

  /** `origin` is where the user is typing. Also drops the last turn's candidates. */
  setTurn(context: TurnContext, origin = this.origin): void {
    this.origin = origin;
    this.predictor.project = origin.project;
    this.updateTurn(context);
    this.setCandidates([]);
    this.shown = { draft: "", ghost: "" };
    const earlier = this.latestPrompts.map((text) => this.rareWords.mask(text, this.audience()));
    this.options.scores?.setContext(dialogueOf(context, earlier));
  }

  /** For a turn that goes on while the user types. The ghost stays, and the language model does not read it again. */
  updateTurn(context: TurnContext): void {
    this.predictor.setTurn(context);
    this.conversationText = textOfTurn(context);
    this.answers.clear();
  }

  /** The model's candidates, as evidence. */
  setCandidates(texts: string[]): void {
    this.predictor.setCandidates(texts);
    this.answers.clear();
  }

  audience(): Audience {
    const { conversationText, options } = this;
    return { ...this.origin, hasWord: (word) => conversationText.includes(word) || options.names?.has(word) === true };
  }
}

/** Whether an `@` mention is still being typed, which pi completes itself. */
export function endsInMention(draft: string): boolean {
  return OPEN_MENTION.test(draft);
}
