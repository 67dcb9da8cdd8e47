import type { Candidate, TranscriptFailure } from "../../machines/suggestion-types.ts";
import type { Completion } from "../completion/index.ts";
import { digestOf, textOfTurn, turnContextOf } from "../conversation/digest.ts";
import type { BranchMessage } from "../conversation/messages.ts";
import { textOf } from "../conversation/messages.ts";
import { visibleBranch } from "../conversation/visible-branch.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import type { Conversation, Failure, RoleModel } from "../host.ts";
import type { CallModel, ModelRequest, ModelResult } from "../model/call.ts";
import type { Gateway } from "../model/index.ts";
import { cacheFirstBlock } from "../model/payload.ts";
import { excerpt } from "../safety/secrets.ts";
import type { Seeding } from "../seed/index.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { ExplainedCall, Explanations } from "./explanation.ts";
import { candidatesFrom, type ParsedReply, type ReplyRequest } from "./reply.ts";
import type { RepositoryReader } from "./repository-state.ts";
import { buildRequest, type RequestInput, type SuggestionRequest } from "./request.ts";
import { SEED_CHARS, suggestable } from "./request-blocks.ts";
import { transcriptRequest } from "./transcript.ts";

const COURSE_CHECK_TEMPERATURE = 0.1;

/** The features that a suggestion is made from. */
export interface SuggestionSources {
  gateway: Gateway;
  history: History;
  seed: Seeding;
  completion: Completion;
}

export interface RequestContext extends FeatureContext, SuggestionSources {
  repository: RepositoryReader;
  explanations: Explanations;
}

export interface Question
  extends Pick<RequestInput, "config" | "branch" | "checkCourse" | "draft" | "alreadyOffered" | "shellRun"> {
  /** With it, the request is the conversation itself and one more message. Without, the compact summary. */
  conversation?: Conversation;
  callModel: CallModel;
  signal: AbortSignal;
  /** The draft may be asked about again, so the request's start is worth caching. */
  mayRepeat?: boolean;
  /** Given the candidates so far, as each line of the reply arrives. */
  onCandidates?(candidates: Candidate[]): void;
}

interface ReplyCheck {
  messages: BranchMessage[];
  isForgotten(text: string): boolean;
}

/** `call` is absent when nothing was sent. `cacheRead` is a transcript request's. */
export type Answer = { call?: ExplainedCall; cacheRead?: number } & (
  | { failure?: undefined; candidates: Candidate[]; abstained: boolean }
  | { failure: Failure | TranscriptFailure; detail?: string }
);

/** Builds one request, sends it, and reads the reply. A turn, the ask key and an A/B test all come here. */
export async function sendRequest(context: RequestContext, question: Question): Promise<Answer> {
  const { host, project, journal, gateway, history, seed, completion, repository } = context;
  const { config, branch, conversation, callModel, signal } = question;
  const access = gateway.access("suggester", config);
  if (access.blockedBy) return { failure: access.blockedBy };

  const { forgotten } = project;
  const { sent, withheld } = history;
  await Promise.all([forgotten.refresh(), withheld.refresh()]);
  const visible = visibleBranch(branch, { provider: host.provider(), sent, withheld, forgotten });
  const digest = digestOf(branch.messages);
  const said = textOfTurn(turnContextOf(visible.messages));
  const reader = {
    provider: access.model.provider,
    hasWord: (word: string) => said.includes(word) || completion.hasName(word),
  };
  const request = buildRequest({
    ...question,
    branch: visible,
    // Another provider's guesses may quote what only it has seen.
    alreadyOffered: digest.last && digest.last.provider !== host.provider() ? [] : question.alreadyOffered,
    known: [...digest.secrets, ...(sent?.hiddenWords() ?? [])],
    strategy: conversation ? "transcript" : "compact",
    seed: seed.background(SEED_CHARS),
    habits: history.habits(digest.reply, reader),
    lastSession: branch.promptIds.length === 0 ? await history.lastSession(reader) : undefined,
    steering: journal
      .ledger()
      .steering.filter(({ anchor }) => visible.wholePrompts.has(anchor))
      // Forgetting leaves empty strings.
      .map(({ typed, suggested, ...rest }) =>
        typed && suggested
          ? { ...rest, typed: history.quotable(typed, reader), suggested: history.quotable(suggested, reader) }
          : rest,
      ),
    commands: suggestable(host.commands()),
    repository: repository.current(),
  });
  // A line is checked against all that the tools printed, and against what is forgotten by the time that it arrives.
  const check = { messages: branch.messages, isForgotten: (text: string) => forgotten.isIn(text) };
  const { mayRepeat, onCandidates } = question;
  const onLine: ModelRequest["onLine"] = (message) => {
    // The last whole line is left out too, since its `[risky]` tag may be on the next.
    const { candidates } = readReply(textOf(message).replace(/.*$/, ""), true, request, check);
    // Only the whole reply tells whether a line with no number is chatter.
    onCandidates?.(candidates.filter(({ p }) => p !== undefined));
  };
  const call: CallModel = (compact) =>
    callModel({
      ...compact,
      onLine: onCandidates && onLine,
      ...(mayRepeat && cached(compact, request, forgotten, gateway.sideSessionId)),
    });
  if (!conversation) return sendCompact(request, access, call, signal, forgotten, check);

  const body = transcriptRequest(gateway.lastRequest, conversation, request.user, forgotten);
  const isSendable = visible.change === "none" || (visible.change === "masked" && body?.method === "splice");
  if (!body || !isSendable) return { failure: "reconstruction" };
  const result = await callModel({ ...body, signal });
  return readResult({ ...request, user: forgotten.clean(request.user) }, result, check, conversation);
}

export async function sendCompact(
  request: SuggestionRequest,
  { model, thinking }: RoleModel,
  callModel: CallModel,
  signal: AbortSignal,
  forgotten: Forgotten,
  check: ReplyCheck = { messages: request.branch.messages, isForgotten: () => false },
): Promise<Answer> {
  const [system, user] = [forgotten.clean(request.system), forgotten.clean(request.user)];
  const result = await callModel({
    model,
    thinking,
    signal,
    context: { systemPrompt: system, messages: [{ role: "user", content: user, timestamp: Date.now() }] },
    temperature: request.checkCourse ? COURSE_CHECK_TEMPERATURE : undefined,
  });
  return readResult({ ...request, system, user }, result, check);
}

/** The same words in two blocks, with the provider's cache ending before the task, which holds the draft. */
function cached(
  { context }: ModelRequest,
  { user, parts }: SuggestionRequest,
  forgotten: Forgotten,
  sessionId: string,
): Partial<ModelRequest> {
  const task = parts.at(-1)?.text ?? "";
  const content = [user.slice(0, -task.length), task].map((text) => ({
    type: "text" as const,
    text: forgotten.clean(text),
  }));
  const messages = [{ role: "user" as const, content, timestamp: Date.now() }];
  return { context: { ...context, messages }, sessionId, onPayload: cacheFirstBlock };
}

/** The candidates in a reply, and its text, without what is forgotten. */
export function readReply(
  reply: string,
  truncated: boolean,
  request: ReplyRequest,
  { messages, isForgotten }: ReplyCheck,
  systemPrompt?: string,
): ParsedReply & { text: string } {
  const text = reply.replace(/.+/g, (line) => (isForgotten(line) ? "" : line));
  const parsed = candidatesFrom({ text, truncated }, request, messages, systemPrompt);
  const candidates = parsed.candidates.filter((candidate) => !isForgotten(candidate.text));
  // A model whose lines we took out has not abstained.
  return { ...parsed, text, candidates, abstained: parsed.abstained && text === reply };
}

function readResult(
  request: SuggestionRequest,
  result: ModelResult,
  check: ReplyCheck,
  conversation?: Conversation,
): Answer {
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
    return { ...failed, call: { ...call, ...failed } };
  }

  const { content, stopReason } = result.message;
  const isCut = stopReason === "length";
  const { text, candidates, abstained, lines } = readReply(
    textOf(result.message),
    isCut,
    request,
    check,
    conversation?.systemPrompt,
  );
  const cacheRead = conversation && usage.cacheRead;
  if (conversation && content.some(({ type }) => type === "toolCall")) {
    const failure = "tool_call";
    return { failure, cacheRead, call: { ...call, reply: text, failure } };
  }
  return { candidates, abstained, cacheRead, call: { ...call, reply: text, lines } };
}
