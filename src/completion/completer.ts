import { isCommand } from "../conversation/commands.ts";
import { type TurnContext, textOfTurn } from "../conversation/digest.ts";
import { type PastPrompt, withoutKeys } from "../history/learnable.ts";
import { type Audience, type Origin, RareWords } from "../history/rare-words.ts";
import { type Position, positionAfter, UNSPACED } from "../history/tokens.ts";
import { withoutDestructive } from "../safety/dangers.ts";
import { redact } from "../safety/secrets.ts";
import { commonStart } from "../safety/text.ts";
import { type Costs, chooseGhost } from "./choice.ts";
import { Dialogue } from "./local-model/dialogue.ts";
import type { ModelScores } from "./local-model/model-scores.ts";
import type { RepositoryNames } from "./names/repository-names.ts";
import { type NextWord, type Phrase, phrasesAfter, type Reach } from "./phrase.ts";
import { EarlierPrompts } from "./predictor/earlier-prompts.ts";
import { Predictor } from "./predictor/predictor.ts";
import { costsOf, DEFAULT_PROFILE } from "./typist/profile.ts";

/** The language model reads this many of the latest prompts at the start of a conversation. */
const LATEST_PROMPTS = 12;
const MAX_LISTED = 8;
const LOOK_BACK = 200;
const REACH: Reach = { words: 2, minFirst: 0.15, minChance: 0.15 };
/** For how many keys a wrong ghost is remembered, and how much more another costs meanwhile. */
const AFTER_WRONG = { keys: 8, cost: 0.3 };
/** Nothing that is learned about a person changes these. */
const DEFAULT_COSTS = costsOf(DEFAULT_PROFILE, "normal");
/** pi completes the name of a command itself. */
const COMMAND_NAME = /^\s*\/[^\s/]*$/;
const OPEN_MENTION = /(?:^|[\s"'=])@(?:"[^"]*|\S*)$/;

export interface CompleterOptions {
  /** The caller must teach it the same prompts as the completer. */
  rareWords?: RareWords;
  /** pi's commands, besides its built-in ones. */
  commands?(): { name: string }[];
  names?: RepositoryNames;
  scores?: ModelScores;
}

/** Turns what it has been told into ghosts. It reads no file and no clock, so a replay gives the editor's answers. */
export class Completer {
  /** What a ghost costs the person who is typing. */
  costs = (): Costs => DEFAULT_COSTS;
  readonly predictor: Predictor;
  private readonly options: CompleterOptions;
  private readonly rareWords: RareWords;
  readonly earlier = new EarlierPrompts();
  private readonly latestPrompts: string[] = [];
  private readonly dialogue = new Dialogue();
  private origin: Origin = { project: "", session: "" };
  private conversationText = "";
  private shown = { draft: "", ghost: "" };
  /** The word of the last wrong ghost, and the draft that went another way. */
  private passed: { draft: string; word: string } | undefined;

  constructor(options: CompleterOptions = {}) {
    this.options = options;
    this.rareWords = options.rareWords ?? new RareWords();
    this.predictor = new Predictor(options.names);
  }

  /** A draft keeps its ghost. One that had none is tried again, since scores or names may have arrived. */
  complete(draft: string): string | undefined {
    if (!this.isOurs(draft)) return undefined;
    const { scores } = this.options;
    this.notePassedWord(draft);
    scores?.setDraft(draft);
    const ghost = this.typedAlong(draft) ?? this.freshGhost(draft);
    this.shown = { draft, ghost };
    scores?.setGhost(ghost);
    return ghost || undefined;
  }

  /** Whole texts of one line that begin with the draft, for the list: earlier prompts, the newest first, then phrases. */
  list(draft: string): string[] {
    if (!this.isOurs(draft) || !draft.trim()) return [];
    const phrases = this.phrasesAfter(draft, { words: MAX_LISTED, minFirst: 0, minChance: REACH.minChance });
    const ghosts = new Set<string>();
    for (const text of [...new Set(this.earlier.restsAfter(draft)), ...phrases.map(likelyPart)]) {
      const ghost = this.allowedPart(draft, text);
      if (ghosts.size < MAX_LISTED && isShowable(draft, ghost)) ghosts.add(ghost);
    }
    return [...ghosts].map((ghost) => draft + ghost);
  }

  /** Forgets the ghosts that it has given, as if nothing had been typed in this turn. */
  startOver(): void {
    [this.shown, this.passed] = [{ draft: "", ghost: "" }, undefined];
  }

  private isOurs(draft: string): boolean {
    return !isCommand(draft, this.options.commands) && !COMMAND_NAME.test(draft) && !endsInMention(draft);
  }

  /** The stages of a completion, in order. */
  private freshGhost(draft: string): string {
    // On an empty editor a ghost reads as advice, which is the model's job.
    if (!draft.trim()) return "";
    // 1. The likeliest ways to go on, but not the word that the user has just typed past.
    const { passed } = this;
    const isNew = (text: string): boolean => wordAt(draft, text) !== passed?.word;
    const phrases = this.phrasesAfter(draft, REACH).filter(({ text }) => isNew(text));
    // 2. Of each, the part that may be shown.
    const allowed = phrases.map((phrase) => {
      const { length } = this.allowedPart(draft, phrase.text);
      return { ...phrase, cuts: phrase.cuts.filter(({ end }) => end <= length) };
    });
    // 3. What should save this person the most time. Just after a wrong ghost, that takes better evidence.
    const costs = this.costs();
    const ghost = chooseGhost(allowed, { ...costs, wrong: costs.wrong + (passed ? AFTER_WRONG.cost : 0) });
    // 4. The rest of an earlier prompt that begins so. It is right about half the time, so it must be worth two accepts.
    const whole = this.allowedPart(draft, ghost + this.earlier.newestAfter(draft + ghost));
    const isWorthIt = whole.length >= Math.max(costs.minLength, 2 * costs.accept) && isNew(whole);
    // 5. Failing those, a name, judged by the default costs.
    const names = allowed.filter(({ isName }) => isName);
    return (
      [isWorthIt ? whole : "", ghost, chooseGhost(names, DEFAULT_COSTS)].find((text) => isShowable(draft, text)) ?? ""
    );
  }

  private phrasesAfter(draft: string, reach: Reach): Phrase[] {
    const { scores } = this.options;
    // The model could repeat a secret from the draft, and its blend is not fitted for scripts without spaces.
    const usesModel = scores?.covers(draft) && !UNSPACED.test(draft.slice(-LOOK_BACK)) && redact(draft) === draft;
    const wordsAt = (position: Position, text: string): NextWord[] =>
      this.predictor.wordsAt(position, usesModel ? scores?.forecast(text, position.typed) : undefined);
    return phrasesAfter(draft, wordsAt, reach);
  }

  /** Up to the first word that belongs to another session, or command that cannot be undone. */
  private allowedPart(draft: string, text: string): string {
    return withoutDestructive(draft, this.rareWords.cut(draft, text, this.audience())).trimEnd();
  }

  /** The last ghost stays, and only gets shorter, while the user types what it says. */
  private typedAlong(draft: string): string | undefined {
    const whole = this.shown.draft + this.shown.ghost;
    const follows = draft.length >= this.shown.draft.length && whole.startsWith(draft);
    return follows && whole.slice(draft.length).trim() ? whole.slice(draft.length) : undefined;
  }

  private notePassedWord(draft: string): void {
    const { passed, shown } = this;
    if (passed && !(draft.startsWith(passed.draft) && draft.length <= passed.draft.length + AFTER_WRONG.keys))
      this.passed = undefined;
    const added = draft.startsWith(shown.draft) ? draft.slice(shown.draft.length) : "";
    const same = commonStart(added, shown.ghost);
    if (same < added.length && same < shown.ghost.length)
      this.passed = { draft, word: wordAt(shown.draft + added.slice(0, same), shown.ghost.slice(same)) };
  }

  /** Call in time order. */
  learn(prompt: PastPrompt, project: string): void {
    if (!prompt.text) return;
    this.predictor.learn(prompt, project);
    this.earlier.add(prompt.text);
    if (this.latestPrompts.push(prompt.text) > LATEST_PROMPTS) this.latestPrompts.shift();
    this.shown.ghost = "";
  }

  /** `origin` is where the user is typing. Also drops the last turn's candidates. */
  setTurn(context: TurnContext, origin = this.origin): void {
    this.origin = origin;
    this.predictor.project = origin.project;
    this.updateTurn(context);
    this.setCandidates([]);
    this.startOver();
    const earlier = (): string[] => this.latestPrompts.map((text) => this.rareWords.mask(text, this.audience()));
    this.options.scores?.setContext(this.dialogue.after(context, earlier));
  }

  /** For a turn that goes on while the user types. The ghost stays, and the language model does not read it again. */
  updateTurn(context: TurnContext): void {
    this.predictor.setTurn(context);
    this.conversationText = textOfTurn(context);
  }

  /** The model's candidates, as evidence. */
  setCandidates(texts: string[]): void {
    this.predictor.setCandidates(texts);
    this.shown.ghost = "";
  }

  audience(): Audience {
    const { conversationText, options } = this;
    return { ...this.origin, hasWord: (word) => conversationText.includes(word) || options.names?.has(word) === true };
  }
}

/** Accepting one character saves nothing, and a secret is never completed. */
function isShowable(draft: string, ghost: string): boolean {
  return [...ghost].length > 1 && withoutKeys(draft.slice(-LOOK_BACK) + ghost).endsWith(ghost);
}

/** The first word that a ghost finishes or adds, in lower case. */
function wordAt(draft: string, ghost: string): string {
  return (positionAfter(draft + (/^\P{L}*\p{L}*/u.exec(ghost)?.[0] ?? "")).typed || ghost.slice(0, 2)).toLowerCase();
}

/** A phrase as far as it is likely, given its first word. */
function likelyPart({ text, cuts }: Phrase): string {
  return text.slice(0, cuts.findLast(({ chance }) => chance >= (cuts[0]?.chance ?? 0) / 3)?.end);
}

/** Whether an `@` mention is still being typed, which pi completes itself. */
export function endsInMention(draft: string): boolean {
  return OPEN_MENTION.test(draft);
}
