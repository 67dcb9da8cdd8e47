import { createHash } from "node:crypto";
import type { Api, AssistantMessage, Model } from "@mariozechner/pi-ai";
import type { Candidate, TranscriptFacts, TurnFacts } from "../../machines/suggestion-types.ts";
import type { Config } from "../config/schema.ts";
import { type Branch, type Digest, digestOf, editsOf, wasCutShort } from "../conversation/digest.ts";
import type { Conversation } from "../host.ts";
import { charsOf, costOf, totalTokens } from "../journal/usage.ts";
import { type ModelAccess, modelName } from "../model/call.ts";
import { sum } from "../safety/numbers.ts";
import { resumeCandidates } from "./reply.ts";
import type { RequestContext } from "./send.ts";

const SUFFIX_TOKENS = 900;
const REPLY_TOKENS = 100;

/** A finished turn, gathered once for the facts and for the requests that follow. */
export interface FinishedTurn {
  config: Config;
  access: ModelAccess;
  branch: Branch;
  digest: Digest;
  /** The agent's request was too long, and the conversation has not been compacted since. */
  isTooLong?: boolean;
  /** Its prompt was typed while the suggester was off. */
  wasOff?: boolean;
  /** Only gathered for the transcript strategy. */
  conversation: Conversation | undefined;
}

export function gatherTurn({ host, gateway, history }: RequestContext, config: Config): FinishedTurn {
  const access = gateway.access("suggester", config);
  const branch = host.branch();
  const digest = digestOf(branch.messages);
  const wantsTranscript = config.suggestion.strategy === "transcript-cache" && !access.blockedBy;
  const isTooLong = digest.last !== undefined && host.isOverflow(digest.last) && !branch.compactedSinceLeaf;
  return {
    config,
    access,
    branch,
    digest,
    isTooLong,
    wasOff: history.wasLastPromptOff(branch),
    conversation: wantsTranscript ? host.conversation() : undefined,
  };
}

/** Measures only: the chart draws the conclusions. */
export function factsOf(turn: FinishedTurn, hostObstacle?: TurnFacts["obstacle"]): TurnFacts {
  const { config, access, branch, digest } = turn;
  const { suggestion } = config;
  // With no leaf, a queued prompt has already followed the reply.
  const obstacle = branch.leaf ? hostObstacle : "busy";
  const model = access.blockedBy ? undefined : access.model;
  const tokens = digest.last?.usage ? totalTokens(digest.last.usage) : 0;
  const measuresContext = suggestion.compactAtTokens > 0 && tokens > 0 && !branch.compactedSinceLeaf;
  return {
    leaf: branch.leaf ?? "",
    obstacle:
      access.blockedBy === "off" || access.blockedBy === "rival" ? access.blockedBy : (obstacle ?? access.blockedBy),
    model: model && modelName(model),
    resume: suggestion.fastPathContinueOnError && wasCutShort(digest) ? waysOn(turn) : undefined,
    minConfidence: suggestion.minConfidence,
    work: suggestion.courseCorrection ? { toolCalls: digest.tools.length, edits: editsOf(digest).length } : undefined,
    contextTokens: measuresContext ? [tokens, suggestion.compactAtTokens] : undefined,
    transcript: model && suggestion.strategy === "transcript-cache" ? transcriptFacts(turn, model) : undefined,
  };
}

/** A prompt that was too long would fail again, until the conversation has been compacted. */
function waysOn({ isTooLong, wasOff, digest }: FinishedTurn): Candidate[] {
  if (isTooLong) return [{ text: "/compact", kind: "compaction", risk: "ordinary" }];
  return resumeCandidates(digest).filter(({ text }) => !wasOff || text === "continue");
}

/** What the request behind a reply sent, cached or not. */
export function promptTokensOf(reply: AssistantMessage | undefined): number {
  return reply?.usage ? totalTokens(reply.usage) - reply.usage.output : 0;
}

function transcriptFacts({ config, branch, digest, conversation }: FinishedTurn, model: Model<Api>): TranscriptFacts {
  const { suggestion } = config;
  const { last } = digest;
  const messages = conversation?.messages ?? [];
  const promptTokens = promptTokensOf(last);
  const replyTokens = last?.usage?.output ?? 0;
  const isCached = last !== undefined && last.model === model.id && !branch.compactedSinceLeaf && !wasCutShort(digest);
  const bucket = createHash("sha256").update(`${conversation?.sessionId}:${branch.leaf}`).digest().readUInt32BE() % 100;
  // The reply and our suffix are new to the cache. A model with no cache prices reads all at its input price.
  const fresh = replyTokens + SUFFIX_TOKENS;
  const cacheRead = model.cost.cacheRead > 0 ? promptTokens : 0;
  const cacheWrite = model.cost.cacheWrite > model.cost.input ? fresh : 0;
  const input = promptTokens + fresh - cacheRead - cacheWrite;
  const usd = costOf(model, { input, cacheRead, cacheWrite, output: REPLY_TOKENS });
  const contextPercent = Math.ceil((100 * (promptTokens + replyTokens)) / (model.contextWindow || Infinity));
  return {
    rollout: [bucket, suggestion.transcriptRolloutPercent],
    sameModel: conversation !== undefined && modelName(conversation.model) === modelName(model),
    contextPercent: [contextPercent, suggestion.transcriptMaxContextPercent],
    messages: [messages.length, suggestion.transcriptMaxMessages],
    chars: [sum(messages, charsOf), suggestion.transcriptMaxChars],
    usd: [Math.round(usd * 1e6) / 1e6, suggestion.transcriptMaxUsd],
    cacheAgeMs: isCached ? Date.now() - last.timestamp : undefined,
    promptTokens,
  };
}
