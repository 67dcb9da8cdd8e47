import wrapAnsi from "wrap-ansi";
import type { Candidate } from "../../machines/suggestion-types.ts";
import { describeUsage, tokensOfChars } from "../journal/usage.ts";
import { explainReason, FALLBACKS } from "../model/reasons.ts";
import type { Author, Ghost } from "../proposal.ts";
import { count, duration, localTime } from "../safety/numbers.ts";
import { excerpt, redactedStart } from "../safety/secrets.ts";
import { oneLine, plainText } from "../safety/text.ts";
import { type ExplainedCall, type Explanation, verdictOf } from "../suggestion/explanation.ts";
import { labelled, type Paint, section, type View } from "./view.ts";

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
/** Why a ghost that no model wrote is offered, by its author. */
export const WHY_FREE: Partial<Record<Author, string>> = {
  routine: "because you usually start this project's sessions with it",
  failure: "because your command failed",
  extension: "by another extension",
};
const WHY_OWN: Partial<Record<Candidate["kind"], string>> = {
  continue: "because the turn was cut short",
  compaction: "because the conversation is long",
};

type Row = [label: string, value: string];

interface WhyFacts {
  /** The present state, for an explanation that is out of date. */
  now?: string;
  /** What the gate admits, for one that is not. */
  ghosts?: Ghost[];
}

/** The outcome and the candidates first, then each call's reply and request. */
export function whyView(recorded: Explanation, { now, ghosts }: WhyFacts = {}): View {
  const explanation = ghosts ? withGhosts(recorded, ghosts) : recorded;
  return (width, paint) => [
    ...labelled(outcomeRows(explanation, now), width, paint),
    ...section("Candidates, by probability", labelled(candidateRows(explanation, ghosts ?? []), width, paint), paint),
    ...explanation.calls.toReversed().flatMap((call) => callLines(call, width, paint)),
  ];
}

function withGhosts(explanation: Explanation, ghosts: Ghost[]): Explanation {
  const candidatesOf = (isUnlikely: boolean): Candidate[] =>
    ghosts
      .filter((ghost) => Boolean(ghost.isUnlikely) === isUnlikely)
      .map(({ prompt: text, kind = "prediction", risk, p }) => ({ text, kind, risk, p }));
  return { ...explanation, offered: candidatesOf(false), heldBack: candidatesOf(true) };
}

function outcomeRows(explanation: Explanation, now: string | undefined): Row[] {
  const { at, trigger, draft, fallback } = explanation;
  return [
    ["Now", now ? `${now}. What follows was for another point of the conversation` : ""],
    ["Outcome", outcomeOf(explanation)],
    ["Trigger", `${TRIGGERS[trigger]}, at ${localTime(at).clock}`],
    ["Draft", excerpt(draft ?? "", LINE_CHARS)],
    ["Fell back", fallback ? FALLBACKS[fallback] : ""],
  ];
}

function outcomeOf({ offered: [ghost], skipReason, calls }: Explanation): string {
  if (ghost) return `suggested "${oneLine(ghost.text)}"`;
  const reason =
    skipReason === "typed_on" ? "you had typed past every candidate" : skipReason && explainReason(skipReason);
  return `no suggestion${calls.length === 0 ? ", and no request" : ""}${reason ? `: ${reason}` : ""}`;
}

function candidateRows(explanation: Explanation, ghosts: Ghost[]): Row[] {
  const lines = explanation.calls.at(-1)?.lines ?? [];
  const own = explanation.offered.filter(({ text }) => !lines.some((line) => line.text === text));
  const ghostOf = (text: string): Ghost | undefined => ghosts.find(({ prompt }) => prompt === text);
  const row = ({ p, text, risk }: Candidate, verdict: string): Row => {
    const mark = ghostOf(text)?.mark ?? (risk === "destructive" && "risky");
    return [p?.toFixed(2) ?? "–", `${excerpt(text, LINE_CHARS)}\n${oneLine(verdict)}${mark ? ` · ${mark}` : ""}`];
  };
  const reasonFor = ({ text, kind }: Candidate): string =>
    WHY_FREE[ghostOf(text)?.author ?? "model"] ?? WHY_OWN[kind] ?? "earlier";
  return [
    ...lines.slice(0, MAX_LINES).map((line) => row(line, verdictOf(line, explanation))),
    ...own.map((each) => row(each, `offered ${reasonFor(each)}`)),
  ];
}

function callLines(call: ExplainedCall, width: number, paint: Paint): string[] {
  const { strategy, model, thinking, latencyMs, usage, failure, detail = "", reply, system, user, parts } = call;
  const sizes = parts.map(({ name, text }) => `${name.replaceAll("_", " ")} ${count(tokensOfChars(text.length))}`);
  const rows: Row[] = [
    ["Model", `${oneLine(model)}, thinking ${thinking}`],
    ["Used", `${duration(latencyMs)}, ${describeUsage(usage)}`],
    ["Failed", failure ? excerpt(detail, LINE_CHARS) || "no answer that could be used" : ""],
    ["Tokens, roughly", sizes.join(", ")],
  ];
  const quote = (title: string, text: string): string[] =>
    section(title, text ? quoted(text, width, paint) : [], paint);
  return [
    ...section("The request", labelled(rows, width, paint), paint),
    // An escape sequence may be why a candidate was dropped, so it is shown, as text.
    ...quote("Raw reply", redactedStart(reply.replaceAll("\x1b", "␛"), MAX_REPLY_CHARS)),
    ...quote("System prompt", system),
    ...quote(strategy === "transcript" ? "Message, after the whole conversation" : "Message", user),
  ];
}

/** Behind a bar, so that the text cannot pass for one of our headings. Its own spacing is kept. */
function quoted(text: string, width: number, paint: Paint): string[] {
  const wrapped = wrapAnsi(plainText(text).replaceAll("\t", "  "), Math.max(1, width - 2), { hard: true, trim: false });
  return wrapped.split("\n").map((line) => `${paint.dim("│")} ${line}`);
}
