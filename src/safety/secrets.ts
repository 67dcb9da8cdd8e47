import { createHash } from "node:crypto";
import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { isOrdinary } from "./ordinary-words.ts";
import { answeredSecrets, labelledSecrets } from "./secret-labels.ts";
import { matches } from "./secret-values.ts";
import { clip, clipStart, oneLine, plainText } from "./text.ts";

export const MASK = "[redacted]";
/** How far past a cut a secret and its label are looked for. */
const MARGIN = 4000;
/** A shorter secret would be found inside other words. */
const MIN_REPEATED_CHARS = 6;
/** Each is another pass over the text. */
const MAX_REPEATED = 50;
const MAX_CACHED_TEXTS = 200;
const MAX_CACHED_CHARS = 8000;

/** Letters and digits in one short word that is no hash. */
const PASSWORD_LIKE = /^(?=.*\d)(?=.*[g-zG-Z])\S{6,24}$/;
const BARE_WORD = /[^\s"'`,.:;()[\]/]+/g;

type Span = [start: number, end: number];

/** The part of a secretlint rule that we call. Its own runner is asynchronous, and the rules are not. */
interface Rule {
  meta: { id: string; type: string };
  create(
    context: { createTranslator(): () => string; report(found: { range: Span }): void },
    options: object,
  ): { file(source: { content: string }): void };
}

/** These read files from disk, let a comment hide a secret, or know fewer forms than our own rules for the same thing. */
const UNUSED_RULES = /-(?:aws|gcp|basicauth|privatekey|database-connection-string|filter-comments)$/;
const SCANNERS = (rules as unknown as Rule[]).filter(
  ({ meta }) => meta.type === "scanner" && !UNUSED_RULES.test(meta.id),
);
/** secretlint sees one long word at a time, which keeps it linear and spares most texts. */
const LONG_WORD = /(?<![\w.:/+=-])[\w.:/+=-]{24,2000}/g;

/** Formats that secretlint lacks, and the commonest again at any length, since a pasted key is often cut short. */
const FORMATS = [
  /-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?=(?:\s|\\[rn]|["'+]){0,40}(?:[A-Za-z\d+/]{4}|$))[\s\S]*?(?:-----END [A-Z\d ]{1,50}-----|$)/g,
  /\b(?:[sr]k[-_]|gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|xox[abeprs]-|xai-|pplx-|whsec_|do[opr]_v1_|sbp_|sq0[a-z]{3}-|xkeysib-|PMAK-|NRAK-|dp\.(?:st|pt|ct)\.|pul-|rubygems_|sntry[su]_|GOCSPX-|npm_|hf_|key-|secret_)(?=[\w-]{0,40}?(?:[a-z][A-Z]|[A-Za-z]\d+[A-Za-z]|\d{6}))(?=[\w-]{0,40}?[A-Za-z\d]{14})[\w-]{16,}/g,
  /\b(?:pypi-Ag|AIza|ya29\.|AGE-SECRET-KEY-1|hv[sbr]\.(?=\w{20})|SG\.[\w-]{16,40}\.)[\w-]{16,}/g,
  /\b(?:(?:AKIA|ASIA)[A-Z\d]{16}|SK[a-f\d]{32}|dapi[a-f\d]{32}|[a-f\d]{32}-us\d{1,2}|(?:bot)?\d{8,10}:AA[\w-]{30,40}|[a-z]{3,12}_(?:live|test)_[a-f\d]{32,64})\b/g,
  /\b(?:pat[A-Za-z\d]{14}\.[a-f\d]{64}|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40})\b/g,
  /\bATATT3[\w=-]{20,}/g,
  /(?<![\w-])eyJ[\w-]{8,2000}\.[\w-]{8,}(?:\.[\w-]+)?/g,
  /(?<=hooks\.slack\.com\/(?:services|workflows|triggers)\/|discord(?:app)?\.com\/api\/webhooks\/)[\w/-]{20,}/g,
];

/** Random-looking text that is public: it is matched first, and so passed over. */
const PUBLIC = [
  "-----BEGIN (?:CERTIFICATE|[A-Z ]{0,10}PUBLIC KEY)[A-Z ]{0,10}-----[^-]*",
  String.raw`\b(?:sha\d{1,3}[-:=]|h1:|base64,|(?:ssh-|ecdsa-sha2-)\w{1,20} |nonce-|iVBORw0KGgo|R0lGOD|JVBERi0|Qm(?=\w{44}\b)|pk_(?:live|test)_)[\w+/=-]+`,
  String.raw`\$(?:2[aby]|argon2\w{1,2}|apr1|[156y])\$\S+`,
  String.raw`\b(?:req|msg|toolu|call|resp|run|asst|thread|chatcmpl|file|org|user|cus|pi|ch|cs|sub|evt|price|prod|acct|in|pm|txn|dpl|prj)[-_][\w-]+`,
  String.raw`(?:(?:\b|_)(?:[a-z]{0,3}uid|id|sid|cid|tx|hash|digest|checksum|etag|nonce|cursor|fingerprint|address|public[ _]?key))["']?(?: is| ?[:=])? ?["']?[\w+/=:-]+`,
  String.raw`\bhttps?://(?![^\s?]{0,200}hook)[^\s?#"']+`,
];
const LONG_RUN = new RegExp(String.raw`${PUBLIC.join("|")}|(?<![\w+/-])(?<run>[\w+/-]{24,}={0,2})`, "gi");
const CARD = /(?<![\w.-])[2-6]\d{3}(?:\d{9,15}|([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?)(?!\w|[.-]\d)/g;
const CARD_ISSUER = /^(?:4\d{15}|(?:5[1-5]|2[2-7]|35|6[02-7])\d{14}|3[47]\d{13}|3[068]\d{12})$/;

/** What the conversation says about a text. */
export interface SecretContext {
  /** For a prompt: the agent's previous message. If that asks for a secret, the answer is one. */
  asked?: string;
  /** Secrets found earlier in the conversation, which the agent may repeat with no label. */
  known?: readonly string[];
}

/** Replaces each secret with `MASK`, and keeps the number of lines. Linear in the text's length. */
export function redact(text: string, { asked = "", known = [] }: SecretContext = {}): string {
  const found = spansIn(text, asked);
  // `password: postgres` must not take every "postgres" with it.
  const repeatable = valuesOf(text, found).filter((value) => /[^A-Za-z]/.test(value));
  const repeats = [...known, ...repeatable.slice(0, MAX_REPEATED)].flatMap((value) => occurrences(text, value));
  let masked = "";
  let done = 0;
  for (const [start, end] of merged([...found, ...repeats, ...retriesOf(known, text)])) {
    masked += text.slice(done, start) + MASK + text.slice(start, end).replace(/[^\n]+/g, "");
    done = end;
  }
  return masked + text.slice(done);
}

/** The secrets in a prompt, to pass as `known` for the rest of its conversation. Keep them in memory only. */
export function secretsIn(text: string, asked = ""): string[] {
  return valuesOf(text, spansIn(text, asked));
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

/** Each request quotes the last one's prompts and replies again, so what was found in them is kept for a while. */
const recentSpans = new Map<string, readonly Span[]>();

function spansIn(text: string, asked: string): readonly Span[] {
  if (text.length + asked.length > MAX_CACHED_CHARS) return findSpans(text, asked);
  // A hash, since the text may be a secret, or a slice that keeps a huge string alive.
  const key = createHash("sha256").update(`${text.length}:${text}${asked}`).digest("base64");
  const spans = recentSpans.get(key) ?? findSpans(text, asked);
  recentSpans.delete(key);
  recentSpans.set(key, spans);
  const [oldest = ""] = recentSpans.keys();
  if (recentSpans.size > MAX_CACHED_TEXTS) recentSpans.delete(oldest);
  return spans;
}

/** A text that the detector fails on counts as one secret, so that nothing leaks and the work goes on. */
function findSpans(text: string, asked: string): Span[] {
  try {
    const values = [...labelledSecrets(text), ...answeredSecrets(text, asked)];
    const spans = values.map(({ start, text: { length } }): Span => [start, start + length]);
    return merged([...selfEvidentSecrets(text), ...spans]);
  } catch {
    return [[0, text.length]];
  }
}

function valuesOf(text: string, spans: readonly Span[]): string[] {
  return [...new Set(spans.map((span) => text.slice(...span)))].filter(({ length }) => length >= MIN_REPEATED_CHARS);
}

/** A short or everyday name must not take other words with it: "Tim" is not in "time", nor "Run" in "run". */
function occurrences(text: string, value: string): Span[] {
  const isEveryday = /^[A-Z][a-z]+$/.test(value) && isOrdinary(value.toLowerCase());
  const isShort = value.length < MIN_REPEATED_CHARS && /^[a-z]+$/i.test(value);
  const isWholeWord = ([start, end]: Span): boolean =>
    !/\p{Ll}/u.test(text.charAt(end)) && !/^\p{L}\p{Ll}/u.test(text.charAt(start - 1) + text.charAt(start));
  const pattern = new RegExp(value.slice(0, MAX_CACHED_CHARS).replace(/[^\w\s]/g, "\\$&"), isEveryday ? "g" : "gi");
  const spans = value ? [...text.matchAll(pattern)].map(spanOf) : [];
  return isEveryday || isShort ? spans.filter(isWholeWord) : spans;
}

/** A password that was mistyped or refused is typed again with no label, as a word of about its length. */
function retriesOf(known: readonly string[], text: string): Span[] {
  const lengths = known.filter((value) => PASSWORD_LIKE.test(value)).map(({ length }) => length);
  const isRetry = (word: string): boolean =>
    PASSWORD_LIKE.test(word) && lengths.some((length) => Math.abs(length - word.length) <= 2);
  return lengths.length === 0 ? [] : [...text.matchAll(BARE_WORD)].filter(([word]) => isRetry(word)).map(spanOf);
}

/** In order, with overlapping spans joined. */
function merged(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const [start, end] of spans.sort((a, b) => a[0] - b[0])) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

/** Secrets that show by their own form, with no label: providers' tokens, private keys, random strings, cards. */
function* selfEvidentSecrets(text: string): Generator<Span> {
  for (const match of matches(text, LONG_WORD)) yield* providerTokens(match);
  for (const format of FORMATS) for (const match of matches(text, format)) yield spanOf(match);
  for (const match of matches(text, LONG_RUN)) if (looksRandom(match.groups?.run ?? "")) yield spanOf(match);
  for (const match of matches(text, CARD)) if (isCardNumber(match[0].replace(/\D/g, ""))) yield spanOf(match);
}

function spanOf({ index, 0: found }: RegExpExecArray): Span {
  return [index, index + found.length];
}

function providerTokens({ index, 0: content }: RegExpExecArray): Span[] {
  // Most long words are paths and names, with no digit or run of capitals. A run of x's is a placeholder.
  if (!/\d|[A-Z]{2}/.test(content) || /x{8}/i.test(content)) return [];
  const spans: Span[] = [];
  const context = {
    createTranslator: () => () => "",
    report: ({ range: [start, end] }: { range: Span }) => spans.push([index + start, index + end]),
  };
  for (const rule of SCANNERS) rule.create(context, {}).file({ content });
  return spans;
}

/** A name is made of words, and a hash or an id keeps to one case. A key keeps switching. */
function looksRandom(run: string): boolean {
  const share = (pattern: RegExp): number => (run.match(pattern)?.join("").length ?? 0) / run.length;
  if (!/[A-Za-z\d]{12}/.test(run) || /^(?:0x)?[a-f\d-]+$/i.test(run)) return false;
  if (share(/[A-Z]/g) < 0.15 || share(/[a-z]/g) < 0.15 || share(/[a-z][A-Z\d]/g) < 0.15) return false;
  const words = (run.match(/[A-Z]?[a-z]{2,}|(?<=_)[A-Z]{3,}/g) ?? []).filter(
    (word) => word.length > 2 && /[aeiouy]/i.test(word) && (word.length > 6 || !/[^aeiouy]{4}|q[^ul]/i.test(word)),
  );
  return words.join("").length < run.length * 0.45 && !isEncodedProse(run);
}

function isEncodedProse(run: string): boolean {
  const decoded = Buffer.from(run.slice(0, 2000), "base64").toString();
  return /^[ -~\n]+$/.test(decoded) && /[ {]/.test(decoded) && !/pass|secret|key|token|auth/i.test(decoded);
}

function isCardNumber(digits: string): boolean {
  const luhn = [...digits].reverse().reduce((sum, digit, place) => {
    const weighted = Number(digit) * (1 + (place % 2));
    return sum + (weighted > 9 ? weighted - 9 : weighted);
  }, 0);
  return CARD_ISSUER.test(digits) && luhn % 10 === 0;
}
