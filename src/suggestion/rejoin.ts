/** The draft's end and a candidate must share this many characters, in two words or more. */
const MIN_SHARED = 6;
const MAX_WORDS = 4;
const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });

/**
 * The draft, continued by a candidate that was made for its start. If the draft has since gone another way, the
 * candidate goes on from where their words meet again. Undefined while they do not.
 */
export function rejoin(draft: string, asked: string, candidate: string): string | undefined {
  if (candidate.startsWith(draft)) return candidate.length > draft.length ? candidate : undefined;
  if (!draft.startsWith(asked)) return undefined;
  const words = draft.slice(asked.length).match(/\S+\s*/g) ?? [];
  const rest = ` ${candidate.slice(asked.length)}`;
  for (let count = Math.min(words.length, MAX_WORDS); count >= 2; count--) {
    const shared = ` ${words.slice(-count).join("")}`;
    const at = shared.length > MIN_SHARED ? rest.indexOf(shared) : -1;
    if (at >= 0 && at + shared.length < rest.length) return draft + rest.slice(at + shared.length);
  }
  return undefined;
}

/** A candidate as evidence for local completion. It keeps one word of the draft, which must not come back whole. */
export function addedPart(asked: string, candidate: string): string {
  return candidate.slice(Math.max(0, asked.search(/\S*\s*$/)));
}

export function countWords(draft: string): number {
  return [...WORDS.segment(draft)].filter(({ isWordLike }) => isWordLike).length;
}
