import type { AssistantMessage, Tool, ToolCall } from "@mariozechner/pi-ai";
import * as z from "zod";
import type { Recorder } from "../journal/runner.ts";
import { FILE_BYTES_PER_TOKEN, tokensOfFileBytes } from "../journal/usage.ts";
import type { CheckedContext, CheckedMessage, Seen } from "../model/call.ts";
import type { CheckedText } from "../safety/checked.ts";
import { excerpt, redactedStart } from "../safety/secrets.ts";
import type { Forgotten } from "../store/forgotten.ts";
import { type Bounds, systemPrompt } from "./prompt.ts";
import { admit, Denial, mayOpen, type Repository } from "./repository.ts";
import {
  briefSchema,
  citedFiles,
  citingOnly,
  parseArguments,
  type Seed,
  type Submission,
  submissionSchema,
  submittedPart,
} from "./schema.ts";
import { TOOLS } from "./tools.ts";

const SUBMIT = "submit_seed";
const MAX_CALLS_PER_STEP = 20;
/** Kept back from exploring, for refusals, reminders and corrections to a submission. */
const RESERVED_TOKENS = 800;
const MIN_RESULT_BYTES = 300;
const MAX_CUT_OFFS = 3;
const NOTE_CHARS = 300;
const NO_CALL = `Answer with tool calls only, and end with ${SUBMIT}.`;

interface Exploration {
  repository: Repository;
  bounds: Bounds;
  task: string;
  /** The seed that an update amends. */
  base: Seed | undefined;
  seen: Map<string, Buffer>;
  signal: AbortSignal;
  /** One step. Undefined for a reply that was cut off with nothing usable in it. Rejects to end the run. */
  ask(context: CheckedContext, deadline: number): Promise<Seen<AssistantMessage> | undefined>;
  forgotten: Forgotten;
  recorder: Pick<Recorder, "note">;
}

interface Answer {
  outcome: "ok" | "refused" | "missing" | "error";
  detail?: string;
  text: string;
  accepted?: Submission;
}

/** The tool loop. Resolves with the first valid submission, and rejects at a bound. */
export async function explore(exploration: Exploration): Promise<Submission> {
  const { bounds, signal, forgotten } = exploration;
  const deadline = Date.now() + bounds.ms;
  const fixed = {
    systemPrompt: forgotten.clean(systemPrompt(bounds, exploration.repository)),
    tools: toolDefinitions(exploration.base !== undefined),
  };
  const messages = [userMessage(forgotten.clean(exploration.task))];
  let spent = 0;
  let wasIdle = false;
  let cutOffs = 0;

  for (let step = 1; step <= bounds.steps; step++) {
    if (spent > bounds.tokens) throw new Error(`no seed within ${bounds.tokens} tokens of tool results`);
    if (Date.now() >= deadline) throw new Error(`no seed within ${bounds.ms / 1000} seconds`);
    const reply = await exploration.ask({ ...fixed, messages: [...messages] }, deadline);
    const calls = reply?.content.filter((part) => part.type === "toolCall").slice(0, MAX_CALLS_PER_STEP) ?? [];
    const isCutOff = !reply || reply.stopReason === "length";
    if (isCutOff) exploration.recorder.note("reseed", "reply", { step, detail: "cut off at the output limit" });
    if (isCutOff && ++cutOffs === MAX_CUT_OFFS) {
      throw new Error(`${cutOffs} replies were cut off; lower inference.seederThinking, or pick another model`);
    }
    // The gateway gives the next request more room.
    if (!reply) continue;
    // Every call in the history needs a result, so those past the limit are left out of it.
    messages.push({
      ...reply,
      content: reply.content.filter((part) => part.type !== "toolCall" || calls.includes(part)),
    });
    if (calls.length === 0) {
      exploration.recorder.note("reseed", "reply", { step, detail: "no tool call" });
      if (wasIdle) throw new Error("the model calls no tools");
      messages.push(userMessage(forgotten.clean(NO_CALL)));
    }
    wasIdle = calls.length === 0;

    for (const call of calls) {
      signal.throwIfAborted();
      const maxBytes = Math.floor((bounds.tokens - RESERVED_TOKENS - spent) * FILE_BYTES_PER_TOKEN);
      const { text, accepted, ...status } = await answer(call, isCutOff, maxBytes, exploration);
      const tokens = tokensOfFileBytes(Buffer.byteLength(text));
      const result = text ? redactedStart(text, NOTE_CHARS) : undefined;
      exploration.recorder.note("reseed", "tool", { ...describeCall(call), ...status, tokens, step, result });
      if (accepted) return accepted;
      spent += tokens;
      const isNearBound =
        bounds.steps - step <= 2 || spent >= bounds.tokens * 0.8 || deadline - Date.now() < bounds.ms * 0.3;
      const reminder = isNearBound && call === calls.at(-1) ? `\n\n[You are near a limit. Call ${SUBMIT} now.]` : "";
      spent += tokensOfFileBytes(reminder.length);
      messages.push(resultMessage(call, forgotten.clean(text + reminder), status.outcome !== "ok"));
    }
  }
  throw new Error(`no seed within ${bounds.steps} steps`);
}

/** Checks the arguments of `submit_seed`, and takes those left out from `base`. Rejects with an error for the model. */
async function accept(args: object, { repository, base }: Exploration): Promise<Submission> {
  // Arguments that could not be parsed arrive as none, which must not pass for "nothing has changed".
  if (!Object.entries(args).some(([key, value]) => key in submissionSchema.shape && value !== null)) {
    throw new Error("no field was given; if nothing has changed, repeat brief");
  }
  const submission = parseArguments(submissionSchema, args, base && submittedPart(base));
  if (!submission.projectIntentSummary) throw new Error("projectIntentSummary is empty");

  const paths = new Map<string, string>();
  const refused: string[] = [];
  for (const path of citedFiles(submission)) {
    // Citing a file that was only listed is not worth another call. It is left out.
    if (repository.files.has(path) && !mayOpen(repository, path)) continue;
    await admit(repository, path).then(
      (file) => paths.set(path, file.path),
      (error: Error) => refused.push(`${path} (${error.message})`),
    );
  }
  if (refused.length > 0) throw new Error(`cite only files that you can read, not ${refused.join(", ")}`);
  return citingOnly(submission, paths);
}

async function answer(call: ToolCall, isCutOff: boolean, maxBytes: number, exploration: Exploration): Promise<Answer> {
  try {
    // pi closes half-written arguments, so a call in a reply that was cut off can look complete.
    if (isCutOff) throw new Error("your reply was cut off; call again, with shorter arguments");
    if ("argumentsError" in call && call.argumentsError)
      throw new Error("the arguments are not valid JSON; call again");
    if (call.name === SUBMIT)
      return { outcome: "ok", text: "", accepted: await accept(call.arguments ?? {}, exploration) };
    const tool = TOOLS.find(({ name }) => name === call.name);
    if (!tool) throw new Error("there is no such tool");
    if (maxBytes < MIN_RESULT_BYTES) throw new Denial("refused", "no tokens left");
    return { outcome: "ok", text: await tool.run(call.arguments ?? {}, { ...exploration, maxBytes }) };
  } catch (error) {
    const outcome = error instanceof Denial ? error.outcome : "error";
    const detail = excerpt(error instanceof Error ? error.message : String(error), 500);
    return { outcome, detail: excerpt(detail, 200), text: `${outcome}: ${detail}` };
  }
}

function describeCall(call: ToolCall): { tool: string; path?: string; pattern?: string; args: string } {
  const { path, pattern } = call.arguments ?? {};
  // Each string is masked before JSON escapes its quotes and line ends, which would hide a label from its value.
  const args = JSON.stringify(call.arguments ?? {}, (_, value) =>
    typeof value === "string" ? excerpt(value, NOTE_CHARS) : value,
  );
  return {
    tool: excerpt(String(call.name), 40),
    ...(typeof path === "string" && { path: excerpt(path, 200) }),
    ...(typeof pattern === "string" && { pattern: excerpt(pattern, 100) }),
    args: excerpt(args, NOTE_CHARS),
  };
}

function toolDefinitions(isUpdate: boolean): Tool[] {
  const submit = {
    name: SUBMIT,
    description: "Submit the seed. This ends the work.",
    // The brief is asked for, but a seed without one is still worth keeping.
    parameters: isUpdate ? submissionSchema.partial() : submissionSchema.extend(briefSchema.shape),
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

function userMessage(content: CheckedText): CheckedMessage {
  return { role: "user", content, timestamp: Date.now() };
}

function resultMessage(call: ToolCall, text: CheckedText, isError: boolean): CheckedMessage {
  const content = [{ type: "text" as const, text }];
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: Date.now() };
}
