import type { AssistantMessage, ToolCall, ToolResultMessage } from "@mariozechner/pi-ai";
import type { SessionEntry } from "@mariozechner/pi-coding-agent";
import { secretsIn } from "../safety/secrets.ts";
import { type BranchMessage, textOf, typedText } from "./messages.ts";

const EDITING_TOOL = /edit|write|patch/i;
const MAX_PROMPTS = 50;
const MAX_PATHS = 60;
const COMPLETION_PROMPTS = 20;
const SECRET_SEARCH_CHARS = 2000;

/** pi's current branch, reduced to what a suggestion depends on. */
export interface Branch {
  messages: BranchMessage[];
  /** The agent's last message, unless the user has spoken since. Model changes and `!` lines do not move it. */
  leaf: string | undefined;
  promptIds: string[];
  compactedSinceLeaf: boolean;
  /** The latest compaction's summary, and how many of the messages came before it. */
  compaction?: { summary: string; after: number };
  /** On pi 1.x, what an extension has put in a message's place for every later request. */
  edits?: Map<BranchMessage, BranchMessage>;
}

export interface ToolUse {
  call: ToolCall;
  output: string;
  isError: boolean;
}

/** The end of a conversation: the latest turn in detail, and the prompts before it. Its text is raw. */
export interface Digest {
  /** The agent's last message in this turn. */
  last: AssistantMessage | undefined;
  /** The last words that the agent said in this turn. */
  reply: string;
  /** Newest first, as are the tools. */
  prompts: string[];
  /** For each prompt, what the agent had last said before it. */
  cues: string[];
  /** For each prompt, whether the user had stopped the turn before it. */
  stopped: boolean[];
  /** Secrets in the prompts, to mask wherever the agent repeats them. */
  readonly secrets: string[];
  tools: ToolUse[];
  /** Files that tools touched in recent turns, newest first. */
  paths: string[];
  cost: number;
}

export function branchOf(entries: readonly SessionEntry[]): Branch {
  const branch: Branch = { messages: [], leaf: undefined, promptIds: [], compactedSinceLeaf: false };
  for (const entry of entries) {
    if (entry.type === "compaction") {
      branch.compactedSinceLeaf = true;
      branch.compaction = { summary: textOf({ content: entry.summary }), after: branch.messages.length };
    }
    if ((entry.type as string) === "context_edit") addEdit(branch, entry, entries);
    if (entry.type !== "message") continue;
    branch.messages.push(entry.message);
    if (entry.message.role === "user") {
      branch.promptIds.push(entry.id);
      branch.leaf = undefined;
    } else if (entry.message.role === "assistant") {
      branch.leaf = entry.id;
      branch.compactedSinceLeaf = false;
    }
  }
  return branch;
}

function addEdit(branch: Branch, edit: object, entries: readonly SessionEntry[]): void {
  const { targetId, replacement } = edit as { targetId: string; replacement: { content: string } | null };
  const target = entries.findLast(({ id }) => id === targetId);
  if (target?.type !== "message") return;
  const content = [{ type: "text", text: textOf(replacement ?? {}) }];
  branch.edits ??= new Map();
  branch.edits.set(target.message, { ...target.message, content } as BranchMessage);
}

/** Reads backwards, and stops early, so a long conversation costs no more than a short one. */
export function digestOf(messages: readonly BranchMessage[], known: readonly string[] = []): Digest {
  let secrets: string[] | undefined;
  const digest: Digest = {
    last: undefined,
    reply: "",
    prompts: [],
    cues: [],
    stopped: [],
    tools: [],
    paths: [],
    cost: 0,
    // Only a request needs these, and they are slow to find.
    get secrets() {
      secrets ??= this.prompts
        .flatMap((prompt, age) => secretsIn(prompt.slice(0, SECRET_SEARCH_CHARS), this.cues[age]))
        .concat(known);
      return secrets;
    },
  };
  const results = new Map<string, ToolResultMessage>();
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index];
    if (message?.role === "user") {
      if (digest.prompts.length === MAX_PROMPTS) break;
      digest.prompts.push(typedText(message));
      digest.cues.push("");
    } else if (message?.role === "toolResult" && digest.prompts.length === 0) {
      results.set(message.toolCallId, message);
    } else if (message?.role === "assistant") {
      addAgentMessage(digest, message, results);
    }
  }
  return digest;
}

export interface TurnContext {
  /** The agent's last reply. */
  reply: string;
  /** Paths that its tools touched, oldest first. */
  files: string[];
  /** This branch's latest user prompts, oldest first. */
  prompts: string[];
}

/** What local completion learns from the conversation. */
export function turnContextOf(messages: readonly BranchMessage[]): TurnContext {
  const { reply, paths, prompts } = digestOf(messages);
  return { reply, files: paths.toReversed(), prompts: prompts.slice(0, COMPLETION_PROMPTS).reverse() };
}

/** In lower case, for telling whether the conversation has a word. */
export function textOfTurn({ prompts, reply, files }: TurnContext): string {
  return [...prompts, reply, ...files].join("\n").toLowerCase();
}

function addAgentMessage(digest: Digest, message: AssistantMessage, results: Map<string, ToolResultMessage>): void {
  // Session files are not trusted to be well formed.
  const blocks = Array.isArray(message.content) ? message.content : [];
  const calls = blocks.filter((block) => block?.type === "toolCall").reverse();
  const age = digest.prompts.length - 1;
  for (const call of calls) {
    const path: unknown = call.arguments?.path;
    const hasRoom = digest.prompts.length < COMPLETION_PROMPTS && digest.paths.length < MAX_PATHS;
    if (hasRoom && typeof path === "string" && !digest.paths.includes(path)) digest.paths.push(path);
  }
  if (age >= 0) {
    digest.cues[age] ||= textOf(message).trim();
    digest.stopped[age] ??= message.stopReason === "aborted";
    return;
  }
  digest.last ??= message;
  digest.reply ||= textOf(message).trim();
  digest.cost += message.usage?.cost?.total ?? 0;
  for (const call of calls) {
    const result = results.get(call.id);
    digest.tools.push({ call, output: textOf(result ?? {}), isError: result?.isError === true });
  }
}

export function wasCutShort({ last }: Digest): boolean {
  return last?.stopReason === "error" || last?.stopReason === "aborted";
}

export function editsOf({ tools }: Digest): ToolUse[] {
  return tools.filter(({ call, isError }) => EDITING_TOOL.test(call.name) && !isError);
}

export function subjectOf({ arguments: given }: ToolCall): string {
  const subject: unknown = given?.command ?? given?.path ?? given?.file_path ?? given?.pattern;
  return typeof subject === "string" ? subject : "";
}
