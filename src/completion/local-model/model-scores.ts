import { positionAfter } from "../../history/tokens.ts";
import { sum } from "../../safety/numbers.ts";

/** The language model's likeliest next tokens, likeliest first. Its tokens are called pieces: most are part of a word. */
export interface Pieces {
  pieces: string[];
  probabilities: Float32Array;
}

/** A run of pieces that fits what is typed. */
interface ModelWord {
  spelling: string;
  isSpaced: boolean;
  /** The probability that the word is exactly this. Known only once the model has looked past it. */
  whole: number;
  /** The probability that the word starts with this, where the model has not looked further. */
  open: number;
}

/** What the model expects at a position. */
export interface Forecast {
  /** By the word in lower case. */
  words: Map<string, ModelWord>;
  /** The probability of all that fits what is typed. */
  total: number;
  /** Texts whose scores would improve this forecast, the most useful first. */
  missing: string[];
}

interface Path {
  text: string;
  probability: number;
}

/** A longer draft would not fit the model's window. */
const MAX_DRAFT = 1500;
const MAX_KEPT = 96;
/** The model looks past a run of pieces that holds this share of the probability, up to so many times in a word. */
const LOOK_PAST = { share: 0.25, times: 5 };
/** A run that is shorter than what is typed goes on to match it about this often. */
const SHORT_RUN = 0.1;
const OTHER_CASE = 0.15;
const MAX_MATCHES = 60;
const IN_WORD = /^(?:[\p{L}\p{N}_]|['’]\p{L}|[-/]$)/u;
const ENDS_IN_WORD = /[\p{L}\p{N}_]$/u;

/**
 * The scores that have arrived from the language model, by the part of the draft that they follow.
 * Nothing here waits: the predictor uses what there is, and whoever runs the model asks `next` what to score.
 */
export class ModelScores {
  /** What the model reads before the draft. */
  context = "";
  /** The draft that was last completed. */
  draft = "";
  private readonly scores = new Map<string, Pieces>();
  private readonly forecasts = new Map<string, Forecast>();
  private ghost = "";
  /** What the forecasts for the draft lacked. */
  private wanted: string[] = [];

  setContext(context: string): void {
    if (context !== this.context) this.clear();
    this.context = context;
    this.setDraft("");
  }

  /** Call before the forecasts for a draft. */
  setDraft(draft: string): void {
    [this.draft, this.ghost, this.wanted] = [draft, "", []];
  }

  setGhost(ghost: string): void {
    this.ghost = ghost;
  }

  /** The text to score next, after the context: for this key first, then for the likeliest next keys. */
  next(): string | undefined {
    const { draft, ghost } = this;
    if (draft.length > MAX_DRAFT) return undefined;
    const { typed } = positionAfter(draft);
    const { before, lead } = split(draft, typed);
    const forecast = this.forecastAfter(before, lead);
    if (!forecast) return before;
    const word = forecast.words.get(typed.toLowerCase());
    const mayEndHere = !word ? forecast.total < 1e-3 : word.open > forecast.total / 100;
    const ends = [...(ghost ? [/^\s*\S*/.exec(ghost)?.[0] ?? "", ghost] : []), ...(mayEndHere ? [""] : [])];
    const ahead = ends.map((end) => split(draft + end, "").before);
    return [...forecast.missing, ...(ghost ? [] : this.wanted), ...ahead].find((text) => !this.scores.has(text));
  }

  add(text: string, pieces: Pieces): void {
    const [oldest = ""] = this.scores.keys();
    if (this.scores.size >= MAX_KEPT) this.scores.delete(oldest);
    this.scores.set(text, pieces);
  }

  clear(): void {
    this.scores.clear();
    this.forecasts.clear();
  }

  /** Whether the text before the draft's last word is scored. */
  covers(draft: string): boolean {
    return this.scores.size > 0 && this.scores.has(split(draft, positionAfter(draft).typed).before);
  }

  /** The words that could finish `typed`, which ends `text`. Undefined until the text before it is scored. */
  forecast(text: string, typed: string): Forecast | undefined {
    const { before, lead } = split(text, typed);
    const forecast = this.forecastAfter(before, lead);
    this.wanted.push(...(forecast?.missing ?? [before]));
    return forecast;
  }

  private forecastAfter(before: string, lead: string): Forecast | undefined {
    const [first, key] = [this.scores.get(before), `${before}\0${lead}`];
    const known = this.forecasts.get(key);
    if (!first || known?.missing.every((text) => !this.scores.has(text))) return first && known;
    const weight = (path: Path): number => path.probability * (path.text.length < lead.length ? SHORT_RUN : 1);
    // With nothing typed, a piece that would lengthen the word before belongs to that word.
    const isNewWord = (path: Path): boolean => lead !== "" || !ENDS_IN_WORD.test(before) || !IN_WORD.test(path.text);
    const open = extend({ text: "", probability: 1 }, first, lead).filter(isNewWord);
    const [whole, unscored]: [Path[], Path[]] = [[], []];
    const total = (): number => sum(open, weight) + sum(whole, weight) + sum(unscored, weight);
    for (let times = 0; times < LOOK_PAST.times; times++) {
      const [best] = open.sort((a, b) => weight(b) - weight(a));
      if (!best || weight(best) < LOOK_PAST.share * total() || (!lead.trim() && !ENDS_IN_WORD.test(best.text))) break;
      open.shift();
      const after = this.scores.get(before + best.text);
      if (!after) unscored.push(best);
      else if (best.text.length < lead.length) open.push(...extend(best, after, lead));
      else {
        const longer = extend(best, after, lead).filter((path) => IN_WORD.test(path.text.slice(best.text.length)));
        open.push(...longer);
        whole.push({ ...best, probability: longer.reduce((rest, path) => rest - path.probability, best.probability) });
      }
    }
    const forecast = {
      words: wordsOf(whole, [...unscored, ...open]),
      total: total(),
      missing: unscored.map((path) => before + path.text),
    };
    if (this.forecasts.size >= MAX_KEPT) this.forecasts.clear();
    this.forecasts.set(key, forecast);
    return forecast;
  }
}

/** A piece includes the space before its word, so the model is asked after the word before, not after the space. */
function split(text: string, typed: string): { before: string; lead: string } {
  const stem = ` ${text.slice(0, text.length - typed.length)}`;
  return stem.endsWith(" ") ? { before: stem.slice(0, -1), lead: ` ${typed}` } : { before: stem, lead: typed };
}

/** The path with each next piece that agrees with `lead`, as far as both go. */
function extend(path: Path, { pieces, probabilities }: Pieces, lead: string): Path[] {
  const rest = lead.slice(path.text.length);
  const lower = rest.toLowerCase();
  const skip = rest[0] === " " ? 1 : 0;
  const letter = lower.length > skip ? lower.charCodeAt(skip) | 32 : Number.POSITIVE_INFINITY;
  const paths: Path[] = [];
  for (let at = 0; at < pieces.length && paths.length < MAX_MATCHES; at++) {
    const piece = pieces[at] ?? "";
    // Most pieces differ in their first letter, and comparing that alone is many times quicker.
    if (letter < 128 && piece.length > skip && (piece.charCodeAt(skip) | 32) !== letter) continue;
    const start = piece.slice(0, rest.length);
    if (piece === " " || !lower.startsWith(start.toLowerCase())) continue;
    const probability = path.probability * (probabilities[at] ?? 0) * (rest.startsWith(start) ? 1 : OTHER_CASE);
    paths.push({ text: path.text + piece, probability });
  }
  return paths;
}

function wordsOf(whole: Path[], open: Path[]): Map<string, ModelWord> {
  const words = new Map<string, ModelWord>();
  for (const [field, paths] of [
    ["whole", whole],
    ["open", open],
  ] as const) {
    for (const { text, probability } of paths) {
      const spelling = text.trim() || "\n";
      const word = words.get(spelling.toLowerCase()) ?? { spelling, isSpaced: text[0] === " ", whole: 0, open: 0 };
      words.set(spelling.toLowerCase(), word);
      word[field] += Math.max(0, probability);
    }
  }
  return words;
}
