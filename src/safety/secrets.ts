import { clip, clipStart, oneLine, plainText } from "./text.ts";

export const MASK = "[redacted]";
/** How far past a cut a secret and its label are looked for. */
const MARGIN = 4000;
const KEYS = [
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?(?:-----END [A-Z ]{1,50}-----|$)/g,
  /\b(?:sk|pk|rk)[-_](?=[\w-]{0,200}[\dA-Z])[\w-]{16,}/g,
  /\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|npm_(?![a-z]+_)|hf_(?![a-z]+_)|pypi-Ag|AIza|ya29\.)[\w-]{16,}/g,
  /\b(?:AKIA|ASIA)[A-Z\d]{16}\b/g,
  /\beyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]+)?/g,
];
const SECRET_NAME =
  "(?:password|passwd|passphrase|secret(?:[_-]?key[_-]?base)?|token|(?:api|access|private|secret)[_-]?key|_pass|_pwd)";
/** `=`, `:`, `=>` or `:=`, perhaps after a type. */
const ASSIGNS = String.raw`["']?[ \t]{0,40}(?:: ?str(?:ing)? ?=|=>|:=|[:=])[ \t]{0,40}`;
const VALUE = String.raw`[^\s"',;]{6,}`;
/** Not a word of prose, nor the name of a type. */
const HAS_DIGIT_AND_LETTER = String.raw`(?=\S{0,60}\d)(?=\S{0,60}[a-z])`;
/** The first group is the label, which stays. */
const LABELLED = [
  /(\b(?:Bearer|Basic) )(?=[\w.~+/=-]{0,200}[\d=])[\w.~+/=-]{12,}/gi,
  /(:\/\/[^\s:/@]{0,100}:)[^\s/@]{1,200}(?=@)/g,
  new RegExp(`(${SECRET_NAME}${ASSIGNS}["'])${VALUE}`, "gi"),
  new RegExp(String.raw`(${SECRET_NAME}${ASSIGNS})(?![a-z]+(?:\s|$|[,;)])|>)${VALUE}`, "gi"),
  new RegExp(`(${SECRET_NAME}=)${VALUE}`, "gi"),
  new RegExp(String.raw`([A-Z]_(?:KEY=["']?|(?:PASSWORD|PASS|SECRET|TOKEN): (?!string\b)))${VALUE}`, "g"),
  new RegExp(
    String.raw`(--(?:[a-z]{1,20}-)?${SECRET_NAME} +["']?)(?!(?:option|argument|parameter)\b|[-$<])${VALUE}`,
    "gi",
  ),
  new RegExp(
    String.raw`((?:${SECRET_NAME}(?: is)?|key is) ["'\x60]?)${HAS_DIGIT_AND_LETTER}(?!\S{0,60}\.[a-z]{1,4}\b)[^\s"'\x60]{7,}`,
    "gi",
  ),
  new RegExp(String.raw`(<${SECRET_NAME}>)[^\s<]{6,}`, "gi"),
  /(\bcurl\b.{0,200}?\s(?:-u|--user) ?["']?[^\s:]{1,100}:)[^\s"']+/g,
  /(\b(?:mysql|mariadb)\w*\b.{0,200}?\s-p)\S+/g,
];
const LONG_RUN = /[A-Za-z\d+_=-]{24,}/g;

/** What the conversation says about a text. */
export interface SecretContext {
  /** For a prompt: the agent's previous message. If that asks for a secret, the answer is one. */
  asked?: string;
  /** Secrets found earlier in the conversation, which the agent may repeat with no label. */
  known?: readonly string[];
}

/** Replaces secrets with `MASK`. Linear in the text's length. */
export function redact(text: string, { asked = "", known = [] }: SecretContext = {}): string {
  const withoutKnown = [...known, ...answersIn(text, asked)].reduce((rest, each) => rest.replaceAll(each, MASK), text);
  const withoutKeys = KEYS.reduce((rest, pattern) => rest.replace(pattern, MASK), withoutKnown);
  const withoutValues = LABELLED.reduce((rest, pattern) => rest.replace(pattern, `$1${MASK}`), withoutKeys);
  return withoutValues.replace(LONG_RUN, (run) => (looksRandom(run) ? MASK : run));
}

/** The secrets in a prompt, to pass as `known` for the rest of its conversation. Keep them in memory only. */
export function secretsIn(text: string, asked = ""): string[] {
  const masked = redact(text, { asked });
  return text.split(/\s+/).filter((word) => !masked.includes(word));
}

/** Text fit to store or to show: one line, redacted, at most `max` long. Cheap on a huge input. */
export function excerpt(text: string, max: number, context?: SecretContext): string {
  return clip(oneLine(redactedStart(text, max * 2, context)), max);
}

/** The start of a text, redacted before it is cut, so that no half of a secret survives. Lines are kept. */
export function redactedStart(text: string, max: number, context?: SecretContext): string {
  return clip(redact(plainText(text.slice(0, max + MARGIN)), context), max);
}

/** Like `redactedStart`, for the end of a text. */
export function redactedEnd(text: string, max: number, context?: SecretContext): string {
  return clipStart(redact(plainText(text.slice(-max - MARGIN)), context), max);
}

function answersIn(text: string, asked: string): string[] {
  return /password|token|secret/i.test(asked.slice(-300)) && /^\S{6,}$/.test(text.trim()) ? [text.trim()] : [];
}

/** Names are made of words; a key keeps switching between letters and digits. */
function looksRandom(run: string): boolean {
  return run
    .split(/[-_]/)
    .some((part) => part.length >= 16 && (part.match(/[A-Za-z]\d|\d[A-Za-z]/g)?.length ?? 0) >= 3);
}
