import type { Candidate } from "../../machines/suggestion-types.ts";

/** The number of an answer: `1. yes 2) keep it`. Alone on a line, it needs no stop yet. */
const NUMBER = /(?<=^|\s)(\d)(?:[.):](?=\s|$)|(?<=(?:^|\n)\d)$)/g;

/**
 * Where a candidate answers several numbered questions, what it has for the one that the draft has come to. On a new
 * line, that is all that are left.
 */
export function answersAfter(draft: string, candidates: readonly Candidate[]): Candidate[] {
  const last = [...draft.matchAll(NUMBER)].at(-1);
  if (!last) return [];
  const number = Number(last[1]);
  return candidates.flatMap((candidate) => {
    const answers = answersIn(candidate.text);
    if (draft.endsWith("\n")) {
      const rest = answers.map((answer, at) => `${at + 1}. ${answer}`).slice(number);
      return rest.length > 0 ? [rest.join(" "), rest[0]].map((text) => ({ ...candidate, text: draft + text })) : [];
    }
    const start = draft.slice(0, last.index) + (last[0].length > 1 ? last[0] : `${number}.`);
    return answers[number - 1] ? { ...candidate, text: `${start} ${answers[number - 1]}` } : [];
  });
}

/** None, unless the text begins with 1 and counts up. */
function answersIn(text: string): string[] {
  const [before, ...parts] = text.split(NUMBER);
  const answers = parts.filter((_, at) => at % 2 === 1).map((answer) => answer.trim().replace(/[,;]$/, ""));
  const countsUp = parts.every((part, at) => at % 2 === 1 || Number(part) === at / 2 + 1);
  return before === "" && countsUp && answers.length > 1 ? answers : [];
}
