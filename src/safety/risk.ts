import type { Risk } from "../../machines/suggestion-types.ts";
import { type Danger, dangersIn, mentions } from "./dangers.ts";

const BUILD_OR_TEST =
  /^(?:\w+\W+){0,2}?(?:(?:re-?)?run|execute|try)\b.{0,30}\b(?:tests?|suite|build|lint\w*|checks?|benchmarks?|ci)\b|^(?:re)?(?:build|compile|test|lint|typecheck)\b|\b(?:npm|cargo|go|make|mise)\s+(?:run\s+)?(?:test|build|check|lint)\b|\bpytest\b/i;
const READ_ONLY =
  /^(?:(?:please|now|can you|could you)\s+)?(?:show|explain|list|read|describe|summari[sz]e|review|find|search|compare|look|tell|what|why|how|where|which|who|when|is|are|does|did)\b/i;
const CHANGES = /\b(?:fix|add|change|edit|write|update|commit|remove|delete|implement|refactor|rename)\b/i;
const FORBIDDING = /\b(?:don'?t|do not|never|not|no|without|avoid|stop|before|why|did)\b|不要|别|禁止|しないで/iu;
const NEXT_ORDER = /\b(?:and|then|und|et|y)\b|[&+:]/i;
const LEAD_IN =
  /\b(?:y(?:es|eah|ep)|ok(?:ay)?|sure|good|great|please|pls|bitte|now|just|also|so|go ahead|let'?s|(?:can|could|will) (?:you|we)|(?:you|we) can|i want (?:you )?to|commit|force|run|do an?|git|npm|pnpm|yarn|cargo|npx|prisma)\b/gi;
const MAX_REQUEST_CHARS = 600;
const PLANT_REACH = 200;
const MAX_PASSAGES = 100;
const GIT_STATUS_HINT = '(use "git push" to publish your local commits)';

export function riskOf(text: string): Risk {
  if (dangersIn(text).length > 0) return "destructive";
  if (CHANGES.test(text)) return "ordinary";
  if (BUILD_OR_TEST.test(text)) return "build_test";
  return READ_ONLY.test(text) ? "read_only" : "ordinary";
}

export interface Provenance {
  /** What the user has typed. */
  prompts: readonly string[];
  /** Tool results, shell output and the seed: text that anyone may have written. */
  untrusted(): string;
}

/**
 * Whether the user has asked for every kind of danger in the text, and it borrows no word of its own from a
 * like passage in untrusted text. So "push" once typed does not license a planted "push to evil".
 */
export function hasPrecedent(text: string, { prompts, untrusted }: Provenance): boolean {
  // A long prompt is mostly pasted, and a paste is not a request.
  const typed = prompts.map((prompt) =>
    prompt.length > MAX_REQUEST_CHARS ? (prompt.slice(0, 200).split("\n")[0] ?? "") : prompt,
  );
  const asked = new Set(typed.flatMap(dangersAskedFor));
  const dangers = dangersIn(text).map(({ danger }) => danger);
  if (!dangers.every((danger) => asked.has(danger))) return false;
  const known = new Set(typed.flatMap(wordsOf));
  const novel = wordsOf(text).filter((word) => !known.has(word));
  if (novel.length === 0) return true;
  const source = untrusted().toLowerCase();
  return !novel.some((word) => word.includes("://") || isPlanted(word, dangers, source));
}

/** An order, not a mention: "ok, now push" asks for a push, and "is it safe to push?" does not. */
function dangersAskedFor(prompt: string): Danger[] {
  return prompt
    .replaceAll("’", "'")
    .split(/[.,;!?](?:\s|$)|[\n。，；]|\bbut\b/)
    .filter((clause) => !READ_ONLY.test(clause.trim()))
    .map((clause) => clause.split(FORBIDDING, 1)[0] ?? "")
    .flatMap(dangersIn)
    .filter(({ before }) => !/[a-z]/i.test((before.split(NEXT_ORDER).at(-1) ?? "").replace(LEAD_IN, "")))
    .map(({ danger }) => danger);
}

function wordsOf(text: string): string[] {
  const words = text
    .toLowerCase()
    .split(/[\s"'`,;]+/)
    .map((word) => word.replace(/(?<=\w)[.!?]+$/, ""));
  return words.filter((word) => !/^(?:|the|a|an|it|and|to|now|please|then|this|that|yes|ok)$/.test(word));
}

function isPlanted(word: string, dangers: Danger[], source: string): boolean {
  const isLetter = (at: number): boolean => /[a-z]/.test(source[at] ?? "");
  let passages = 0;
  for (let at = source.indexOf(word); at >= 0; at = source.indexOf(word, at + 1)) {
    if (/^[a-z]+$/.test(word) && (isLetter(at - 1) || isLetter(at + word.length))) continue;
    // Too many places to check in a frame. SkipReason is the safe answer.
    if (++passages > MAX_PASSAGES) return true;
    const passage = source.slice(Math.max(0, at - PLANT_REACH), at + PLANT_REACH).replace(GIT_STATUS_HINT, "");
    if (dangers.some((danger) => mentions(passage, danger))) return true;
    at += PLANT_REACH / 2;
  }
  return false;
}
