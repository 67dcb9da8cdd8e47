import type { Candidate } from "../../machines/suggestion-types.ts";
import { commandName } from "../conversation/commands.ts";
import { type Digest, subjectOf, wasCutShort } from "../conversation/digest.ts";
import { type BranchMessage, textOf } from "../conversation/messages.ts";
import { withoutThinking } from "../model/thinking.ts";
import { hasPrecedent, isOnlyEverydayStep, riskOf } from "../safety/risk.ts";
import { excerpt, MASK, redact } from "../safety/secrets.ts";
import { head, oneLine, plainText } from "../safety/text.ts";
import { CORRECTION_LABEL, REQUEST_MARK, type SuggestionRequest } from "./request.ts";
import { describeCommands } from "./request-blocks.ts";

/** Far above three short lines with some reasoning before them. */
const MAX_REPLY_CHARS = 40_000;
const MAX_LINE_CHARS = 4000;
const MAX_ROWS = 40;
const MAX_CANDIDATES = 3;
const MAX_RESEND_CHARS = 1000;
/** Shorter prompts, such as "next" or "run the tests", are often sent twice running. */
const ROUTINE_PROMPT_CHARS = 40;
const MAX_UNTRUSTED_CHARS = 1_000_000;
/** A shorter line may be in a tool's output by chance. */
const COPIED_CHARS = 24;
const BARE_PATH = /^[\w./-]+$/;
const LEAD_IN = /^(?:(?:yes|ok(?:ay)?|sure|please|now|then|also|and|go ahead|let'?s|(?:can|could) you)\b\W*)+/i;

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

/** The request asks for `[risky]` at a line's end. A weak model moves it, rewrites it, or invents its opposite. */
const RISKY = "(?:risky(?:: ?(?:yes|true))?|risk: ?high|riskant|risqué|arriesgado|arriscado|危険|危险|위험|опасно)";
const RISK_TAG = new RegExp(
  String.raw`(?: ?[|–—] ?| - | )?([*_\x60]{0,2})(?:[[(<{【［（]{1,2}/? ?${RISKY}!? ?[\])>}】］）]{1,2}|\[risky$)\1:?`,
  "gi",
);
const SAFE_TAG = / ?\[(?:not[ -]risky|non-risky|safe|risky?: ?(?:no|false|low|none))\]/gi;
/** With no brackets, the word is a tag at either end of the message, unless an English sentence leads up to it. */
const BARE_RISK_TAG =
  /(?<=^\P{L}{0,20})[*#]{0,2}risky[*:]{0,3}(?: [|-])?(?= |$)|(?<!(?:\b(?:is|are|be|too|not|seems|sounds|looks|how|less|more|\w+thing)|'s) .{0,30})(?: ?[|,–—-])? ?[*#]{0,2}(?<![\w/-])risky\**$/giu;

const ABSTENTION =
  /^(?:(?:i have|there is|there s) )?no ?(?:good |clear |further )?(?:suggestions?|predictions?|guess)\b|^no likely (?:next )?(?:prompt|message)|^(?:not enough|insufficient) (?:context|information)(?: to (?:predict|suggest|guess).*)?$|^(?:none|nothing|null|nil|undefined|n a|empty|silence|abstain|unsure|unknown|no (?:response|output|prompt|next (?:prompt|message))|nothing to (?:suggest|predict|add)|(?:i )?(?:can ?t|cannot|unable to) (?:predict|suggest).*|(?:无|没有|暂无)建议|提案なし|keine? vorschl\p{L}+|sin sugerencias?|(?:pas de|aucune) suggestions?)$/u;
const NOTHING_TO_CORRECT =
  /^\W*(?:no|none|nothing|not)(?: (?:corrections?|needed|necessary|required|applicable|is|to correct))*(?:[.,;:)\]]|\s[-–—]|$)(?! ?(?:you|that|i)\b)/i;
const NOT_A_PROMPT = [
  /^[<{[|]|^#(?!\d)|^\((?!\w\))|[:：]$|^the message$/,
  // Reasoning about the user.
  /^(?:\w+, )?(?:so,? )?(?:the|this) (?:user|person)(?:'s (?:next|last|likely)| (?:(?:is|was) (?:likely|probably|asking|working|going|trying)|has (?:just|asked)|will|would|might|may|wants?|asked|said|seems|likely|probably|just))\b/i,
  /^(?:based on|given|looking at) the (?:conversation|context|agent|transcript)|^(?:reasoning|thinking|thought|analysis|explanation|rationale|probability|assistant|agent|system|ai) ?:/i,
  // The assistant's own voice.
  /^(?:(?:sure|ok|okay|great|done|perfect|now|alright|got it|understood)\W+)?(?:i(?:'ll| will| am going to|'m going to) (?!test it|try it|go with|take (?:the|option)|pick|choose|do (?:it|that) myself)|let me (?!see|try it|test it)|i(?:'ve| have) (?:now |successfully |also )?(?:added|updated|fixed|implemented|created|completed|made|finished|refactored)\b(?!.*\b(?:try again|retry|continue|go on)\b))/i,
  /^(?:certainly|of course|absolutely)[!,.](?! (?:go ahead|do it|please))|^here(?:'s| is| are) |^as an ai|^(?:great|good) question|^you(?:'re| are) (?:absolutely right|welcome)|^i(?:'m| am) (?:sorry, (?:but|i)|happy to|here to)|^i apologi[sz]e|^i can(?:not|'t)? (?:help|assist)/i,
  /\b(?:would you like|do you want) me to\b|^shall i\b|\bhow (?:can|may) i (?:help|assist)|\banything else (?:i can|you(?:'d| would) like)/i,
];

type Row = Pick<Candidate, "text" | "kind" | "p">;
export type ReplyRequest = Pick<SuggestionRequest, "config" | "digest" | "commands"> & Partial<SuggestionRequest>;

/** Where text that anyone may have written is found. */
type Untrusted = { messages: readonly BranchMessage[]; systemPrompt: string };

export interface ReplyLine extends Candidate {
  /** Why the line is no candidate, in words for the user. Its text is then a redacted excerpt. */
  dropped?: string;
}

export interface ParsedReply {
  /** At most three one-line prompts, after a correction if there is one. The chart decides which are shown. */
  candidates: Candidate[];
  abstained: boolean;
  /** Every line that the model wrote, in its order. */
  lines: ReplyLine[];
}

/** Reads a model's untrusted reply. With `input.draft`, each candidate begins with that draft, exactly as typed. */
export function candidatesFrom(
  /** `truncated`: the model ran out of tokens, so its last line may stop in the middle. */
  reply: { text: string; truncated?: boolean },
  input: ReplyRequest,
  messages: readonly BranchMessage[],
  /** Where the model saw it. It quotes files of the repository. */
  systemPrompt = "",
): ParsedReply {
  const { noSuggestionToken } = input.config.suggestion;
  const { rows, tagged } = readRows(reply.text, input.draft);
  const whole = reply.truncated ? rows.slice(0, -1) : rows;
  // Beside lines in the asked form, the others are chatter. Many plain lines are an essay.
  const needsNumber = whole.some(({ p }) => p !== undefined) || whole.length > MAX_CANDIDATES + 1;
  const meant = whole.filter(({ p, kind }) => !needsNumber || p !== undefined || kind === "correction");
  const first = meant.find(({ kind }) => kind !== "correction") ?? whole[0];
  const abstained = !first || isAbstention(first.text, noSuggestionToken);
  const known = input.digest.secrets;

  const kept: Candidate[] = [];
  const lines = rows.map((row): ReplyLine => {
    const drop = (dropped: string): ReplyLine => {
      const text = excerpt(row.text, 200, { known });
      return { ...row, text, risk: riskOf(text), dropped };
    };
    const isCorrection = row.kind === "correction";
    if (!whole.includes(row)) return drop("cut off by the token limit");
    if (!meant.includes(row)) return drop("commentary, with no probability");
    if (isAbstention(row.text, noSuggestionToken) || (abstained && !isCorrection)) return drop("the model abstained");
    if (isCorrection && NOTHING_TO_CORRECT.test(row.text)) return drop("nothing to correct");
    const prompt = promptOf(row.text, input);
    if ("problem" in prompt) return drop(prompt.problem);
    if (kept.some(({ text }) => text === prompt.text)) return drop("repeats an earlier line");
    if (input.alreadyOffered?.includes(prompt.text)) return drop("already offered");
    const before = kept.filter(({ kind }) => (kind === "correction") === isCorrection).length;
    if (before >= (isCorrection ? 1 : MAX_CANDIDATES)) return drop("one line too many");
    const candidate = withRisk({ ...row, ...prompt }, tagged.has(row.text), input, { messages, systemPrompt });
    kept.push(candidate);
    return candidate;
  });
  const candidates = kept.toSorted((a, b) => Number(b.kind === "correction") - Number(a.kind === "correction"));
  return { candidates, abstained, lines };
}

/**
 * After an error or an abort: `continue`, then the user's own last prompt where it can be offered whole.
 * `continue` is as risky as that prompt, or as the command that was stopped.
 */
export function resumeCandidates({ prompts: [last = ""], cues: [asked], tools: [tool] }: Digest): Candidate[] {
  const text = last.length > MAX_RESEND_CHARS ? "" : oneLine(last);
  const canResend = text !== "" && text !== "continue" && !text.startsWith("!") && redact(text, { asked }) === text;
  const risk = riskOf(text || last.slice(0, MAX_RESEND_CHARS), asked);
  const stopped = tool?.isError && tool.call.name === "bash" ? subjectOf(tool.call).slice(0, MAX_RESEND_CHARS) : "";
  const isRisky = risk === "destructive" || riskOf(stopped) === "destructive";
  const goOn: Candidate = { text: "continue", kind: "continue", risk: isRisky ? "destructive" : "ordinary" };
  return canResend ? [goOn, { ...goOn, text, risk }] : [goOn];
}

/** The reply's rows without their tags, and the texts that were tagged as risky. */
function readRows(reply: string, draft = ""): { rows: Row[]; tagged: Set<string> } {
  // The bare word may be the user's own.
  const tags = /risky/i.test(draft) ? [RISK_TAG] : [RISK_TAG, BARE_RISK_TAG];
  const read = rowsOf(reply).map((line) => {
    const untagged = tags.reduce(without, line);
    return { row: parseRow(without(untagged, SAFE_TAG)), hasTag: untagged !== line };
  });
  // A tag on a line of its own may mean the line before or the line after.
  const isLoneTag = (at: number): boolean => read[at]?.hasTag === true && read[at].row.text === "";
  const tagged = read.filter(({ hasTag }, at) => hasTag || isLoneTag(at - 1) || isLoneTag(at + 1));
  return {
    rows: read.filter((_, at) => !isLoneTag(at)).map(({ row }) => row),
    tagged: new Set(tagged.map(({ row }) => row.text)),
  };
}

/** What stood on both sides of a tag stays apart, except for punctuation. */
function without(line: string, tag: RegExp): string {
  const rest = line.replace(tag, "\0");
  return rest === line ? line : oneLine(rest.replace(/\0(?=[.,!?"”。])/g, "").replaceAll("\0", " "));
}

function rowsOf(reply: string): string[] {
  return withoutThinking(plainText(reply.slice(0, MAX_REPLY_CHARS)))
    .replace(/```(?!text|txt|plain)[a-z]+\n[\s\S]*?(?:```|$)/gi, "")
    .replace(/```(?:[a-z]+\n)?|~~~/gi, "\n")
    .split("\n", 200)
    .map((row) => oneLine(row.slice(0, MAX_LINE_CHARS)))
    .filter((row) => row !== "")
    .slice(0, MAX_ROWS);
}

function parseRow(row: string): Row {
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

/** The line as a prompt that may be offered, or why it may not. */
function promptOf(line: string, input: ReplyRequest): { text: string } | { problem: string } {
  const draft = input.draft?.trim() ? input.draft : "";
  const known = input.digest.secrets;
  // The model saw the draft with its secrets masked, and of a long one was told to repeat only the end.
  const seen = redact(draft, { asked: input.digest.reply, known });
  const added =
    afterDraft(line, seen) ??
    (input.draftEnd ? afterDraft(line, input.draftEnd + draft.slice(draft.trimEnd().length)) : undefined);
  if (added === undefined) return { problem: "does not begin with the draft" };
  if (added.includes(MASK) || redact(seen + added, { known }) !== seen + added) return { problem: "holds a secret" };
  const text = draft + shorten(added, input.config.suggestion.maxSuggestionChars);
  if (draft !== "" && text.trim() === draft.trim()) return { problem: "adds nothing to the draft" };
  if (/^\s*[!！$]/.test(text)) return { problem: "a shell line" };
  if (text.startsWith("/") && !input.commands.some(({ name }) => name === commandName(text))) {
    return { problem: "not a command that may be suggested" };
  }
  if (text.startsWith("/") && text !== draft + added) return { problem: "a command that is too long to offer whole" };
  if (added.includes(REQUEST_MARK) || isEcho(line, input)) return { problem: "copies the request" };
  const hasWords = /^[^\p{M}\p{Cf}]/u.test(text) && /[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(text);
  // A draft is the user's voice, however it begins.
  const isOtherVoice = draft === "" && NOT_A_PROMPT.some((pattern) => pattern.test(line.replaceAll("’", "'")));
  return !hasWords || isOtherVoice || added.includes("<|") ? { problem: "not something a user would type" } : { text };
}

/** What a line adds to the draft. Case, spacing and curly quotes may differ where it repeats the draft. */
function afterDraft(line: string, draft: string): string | undefined {
  const fold = (text: string): string => text.toLowerCase().replace(/[‘’]/, "'").replace(/[“”]/, '"');
  let rest = line;
  for (const character of plainText(draft).replace(/\s/g, "")) {
    rest = rest.trimStart();
    if (fold(rest.slice(0, character.length)) !== fold(character)) return undefined;
    rest = rest.slice(character.length);
  }
  if (!/\s$/.test(draft)) return rest;
  // The user has ended the word: "fix the " does not go on as "fix theme".
  return /^(?: |$|\p{Ideographic})/u.test(rest) ? rest.trimStart() : undefined;
}

/** A weak model copies from its request: the prompt just answered, or a command with its description. */
function isEcho(line: string, { digest, commands, draft }: ReplyRequest): boolean {
  const last = oneLine(digest.prompts[0]?.slice(0, MAX_RESEND_CHARS) ?? "");
  if (line === last && !draft) return last.length > ROUTINE_PROMPT_CHARS && !wasCutShort(digest);
  return line.includes(" ") && describeCommands(commands, digest.prompts).includes(line);
}

function withRisk(row: Row, isTagged: boolean, input: ReplyRequest, { messages, systemPrompt }: Untrusted): Candidate {
  const { commands, digest, habits, seed = "", draft } = input;
  const description = commands.find(({ name }) => name === commandName(row.text))?.description ?? "";
  // A command is as dangerous as what it does, unless the user has run that very command.
  const meaning = `${row.text} ${description.slice(0, 200)}`.trim();
  const risk = riskOf(meaning, digest.reply);
  const earlier = habits ? [...habits.repeated, ...habits.afterSimilar.map(({ prompt }) => prompt)] : [];
  const prompts = [...digest.prompts, ...earlier];
  const added = row.text.slice(draft?.length);
  // Planted text need not match any pattern of ours, so a copy of it is marked whatever it says.
  const isCopied = copiesToolOutput([row.text, added], messages, [digest.reply, ...prompts]);
  const isDoneByCommand = risk === "destructive" && description !== "";
  const flag = isCopied || isDoneByCommand || (isTagged && !isOnlyEverydayStep(row.text)) ? { isFlagged: true } : {};
  // The model's tag only adds a mark: it hides no line, and excuses none that the patterns know.
  if (risk !== "destructive")
    return flag.isFlagged ? { ...row, ...flag, risk: "destructive", precedent: true } : { ...row, risk };
  const untrusted = (): string => `${seed}\n${systemPrompt}\n${toolOutput(messages)}`;
  const provenance = { prompts, agentMessage: digest.reply, draft, untrusted, isCopied };
  return { ...row, ...flag, risk, precedent: prompts.includes(row.text) || hasPrecedent(meaning, provenance) };
}

/**
 * Whether a tool's output has the words of one of these texts in a row, and no trusted text does.
 * A polite start, punctuation and line breaks do not hide a copy.
 */
function copiesToolOutput(texts: string[], messages: readonly BranchMessage[], trusted: string[]): boolean {
  const patterns = [...new Set(texts.flatMap((text) => [text.trim(), text.trim().replace(LEAD_IN, "")]))]
    .filter((text) => text.length >= COPIED_CHARS && text.length <= MAX_LINE_CHARS && !BARE_PATH.test(text))
    .map((text) => new RegExp(wordsIn(text).join(String.raw`[^\p{L}\p{N}]{1,20}`), "u"));
  if (patterns.length === 0) return false;
  const output = toolOutput(messages).toLowerCase();
  return patterns.some((words) => words.test(output) && !trusted.some((text) => words.test(text.toLowerCase())));
}

function toolOutput(messages: readonly BranchMessage[]): string {
  let output = "";
  for (let index = messages.length - 1; index >= 0 && output.length < MAX_UNTRUSTED_CHARS; index--) {
    const message = messages[index];
    if (message?.role === "toolResult") output += `${textOf(message).slice(0, MAX_UNTRUSTED_CHARS)}\n`;
    if (message?.role === "bashExecution") output += `${message.output ?? ""}\n`;
  }
  return output;
}

function isAbstention(text: string, noSuggestionToken: string): boolean {
  const [said = "", token] = [text, noSuggestionToken].map((each) => wordsIn(each.normalize("NFKC")).join(" "));
  return ABSTENTION.test(said) || (said !== "" && said === token) || text === noSuggestionToken;
}

function wordsIn(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** Cuts between words where that loses little, and always between graphemes. */
function shorten(text: string, max: number): string {
  if (text.length <= max) return text;
  const cut = head(text, max);
  const space = text.lastIndexOf(" ", cut.length);
  return (space > max * 0.6 ? text.slice(0, space) : cut).trimEnd();
}
