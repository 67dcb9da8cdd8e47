import type { AssistantMessage, Context, Message, Tool, ToolCall, ToolResultMessage } from "@mariozechner/pi-ai";
import { z } from "zod";
import { FILE_BYTES_PER_TOKEN, tokensOfFileBytes } from "../journal/usage.ts";
import { excerpt } from "../safety/secrets.ts";
import { type Bounds, systemPrompt } from "./prompt.ts";
import { Denial, type Repository } from "./repository.ts";
import { type Seed, submissionSchema } from "./schema.ts";
import type { Snapshot } from "./snapshot.ts";
import { type Accepted, acceptSubmission } from "./submission.ts";
import { TOOLS } from "./tools.ts";

const SUBMIT = "submit_seed";
const MAX_CALLS_PER_STEP = 20;
/** Kept back from exploring, for refusals, reminders and corrections to a submission. */
const RESERVED_TOKENS = 800;
const MIN_RESULT_BYTES = 300;

/** One tool call, as the trace shows it. */
type ToolNote = {
  tool: string;
  path?: string;
  pattern?: string;
  outcome: "ok" | "refused" | "missing" | "error";
  detail?: string;
  tokens: number;
};

export interface Exploration {
  repository: Repository;
  bounds: Bounds;
  task: string;
  /** The seed that an update amends. */
  base: Seed | undefined;
  seen: Map<string, Snapshot>;
  signal: AbortSignal;
  /** One model call. Rejects to end the run. */
  ask(context: Context, timeoutMs: number): Promise<AssistantMessage>;
  onTool(note: ToolNote): void;
}

/** The tool loop. Resolves with the first valid submission, and rejects at a bound. */
export async function explore(exploration: Exploration): Promise<Accepted> {
  const { bounds, signal } = exploration;
  const deadline = Date.now() + bounds.ms;
  const fixed = { systemPrompt: systemPrompt(bounds), tools: toolDefinitions(exploration.base !== undefined) };
  const messages: Message[] = [userMessage(exploration.task)];
  let spent = 0;
  let wasIdle = false;

  for (let step = 1; step <= bounds.steps; step++) {
    if (spent > bounds.tokens) throw new Error(`no seed within ${bounds.tokens} tokens of tool results`);
    if (Date.now() >= deadline) throw new Error(`no seed within ${bounds.ms / 1000} seconds`);
    const secondsLeft = Math.ceil((deadline - Date.now()) / 1000);
    const reply = await exploration.ask({ ...fixed, messages: [...messages] }, secondsLeft * 1000);
    const calls = reply.content.filter((part) => part.type === "toolCall").slice(0, MAX_CALLS_PER_STEP);
    // Every call in the history needs a result, so those past the limit are left out of it.
    messages.push({
      ...reply,
      content: reply.content.filter((part) => part.type !== "toolCall" || calls.includes(part)),
    });
    if (calls.length === 0 && wasIdle) throw new Error("the model calls no tools");
    wasIdle = calls.length === 0;
    if (wasIdle) messages.push(userMessage(`Answer with tool calls only, and end with ${SUBMIT}.`));

    for (const call of calls) {
      signal.throwIfAborted();
      const maxBytes = Math.floor((bounds.tokens - RESERVED_TOKENS - spent) * FILE_BYTES_PER_TOKEN);
      const { text, accepted, ...verdict } = await answer(call, maxBytes, exploration);
      const tokens = tokensOfFileBytes(Buffer.byteLength(text));
      exploration.onTool({ ...subjectOf(call), ...verdict, tokens });
      if (accepted) return accepted;
      spent += tokens;
      const isNearBound =
        bounds.steps - step <= 2 || spent >= bounds.tokens * 0.8 || deadline - Date.now() < bounds.ms * 0.3;
      const reminder = isNearBound && call === calls.at(-1) ? `\n\n[You are near a limit. Call ${SUBMIT} now.]` : "";
      spent += tokensOfFileBytes(reminder.length);
      messages.push(resultMessage(call, text + reminder, verdict.outcome !== "ok"));
    }
  }
  throw new Error(`no seed within ${bounds.steps} steps`);
}

type Answer = Pick<ToolNote, "outcome" | "detail"> & { text: string; accepted?: Accepted };

async function answer(call: ToolCall, maxBytes: number, exploration: Exploration): Promise<Answer> {
  try {
    if (call.name === SUBMIT) {
      return { outcome: "ok", text: "", accepted: await acceptSubmission(call.arguments, exploration) };
    }
    const tool = TOOLS.find(({ name }) => name === call.name);
    if (!tool) throw new Error("there is no such tool");
    if (maxBytes < MIN_RESULT_BYTES) throw new Denial("refused", "no tokens left");
    return { outcome: "ok", text: await tool.run(call.arguments, { ...exploration, maxBytes }) };
  } catch (error) {
    const outcome = error instanceof Denial ? error.outcome : "error";
    const detail = excerpt(error instanceof Error ? error.message : String(error), 500);
    return { outcome, detail: excerpt(detail, 200), text: `${outcome}: ${detail}` };
  }
}

function subjectOf(call: ToolCall): Pick<ToolNote, "tool" | "path" | "pattern"> {
  const { path, pattern } = call.arguments ?? {};
  return {
    tool: excerpt(String(call.name), 40),
    ...(typeof path === "string" && { path: excerpt(path, 200) }),
    ...(typeof pattern === "string" && { pattern: excerpt(pattern, 100) }),
  };
}

function toolDefinitions(isUpdate: boolean): Tool[] {
  const submit = {
    name: SUBMIT,
    description: "Submit the seed. This ends the work.",
    parameters: isUpdate ? submissionSchema.partial() : submissionSchema,
  };
  return [...TOOLS, submit].map(({ name, description, parameters }) => {
    const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input", override: withoutLimits });
    return { name, description, parameters: schema };
  });
}

/** Local servers compile a schema into a grammar, where each limit unrolls into many rules. We check them anyway. */
function withoutLimits({ jsonSchema }: { jsonSchema: Record<string, unknown> }): void {
  for (const key of ["minimum", "maximum", "minLength", "maxLength"]) delete jsonSchema[key];
}

function userMessage(content: string): Message {
  return { role: "user", content, timestamp: Date.now() };
}

function resultMessage(call: ToolCall, text: string, isError: boolean): ToolResultMessage {
  const content = [{ type: "text" as const, text }];
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: Date.now() };
}
