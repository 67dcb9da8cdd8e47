import type { TurnContext } from "../../conversation/digest.ts";
import type { PastPrompt } from "../../history/learnable.ts";
import { type Position, positionAfter } from "../../history/tokens.ts";
import type { Forecast } from "../local-model/model-scores.ts";
import type { RepositoryNames } from "../names/repository-names.ts";
import type { NextWord } from "../phrase.ts";
import { blend, shortlistOf } from "./blend.ts";
import { addPrior, candidateSource, conversationSources } from "./evidence-sources.ts";
import { countedWords, type Evidence, gather, type IndexedTexts } from "./mixture.ts";
import { type Followers, LONGEST_MATCH, TextIndex } from "./text-index.ts";

/** The replies to this many of the newest prompts are learned from, at most. */
export const REPLY_WINDOW = 400;
const OTHER_PROJECT = 0.6;
const MAX_CACHED = { contexts: 40, positions: 1500 };

/** Says how likely each next token is. It reads no file and no clock, so a replay gives the editor's answers. */
export class Predictor {
  /** The project being typed in. Set it before `setTurn`. */
  project = "";

  private readonly names: RepositoryNames | undefined;
  private readonly history = new TextIndex();
  /** The project of each prompt in the history. */
  private readonly projects: string[] = [];
  /** The first index is the one in use. The second holds its newer half and later replaces it, so old replies go. */
  private replies: [TextIndex, TextIndex] = [new TextIndex(), new TextIndex()];
  private readonly prior: IndexedTexts[] = [];
  private readonly priorSteps = addPrior(this.prior);
  private conversation: IndexedTexts[] = [];
  private candidates: IndexedTexts[] = [];
  private readonly followers = new Map<string, Map<TextIndex, Followers>>();
  /** The words found for each position are kept, since most phrases go on after the next key as they did. */
  private readonly positions = new Map<string, { forecast: Forecast | undefined; words: NextWord[] }>();

  constructor(names?: RepositoryNames) {
    this.names = names;
    this.history.weightOf = (text) => this.nearness(text) * (0.6 + 1 / (1 + (this.history.texts - text) / 40));
  }

  /** Does a little of the work that the first keystroke would have to do. False when none is left. */
  warmUp(): boolean {
    return !this.priorSteps.next().done;
  }

  /** Call in time order. */
  learn({ text, reply }: PastPrompt, project: string): void {
    if (this.history.texts % (REPLY_WINDOW / 2) === 0) this.replies = [this.replies[1], new TextIndex()];
    this.history.add(text);
    this.projects.push(project);
    for (const index of this.replies) index.add(reply);
    const [replies] = this.replies;
    replies.weightOf = (number) => {
      const age = replies.texts - number;
      return this.nearness(this.history.texts - age) * (0.3 + 1 / (1 + age / 20));
    };
    this.dropCaches();
  }

  setTurn(context: TurnContext): void {
    this.conversation = conversationSources(context);
    this.dropCaches();
  }

  setCandidates(texts: string[]): void {
    this.candidates = texts.length > 0 ? [candidateSource(texts)] : [];
    this.dropCaches();
  }

  /** The tokens that could come at a position, likeliest first. `forecast` is the language model's. */
  wordsAt(position: Position, forecast: Forecast | undefined): NextWord[] {
    const key = [position.isSpaced, position.typed, ...position.context].join(" ");
    const known = this.positions.get(key);
    // The names may have been replaced meanwhile.
    if (known && known.forecast === forecast && !(position.typed && this.names)) return known.words;
    const evidence = this.evidenceAt(position);
    const counted = countedWords(evidence);
    const name = this.names?.complete(position.typed, counted.length > 0);
    // The model would make up a likely name, where the repository has the real one.
    const blended = blend(shortlistOf(counted, evidence, name?.isCode ? undefined : forecast, position));
    const words = (name ? withName(blended, name) : blended).sort((a, b) => b.probability - a.probability);
    if (this.positions.size >= MAX_CACHED.positions) this.positions.clear();
    this.positions.set(key, { forecast, words });
    return words;
  }

  evidenceAt(position: Position): Evidence {
    // The followers stay the same while a word is being typed.
    const key = position.context.slice(-LONGEST_MATCH).join(" ");
    const known = this.followers.get(key) ?? new Map<TextIndex, Followers>();
    if (this.followers.size >= MAX_CACHED.contexts) this.followers.clear();
    this.followers.set(key, known);
    return gather(this.sources(), position, ({ kind, index, isPrompts }) => {
      if (kind === "words" || kind === "names" || (position.context.length === 1 && !isPrompts)) return undefined;
      if (!known.has(index)) known.set(index, index.followers(position.context));
      return known.get(index);
    });
  }

  /** The text's last word as the sources spell it, if any has it. */
  spelling(text: string): string | undefined {
    const position = positionAfter(text);
    const key = position.typed.toLowerCase();
    const spellings = [
      ...this.sources().map(({ index }) => index.spellingOf(key)),
      this.names?.complete(position.typed, false)?.spelling.slice(0, key.length),
    ].filter((spelling) => spelling !== undefined);
    // The history may have it as it was once typed, in lower case.
    return spellings.find((spelling) => spelling !== key) ?? spellings[0];
  }

  private dropCaches(): void {
    this.followers.clear();
    this.positions.clear();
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

  private nearness(prompt: number): number {
    return this.projects[prompt] === this.project ? 1 : OTHER_PROJECT;
  }
}

/** A name from the repository takes its probability from the share that is left for unknown words. */
function withName(words: NextWord[], name: NextWord): NextWord[] {
  const unknown = words.reduce((rest, word) => rest - word.probability, 1);
  const known = words.find(({ key }) => key === name.key)?.probability ?? 0;
  return [...words.filter(({ key }) => key !== name.key), { ...name, probability: known + unknown * name.probability }];
}
