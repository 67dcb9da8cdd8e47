import { UNSPACED } from "../history/tokens.ts";
import type { Proposal } from "../proposal.ts";
import { questionsOf, sentencesOf, withoutCode } from "../safety/lists.ts";
import { clip, oneLine } from "../safety/text.ts";
import { searchable } from "../store/searchable.ts";

const MAX_REPLY_CHARS = 16_000;
const MAX_PASSAGE_CHARS = 200;
/** A heading's or a bullet's sign, emphasis, and a table's outer bars. */
const MARKUP = /^(?:[#>|\s]|[-*+•] )+|\*\*|\s*\|$/g;
const ITEM = /^\s*(?:[-*+•]|[#* ]*\w{1,2}[.)]\**) /;
const LABEL = /^\w{1,2}[.)] /;

/** What a user may point at in a reply: its questions, then its items, then its other sentences. */
export function passagesOf(reply: string): string[] {
  const prose = withoutCode(reply.slice(-MAX_REPLY_CHARS));
  const items = prose.split("\n").flatMap((line) => (ITEM.test(line) ? (sentencesOf(line.trim())[0] ?? []) : []));
  const passages = [...questionsOf(prose), ...items, ...sentencesOf(prose)]
    .map((passage) => clip(oneLine(passage.replace(MARKUP, "")), MAX_PASSAGE_CHARS))
    .filter((passage) => /\p{L}.*\p{L}/u.test(passage));
  return [...new Set(passages)];
}

/** For a draft whose last line starts with `>`: all that stands before the quote, and what has been typed of it. */
export function quoteIn(draft: string): { start: string; typed: string } | undefined {
  const at = draft.lastIndexOf("\n") + 1;
  return draft[at] === ">" ? { start: `${draft.slice(0, at)}> `, typed: draft.slice(at + 1).trimStart() } : undefined;
}

/** The passages in which each typed word begins a word, to take the place of what was typed. */
export function quotesMatching(draft: string, passages: string[]): Proposal[] {
  const { start = "", typed = "" } = quoteIn(draft) ?? {};
  const spaced = (text: string): string => ` ${searchable(text).replace(/[^\p{L}\p{N}\p{M}]+/gu, " ")}`;
  const words = spaced(typed).split(" ").filter(Boolean);
  return passages
    .filter((passage) => words.every((word) => spaced(passage).includes(UNSPACED.test(word) ? word : ` ${word}`)))
    .map((passage) => quote(start + passage));
}

/** The rest of each passage that the typed words begin, with or without its number. */
export function quotesContinuing(draft: string, passages: string[]): Proposal[] {
  const typed = quoteIn(draft)?.typed.toLowerCase();
  if (!typed) return [];
  return passages
    .flatMap((passage) => [passage, passage.replace(LABEL, "")])
    .filter((passage) => passage.slice(0, typed.length).toLowerCase() === typed)
    .map((passage) => quote(draft + passage.slice(typed.length)));
}

function quote(prompt: string): Proposal {
  return { prompt, source: "free", author: "agent" };
}
