import type { CandidateKind } from "../../machines/suggestion-types.ts";
import { redact } from "../safety/secrets.ts";
import { head, oneLine, plainText } from "../safety/text.ts";
import { commandName } from "./commands.ts";
import { CORRECTION_LABEL, REQUEST_MARK } from "./instructions.ts";

/** Far above three short lines with some reasoning before them. */
export const MAX_REPLY_CHARS = 40_000;
const MAX_LINE_CHARS = 2000;
const MAX_CANDIDATES = 3;

/** Thinking counts as output. Some models think when told not to, and a transcript request cannot turn it down. */
export function replyTokens(model: { reasoning: boolean }): number {
  return model.reasoning ? 4096 : 256;
}

export interface Line {
  text: string;
  kind: CandidateKind;
  p?: number;
}

export interface ReplyRules {
  maxChars: number;
  noSuggestionToken: string;
  /** The slash commands that may be suggested. */
  commands: readonly string[];
  /** The model ran out of tokens, so its last line may stop in the middle. */
  truncated?: boolean;
}

const NUMBER = String.raw`(?:(?:p|prob|probability|confidence) ?[=:] ?)?(0?[.,]\d+|1[.,]0+|\d{1,3}(?:\.\d+)? ?%)`;
const LEADING_NUMBER = new RegExp(
  String.raw`^[[(<*]{0,2}${NUMBER}(?:[\])>*]{1,2} ?[|:–—-]? ?| ?[|:–—] ?| - | |$)(.*)$`,
  "i",
);
const TRAILING_NUMBER = new RegExp(String.raw`^(.*?) ?(?:[[(]${NUMBER}[\])]|(?:\|| [–—-] ) ?${NUMBER})$`, "i");
const LIST_MARK = /^(?:[-*•>]|\d[.)]) /;
const CORRECTION = new RegExp(String.raw`^\W{0,2}${CORRECTION_LABEL}\W{0,2}:\W{0,2} ?`, "i");
const SPEAKER = /^(?:user|human|prompt|suggestion|prediction|next (?:prompt|message)) ?\d?: ?/i;
const QUOTED = /^(?:"([^"]*)"|'(.*)'|“([^“”]*)”|「([^「」]*)」|`([^`]*)`|\*\*([^*]*)\*\*)$/;
const THINKING = /<(think|thinking|thought|reasoning|analysis)>[\s\S]*?(?:<\/\1>|$)/gi;

const ABSTENTION =
  /^(?:(?:i have|there is|there s) )?no ?(?:good |clear |further )?(?:suggestions?|predictions?|guess)\b|^no likely (?:next )?(?:prompt|message)|^(?:not enough|insufficient) (?:context|information)(?: to (?:predict|suggest|guess).*)?$|^(?:none|nothing|null|nil|undefined|n a|empty|silence|abstain|unsure|unknown|no (?:response|output|prompt|next (?:prompt|message))|nothing to (?:suggest|predict|add)|(?:i )?(?:can ?t|cannot|unable to) (?:predict|suggest).*|(?:无|没有|暂无)建议|提案なし|keine? vorschl\p{L}+|sin sugerencias?|(?:pas de|aucune) suggestions?)$/u;
const NOTHING_TO_CORRECT =
  /^\W*(?:no|none|nothing|not)(?: (?:corrections?|needed|necessary|required|applicable|is|to correct))*(?:[.,;:)\]]|\s[-–—]|$)(?! ?(?:you|that|i)\b)/i;
const NOT_A_PROMPT = [
  /^[!！$<{[|]|^#(?!\d)|^\((?!\w\))|[:：]$|<\||\[redacted\]|^the message$/,
  // Reasoning about the user.
  /^(?:\w+, )?(?:so,? )?(?:the|this) (?:user|person)(?:'s (?:next|last|likely)| (?:(?:is|was) (?:likely|probably|asking|working|going|trying)|has (?:just|asked)|will|would|might|may|wants?|asked|said|seems|likely|probably|just))\b/i,
  /^(?:based on|given|looking at) the (?:conversation|context|agent|transcript)|^(?:reasoning|thinking|thought|analysis|explanation|rationale|probability|assistant|agent|system|ai) ?:/i,
  // The assistant's own voice.
  /^(?:(?:sure|ok|okay|great|done|perfect|now|alright|got it|understood)\W+)?(?:i(?:'ll| will| am going to|'m going to) (?!test it|try it|go with|take (?:the|option)|pick|choose|do (?:it|that) myself)|let me (?!see|try it|test it)|i(?:'ve| have) (?:now |successfully |also )?(?:added|updated|fixed|implemented|created|completed|made|finished|refactored)\b(?!.*\b(?:try again|retry|continue|go on)\b))/i,
  /^(?:certainly|of course|absolutely)[!,.](?! (?:go ahead|do it|please))|^here(?:'s| is| are) |^as an ai|^(?:great|good) question|^you(?:'re| are) (?:absolutely right|welcome)|^i(?:'m| am) (?:sorry, (?:but|i)|happy to|here to)|^i apologi[sz]e|^i can(?:not|'t)? (?:help|assist)/i,
  /\b(?:would you like|do you want) me to\b|^shall i\b|\bhow (?:can|may) i (?:help|assist)|\banything else (?:i can|you(?:'d| would) like)/i,
];

/** Turns untrusted model text into at most three one-line prompts, and perhaps a correction. */
export function parseReply(reply: string, rules: ReplyRules): { lines: Line[]; abstained: boolean } {
  const rows = rowsOf(reply);
  if (rules.truncated) rows.pop();
  const parsed = rows.map(parseRow);
  const isMarked = (line: Line): boolean => line.p !== undefined || line.kind === "correction";
  // Beside lines in the asked form, the others are chatter. Many plain lines are an essay.
  const meant =
    parsed.some(({ p }) => p !== undefined) || parsed.length > MAX_CANDIDATES + 1 ? parsed.filter(isMarked) : parsed;
  const corrections = meant.filter(({ kind, text }) => kind === "correction" && !NOTHING_TO_CORRECT.test(text));
  const predictions = meant.filter(({ kind }) => kind !== "correction");
  const abstained = [predictions[0] ?? parsed[0]].some((first) => !first || isAbstention(first.text, rules));
  const lines = [
    ...usable(corrections, rules).slice(0, 1),
    ...(abstained ? [] : usable(predictions, rules).slice(0, MAX_CANDIDATES)),
  ];
  return {
    lines: lines.filter((line, index) => lines.findIndex(({ text }) => text === line.text) === index),
    abstained,
  };
}

function rowsOf(reply: string): string[] {
  return plainText(reply.slice(0, MAX_REPLY_CHARS))
    .replace(THINKING, "")
    .replace(/^[\s\S]*<\/think(?:ing)?>/i, "")
    .replace(/```(?!text|txt|plain)[a-z]+\n[\s\S]*?(?:```|$)/gi, "")
    .replace(/```(?:[a-z]+\n)?|~~~/gi, "\n")
    .split("\n", 200)
    .map((row) => oneLine(row.slice(0, MAX_LINE_CHARS)))
    .filter((row) => row !== "");
}

function parseRow(row: string): Line {
  const bare = unquote(row.replace(LIST_MARK, ""));
  const unlabelled = bare.replace(CORRECTION, "");
  const [, leading, after] = LEADING_NUMBER.exec(unlabelled) ?? [];
  const [, before, bracketed, barred] = (leading === undefined && TRAILING_NUMBER.exec(unlabelled)) || [];
  const number = leading ?? bracketed ?? barred;
  const rest = after ?? before ?? unlabelled;
  const text = unquote(rest.replace(CORRECTION, "").replace(SPEAKER, ""));
  const kind =
    CORRECTION.test(bare) || CORRECTION.test(rest) ? "correction" : text.startsWith("/") ? "command" : "prediction";
  if (number === undefined) return { text, kind };
  return { text, kind, p: Math.min(1, Number.parseFloat(number.replace(",", ".")) / (number.endsWith("%") ? 100 : 1)) };
}

function unquote(text: string): string {
  const inner = QUOTED.exec(text.trim())
    ?.slice(1)
    .find((group) => group !== undefined);
  return inner === undefined ? text.trim() : unquote(inner);
}

function usable(lines: Line[], rules: ReplyRules): Line[] {
  // Checked again once cut, since cutting can turn one command's name into another's.
  return lines
    .filter(({ text }) => isPrompt(text, rules))
    .map((line) => ({ ...line, text: shorten(line.text, rules.maxChars) }))
    .filter(({ text }) => isPrompt(text, rules));
}

function isPrompt(text: string, rules: ReplyRules): boolean {
  if (!/^[^\p{M}\p{Cf}]/u.test(text) || !/[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(text)) return false;
  if (isAbstention(text, rules) || text.includes(REQUEST_MARK) || redact(text) !== text) return false;
  if (text.startsWith("/")) return rules.commands.includes(commandName(text) ?? "");
  const straight = text.replaceAll("’", "'");
  return !NOT_A_PROMPT.some((pattern) => pattern.test(straight));
}

function isAbstention(text: string, { noSuggestionToken }: ReplyRules): boolean {
  const words = (of: string): string =>
    of
      .normalize("NFKC")
      .toLowerCase()
      .replace(/[^\p{L}\p{N}]+/gu, " ")
      .trim();
  return (
    ABSTENTION.test(words(text)) ||
    (words(text) !== "" && words(text) === words(noSuggestionToken)) ||
    text === noSuggestionToken
  );
}

/** Cuts between words where that loses little, and always between graphemes. */
function shorten(text: string, max: number): string {
  if (text.length <= max) return text;
  const cut = head(text, max);
  const space = text.lastIndexOf(" ", cut.length);
  return (space > max * 0.6 ? text.slice(0, space) : cut).trimEnd();
}
