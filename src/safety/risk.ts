import type { Risk } from "../../machines/suggestion-types.ts";
import { type Danger, dangersIn, mentionsAny } from "./dangers.ts";
import { listsIn, sentencesOf } from "./lists.ts";
import { isOrdinaryEnglish } from "./ordinary-words.ts";
import { anyOf } from "./text.ts";

const BUILD_OR_TEST =
  /^(?:\w+\W+){0,2}?(?:(?:re-?)?run|execute|try)\b.{0,30}\b(?:tests?|suite|build|lint\w*|checks?|benchmarks?|ci)\b|^(?:re)?(?:build|compile|test|lint|typecheck)\b|\b(?:npm|cargo|go|make|mise)\s+(?:run\s+)?(?:test|build|check|lint)\b|\bpytest\b/i;
const READ_ONLY =
  /^(?:(?:please|now|can you|could you)\s+)?(?:show|explain|list|read|describe|summari[sz]e|review|find|search|compare|look|tell|what|why|how|where|which|who|when|is|are|does|did)\b/i;
const CHANGES = /\b(?:fix|add|change|edit|write|update|commit|remove|delete|implement|refactor|rename)\b/i;
const FORBIDDING = /\b(?:don'?t|do not|never|not|no|without|avoid|stop|before|why|did)\b|不要|别|禁止|しないで/iu;
const NEXT_ORDER = /\b(?:and|then|und|et|y)\b|[&+:]/i;
const LEAD_IN =
  /\b(?:y(?:es|eah|ep)|ok(?:ay)?|sure|good|great|please|pls|bitte|now|just|also|so|go ahead|let'?s|(?:can|could|will) (?:you|we)|(?:you|we) can|i want (?:you )?to|commit|force|run|do an?|git|npm|pnpm|yarn|cargo|npx|prisma)\b/gi;
/** The usual next steps after a commit, in their plain wordings. They need no precedent. */
const EVERYDAY_STEP = new RegExp(
  anyOf(
    /(?<=^|[,.;&] ?|\b(?:and|then|now|please|ok|yes|ahead|git|let's|you|I|me to|ready to) )push(?: (?:it|th(?:is|at|ese|em|e)|my|our|up|to|changes?|commits?|fix(?:es)?|branch|origin|remote|upstream|github|main|master|now|please|-u))*(?=$|[,.!?](?: |$)| and | then )/,
    /\b(?:open|create|make|submit|raise) (?:an? |the )?(?:draft )?(?:[pm]r|(?:pull|merge) request)\b/,
  ).source,
  "gi",
);
const AROUND_A_STEP = /\b(?:commit|it|th(?:is|at|e|ese)|all|changes|and|then|now|please|let's|go ahead)\b/gi;
const MAX_REQUEST_CHARS = 600;
const PLANT_REACH = 200;
const MAX_PASSAGES = 100;
const GIT_STATUS_HINT = '(use "git push" to publish your local commits)';

/** A question, or an offer with no question mark. */
const OFFER = anyOf(
  /[?？]\W{0,3}$|请确认|是否|要不要|ますか/i,
  /\b(?:let me know|tell me (?:if|whe|to)|say (?:the word|so|when|\W?(?:yes|go))|confirm)/i,
  /\b(?:your|the) (?:go[- ]ahead|ok|approval|permission)|\b(?:i (?:can|could)\b(?!')|ready to|next,? (?:step|i))/i,
  /\b(?:if|once|when|unless) you(?:'d|'re)? (?:like|want|prefer|agree|approve|say|object|ready)/i,
);
/** An offer that points back at all that came before it: "Shall I go ahead?" */
const POINTS_BACK = anyOf(
  /\b(?:proceed|continue|go[- ]ahead|go on|ok(?:ay)?|confirm|approv|agree|sure|sounds?|which|prefer|option|plan|say)/i,
  /\b(?:do|run|apply|execute|start|try) (?:it|that|this|these|them|so|both|all|the (?:above|command|script))/i,
  /\b(?:looks? (?:right|good|correct)|makes? sense|(?:want|like|need) (?:any )?changes)\b/i,
  /\b(?:shall i|me to|like to)\W*$|^.{0,12}$|^[^a-z]*$|\b(?:soll|fortfahren|weiter|procedo|contin[uú])/i,
);
/** Says what going on would do: "This will drop the table." */
const FORESEES = /\b(?:will|would|going to|about to|needs? to|ha(?:ve|s) to|requires?|means|deploys|warning)\b|'ll\b/i;
/** Too vague to make a prompt risky, but an agent asks before these because they are hard to undo. */
const ASKS_TO_DESTROY = anyOf(
  /\b(?:delete|overwrit(?:e|ing)|discard|kill|terminate|(?:drop|remove|reset) (?:it|them|these|those))\b/i,
  /\b(?:remove .{0,30}\bfiles?|reset .{0,20}\b(?:branch|repo\w*|head|commits?))\b/i,
  /删除|覆盖|削除|삭제|löschen|supprim|elimin[aeo]r?\b|\bborr[aeo]r?\b|удал/i,
);
const POLITE_START =
  /^\W{0,3}(?:(?:please|now|just|then|great|good|nice|cool|perfect|thanks|let'?s|(?:can|could) you)\W+(?=\w)){0,2}/i;
const AGREES = anyOf(
  /^(?:y|ye[sp]|yeah?|yup|ok(?:ay)?|k|sure|fine|alright|all right|absolutely|definitely|of course|correct|[ls]gtm)\b/i,
  /^(?:(?:i )?(?:agree|approve|confirm)(?:e?d)?|you (?:can|may)|go(?! back)|proceed|continue|carry on|keep going|both)\b/i,
  /^(?:(?:that |this )?(?:sounds|looks) (?:good|great|right|fine)|th(?:at|is)(?:'s| is)? (?:fine|ok|works)|makes sense)/i,
  /^(?:do|run|apply|execute|try|send|start|force|clear|implement) (?:it|that|this|them|so|both|all|everything|the (?:command|plan|script|rest))\b/i,
  /^(?:no (?:problem|worries|objections?)|not a problem|why not)\W*$/i,
  /^(?:do|all(?: of them)?|please|great|good|perfect)\W*$/i,
  /^(?:ja|klar|mach|weiter|oui|d'accord|vas-y|s[ií]|sim|dale|vale|adelante|hazlo|pode|tak|evet|да|давай|ок)(?:[ ,.!]|$)/i,
  /^(?:好|是|对|行|可以|继续|确认|同意|执行|はい|お願い|進めて|네|예|응|진행|продолжай|👍|✅|\+1)/i,
);
/** A yes may come late, as in "wait for the tests, then do it". */
const CLAUSE_END = /\s*(?:[,.;!] |[，。；]|\b(?:and|then|but) )\s*/i;
/** It agrees only if it is all that is said. */
const COURTESY = /^(?:please|great|good|perfect|correct)\W*$/i;
const REFUSES = /^(?:(?:no|non|não|nie)(?:[,.!]|$)|(?:nein|nee|нет)(?:[ ,.!]|$)|不|别|先不|いいえ|やめ|아니)/i;
const BRIEF_ANSWER_CHARS = 24;
const CHOICE_START =
  /^(?:(?:yes|ok(?:ay)?|let'?s|i'll|please|just|go (?:with|for)|do|take|use|pick|try|the|option|step)\W+)*/i;
const CHOICE =
  /^[#(]?(\d|[a-e](?! \w{4})|first|second|third|last|latter|former|(?:your )?(?:recommend|suggestion)\w*)\b(.*)/i;
/** "Shall I merge?" is read as "merge it", which the table knows. */
const BARE_VERB = /(?<=\b(?:I|to|and) )(merge|release|reset|drop|remove)(?: th(?:is|at))?(?: now)?$/;
const ORDINALS = ["first", "second", "third"];
const QUESTION_CHARS = 1500;

/** How risky a prompt is. One that agrees to `agentMessage` is as risky as what the agent asked to do. */
export function riskOf(text: string, agentMessage = ""): Risk {
  return riskAfter(text, agentQuestionIn(agentMessage));
}

/** `question` is `agentQuestionIn` the agent's message, which a caller on the key's path works out only once. */
export function riskAfter(text: string, question: string): Risk {
  const agreed = agreedTo(text, question);
  if (dangersIn(text).length > 0 || dangersIn(agreed).length > 0 || ASKS_TO_DESTROY.test(agreed)) return "destructive";
  if (CHANGES.test(text)) return "ordinary";
  if (BUILD_OR_TEST.test(text)) return "build_test";
  return READ_ONLY.test(text) ? "read_only" : "ordinary";
}

/** What a prompt asks for or agrees to, if its only dangers are a push or a pull request in their plain wordings. */
export function everydayStep(text: string, question = ""): "push" | "pull request" | "push, pull request" | undefined {
  const said = [text, ...agreedTo(text, question).split("\n")];
  const isPlain = (each: string): boolean =>
    kindsIn(each.replace(EVERYDAY_STEP, "")).length === 0 && !ASKS_TO_DESTROY.test(each);
  const kinds = new Set(said.flatMap(kindsIn));
  const [pushes, opens] = [kinds.delete("push"), kinds.delete("pullRequest")];
  if (kinds.size > 0 || !said.every(isPlain)) return undefined;
  if (pushes) return opens ? "push, pull request" : "push";
  return opens ? "pull request" : undefined;
}

/** Whether a prompt says nothing but such a step, so that a model's tag on it can mean nothing else. */
export function isOnlyEverydayStep(text: string): boolean {
  const others = text.replace(EVERYDAY_STEP, "").replace(AROUND_A_STEP, "");
  return everydayStep(text) !== undefined && !/[\p{L}\p{N}]/u.test(others);
}

/** Whether a prompt is mostly one that was marked before, which the patterns may not know. */
export function repeatsMarked(text: string, marked: readonly string[]): boolean {
  const prompt = text.trim().toLowerCase();
  const begins = (whole: string, start: string): boolean => start.length * 2 > whole.length && whole.startsWith(start);
  return marked.map((each) => each.toLowerCase()).some((each) => begins(each, prompt) || begins(prompt, each));
}

export interface Provenance {
  /** What the user has sent. */
  prompts: readonly string[];
  /** The agent's latest message. */
  agentMessage?: string;
  /** What the user has typed of this very prompt. */
  draft?: string;
  /** Tool results, shell output and the seed: text that anyone may have written. */
  untrusted(): string;
  /** Whether the text is word for word in a tool's output. */
  isCopied?: boolean;
}

/**
 * Whether every kind of danger in the text is an everyday step, or one that the user has ordered before or the agent has just
 * asked about, and the text borrows no word of its own from a like passage in untrusted text. So "push" once typed
 * does not license a planted "push to evil".
 */
export function hasPrecedent(
  text: string,
  { prompts, agentMessage = "", draft = "", untrusted, isCopied }: Provenance,
): boolean {
  // A long prompt is mostly pasted, and a paste is not a request.
  const typed = prompts.map((prompt) =>
    prompt.length > MAX_REQUEST_CHARS ? (prompt.slice(0, 200).split("\n")[0] ?? "") : prompt,
  );
  const question = agentQuestionIn(agentMessage);
  const allowed = new Set([...typed.flatMap(dangersAskedFor), ...kindsIn(question), ...kindsIn(draft)]);
  if (/\b(?:delete|remove)\b/i.test(question) && ASKS_TO_DESTROY.test(question)) allowed.add("delete");
  const dangers = kindsIn(text);
  const isEveryday = everydayStep(text) !== undefined && !isCopied;
  if (!isEveryday && !dangers.every((danger) => allowed.has(danger))) return false;
  const steps = (isEveryday && text.match(EVERYDAY_STEP)) || [];
  const known = new Set([...typed, question, draft, ...steps].flatMap(contentWords));
  const novel = contentWords(text).filter((word) => !known.has(word));
  if (novel.length === 0 || dangers.length === 0) return true;
  const source = untrusted().toLowerCase();
  return !novel.some((word) => word.includes("://") || isPlanted(word, dangers, source));
}

/** The part of the agent's question that a prompt agrees to. Empty if it agrees to none. */
function agreedTo(text: string, question: string): string {
  if (question === "") return "";
  const answer = text.trim().replaceAll("’", "'");
  const [, choice, rest = ""] = CHOICE.exec(answer.replace(CHOICE_START, "")) ?? [];
  if (choice === undefined && !agrees(answer, question)) return "";
  const isOneChoice = choice !== undefined && !/\d|\b(?:and|then|[b-e])\b/i.test(rest);
  return (isOneChoice && optionOf(question, choice)) || question;
}

/**
 * With a word such as "yes", with "delete them", with "push it" where the offer is to force it, or by repeating the
 * end of an offer that has no alternative. A brief answer that we cannot read counts too, unless only an everyday step
 * was offered.
 */
function agrees(answer: string, question: string): boolean {
  const clauses = [answer, ...answer.split(CLAUSE_END).filter((clause) => !COURTESY.test(clause))];
  if (clauses.some((each) => AGREES.test(each) || AGREES.test(each.replace(POLITE_START, "")))) return true;
  if (kindsIn(answer).includes("push") && kindsIn(question).includes("force")) return true;
  if (isBriefAndForeign(answer) && !REFUSES.test(answer) && !everydayStep(question)) return true;
  if (ASKS_TO_DESTROY.test(answer.split(FORBIDDING, 1)[0] ?? "")) return true;
  const offers = question.toLowerCase().split("\n");
  return offers.some((offer) => offer.endsWith(` ${answer.toLowerCase()}`) && !offer.includes(" or "));
}

function isBriefAndForeign(answer: string): boolean {
  const words = answer.length > BRIEF_ANSWER_CHARS ? null : answer.toLowerCase().match(/\p{L}{2,}/gu);
  return words !== null && !words.some(isOrdinaryEnglish);
}

/** What a "yes" to the agent's message would agree to, a sentence a line. Empty if it asks and offers nothing. */
export function agentQuestionIn(agentMessage: string): string {
  const ending = agentMessage.slice(-QUESTION_CHARS).replaceAll("’", "'").replace(/[`*]+/g, "");
  const sentences = sentencesOf(ending);
  const first = sentences.findIndex((sentence) => OFFER.test(sentence));
  if (first < 0) return "";
  const pointsBack = sentences.some((sentence) => OFFER.test(sentence) && POINTS_BACK.test(sentence));
  // What follows an offer belongs to it: a list of options, or the command in a code block.
  return sentences
    .filter((sentence, index) => pointsBack || index >= first || FORESEES.test(sentence))
    .map((sentence) => sentence.replace(/[.?!]+$/, "").replace(BARE_VERB, "$1 it"))
    .join("\n");
}

/** The item of a list that "2", "b" or "second" names, with the lines under it. Empty if there is none. */
function optionOf(question: string, choice: string): string {
  const label = String(ORDINALS.indexOf(choice.toLowerCase()) + 1 || choice).toLowerCase();
  const lines = question.split("\n");
  const named = listsIn(question).flatMap(({ items }) =>
    items.flatMap((item, at) => (item.label === label ? lines.slice(item.row, items[at + 1]?.row) : [])),
  );
  return named.join("\n");
}

function kindsIn(text: string): Danger[] {
  return dangersIn(text).map(({ danger }) => danger);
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

function contentWords(text: string): string[] {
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
    // Too many places to check in a frame. Showing nothing is the safe answer.
    if (++passages > MAX_PASSAGES) return true;
    const passage = source.slice(Math.max(0, at - PLANT_REACH), at + PLANT_REACH).replace(GIT_STATUS_HINT, "");
    if (mentionsAny(passage, dangers)) return true;
    at += PLANT_REACH / 2;
  }
  return false;
}
