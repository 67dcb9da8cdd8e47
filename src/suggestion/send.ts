import type { Candidate, TranscriptFailure } from "../../machines/suggestion-types.ts";
import type { Completion } from "../completion/index.ts";
import { type Branch, type Digest, digestOf, textOfTurn } from "../conversation/digest.ts";
import { type BranchMessage, textOf } from "../conversation/messages.ts";
import { visibleBranch } from "../conversation/visible-branch.ts";
import type { FeatureContext } from "../feature.ts";
import type { History } from "../history/index.ts";
import type { Conversation, Failure, RoleModel } from "../host.ts";
import type { Purpose } from "../journal/usage.ts";
import type { CallModel, ModelRequest, ModelResult } from "../model/call.ts";
import type { Gateway } from "../model/index.ts";
import { cacheFirstBlock } from "../model/payload.ts";
import { excerpt } from "../safety/secrets.ts";
import type { Seeding } from "../seed/index.ts";
import type { Forgotten } from "../store/forgotten.ts";
import type { ExplainedCall, Explanation } from "./explanation.ts";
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
  /** The session's last few, newest first. */
  explanations: Explanation[];
}

export interface Question
  extends Pick<RequestInput, "config" | "checkCourse" | "draft" | "alreadyOffered" | "shellRun"> {
  branch: Branch;
  /** Of the branch as it is, before anything has been taken out for the provider. */
  digest: Digest;
  purpose: Purpose;
  /** The request is `conversation` itself and one more message, in place of the compact summary. */
  isTranscript?: boolean;
  conversation?: Conversation;
  signal: AbortSignal;
  /** The draft may be asked about again, so the request's start is worth caching. */
  mayRepeat?: boolean;
  /** Given the candidates so far, as each line of the reply arrives. */
  onCandidates?(candidates: Candidate[]): void;
}

/** A line is checked against all that the tools printed, and against what is forgotten by the time that it arrives. */
interface ReplyCheck {
  messages: BranchMessage[];
  forgotten: Forgotten;
  /** The agent's, where the model saw it. */
  systemPrompt?: string;
}

type ReadReply = ParsedReply & { reply: string };

/** `call` is absent when nothing was sent. `cacheRead` is a transcript request's. */
export type Answer = { call?: ExplainedCall; cacheRead?: number } & (
  | { failure?: undefined; candidates: Candidate[]; abstained: boolean }
  | { failure: Failure | TranscriptFailure; detail?: string }
);

/** Builds one request, sends it, and reads the reply. A turn, the ask key and an A/B test all come here. */
export async function sendRequest(context: RequestContext, question: Question): Promise<Answer> {
  const { host, project, journal, gateway, history, seed, completion, repository } = context;
  const { config, branch, digest, isTranscript, conversation, signal, mayRepeat, onCandidates } = question;
  const access = gateway.access("suggester", config);
  if (access.blockedBy) return { failure: access.blockedBy };

  const { forgotten } = project;
  const { masking, withheld } = history;
  await Promise.all([forgotten.refresh(), withheld.refresh()]);
  const visible = visibleBranch(branch, { provider: host.provider(), sent: masking.sent, withheld, forgotten });
  const visibleDigest = digestOf(visible.messages, [...digest.secrets, ...masking.hiddenWords()]);
  const said = textOfTurn({ ...visibleDigest, files: visibleDigest.paths });
  const reader = {
    provider: access.model.provider,
    hasWord: (word: string) => said.includes(word) || completion.hasName(word),
  };
  const input: RequestInput = {
    ...question,
    branch: visible,
    draftNames: masking.namesIn(question.draft ?? "").filter((name) => !said.includes(name.toLowerCase())),
    // Another provider's candidates may quote what only it has seen.
    alreadyOffered: digest.last && digest.last.provider !== host.provider() ? [] : question.alreadyOffered,
    strategy: isTranscript ? "transcript" : "compact",
    seed: seed.background(SEED_CHARS),
    habits: history.habits(digest.reply, reader),
    lastSession: branch.promptIds.length === 0 ? await history.lastSession(reader) : undefined,
    steering: journal
      .ledger()
      .steering.filter(({ anchor }) => visible.wholePrompts.has(anchor))
      // Forgetting leaves empty strings.
      .map(({ typed, suggested }) =>
        typed && suggested
          ? { typed: history.quotable(typed, reader), suggested: history.quotable(suggested, reader) }
          : {},
      ),
    commands: suggestable(host.commands()),
    repository: repository.current(),
    mayMask: masking.isPossible(),
  };
  const request = buildRequest(input, visibleDigest);
  const check = { messages: branch.messages, forgotten };
  const callModel = gateway.callFor(question.purpose, question.purpose === "ab" ? config : undefined);

  if (isTranscript) {
    const body = conversation && transcriptRequest(gateway.lastRequest, conversation, request.user, forgotten);
    const isSendable = visible.change === "none" || (visible.change === "masked" && body?.method === "splice");
    if (!body || !isSendable) return { failure: "reconstruction" };
    return readResult(request, await callModel({ ...body, signal }), {
      ...check,
      systemPrompt: conversation.systemPrompt,
    });
  }

  const onLine: ModelRequest["onLine"] = (message) => {
    // The last whole line is left out too, since its `[risky]` tag may be on the next.
    const { candidates } = readReply(textOf(message).replace(/.*$/, ""), true, request, check);
    // Only the whole reply tells whether a line with no number is chatter.
    onCandidates?.(candidates.filter(({ p }) => p !== undefined));
  };
  const result = await callModel({
    ...compactRequest(request, access, signal, forgotten, mayRepeat),
    ...(mayRepeat && { sessionId: gateway.sideSessionId, onPayload: cacheFirstBlock }),
    onLine: onCandidates && onLine,
  });
  return readResult(request, result, check);
}

/** Sends a request that the evaluation has built. */
export async function sendCompact(
  request: SuggestionRequest,
  role: RoleModel,
  callModel: CallModel,
  signal: AbortSignal,
  forgotten: Forgotten,
): Promise<Answer> {
  const result = await callModel(compactRequest(request, role, signal, forgotten));
  return readResult(request, result, { messages: request.branch.messages, forgotten });
}

/** With `isSplit`, the task, which holds the draft, is a block of its own, so that the provider can cache the rest. */
function compactRequest(
  { system, user, parts, checkCourse }: SuggestionRequest,
  { model, thinking }: RoleModel,
  signal: AbortSignal,
  forgotten: Forgotten,
  isSplit = false,
): ModelRequest {
  const task = parts.at(-1)?.text ?? "";
  const content = isSplit
    ? [user.slice(0, -task.length), task].map((text) => ({ type: "text" as const, text: forgotten.clean(text) }))
    : forgotten.clean(user);
  const messages = [{ role: "user" as const, content, timestamp: Date.now() }];
  const temperature = checkCourse ? COURSE_CHECK_TEMPERATURE : undefined;
  return { model, thinking, signal, temperature, context: { systemPrompt: forgotten.clean(system), messages } };
}

/** The candidates in a reply, and its text, without what is forgotten. */
export function readReply(reply: string, truncated: boolean, request: ReplyRequest, check: ReplyCheck): ReadReply {
  const { messages, forgotten, systemPrompt } = check;
  const text = reply.replace(/.+/g, (line) => (forgotten.isIn(line) ? "" : line));
  const parsed = candidatesFrom({ text, truncated }, request, messages, systemPrompt);
  const candidates = parsed.candidates.filter((candidate) => !forgotten.isIn(candidate.text));
  // A model whose lines we took out has not abstained.
  return { ...parsed, reply: text, candidates, abstained: parsed.abstained && text === reply };
}

function readResult(request: SuggestionRequest, result: ModelResult, check: ReplyCheck): Answer {
  const { model, thinking, latencyMs, usage } = result;
  const { strategy = "compact", system, user, parts } = request;
  const sent = { strategy, system: check.forgotten.clean(system), user: check.forgotten.clean(user), parts };
  const call: ExplainedCall = { ...sent, model, thinking, latencyMs, usage, reply: "", lines: [] };
  if (!result.ok) {
    const failed = { failure: result.failure, detail: excerpt(result.detail, 160) };
    return { ...failed, call: { ...call, ...failed } };
  }

  const { message } = result;
  const { reply, lines, ...read } = readReply(textOf(message), message.stopReason === "length", request, check);
  const cacheRead = strategy === "transcript" ? usage.cacheRead : undefined;
  if (strategy === "transcript" && message.content.some(({ type }) => type === "toolCall"))
    return { failure: "tool_call", cacheRead, call: { ...call, reply, failure: "tool_call" } };
  return { ...read, cacheRead, call: { ...call, reply, lines } };
}
