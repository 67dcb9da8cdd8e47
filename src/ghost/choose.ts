import { finishCandidate, localSource } from "./sources.ts";

export { nextWord } from "./sources.ts";

export function ghostFor(
  draft: string,
  candidates: string[],
  selected: number,
  complete: (draft: string) => string | undefined,
): { text: string; candidate: number | undefined } | undefined {
  const finished = finishCandidate(draft, candidates, selected);
  const text = (finished ?? localSource("local", complete).after(draft))?.text;
  return text ? { text, candidate: finished?.index } : undefined;
}
