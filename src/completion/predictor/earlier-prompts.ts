import { tokenize } from "../../history/tokens.ts";
import { GAP } from "../../safety/text.ts";

/** A prompt that was sent only once is offered when this many of its tokens match, since many begin alike. */
const MIN_TOKENS = 4;
const MAX_MATCHES = 100;
const LINE_END = new RegExp(`[\\n\\t${GAP}]`);

/** The prompts of the history, found by how they begin. */
export class EarlierPrompts {
  /** Each list holds the prompts with one first character, the newest last. */
  private readonly byInitial = new Map<string, string[]>();

  /** Call in time order. */
  add(text: string): void {
    if (!this.byInitial.get(text.charAt(0))?.push(text)) this.byInitial.set(text.charAt(0), [text]);
  }

  hasStart(start: string): boolean {
    return this.byInitial.get(start.charAt(0))?.some((text) => text.startsWith(start)) === true;
  }

  /** The rest of the line in each of the latest prompts that begin so, the newest first. */
  restsAfter(start: string): string[] {
    const matches = this.byInitial.get(start.charAt(0))?.filter((text) => text.startsWith(start)) ?? [];
    const newest = matches.slice(-MAX_MATCHES).reverse();
    return newest.map((text) => text.slice(start.length).split(LINE_END, 1)[0] ?? "");
  }

  /** The rest of the newest prompt that begins so, as in the fish shell. It is empty if most of them went another way. */
  newestAfter(start: string): string {
    const rests = this.restsAfter(start);
    const [newest = ""] = rests;
    const times = rests.filter((rest) => rest === newest).length;
    return times * 2 >= rests.length && (times > 1 || tokenize(start).length >= MIN_TOKENS) ? newest : "";
  }
}
