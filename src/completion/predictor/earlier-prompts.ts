import { isWord, positionAfter, tokenize } from "../../history/tokens.ts";
import { GAP } from "../../safety/text.ts";

/** Prompts are listed by their first so many characters, longest first. */
const KEY_LENGTHS = [12, 6, 3, 1];
const OTHER_PROJECT = 0.6;
/** Bounds the work of a keystroke. */
const MAX_MATCHES = 100;
const LINE_END = new RegExp(`[\\n\\t${GAP}]`);

interface Sent {
  text: string;
  count: number;
  /** The number of the last prompt that had this text, and its project. */
  last: number;
  project: string;
}

/** A token of an earlier prompt, and what tells whether someone who has typed all before it will type it too. */
export interface Repeated {
  piece: string;
  features: number[];
}

/** The prompts that were sent, by how they begin. */
export class EarlierPrompts {
  /** The project being typed in. */
  project = "";
  private readonly byText = new Map<string, Sent>();
  /** Each list ends with the newest. */
  private readonly byStart = new Map<string, Sent[]>();
  private count = 0;

  /** Call in time order. */
  add(text: string, project: string): void {
    const sent = this.byText.get(text) ?? { text, count: 0, last: 0, project };
    this.byText.set(text, Object.assign(sent, { count: sent.count + 1, last: ++this.count, project }));
    for (const start of new Set(KEY_LENGTHS.map((length) => text.slice(0, length)))) {
      const list = this.byStart.get(start) ?? [];
      if (sent.count > 1) list.splice(list.lastIndexOf(sent), 1);
      this.byStart.set(start, list);
      list.push(sent);
    }
  }

  hasOneBeginning(start: string): boolean {
    return this.matches(start).length > 0;
  }

  /** The rest of the line in each prompt that the draft begins, the likeliest first. */
  restsAfter(draft: string): string[] {
    return this.matches(draft).map(({ text }) => restOf(text, draft));
  }

  /** The rest of the line in the likeliest of them. */
  *likeliestAfter(draft: string): Generator<Repeated> {
    let agreeing = this.matches(draft);
    const [best] = agreeing;
    if (!best) return;
    const rest = restOf(best.text, draft);
    const countOf = (some: Sent[]): number => some.reduce((sum, { count }) => sum + count, 0);
    let [end, previous] = [0, positionAfter(draft).context.at(-1) ?? ""];
    for (const { text } of tokenize(rest)) {
      const [start, before] = [end, agreeing];
      end = rest.indexOf(text, start) + text.length;
      const piece = rest.slice(start, end);
      agreeing = before.filter((sent) => sent.text.startsWith(piece, draft.length + start));
      const features = [
        1,
        Math.log(draft.length + start) - 3,
        Math.log1p(rest.length - end) / 2,
        Math.log(countOf(agreeing)),
        Math.log(agreeing.length),
        Math.log1p(countOf(before) - countOf(agreeing)),
        Math.log1p(this.count - best.last) / 3,
        Number(best.last === this.count),
        Number(best.project === this.project),
        Number(isWord(text)),
        Number(isWord(previous)),
        Number(/\d/.test(text)),
        Math.log(piece.length),
      ];
      previous = text;
      yield { piece, features };
    }
  }

  private matches(draft: string): Sent[] {
    const list =
      this.byStart.get(
        draft.slice(
          0,
          KEY_LENGTHS.find((length) => length <= draft.length),
        ),
      ) ?? [];
    const found: Sent[] = [];
    for (let at = list.length - 1; at >= 0 && found.length < MAX_MATCHES; at--) {
      const sent = list[at] as Sent;
      if (sent.text.startsWith(draft)) found.push(sent);
    }
    const weightOf = ({ project, count, last }: Sent): number =>
      (project === this.project ? 1 : OTHER_PROJECT) * count * (0.3 + 20 / (this.count - last + 20));
    return found.sort((a, b) => Number(b.text !== draft) - Number(a.text !== draft) || weightOf(b) - weightOf(a));
  }
}

function restOf(text: string, draft: string): string {
  return text.slice(draft.length).split(LINE_END, 1)[0] ?? "";
}
