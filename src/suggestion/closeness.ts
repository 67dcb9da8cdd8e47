import { distance } from "fastest-levenshtein";
import { UNSPACED_SCRIPTS } from "../history/tokens.ts";

/** Enough to tell two prompts apart, and it keeps a huge paste cheap. */
const MAX_CHARS = 600;
/** These scripts share their punctuation, which is no part of a word. */
const UNSPACED_RUN = new RegExp(String.raw`(?:(?![\p{P}\p{S}])[${UNSPACED_SCRIPTS}])+`, "gu");
const FILLER = new Set(
  "a an the this that these those it its them to of for in on at with and then now please pls just can could would you we i me my our let lets s us is are be all so also again up thanks".split(
    " ",
  ),
);
/** Words and phrases that mean the same in a request to a coding agent. The first names the group. */
const SAME_MEANING = [
  "yes|go ahead|go for it|do it|do that|sounds good|looks good|lgtm|yep|yeah|yup|y|sure|ok|okay|approved",
  "continue|carry on|keep going|go on|proceed|resume",
  "not|don't|dont|never|no|nope",
  "run|execute|launch|rerun|re-run|start",
  "test|test suite|unit tests|specs|spec|suite",
  "fix|repair|resolve|correct|mend|address|solve",
  "bug|error|errors|failure|failures|problem|problems|issue|issues",
  "remove|get rid of|delete|drop",
  "add|create|write|implement|make",
  "show|display|print|list",
  "explain|describe|walk me through|clarify",
  "check|verify|confirm|make sure|validate|review",
  "change|update|modify|edit|adjust",
  "undo|roll back|revert|rollback",
  "docs|documentation|doc|readme",
  "pr|pull request|merge request",
  "folder|directory|dir",
  "build|compile",
].map((group) => ({ name: group.split("|")[0] as string, pattern: new RegExp(`\\b(?:${group})\\b`, "g") }));

export function normalise(text: string): string {
  return text.slice(0, MAX_CHARS).normalize("NFKC").toLowerCase().replaceAll("’", "'").replace(/\s+/g, " ").trim();
}

/** 1 − edit distance ÷ length: how little one would have to retype. */
export function editSimilarity(a: string, b: string): number {
  const [left, right] = [normalise(a), normalise(b)];
  return 1 - distance(left, right) / Math.max(left.length, right.length, 1);
}

/**
 * 0 to 1: the overlap (Dice) of two prompts' content words, after stemming and folding synonyms; of character
 * pairs in scripts without spaces. Halved when only one is negated. Blind to word order and to other synonyms.
 */
export function closeness(a: string, b: string): number {
  if (normalise(a) === normalise(b)) return 1;
  const [left, right] = [conceptsOf(a), conceptsOf(b)];
  const shared = [...left].filter((concept) => right.has(concept)).length;
  const overlap = (2 * shared) / Math.max(left.size + right.size, 1);
  return left.has("not") === right.has("not") ? overlap : overlap / 2;
}

export function conceptsOf(text: string): Set<string> {
  const folded = SAME_MEANING.reduce((rest, { name, pattern }) => rest.replace(pattern, name), normalise(text));
  const spaced = folded.replace(UNSPACED_RUN, (run) => ` ${pairsOf([...run]).join(" ")} `);
  const words = spaced.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return new Set(words.filter((word) => !FILLER.has(word)).map(stem));
}

function pairsOf(characters: string[]): string[] {
  return characters.length === 1 ? characters : characters.slice(1).map((next, index) => characters[index] + next);
}

function stem(word: string): string {
  return word.replace(/(?<=[a-z]{3})(?:ing|ed|es|s|e)$/, "").replace(/([a-z])\1$/, "$1");
}
