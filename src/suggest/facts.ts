import { createHash } from "node:crypto";
import type { Api, AssistantMessage, Message, Model } from "@mariozechner/pi-ai";
import type { Obstacle, TranscriptFacts, TurnFacts } from "../../machines/suggestion-types.ts";
import { type ModelAccess, modelName } from "../config/model-call.ts";
import type { Config } from "../config/schema.ts";
import { totalTokens } from "../journal/usage.ts";
import type { Branch } from "./branch.ts";
import { resumeCandidates } from "./candidates.ts";
import { type Digest, digestOf, editsOf, wasCutShort } from "./digest.ts";
import type { Conversation } from "./transcript/transcript.ts";

const SUFFIX_TOKENS = 900;
const REPLY_TOKENS = 100;

/** A finished turn, gathered once for the facts and for the requests that follow. */
export interface Turn {
  config: Config;
  access: ModelAccess;
  branch: Branch;
  digest: Digest;
  /** Only gathered for the transcript strategy. */
  conversation: Conversation | undefined;
}

export function turnOf(
  config: Config,
  access: ModelAccess,
  branch: Branch,
  conversation: () => Conversation | undefined,
): Turn {
  const wantsTranscript = config.suggestion.strategy === "transcript-cache" && !access.blockedBy;
  return {
    config,
    access,
    branch,
    digest: digestOf(branch.messages),
    conversation: wantsTranscript ? conversation() : undefined,
  };
}

/** Measures only: the chart draws the conclusions. */
export function factsOf(turn: Turn, obstacle?: Obstacle): TurnFacts {
  const { config, access, branch, digest } = turn;
  const { suggestion } = config;
  const model = access.blockedBy ? undefined : access.model;
  const tokens = digest.last?.usage ? totalTokens(digest.last.usage) : 0;
  const measuresContext = suggestion.compactAtTokens > 0 && tokens > 0 && !branch.compactedSinceLeaf;
  return {
    leaf: branch.leaf ?? "",
    obstacle:
      access.blockedBy === "off" || access.blockedBy === "rival" ? access.blockedBy : (obstacle ?? access.blockedBy),
    model: model && modelName(model),
    resume: suggestion.fastPathContinueOnError && wasCutShort(digest) ? resumeCandidates(digest) : undefined,
    minConfidence: suggestion.minConfidence,
    work: suggestion.courseCorrection ? { toolCalls: digest.tools.length, edits: editsOf(digest).length } : undefined,
    contextTokens: measuresContext ? [tokens, suggestion.compactAtTokens] : undefined,
    transcript: model && suggestion.strategy === "transcript-cache" ? transcriptFacts(turn, model) : undefined,
  };
}

/** What the request behind a reply sent, cached or not. */
export function promptTokensOf(reply: AssistantMessage | undefined): number {
  return reply?.usage ? totalTokens(reply.usage) - reply.usage.output : 0;
}

function transcriptFacts(
  { config: { suggestion }, branch, digest, conversation }: Turn,
  model: Model<Api>,
): TranscriptFacts {
  const { last } = digest;
  const messages = conversation?.messages ?? [];
  const promptTokens = promptTokensOf(last);
  const replyTokens = last?.usage?.output ?? 0;
  const isCached = last !== undefined && last.model === model.id && !branch.compactedSinceLeaf && !wasCutShort(digest);
  const bucket = createHash("sha256").update(`${conversation?.sessionId}:${branch.leaf}`).digest().readUInt32BE() % 100;
  const { input, output, cacheRead, cacheWrite } = model.cost;
  const microUsd =
    promptTokens * (cacheRead || input) +
    (replyTokens + SUFFIX_TOKENS) * Math.max(input, cacheWrite) +
    REPLY_TOKENS * output;
  return {
    rollout: [bucket, suggestion.transcriptRolloutPercent],
    sameModel: conversation !== undefined && modelName(conversation.model) === modelName(model),
    contextPercent: [
      Math.ceil((100 * (promptTokens + replyTokens)) / (model.contextWindow || Infinity)),
      suggestion.transcriptMaxContextPercent,
    ],
    messages: [messages.length, suggestion.transcriptMaxMessages],
    chars: [messages.reduce((sum, message) => sum + charsOf(message), 0), suggestion.transcriptMaxChars],
    usd: [Math.round(microUsd) / 1e6, suggestion.transcriptMaxUsd],
    cacheAgeMs: isCached ? Date.now() - last.timestamp : undefined,
    promptTokens,
  };
}

function charsOf({ content }: Message): number {
  if (!Array.isArray(content)) return typeof content === "string" ? content.length : 0;
  let chars = 0;
  for (const block of content) {
    if (block.type === "text") chars += block.text.length;
    if (block.type === "thinking") chars += block.thinking.length;
    if (block.type === "toolCall") chars += JSON.stringify(block.arguments ?? {}).length;
  }
  return chars;
}
