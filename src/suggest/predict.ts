import type { EventOf } from "../../machines/suggestion-types.ts";
import type { CallModel, ModelAccess, ModelResult, Purpose, Role, RoleModel } from "../config/model-call.ts";
import type { Config } from "../config/schema.ts";
import { textOf } from "../history/messages.ts";
import type { Ledger } from "../journal/ledger.ts";
import { excerpt } from "../safety/secrets.ts";
import type { Branch } from "./digest.ts";
import type { ExplainedCall } from "./explanation.ts";
import { candidatesFrom } from "./reply.ts";
import { buildRequest, type RequestInput, type SuggestionRequest } from "./request.ts";
import type { Conversation, TranscriptCapture } from "./transcript/transcript.ts";

const COURSE_CHECK_TEMPERATURE = 0.1;

/** What a suggestion is made from. None of these throws while the session lasts, and none waits. */
export interface Sources {
  host: { branch(): Branch; conversation(): Conversation | undefined; commands(): RequestInput["commands"] };
  gateway: {
    access(role: Role, config?: Config): ModelAccess;
    callFor(purpose: Purpose, config?: Config): CallModel;
    capture: TranscriptCapture;
  };
  journal: { ledger(): Ledger };
  seed: { background(): string; loaded: Promise<unknown> };
  history: { habits(reply: string): RequestInput["habits"]; quotable(text: string): string };
  repository: { current(): RequestInput["repository"] };
}

export interface Question
  extends Pick<RequestInput, "config" | "branch" | "checkCourse" | "draft" | "alreadyOffered" | "lastSession"> {
  /** The agent's last words, which habits are matched against. */
  reply: string;
  /** With it, the request is the conversation itself and one more message. Without, the compact summary. */
  conversation?: Conversation;
  callModel: CallModel;
  signal: AbortSignal;
}

export interface Prediction {
  event: EventOf<"REPLIED" | "FAILED">;
  /** Absent when nothing was sent. */
  call?: ExplainedCall;
}

/** Builds one request, sends it, and reads the reply. A turn, the ask key and an A/B test all come here. */
export async function predict(sources: Sources, question: Question): Promise<Prediction> {
  const { config, branch, conversation, callModel, signal } = question;
  const access = sources.gateway.access("suggester", config);
  if (access.blockedBy) return { event: { type: "FAILED", failure: access.blockedBy } };

  const { history } = sources;
  const onBranch = new Set(branch.promptIds);
  const request = buildRequest({
    ...question,
    strategy: conversation ? "transcript" : "compact",
    seed: sources.seed.background(),
    habits: history.habits(question.reply),
    steering: sources.journal
      .ledger()
      .steering.filter(({ anchor }) => onBranch.has(anchor))
      // Forgetting leaves empty strings.
      .map(({ typed, suggested, ...rest }) =>
        typed && suggested ? { ...rest, typed: history.quotable(typed), suggested: history.quotable(suggested) } : rest,
      ),
    commands: sources.host.commands(),
    repository: sources.repository.current(),
  });
  if (!conversation) return sendCompact(request, access, callModel, signal);
  const body = sources.gateway.capture.request(conversation, request.user);
  if (!body) return { event: { type: "FAILED", failure: "reconstruction" } };
  return readResult(request, await callModel({ ...body, signal }), conversation);
}

export async function sendCompact(
  request: SuggestionRequest,
  { model, thinking }: RoleModel,
  callModel: CallModel,
  signal: AbortSignal,
): Promise<Prediction> {
  const { system, user, checkCourse } = request;
  const result = await callModel({
    model,
    thinking,
    signal,
    context: { systemPrompt: system, messages: [{ role: "user", content: user, timestamp: Date.now() }] },
    temperature: checkCourse ? COURSE_CHECK_TEMPERATURE : undefined,
  });
  return readResult(request, result);
}

function readResult(request: SuggestionRequest, result: ModelResult, conversation?: Conversation): Prediction {
  const { model, thinking, latencyMs, usage } = result;
  const { strategy = "compact", system, user, parts } = request;
  const call: ExplainedCall = {
    strategy,
    model,
    thinking,
    latencyMs,
    usage,
    system,
    user,
    parts,
    reply: "",
    lines: [],
  };
  if (!result.ok) {
    const failed = { failure: result.failure, detail: excerpt(result.detail, 160) };
    return { event: { type: "FAILED", ...failed }, call: { ...call, ...failed } };
  }

  const { content, stopReason } = result.message;
  const text = textOf(result.message);
  const cacheRead = conversation && usage.cacheRead;
  if (conversation && content.some(({ type }) => type === "toolCall")) {
    const failure = "tool_call";
    return { event: { type: "FAILED", failure, cacheRead }, call: { ...call, reply: text, failure } };
  }
  const { candidates, abstained, lines } = candidatesFrom(
    { text, truncated: stopReason === "length" },
    request,
    request.branch.messages,
    conversation?.systemPrompt,
  );
  return { event: { type: "REPLIED", candidates, abstained, cacheRead }, call: { ...call, reply: text, lines } };
}
