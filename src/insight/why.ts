import wrapAnsi from "wrap-ansi";
import type { Candidate, Risk } from "../../machines/suggestion-types.ts";
import { tokensOfChars } from "../journal/usage.ts";
import { explainReason, FALLBACKS } from "../model/reasons.ts";
import { count, counted, duration } from "../safety/format.ts";
import { excerpt, redactedStart } from "../safety/secrets.ts";
import { oneLine, plainText } from "../safety/text.ts";
import { type ExplainedCall, type Explanation, verdictOf } from "../suggestion/explanation.ts";
import { bar } from "./report/table.ts";
import { describeUsage } from "./trace/describe.ts";
import { indented, labelled, localTime, type Paint, type View, wrapWords } from "./view.ts";

const MAX_REPLY_CHARS = 8000;
const MAX_LINES = 8;
const LINE_CHARS = 300;

const TRIGGERS: Record<Explanation["trigger"], string> = {
  turn: "the agent finished a turn",
  compaction: "pi finished compacting after a turn",
  key: "you pressed the ask key",
  pause: "you paused while typing (suggestion.askWhileTyping)",
  session_start: "a new session began (suggestion.onSessionStart)",
};
const RISKS: Record<Risk, string> = {
  read_only: "read-only",
  build_test: "build or test",
  ordinary: "ordinary",
  destructive: "destructive",
};
/** Where a candidate that is in no reply came from. */
const OWN_CANDIDATES: Partial<Record<Candidate["kind"], string>> = {
  continue: "the turn was cut short",
  compaction: "the conversation passed suggestion.compactAtTokens",
};

type Row = [label: string, value: string];

/** The outcome and the candidates first, then each call's reply and request. `now` is for an outdated explanation. */
export function whyView(explanation: Explanation, now?: string): View {
  return (width, paint) => {
    const { calls } = explanation;
    const candidates = candidateLines(explanation, width, paint);
    return [
      ...labelled(outcomeRows(explanation, now), width, paint),
      ...(candidates.length > 0 ? ["", paint.bold("Candidates"), ...candidates] : []),
      ...calls.toReversed().flatMap((call) => callLines(call, width, paint)),
    ];
  };
}

function outcomeRows(explanation: Explanation, now: string | undefined): Row[] {
  const { at, trigger, draft, fallback } = explanation;
  const rows: Row[] = [
    ["Now", now ? `${now}. What follows was for another point of the conversation` : ""],
    ["Outcome", outcomeOf(explanation)],
    ["Trigger", `${TRIGGERS[trigger]}, at ${localTime(at).clock}`],
    ["Draft", excerpt(draft ?? "", LINE_CHARS)],
    ["Fell back", fallback ? FALLBACKS[fallback] : ""],
  ];
  return rows.filter(([, value]) => value !== "");
}

function outcomeOf({ offered: [ghost], skipReason, calls }: Explanation): string {
  if (ghost) return `suggested "${oneLine(ghost.text)}"`;
  const reason =
    skipReason === "typed_on" ? "you had typed past every candidate" : skipReason && explainReason(skipReason);
  return `no suggestion${calls.length === 0 ? ", and no request" : ""}${reason ? `: ${reason}` : ""}`;
}

function candidateLines(explanation: Explanation, width: number, paint: Paint): string[] {
  const lines = explanation.calls.at(-1)?.lines ?? [];
  const own = explanation.offered.filter(({ text }) => !lines.some((line) => line.text === text));
  const entry = ({ p, text, risk }: Candidate, verdict: string): string[] => {
    const [first = "", ...rest] = indented(excerpt(text, LINE_CHARS), 6, width);
    const probability = p === undefined ? "–" : p.toFixed(2);
    const tone = risk === "destructive" ? paint.warn : paint.dim;
    const notes = indented(`${oneLine(verdict)} · risk: ${RISKS[risk]}`, 6, width);
    return [paint.accent(probability.padEnd(6)) + first.trimStart(), ...rest, ...notes.map(tone)];
  };
  const more = lines.length - MAX_LINES;
  return [
    ...lines.slice(0, MAX_LINES).flatMap((line) => entry(line, verdictOf(line, explanation))),
    ...(more > 0 ? [paint.dim(`and ${counted(more, "more line")}`)] : []),
    ...own.flatMap((each) => entry(each, `offered without the model: ${OWN_CANDIDATES[each.kind] ?? each.kind}`)),
  ];
}

function callLines(call: ExplainedCall, width: number, paint: Paint): string[] {
  const { strategy, model, thinking, latencyMs, usage, failure, detail = "", reply, system, user, parts } = call;
  const rows: Row[] = [
    ["Model", `${oneLine(model)}, thinking ${thinking}`],
    ["Used", `${duration(latencyMs)}, ${describeUsage([{ ...usage }])}`],
  ];
  if (failure) rows.push(["Failed", [failure, excerpt(detail, LINE_CHARS)].filter(Boolean).join(": ")]);
  const section = (title: string, text: string): string[] =>
    text === "" ? [] : ["", ...wrapWords(title, width).map(paint.bold), ...quoted(text, width, paint)];
  return [
    "",
    paint.bold(`The ${strategy} request`),
    ...labelled(rows, width, paint),
    ...section("Raw reply", redactedStart(showEscapes(reply), MAX_REPLY_CHARS)),
    "",
    paint.bold("Tokens by part, estimated"),
    ...partLines(parts),
    ...section("System prompt", system),
    ...section(strategy === "transcript" ? "Message, sent after the whole conversation" : "Message", user),
  ];
}

function partLines(parts: ExplainedCall["parts"]): string[] {
  const sizes = parts.map(({ name, text }) => ({ name, tokens: tokensOfChars(text.length) }));
  const total = sizes.reduce((sum, { tokens }) => sum + tokens, 0);
  const row = (name: string, tokens: number): string =>
    `${count(tokens).padStart(5)} ${bar(tokens / total, 10)} ${name}`;
  return [...sizes.map(({ name, tokens }) => row(name, tokens)), row("in all", total)];
}

/** Behind a bar, so that the text cannot pass for one of our headings. Its own spacing is kept. */
function quoted(text: string, width: number, paint: Paint): string[] {
  const wrapped = wrapAnsi(plainText(text).replaceAll("\t", "  "), Math.max(1, width - 2), { hard: true, trim: false });
  return wrapped.split("\n").map((line) => `${paint.dim("│")} ${line}`);
}

/** An escape sequence may be why a line was dropped, so it is shown, as text. */
function showEscapes(text: string): string {
  return text.replaceAll("\x1b", "␛");
}
