import type { SuggestionEvent } from "../../machines/suggestion-types.ts";
import { type BranchMessage, textOf } from "../base/messages.ts";
import type { CallModel, ModelRequest, ModelResult, RoleModel } from "../base/model.ts";
import { excerpt } from "../base/redact.ts";
import { candidatesFrom } from "./candidates.ts";
import { MAX_REPLY_CHARS } from "./reply.ts";
import { compactRequest, type RequestInput, transcriptSuffix } from "./request-text.ts";
import type { Conversation, TranscriptCapture } from "./transcript/transcript.ts";

const LIMITS = { timeoutMs: 30_000, maxReplyChars: MAX_REPLY_CHARS };
const REPLY_TOKENS = 256;
/** Some reasoning models think even when told not to, and that counts as output. */
const REPLY_TOKENS_WITH_THINKING = 4096;
const COURSE_CHECK_TEMPERATURE = 0.1;

export type Answer = Extract<SuggestionEvent, { type: "REPLIED" | "FAILED" }>;

export interface Question {
  input: RequestInput;
  messages: readonly BranchMessage[];
  callModel: CallModel;
  signal: AbortSignal;
}

function compactModelRequest(
  text: { system: string; user: string },
  role: RoleModel,
  signal: AbortSignal,
): ModelRequest {
  return {
    ...LIMITS,
    model: role.model,
    thinking: role.thinking,
    signal,
    context: { systemPrompt: text.system, messages: [{ role: "user", content: text.user, timestamp: Date.now() }] },
    maxTokens: role.model.reasoning ? REPLY_TOKENS_WITH_THINKING : REPLY_TOKENS,
    oneOff: true,
  };
}

export async function askCompact(question: Question, role: RoleModel): Promise<Answer> {
  const { input, callModel, signal } = question;
  // Many reasoning models reject a temperature, even with thinking off.
  const temperature = input.checkCourse && !role.model.reasoning ? COURSE_CHECK_TEMPERATURE : undefined;
  return answerOf(
    await callModel({ ...compactModelRequest(compactRequest(input), role, signal), temperature }),
    question,
  );
}

export async function askTranscript(
  question: Question,
  capture: TranscriptCapture,
  conversation: Conversation | undefined,
): Promise<Answer> {
  const request = conversation && capture.request(conversation, transcriptSuffix(question.input));
  if (!request) return { type: "FAILED", failure: "reconstruction" };
  const result = await question.callModel({ ...request, ...LIMITS, signal: question.signal });
  if (!result.ok) return answerOf(result, question);
  const { cacheRead } = result.usage;
  const calledTool = result.message.content.some(({ type }) => type === "toolCall");
  return { ...(calledTool ? { type: "FAILED", failure: "tool_call" } : answerOf(result, question)), cacheRead };
}

function answerOf(result: ModelResult, { input, messages }: Question): Answer {
  if (!result.ok) {
    const failure = result.failure === "aborted" ? "provider" : result.failure;
    return { type: "FAILED", failure, detail: excerpt(result.detail, 160) };
  }
  const reply = { text: textOf(result.message), truncated: result.message.stopReason === "length" };
  return { type: "REPLIED", ...candidatesFrom(reply, input, messages) };
}
