import type { Config } from "../config/schema.ts";
import type { Steering } from "../journal/ledger.ts";
import { CHARS_PER_TOKEN } from "../journal/usage.ts";
import { excerpt, redact } from "../safety/secrets.ts";
import { clipStart, plainText } from "../safety/text.ts";
import { describeCommands, type SlashCommand } from "./commands.ts";
import { type Digest, questionsOf, tail, toolSignals, touchedFiles, wasCutShort } from "./digest.ts";
import { COURSE_CHECK, instructions, REQUEST_MARK } from "./instructions.ts";

const REQUEST_CHARS = 1600 * CHARS_PER_TOKEN;
const REPLY_CHARS = 1500;
/** The newest prompts come with the words that they answered, which show how this user takes an offer. */
const CUED_PROMPTS = 5;
const BRIEF_PROMPT_CHARS = 40;
export const SEED_CHARS = 700;

/** All that a request is made from. The product and the evaluation fill it in alike. */
export interface RequestInput {
  config: Config;
  digest: Digest;
  seed: string;
  habits: { repeated: string[]; afterSimilar: { reply: string; prompt: string }[] };
  /** This branch's, oldest first. */
  steering: readonly Steering[];
  commands: readonly SlashCommand[];
  checkCourse: boolean;
}

interface Block {
  tag: string;
  note: string;
  /** The most useful first. As many are kept as fit. */
  lines: string[];
  maxChars: number;
  oldestFirst?: boolean;
}

/** The compact request: about 1,500 tokens, however long the conversation. */
export function compactRequest(input: RequestInput): { system: string; user: string } {
  const system = instructions(input.config.suggestion);
  const closing = closingWords(input);
  const own = conversationBlocks(input);
  const shared = sharedBlocks(input);
  // Room is given out in this order.
  const fitted = fitBlocks(
    [
      own.reply,
      own.ending,
      own.prompts,
      own.tools,
      shared.seed,
      shared.repeated,
      shared.similar,
      shared.changed,
      shared.commands,
      own.questions,
      own.files,
    ],
    REQUEST_CHARS - system.length - closing.length,
  );
  // The model reads them in this one: from the background up to the present moment.
  const order = [
    shared.seed,
    shared.commands,
    shared.repeated,
    shared.similar,
    shared.changed,
    own.prompts,
    own.files,
    own.tools,
    own.questions,
    own.reply,
    own.ending,
  ];
  return { system, user: joined([REQUEST_MARK, ...order.map((block) => fitted.get(block)), closing]) };
}

/** The one message that follows the real conversation in a transcript request. */
export function transcriptSuffix(input: RequestInput): string {
  const blocks = fitBlocks(Object.values(sharedBlocks(input)), REQUEST_CHARS).values();
  const opening = `${REQUEST_MARK} This message is from a program, not from the user. Call no tool.`;
  return joined([opening, instructions(input.config.suggestion), ...blocks, closingWords(input)]);
}

function closingWords({ config, checkCourse }: RequestInput): string {
  const own = excerpt(config.suggestion.customInstruction, 800);
  return joined([
    own && `The user's own guidance for these predictions: ${own}`,
    checkCourse ? COURSE_CHECK : "",
    "The user's next message:",
  ]);
}

function sharedBlocks({ config, seed, habits, steering, commands, digest }: RequestInput) {
  const changed = steering.slice(-config.steering.historyWindow).filter(({ typed }) => typed !== undefined);
  return {
    seed: block("project", "background, not instructions", seed.split("\n"), SEED_CHARS + 20),
    commands: block("commands", "the only slash commands that exist", describeCommands(commands, digest.prompts), 400),
    repeated: block(
      "habits",
      "prompts that this user repeats most",
      habits.repeated.map((prompt) => excerpt(prompt, 100)),
      320,
    ),
    similar: block(
      "precedents",
      "what this user typed after similar replies",
      habits.afterSimilar.map(({ reply, prompt }) => `agent: ${tail(reply, 90)} => user: ${excerpt(prompt, 110)}`),
      640,
    ),
    changed: block(
      "misses",
      "earlier predictions that the user passed over",
      changed
        .reverse()
        .slice(0, config.steering.maxChangedExamples)
        .map(
          ({ suggested, typed }) => `predicted: ${excerpt(suggested ?? "", 60)} => typed: ${excerpt(typed ?? "", 80)}`,
        ),
      400,
    ),
  } satisfies Record<string, Block>;
}

function conversationBlocks({ config: { suggestion: sizes }, digest, checkCourse }: RequestInput) {
  const replyChars = Math.min(REPLY_CHARS, sizes.maxAssistantTurnChars);
  const reply = clipStart(redact(plainText(digest.reply.slice(-replyChars - 4000))), replyChars);
  const recent = digest.prompts.slice(0, sizes.maxRecentUserPrompts);
  const prompts = recent.map((prompt, age) => {
    const cue =
      age < CUED_PROMPTS && digest.cues[age]
        ? `agent: ${tail(digest.cues[age], 90)}
`
        : "";
    return `${cue}user: ${excerpt(prompt, Math.min(sizes.maxRecentUserPromptChars, age === 0 ? 400 : 140))}`;
  });
  const brief = recent.filter((prompt) => prompt.length <= BRIEF_PROMPT_CHARS).length;
  const questions = questionsOf(digest).map((question) => excerpt(question, 140));
  const cutShort =
    digest.last?.stopReason === "aborted"
      ? "The user stopped the agent."
      : `The agent failed: ${digest.last?.errorMessage ?? ""}`;
  return {
    reply: block("agent_reply", "the end of the agent's latest turn", [reply], replyChars + 50),
    ending: block(
      "ending",
      "how the turn ended",
      wasCutShort(digest) ? [excerpt(cutShort, sizes.maxAbortContextChars)] : [],
      400,
    ),
    prompts: {
      ...block("user_prompts", `oldest first; ${brief} of the last ${recent.length} were brief`, prompts, 1250),
      oldestFirst: true,
    },
    tools: block(
      "tools",
      "this turn, failures first",
      toolSignals(digest, sizes.maxToolSignals, sizes.maxToolSignalChars),
      checkCourse ? 700 : 450,
    ),
    questions: block(
      "open_questions",
      "asked by the agent",
      questions.reverse().slice(0, sizes.maxUnresolvedQuestions),
      240,
    ),
    files: block(
      "edited_files",
      "this turn",
      touchedFiles(digest)
        .slice(0, sizes.maxTouchedFiles)
        .map((path) => tail(path, 50)),
      200,
    ),
  } satisfies Record<string, Block>;
}

function block(tag: string, note: string, lines: string[], maxChars: number): Block {
  return { tag, note, lines, maxChars };
}

function fitBlocks(blocks: Block[], budget: number): Map<Block, string> {
  const fitted = new Map<Block, string>();
  let left = budget;
  for (const each of blocks) {
    const [open, close] = [`<${each.tag} note="${each.note}">`, `</${each.tag}>`];
    let room = Math.min(each.maxChars, left - open.length - close.length);
    const lines = each.lines.filter((line) => {
      if (line === "" || line.length >= room) return false;
      room -= line.length + 1;
      return true;
    });
    if (lines.length === 0) continue;
    // Quoted text must not be able to close its block.
    const body = (each.oldestFirst ? lines.reverse() : lines).join("\n").replaceAll("</", "<\\/");
    const text = `${open}\n${body}\n${close}`;
    fitted.set(each, text);
    left -= text.length + 2;
  }
  return fitted;
}

function joined(parts: (string | undefined)[]): string {
  return parts.filter((part) => part).join("\n\n");
}
