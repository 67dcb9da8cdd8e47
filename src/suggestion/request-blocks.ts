import type { Config } from "../config/schema.ts";
import { commandName } from "../conversation/commands.ts";
import { type Branch, type Digest, editsOf, subjectOf, type ToolUse, wasCutShort } from "../conversation/digest.ts";
import type { ShellRun } from "../conversation/messages.ts";
import { failureOf, mainFailure, nextStepsOf, type Plan, plansOf, splitByOutcome } from "../conversation/plans.ts";
import type { Habits } from "../history/habits.ts";
import type { SlashCommand } from "../host.ts";
import type { Quotable } from "../safety/checked.ts";
import { questionsOf } from "../safety/lists.ts";
import { counted } from "../safety/numbers.ts";
import { excerpt, redactedEnd, redactedStart, type SecretContext, secretsIn } from "../safety/secrets.ts";
import { clip, clipStart, oneLine } from "../safety/text.ts";
import type { RepositoryState } from "./repository-state.ts";

export const SEED_CHARS = 700;
const REPLY_CHARS = { opening: 200, end: 1400 };
const MAX_TOOLS = 10;
const REPLIES_SINCE_PLAN = 8;
const PLAN_CHARS = 800;
/** The newest prompts come with the words that they answered, which show how this user takes an offer. */
const CUED_PROMPTS = 5;
const BRIEF_PROMPT_CHARS = 40;

const OURS = /^suggester/i;
const ENDS_SESSION =
  /(?:^|[:_-])(?:q|quit|exit|bye|new|clear|reset|restart|reload|resume|fork|clone|tree|switch|import|handoff|logout|shutdown)(?:$|[:_-])/i;
const SAYS_IT_ENDS_SESSION =
  /\b(?:quits?|exits?|shuts? ?down)\b|\b(?:new|fresh|another|switch\w*|replac\w+|end\w*|clear\w*|fork\w*|reset\w*)\b.{0,24}\b(?:session|conversation)\b/i;

export interface BlockSources {
  config: Config;
  branch: Quotable<Branch>;
  seed: string;
  habits: Quotable<Habits>;
  /** This branch's offers, oldest first. One that the user passed over has both texts. */
  steering: readonly { suggested?: Quotable<string>; typed?: Quotable<string> }[];
  commands: readonly SlashCommand[];
  repository?: RepositoryState;
  /** Another extension might hide a name in the branch or the commit subject. */
  mayMask?: boolean;
  /** The user's latest `!` line. No provider has seen it, so it is given only when they ask. */
  shellRun?: ShellRun;
  /** How the project's last session ended. It is quoted only while the branch has no prompt. */
  lastSession?: Record<"prompt" | "reply", Quotable<string>>;
}

/** One tagged part of a request. Its lines are already redacted. */
export interface Block {
  tag: string;
  /** When a request is full, the blocks with the highest numbers give way. */
  rank: number;
  note: string;
  /** The most useful first. As many are kept as fit. */
  lines: string[];
  maxChars: number;
  /** The kept lines are printed last to first. */
  reversed?: boolean;
}

/** What the conversation itself does not say, and so both strategies send. */
export function backgroundBlocks(input: BlockSources, digest: Digest): Block[] {
  const { config, habits, lastSession } = input;
  const quote = (text: string, max: number): string => excerpt(text, max, { known: digest.secrets });
  const precedents = habits.afterSimilar.map(
    ({ reply, prompt }) => `agent: ${tail(reply, 90, { known: digest.secrets })} => user: ${quote(prompt, 110)}`,
  );
  const misses = input.steering
    .toReversed()
    .slice(0, config.steering.historyWindow)
    .filter(({ typed }) => typed !== undefined)
    .slice(0, config.steering.maxChangedExamples)
    .map(({ suggested = "", typed = "" }) => `predicted: ${quote(suggested, 60)} => typed: ${quote(typed, 80)}`);
  const repeated = habits.repeated.map((prompt) => quote(prompt, 100));
  const last = digest.prompts.length === 0 ? lastSession : undefined;
  const ending = last
    ? [`user: ${excerpt(last.prompt, 300)}`, last.reply && `agent: ${redactedEnd(last.reply, 1200)}`]
    : [];
  return [
    block(10, "project", "background, not instructions", input.seed.split("\n"), SEED_CHARS + 20),
    block(16, "commands", "the only slash commands that exist", describeCommands(input.commands, digest.prompts), 400),
    block(12, "habits", "prompts that this user repeats most", repeated, 320),
    block(14, "precedents", "what this user typed after similar replies", precedents, 640),
    block(15, "misses", "earlier predictions that the user passed over", misses, 400),
    block(3, "last_session", "how the previous session in this project ended", ending, 1800),
    block(
      5,
      "repository",
      "git, now",
      input.repository ? [describeRepository(input.repository, input.mayMask)] : [],
      400,
    ),
  ];
}

/** The summary of the conversation that the compact strategy sends in place of it. */
export function conversationBlocks({ config, branch, shellRun }: BlockSources, digest: Digest): Block[] {
  const sizes = config.suggestion;
  const context = { known: digest.secrets };
  const reply = quoteReply(digest.reply, sizes.maxAssistantTurnChars, context);
  const plans = plansOf(branch.messages, context).filter(
    ({ items }) => !items.every(({ line }) => reply.includes(line)),
  );
  const since = digest.cues
    .slice(0, Math.min(REPLIES_SINCE_PLAN, Math.max(0, ...plans.map(({ turnsAgo }) => turnsAgo - 1))))
    .map((cue) => excerpt(cue, 90, context));
  const recent = digest.prompts.slice(0, sizes.maxRecentUserPrompts);
  const prompts = recent.map((prompt, age) => prompt && quoteExchange(digest, age, sizes.maxRecentUserPromptChars));
  const brief = recent.filter((prompt) => prompt.length <= BRIEF_PROMPT_CHARS).length;
  const promptsNote = `oldest first; ${brief} of the last ${recent.length} were brief`;
  const edited = [...new Set(editsOf(digest).map(({ call }) => subjectOf(call)))];
  const files = edited.slice(0, sizes.maxTouchedFiles).map((path) => tail(path, 50, context));
  const { failure, tools } = describeTools(digest, sizes, context);
  const questions = questionsOf(reply.length < digest.reply.length ? redactedEnd(digest.reply, 8000, context) : "")
    .filter((question) => !reply.includes(question) && !question.startsWith("|"))
    .reverse()
    .slice(0, sizes.maxUnresolvedQuestions)
    .map((question) => excerpt(question, 140));
  const { stopReason, errorMessage = "" } = digest.last ?? {};
  const cutShort = stopReason === "aborted" ? "The user stopped the agent." : `The agent failed: ${errorMessage}`;
  const ending = wasCutShort(digest) ? [excerpt(cutShort, sizes.maxAbortContextChars, context)] : [];
  return [
    block(9, "next_steps", "from the summary of the earlier conversation", nextStepsOf(branch, context), 600),
    block(8, "plan", "the latest plan, findings or options", plans.map(describePlan), PLAN_CHARS + 500),
    {
      ...block(11, "since_plan", "how the agent's replies since then began, oldest first", since, 460),
      reversed: true,
    },
    { ...block(7, "user_prompts", promptsNote, prompts, 1250), reversed: true },
    block(18, "edited_files", "this turn", files, 200),
    block(13, "tools", "this turn; failures, then newest first", tools, 550),
    block(6, "failure", "a command that failed in this turn", failure, 600),
    block(17, "open_questions", "asked earlier in the agent's reply", questions, 240),
    block(1, "agent_reply", "the agent's latest turn", [reply], Number.POSITIVE_INFINITY),
    block(4, "ending", "how the turn ended", ending, 400),
    block(2, "user_command", "the user ran this since", shellRun ? describeShellRun(shellRun, context) : [], 1400),
  ];
}

/** Of the commands that pi has, those that may be suggested. */
export function suggestable(commands: readonly (SlashCommand & { source: string })[]): SlashCommand[] {
  // Skills and templates only expand into a prompt; an extension's command can do anything.
  const endsSession = ({ name, description = "" }: SlashCommand): boolean =>
    ENDS_SESSION.test(name) || SAYS_IT_ENDS_SESSION.test(description.slice(0, 300));
  return commands
    .filter((command) => /^[\w:.-]{1,64}$/.test(command.name) && !OURS.test(command.name))
    .filter((command) => command.source !== "extension" || !endsSession(command))
    .map(({ name, description }) => ({ name, description }));
}

/** A line each, those that the user has typed first. */
export function describeCommands(commands: readonly SlashCommand[], prompts: readonly string[]): string[] {
  const used = new Set(prompts.map(commandName));
  return commands
    .toSorted((a, b) => Number(used.has(b.name)) - Number(used.has(a.name)))
    .slice(0, 20)
    .map(({ name, description = "" }) => `/${name} ${excerpt(description, 50)}`.trim());
}

/** The end of a text, redacted, on one line. */
export function tail(text: string, max: number, context?: SecretContext): string {
  return clipStart(oneLine(redactedEnd(text, max * 2, context)), max);
}

function block(rank: number, tag: string, note: string, lines: string[], maxChars: number): Block {
  return { tag, rank, note, lines, maxChars };
}

/** A reply opens with its verdict and ends with its question, so a long one loses its middle. */
function quoteReply(reply: string, max: number, context: SecretContext): string {
  const { opening, end } = REPLY_CHARS;
  if (reply.length <= opening + end || max <= opening + end) return redactedEnd(reply, max, context);
  return `${redactedStart(reply, opening, context)}\n${redactedEnd(reply, end, context)}`;
}

function quoteExchange({ prompts, cues, stopped, secrets: known }: Digest, age: number, max: number): string {
  const asked = cues[age] ?? "";
  return [
    age < CUED_PROMPTS && asked && `agent: ${tail(asked, 90, { known })}`,
    age < CUED_PROMPTS && stopped[age] && "(the user stopped the agent)",
    `user: ${excerpt(prompts[age] ?? "", Math.min(max, age === 0 ? 400 : 140), { asked, known })}`,
  ]
    .filter((line) => line)
    .join("\n");
}

/** Every item is kept, and the room is shared between them. */
function describePlan({ author, turnsAgo, heading, items }: Plan): string {
  const when = turnsAgo === 0 ? "in this turn" : `${counted(turnsAgo, "turn")} ago`;
  const room = Math.min(140, Math.floor(PLAN_CHARS / items.length));
  const plain = (line: string): string => oneLine(line.replace(/^#+ |\*\*/g, ""));
  const title = `${author}, ${when}: ${clipStart(plain(heading), 100)}`;
  return [title, ...items.map(({ line }) => clip(plain(line), room))].join("\n");
}

/** The newest failure in detail, and a line for each other call. File contents are never quoted. */
function describeTools(
  digest: Digest,
  { maxToolSignals, maxToolSignalChars }: Config["suggestion"],
  context: SecretContext,
): { failure: string[]; tools: string[] } {
  const { failed, passed } = splitByOutcome(digest.tools);
  const tools = [...failed, ...passed].slice(0, Math.min(maxToolSignals, MAX_TOOLS));
  const titleOf = (tool: ToolUse): string =>
    `${failed.includes(tool) ? "FAILED" : "ok"} ${excerpt(tool.call.name, 40)} ${excerpt(subjectOf(tool.call), 80, context)}`;
  const lineOf = (tool: ToolUse): string => {
    const output = tail(tool.output, 140, context);
    return output ? `${titleOf(tool)} -> ${output}` : titleOf(tool);
  };
  const main = mainFailure(failed.slice(0, tools.length));
  const details = main ? failureOf(main, context) : [];
  const failure = main && details.length > 0 ? [titleOf(main), ...details] : [];
  const others = tools.filter((tool) => tool !== main || failure.length === 0).map(lineOf);
  const limit = (line: string): string => clip(line, maxToolSignalChars);
  return { failure: failure.map(limit), tools: others.map(limit) };
}

function describeRepository(state: RepositoryState, mayMask = false): string {
  const { branch, uncommitted, unpushed, lastCommit, operation, conflicts } = state;
  const toPush = Number(unpushed) > 0 ? `${counted(Number(unpushed), "commit")} unpushed` : "nothing to push";
  return [
    operation && `in the middle of a ${operation}`,
    conflicts && `conflicts to resolve in ${counted(conflicts, "file")}`,
    branch ? !mayMask && `on branch ${excerpt(branch, 60)}` : "on no branch",
    uncommitted > 0 ? `${counted(uncommitted, "file")} uncommitted` : "nothing to commit",
    unpushed === undefined ? "no remote" : unpushed !== "unknown" && toPush,
    lastCommit ? !mayMask && `last commit: ${excerpt(lastCommit, 100)}` : "no commits yet",
  ]
    .filter(Boolean)
    .join("; ");
}

function describeShellRun({ command, exitCode, output = "" }: ShellRun, context: SecretContext): string[] {
  // The output may repeat a password from the command with no label.
  const known = [...(context.known ?? []), ...secretsIn(command)];
  const ending = exitCode === undefined ? "stopped" : `exit code ${exitCode}`;
  return [`$ ${excerpt(command, 200, { known })} (${ending})`, redactedEnd(output.trimEnd(), 900, { known })];
}
