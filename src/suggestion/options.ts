import type { Candidate } from "../../machines/suggestion-types.ts";
import { type Item, itemsOf } from "../safety/lists.ts";
import { conceptsOf } from "./closeness.ts";

/** A draft that begins by naming an option: `2`, `b` or `option b`. */
const NAMED = /^(option )?(\d|[a-e])(?=$|:)/i;
/** A candidate that does so: "go with option B", "do 2". */
const NAMING =
  /(?:\boption |#|^(?:(?:yes|ok|do|go with|let's do|let's go with)\W+)?)(\d|[a-e])(?=$|[,.:)]| please)|\boption (\d|[a-e])\b/i;

/** The candidates for the option that a draft names, each with that name in front so that it continues the draft. */
export function candidatesForOption(draft: string, reply: () => string, candidates: readonly Candidate[]): Candidate[] {
  const [name, isSpelledOut, label = ""] = NAMED.exec(draft) ?? [];
  const options = name ? itemsOf(reply()) : [];
  // A bare letter may be the start of any word, unless the list has letters too.
  if (!isSpelledOut && /\D/.test(label) && !options.some((option) => option.label === label.toLowerCase())) return [];
  const place = placeOf(label, options);
  return candidates
    .filter(({ text }) => place in options && optionOf(text, options) === place)
    .map((candidate) =>
      candidate.text.startsWith(draft) ? candidate : { ...candidate, text: `${name}: ${candidate.text}` },
    );
}

/** The option that a candidate names, or else the one that alone has most of its words. -1 for none. */
function optionOf(candidate: string, items: Item[]): number {
  const [, named, spelledOut] = NAMING.exec(candidate) ?? [];
  const label = named ?? spelledOut;
  if (label) return placeOf(label, items);
  const options = items.map(({ text }) => conceptsOf(text));
  const words = [...conceptsOf(candidate)].filter((word) => options.filter((option) => option.has(word)).length === 1);
  const shared = options.map((option) => words.filter((word) => option.has(word)).length);
  const most = Math.max(...shared);
  return most > 0 && shared.indexOf(most) === shared.lastIndexOf(most) ? shared.indexOf(most) : -1;
}

/** The item with that label. A number also counts into a lettered list, and a letter into a numbered one. */
function placeOf(label: string, items: Item[]): number {
  const isNumber = (each = ""): boolean => /\d/.test(each);
  if (isNumber(label) === isNumber(items[0]?.label))
    return items.findIndex((item) => item.label === label.toLowerCase());
  return isNumber(label) ? Number(label) - 1 : label.toLowerCase().charCodeAt(0) - "a".charCodeAt(0);
}
