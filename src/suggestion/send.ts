import type { EventOf } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import type { Branch } from "../conversation/digest.ts";
import { digestOf } from "../conversation/digest.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import { stringsIn, textOf } from "../conversation/messages.ts";
import type { Visibility } from "../conversation/visible-branch.ts";
import { visibleBranch } from "../conversation/visible-branch.ts";
import type { Ledger } from "../journal/ledger.ts";
import type { CallModel, ModelAccess, ModelResult, Purpose, Role, RoleModel } from "../model/call.ts";
import { excerpt } from "../safety/secrets.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { ExplainedCall } from "./explanation.ts";
import { candidatesFrom } from "./reply.ts";
import { buildRequest, type RequestInput, type SuggestionRequest } from "./request.ts";
import type { Conversation, TranscriptCapture } from "./transcript.ts";

const COURSE_CHECK_TEMPERATURE = 0.1;

/** What a suggestion is made from. None of these throws while the session lasts, and none waits. */
export interface Sources {
  host: {
    provider(): string | undefined;
    branch(): Branch;
    conversation(): Conversation | undefined;
    commands(): RequestInput["commands"];
  };
  gateway: {
    access(role: Role, config?: Config): ModelAccess;
    callFor(purpose: Purpose, config?: Config): CallModel;
    capture: TranscriptCapture;
  };
  forgotten: Forgotten;
  journal: { ledger(): Ledger };
  seed: { background(): string; loaded: Promise<unknown> };
  history: {
    habits(reply: string, provider: string): RequestInput["habits"];
    quotable(text: string): string;
    withheld: Visibility["withheld"];
  };
  repository: { current(): RequestInput["repository"] };
}

export interface Question
  extends Pick<RequestInput, "config" | "branch" | "checkCourse" | "draft" | "alreadyOffered" | "lastSession"> {
  /** With it, the request is the conversation itself and one more message. Without, the compact summary. */
  conversation?: Conversation;
  callModel: CallModel;
  signal: AbortSignal;
}

interface ReplyCheck {
  messages: BranchMessage[];
  isForgotten(text: string): boolean;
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

  const { host, history, forgotten } = sources;
  const { capture } = sources.gateway;
  await forgotten.refresh();
  const { sent } = capture;
  const visible = visibleBranch(branch, { provider: host.provider(), sent, withheld: history.withheld, forgotten });
  const digest = digestOf(branch.messages);
  const quotable = (text: string): string => forgotten.mask(history.quotable(text));
  const request = buildRequest({
    ...question,
    branch: visible,
    // Another provider's guesses may quote what only it has seen.
    alreadyOffered: digest.last && digest.last.provider !== host.provider() ? [] : question.alreadyOffered,
    known: [...digest.secrets, ...(sent?.hiddenWords() ?? [])],
    strategy: conversation ? "transcript" : "compact",
    seed: forgotten.mask(sources.seed.background()),
    habits: history.habits(digest.reply, access.model.provider),
    steering: sources.journal
      .ledger()
      .steering.filter(({ anchor }) => visible.wholePrompts.has(anchor))
      // Forgetting leaves empty strings.
      .map(({ typed, suggested, ...rest }) =>
        typed && suggested ? { ...rest, typed: quotable(typed), suggested: quotable(suggested) } : rest,
      ),
    commands: host.commands(),
    repository: sources.repository.current(),
  });
  // A line is checked against all that the tools printed, and against what is forgotten by the time that it arrives.
  const check = { messages: branch.messages, isForgotten: (text: string) => forgotten.isIn(text) };
  if (!conversation) return sendCompact(request, access, callModel, signal, check);

  const body = capture.request(conversation, request.user);
  const isSendable = visible.change === "none" || (visible.change === "masked" && body?.method === "splice");
  if (!body || !isSendable || (forgotten.revision && stringsIn(conversation.messages).some(check.isForgotten)))
    return { event: { type: "FAILED", failure: "reconstruction" } };
  return readResult(request, await callModel({ ...body, signal }), check, conversation);
}

export async function sendCompact(
  request: SuggestionRequest,
  { model, thinking }: RoleModel,
  callModel: CallModel,
  signal: AbortSignal,
  check: ReplyCheck = { messages: request.branch.messages, isForgotten: () => false },
): Promise<Prediction> {
  const { system, user, checkCourse } = request;
  const result = await callModel({
    model,
    thinking,
    signal,
    context: { systemPrompt: system, messages: [{ role: "user", content: user, timestamp: Date.now() }] },
    temperature: checkCourse ? COURSE_CHECK_TEMPERATURE : undefined,
  });
  return readResult(request, result, check);
}

function readResult(
  request: SuggestionRequest,
  result: ModelResult,
  check: ReplyCheck,
  conversation?: Conversation,
): Prediction {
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
  const text = textOf(result.message).replace(/.+/g, (line) => (check.isForgotten(line) ? "" : line));
  const cacheRead = conversation && usage.cacheRead;
  if (conversation && content.some(({ type }) => type === "toolCall")) {
    const failure = "tool_call";
    return { event: { type: "FAILED", failure, cacheRead }, call: { ...call, reply: text, failure } };
  }
  const {
    candidates: all,
    abstained,
    lines,
  } = candidatesFrom({ text, truncated: stopReason === "length" }, request, check.messages, conversation?.systemPrompt);
  const candidates = all.filter((candidate) => !check.isForgotten(candidate.text));
  return { event: { type: "REPLIED", candidates, abstained, cacheRead }, call: { ...call, reply: text, lines } };
}
