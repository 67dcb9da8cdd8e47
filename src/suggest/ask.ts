import type { SuggestionEvent } from "../../machines/suggestion-types.ts";
import type { CallModel, ModelRequest, ModelResult, RoleModel } from "../config/model-call.ts";
import { type BranchMessage, textOf } from "../history/messages.ts";
import { excerpt } from "../safety/secrets.ts";
import { candidatesFrom } from "./candidates.ts";
import { MAX_REPLY_CHARS, replyTokens } from "./reply.ts";
import { compactRequest, type RequestInput, transcriptSuffix } from "./request-text.ts";
import type { Conversation, TranscriptCapture } from "./transcript/transcript.ts";

const LIMITS = { timeoutMs: 30_000, maxReplyChars: MAX_REPLY_CHARS };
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
    maxTokens: replyTokens(role.model),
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
  if (calledTool) return { type: "FAILED", failure: "tool_call", cacheRead };
  return { ...answerOf(result, question, conversation?.systemPrompt), cacheRead };
}

function answerOf(result: ModelResult, { input, messages }: Question, systemPrompt?: string): Answer {
  if (!result.ok) {
    const failure = (["rate_limit", "auth", "timeout"] as const).find((each) => each === result.failure) ?? "provider";
    return { type: "FAILED", failure, detail: excerpt(result.detail, 160) };
  }
  const reply = { text: textOf(result.message), truncated: result.message.stopReason === "length" };
  return { type: "REPLIED", ...candidatesFrom(reply, input, messages, systemPrompt) };
}
