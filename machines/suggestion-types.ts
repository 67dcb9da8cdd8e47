type CandidateKind = "prediction" | "continue" | "correction" | "compaction" | "command";
export type Risk = "read_only" | "build_test" | "ordinary" | "destructive";

export interface Candidate {
  text: string;
  kind: CandidateKind;
  risk: Risk;
  /** The model's own probability. A line without one is shown. */
  p?: number;
  /** For a destructive candidate: the user has asked for this kind of thing, or the agent has just asked about it. */
  precedent?: boolean;
  /** It is destructive for a reason that its words may not show: the model tagged it, or it copies a tool's output. */
  isFlagged?: boolean;
}

export interface Offer {
  run: string;
  /** The entry id of the assistant message that the offer answers. */
  leaf: string;
  candidates: Candidate[];
  seen: boolean;
}

export type AcceptedVia = "key" | "word";

/**
 * Why the gateway sends nothing. `rival`: another suggester is loaded. `model_missing`: the model that the user chose
 * is gone. `copilot`: the user has not yet allowed requests to GitHub Copilot. `budget` is the session's.
 */
export const BLOCK_REASONS = [
  "off",
  "rival",
  "editor",
  "unwatched",
  "no_model",
  "model_missing",
  "copilot",
  "budget",
  "daily_budget",
] as const;

export type BlockReason = (typeof BLOCK_REASONS)[number];

/** A transcript request that fails so is followed by a compact one. `internal` is an exception in our own code. */
export const MENDABLE_FAILURES = ["overflow", "cut_off", "thinking_only", "timeout", "provider", "internal"] as const;
type MendableFailure = (typeof MENDABLE_FAILURES)[number];

/** Why a request that was sent gave no answer. */
export type RequestFailure = "auth" | "no_credit" | "rate_limit" | "moderation" | "aborted" | MendableFailure;

/** Why there is no suggestion. */
export type SkipReason =
  | BlockReason
  | RequestFailure
  | "busy"
  | "no_turn"
  | "working"
  | "shell"
  | "backoff"
  | "paced_empty"
  | "paced_unused"
  | "abstained"
  | "filtered"
  | "low_confidence"
  | "risky";

/** Failures that only a transcript request can have. */
export type TranscriptFailure = "reconstruction" | "tool_call";

/** Why a turn that asked for the transcript got the compact request. */
export type Fallback =
  | "rollout"
  | "no_context"
  | "other_model"
  | "context_percent"
  | "too_many_messages"
  | "too_many_chars"
  | "cache_misses"
  | "cache_cold"
  | "too_dear"
  | TranscriptFailure
  | MendableFailure;

/** A measure and the most that is allowed. */
export type Limited = [value: number, limit: number];

export interface TranscriptFacts {
  /** This turn's place in 0–99, and the share of turns that try the transcript. */
  rollout: [bucket: number, percent: number];
  sameModel: boolean;
  contextPercent: Limited;
  messages: Limited;
  chars: Limited;
  usd: Limited;
  /** Since the last real request began. Absent when the conversation has changed since. */
  cacheAgeMs?: number;
  /** What the last real request sent. */
  promptTokens: number;
}

/** All that the chart needs to know of a finished turn. */
export interface TurnFacts {
  leaf: string;
  /** What stops any request. `editor`: it can show no ghost. `busy`: pi has more work queued. */
  obstacle?: BlockReason | "busy";
  model?: string;
  /** Present after an error or abort, when `continue` is to be offered with no request. */
  resume?: Candidate[];
  minConfidence: number;
  /** Absent when course correction is off. */
  work?: { toolCalls: number; edits: number };
  /** Absent when the turn reported no usage, or the advice is off. */
  contextTokens?: Limited;
  /** Present when the transcript strategy is asked for. */
  transcript?: TranscriptFacts;
}

/** The latest try at a suggestion. */
interface Attempt {
  /** Jobs are keyed on it, since a leaf id can come round again. */
  number: number;
  /** Its id in runs.ndjson. */
  run: string;
  turn: TurnFacts | null;
  /** The model is also asked whether the work strayed. */
  checkCourse: boolean;
  fallback: Fallback | null;
}

/** What slows requests down. */
export interface Pacing {
  turnsSinceRequest: number;
  failureStreak: number;
  /** After `auth`, requests are paused: waiting does not fix credentials. */
  lastFailure: RequestFailure | null;
  emptyStreak: number;
  unusedStreak: number;
  /** Transcript requests in a row that missed the cache, by model. */
  cacheMissStreak: Record<string, number>;
}

export interface SuggestionContext {
  attempt: Attempt;
  offer: Offer | null;
  /** Paid for, but too unlikely to show unless the user presses Down. */
  heldBack: Candidate[];
  dismissed: boolean;
  /** How the offer was accepted, if it was. */
  via: AcceptedVia | null;
  skipReason: SkipReason | null;
  retryAfterCompaction: boolean;
  /** The offer that stood when a prompt was sent, until the two have been compared. */
  uncompared: { offer: Offer; via: AcceptedVia | null } | null;
  pacing: Pacing;
  /** Advice that is not to be repeated. */
  advised: { correction: boolean; compaction: boolean };
}

/** What the journal holds for the present point of the conversation. */
export interface StoredOffer {
  offer?: Offer;
  dismissed?: boolean;
}

export type SuggestionEvent =
  /** The session began (`restarted`), or the user moved to another branch. */
  | ({ type: "BRANCH_OPENED"; restarted?: boolean } & StoredOffer)
  | { type: "PROMPTED" }
  /** The user sent a slash command that was on offer. No agent run follows. */
  | { type: "COMMAND_SENT" }
  /** The prompt was compared with the offer. */
  | { type: "STEERED"; accepted: boolean; seen: boolean }
  | { type: "AGENT_STARTED" }
  /** The user ran a `!` line, after which the offer is out of date. */
  | { type: "SHELL_STARTED" }
  | { type: "TURN_ENDED"; run: string }
  /** pi will neither retry nor compact. */
  | { type: "SETTLED"; turn: TurnFacts }
  | { type: "COMPACTING" }
  | ({ type: "COMPACTED" } & StoredOffer)
  | { type: "REPLIED"; candidates: Candidate[]; abstained: boolean; cacheRead?: number }
  | { type: "FAILED"; failure: BlockReason | RequestFailure | TranscriptFailure; detail?: string; cacheRead?: number }
  | { type: "SHOWN"; leaf: string }
  | { type: "HIDDEN" }
  /** The user pressed Down to see what was held back, or dismissed. */
  | { type: "REVEALED" }
  | { type: "ACCEPTED"; via: AcceptedVia }
  | { type: "DISMISSED"; leaf?: string }
  /** The user had some text forgotten, which any candidate here might hold. */
  | { type: "FORGOTTEN" }
  | { type: "SETTINGS_CHANGED" }
  | { type: "SWITCHED_OFF" }
  | ({ type: "SWITCHED_ON" } & StoredOffer)
  /** The user ran `/suggester on`, which also ends every pause and back-off. */
  | { type: "RETRY_REQUESTED" };

export type EventOf<Type extends SuggestionEvent["type"]> = Extract<SuggestionEvent, { type: Type }>;
