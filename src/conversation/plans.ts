import { type List, listsIn } from "../safety/lists.ts";
import { redactedEnd, redactedStart, type SecretContext } from "../safety/secrets.ts";
import { clip, oneLine } from "../safety/text.ts";
import { type Branch, subjectOf, type ToolUse } from "./digest.ts";
import { type BranchMessage, textOf, typedText } from "./messages.ts";

/** How far back a plan is looked for. */
const REACH = { turns: 15, messages: 2000, textChars: 16_000, allChars: 200_000 };
const GO_AHEAD_CHARS = 100;
const MAX_ITEMS = 15;
const OUTPUT_CHARS = 50_000;

const REPORTS_FINISHED_WORK =
  /\b(?:done|changes|changed|fixed|added|updated|implemented|created|completed?|summary|what i did|verified|how it works)\b/i;

/** A plan, a list of findings or a set of options. */
export interface Plan extends List {
  author: "agent" | "user";
  turnsAgo: number;
}

/**
 * The latest list of open work, and then the bigger plan that it may be a detour from.
 * They are found by their form: a model call would cost more than the suggestion.
 */
export function plansOf(messages: readonly BranchMessage[], context: SecretContext): Plan[] {
  const [latest, ...earlier] = recentPlans(messages);
  if (!latest) return [];
  const bigger = earlier.find(({ isNamed, items }) =>
    isNamed === latest.isNamed ? items.length > latest.items.length : isNamed,
  );
  // Redacting is slow, so the plans are chosen from raw text, and only those are read again.
  return [latest, ...(bigger ? [bigger] : [])].flatMap(({ author, turnsAgo, source }) => {
    const list = bestList(redactedStart(source, REACH.textChars, context));
    return list ? { ...list, author, turnsAgo } : [];
  });
}

/** Newest first, and not redacted. */
function* recentPlans(messages: readonly BranchMessage[]): Generator<Plan & { source: string }> {
  let turnsAgo = 0;
  let chars = 0;
  let wasTakenUp = true;
  for (const message of messages.slice(-REACH.messages).reverse()) {
    if (turnsAgo > REACH.turns || chars > REACH.allChars) return;
    if (message.role !== "user" && message.role !== "assistant") continue;
    const isUser = message.role === "user";
    const source = isUser ? typedText(message) : textOf(message);
    const list = bestList(source.slice(0, REACH.textChars));
    if (list && (list.isNamed || isUser || wasTakenUp))
      yield { ...list, author: isUser ? "user" : "agent", turnsAgo, source };
    chars += Math.min(source.length, REACH.textChars);
    if (!isUser) continue;
    turnsAgo++;
    // Any numbered list is a plan, in any language, once it gets a short answer that is no question.
    wasTakenUp = source.length <= GO_AHEAD_CHARS && !/[?？]/.test(source);
  }
}

/** The "In Progress" and "Next Steps" of pi's latest compaction summary, or the end of a summary in another form. */
export function nextStepsOf({ compaction, messages }: Branch, context: SecretContext): string[] {
  if (!compaction) return [];
  if (messages.slice(compaction.after).filter(({ role }) => role === "user").length > REACH.turns) return [];
  const summary =
    redactedEnd(compaction.summary, REACH.textChars, context).split(/^<(?:read|modified)-files>/m)[0] ?? "";
  const sections = summary.split(/^#+ /m).filter((section) => /^(?:in progress|next steps)/i.test(section));
  const lines = sections.length > 0 ? sections.reverse().join("\n") : redactedEnd(summary, 500);
  return lines.split("\n").map((line) => clip(oneLine(line), sections.length > 0 ? 140 : 500));
}

function bestList(text: string): List | undefined {
  const lists = listsIn(text).filter(({ items, isNamed, heading }) =>
    isNamed ? items.length >= 2 : items.length >= 3 && !REPORTS_FINISHED_WORK.test(heading),
  );
  const best = lists.sort((a, b) => Number(a.isNamed) - Number(b.isNamed) || a.items.length - b.items.length).at(-1);
  return best && { ...best, items: best.items.slice(0, MAX_ITEMS) };
}

const FAILED_COUNT =
  /\b[1-9]\d* (?:failed|failing|fail\b|failures?|errors?\b)|\b(?:fail|failed|failures|errors)[:=]? ?[1-9]\d*\b(?![.)]\s\w)/i;
const TEST_NAME =
  /^(?:--- FAIL:|FAIL(?:ED)?:? |ERROR: \w+ \(|not ok |[✗✕✖×✘●] (?!failing tests)|\(fail\) |Failed \S|\d+\) \S|rspec \.\/|\[ {2}FAILED {2}\] \D)|\S (?:FAILED|<<< (?:FAILURE|ERROR)!)$/;
const ERROR =
  /^(?:E |panic:|fatal:|Failure\/Error:|assertion\b|\S+_test\.go:\d+: |\S+\.go:\d+:\d+: |(?:expected|received|actual|got|left|right):)|(?:Error|Exception)(?: \[\w+\])?:|\berror(?:\[\w+\]| [A-Z]+\d+)?: |^\d+:\d+ error /i;
/** Passing tests, stack frames, quoted source and the complaints of npm and make. */
const NOISE = /^(?:[✓✔√]|ok |PASS\b|at |File "|npm (?:error|ERR!)|make(?:\[\d+\])?: |[>\d ]+\| )/;
const PRINTS_FILES = /(?:^|&& )(?:cat|head|tail|sed|grep|rg|git)\b/;
const RUNS_CHECKS = /test|spec|check|lint|build|\b(?:tsc|jest|mocha|make|cargo|mvn|gradlew?|tox|ci)\b/;

/** This turn's commands and failed tools, newest first. A failure is left out once the same call has been made again. */
export function splitByOutcome(tools: readonly ToolUse[]): { failed: ToolUse[]; passed: ToolUse[] } {
  const outcomes: { failed: ToolUse[]; passed: ToolUse[] } = { failed: [], passed: [] };
  const seen = new Set<string>();
  for (const tool of tools) {
    const key = `${tool.call.name} ${subjectOf(tool.call)}`;
    if (seen.has(key)) continue;
    seen.add(key);
    // `npm test | tail` exits with 0 whatever the tests did.
    const hidesFailure = isCheck(tool) && FAILED_COUNT.test(tool.output.slice(-600));
    if (tool.isError || hidesFailure) outcomes.failed.push(tool);
    else if (isCommand(tool)) outcomes.passed.push(tool);
  }
  return outcomes;
}

/** The newest failed command. A check comes before, say, a `grep` that found nothing. */
export function mainFailure(failed: readonly ToolUse[]): ToolUse | undefined {
  return failed.find(isCheck) ?? failed.find(isCommand);
}

/** The lines of a command's output that name the failing tests, the errors and the counts, the most telling first. */
export function failureOf(tool: ToolUse, context: SecretContext): string[] {
  const lines = redactedEnd(tool.output, OUTPUT_CHARS, context)
    .split("\n")
    .map((line) => line.slice(0, 300).replace(/\s+/g, " ").trim())
    .filter((line) => !NOISE.test(line));
  const [name, ...names] = lines.filter((line) => TEST_NAME.test(line));
  const [error, ...errors] = lines.filter((line) => ERROR.test(line) && !TEST_NAME.test(line));
  const count = lines.findLast((line) => FAILED_COUNT.test(line));
  const found = [name, error, count, ...errors.slice(0, 2), ...names.slice(0, 2)];
  return [...new Set(found.flatMap((line) => (line ? clip(line, 150) : [])))];
}

function isCommand({ call }: ToolUse): boolean {
  return typeof call.arguments?.command === "string";
}

function isCheck(tool: ToolUse): boolean {
  const command = subjectOf(tool.call);
  return isCommand(tool) && RUNS_CHECKS.test(command) && !PRINTS_FILES.test(command);
}
