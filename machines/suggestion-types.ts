export type CandidateKind = "prediction" | "continue" | "correction" | "compaction" | "command";
export type Risk = "read_only" | "build_test" | "ordinary" | "destructive";

export interface Candidate {
  text: string;
  kind: CandidateKind;
  risk: Risk;
  /** The model's own probability. A line without one is shown. */
  p?: number;
  /** For a destructive candidate: the user has asked for this kind of thing before. */
  precedent?: boolean;
}

export interface Offer {
  run: string;
  /** The entry id of the assistant message that the offer answers. */
  leaf: string;
  candidates: Candidate[];
  seen: boolean;
}

/** What stops any request, whatever the chart has counted. */
export type Obstacle = "off" | "rival" | "editor" | "busy" | "no_model" | "model_missing" | "copilot" | "budget";

/** Why there is no suggestion. */
export type SkipReason =
  | Obstacle
  | "no_turn"
  | "working"
  | "compacting"
  | "auth"
  | "backoff"
  | "paced_empty"
  | "paced_unused"
  | "abstained"
  | "filtered"
  | "low_confidence"
  | "risky"
  | "rate_limit"
  | "timeout"
  | "provider";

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
  | "reconstruction"
  | "tool_call"
  | "timeout"
  | "provider";

type Failure = "rate_limit" | "auth" | "timeout" | "provider" | "reconstruction" | "tool_call";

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
  obstacle?: Obstacle;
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

export type AcceptedVia = "key" | "word";

export interface SuggestionContext {
  /** Counts turns. Jobs are keyed on it, since a leaf id can come round again. */
  attempt: number;
  run: string;
  turn: TurnFacts | null;
  offer: Offer | null;
  /** Candidates too unlikely to show, which are still evidence for local completion. */
  guesses: string[];
  dismissed: boolean;
  via: AcceptedVia | null;
  silence: SkipReason | null;
  fallback: Fallback | null;
  /** A suggestion is due once pi has compacted. */
  owed: boolean;
  checkCourse: boolean;
  corrected: boolean;
  compactionOffered: boolean;
  ghostsSeen: number;
  /** Turns since the last request. */
  rested: number;
  failures: number;
  empties: number;
  unused: number;
  authPaused: boolean;
  /** Transcript requests in a row that missed the cache, by model. */
  misses: Record<string, number>;
}

export type SuggestionEvent =
  | { type: "BRANCH_OPENED"; offer?: Offer; dismissed?: boolean; restarted?: boolean }
  | { type: "AGENT_STARTED" }
  | { type: "PROMPTED" }
  | { type: "STEERED"; accepted: boolean; seen: boolean }
  | { type: "TURN_ENDED"; run: string }
  | { type: "SETTLED"; turn: TurnFacts }
  | { type: "COMPACTING" }
  | { type: "COMPACTED" }
  | { type: "REPLIED"; candidates: Candidate[]; abstained: boolean; cacheRead?: number }
  | { type: "FAILED"; failure: Failure; detail?: string; cacheRead?: number }
  | { type: "SHOWN"; leaf: string }
  | { type: "HIDDEN" }
  | { type: "ACCEPTED"; via: AcceptedVia }
  | { type: "DISMISSED"; leaf?: string }
  | { type: "SETTINGS_CHANGED" }
  | { type: "SWITCHED_OFF" }
  | { type: "SWITCHED_ON" };
