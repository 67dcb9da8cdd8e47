import type { AskTrigger } from "../../machines/ask.ts";
import { isAllowed } from "../../machines/suggestion-rules.ts";
import type { Candidate, EventOf, Fallback, SkipReason } from "../../machines/suggestion-types.ts";
import type { CallSummary } from "../model/call.ts";
import type { ReplyLine } from "./reply.ts";
import type { SuggestionRequest } from "./request.ts";

/** One request and its reply. With the transcript strategy, `user` followed the conversation itself. */
export interface ExplainedCall extends CallSummary, Pick<SuggestionRequest, "system" | "user" | "parts"> {
  strategy: "compact" | "transcript";
  /** As the model wrote it: neither masked nor safe for a terminal. */
  reply: string;
  lines: ReplyLine[];
  failure?: EventOf<"FAILED">["failure"];
  detail?: string;
}

/** Why a suggestion was made, or none was. It may hold a draft, so it stays in memory. */
export interface Explanation {
  at: number;
  /** The point of the conversation that it was for. */
  leaf: string | undefined;
  /** `compaction`: the turn's suggestion was put off until pi had compacted. */
  trigger: "turn" | "compaction" | AskTrigger;
  draft?: string;
  /** Oldest first: a failed transcript request, then its fallback. Empty when no request was made. */
  calls: ExplainedCall[];
  /** The first is the ghost. It may be one that no model wrote: `continue`, or `/compact`. */
  offered: readonly Candidate[];
  heldBack: readonly Candidate[];
  /** Why the model's candidates gave no ghost. `typed_on`: the draft had left them all behind. */
  skipReason: SkipReason | "typed_on" | null;
  fallback?: Fallback | null;
  minConfidence: number;
}

/** What became of one line of the reply, in words for the user. */
export function verdictOf(line: ReplyLine, { offered, heldBack, minConfidence, skipReason }: Explanation): string {
  const isLine = ({ text }: Candidate): boolean => text === line.text;
  const place = offered.findIndex(isLine);
  if (line.dropped) return `dropped: ${line.dropped}`;
  if (place >= 0) return place === 0 ? "shown" : "offered in the list";
  if (!isAllowed(line)) return "dropped: risky, and neither you nor the agent raised it";
  if (heldBack.some(isLine)) return `held back: the best guess was under ${minConfidence}. The list shows it`;
  if (skipReason !== "typed_on" && (line.p ?? 1) < minConfidence) return `dropped: under ${minConfidence}`;
  return line.kind === "correction" ? "dropped: no course check was asked for" : "dropped: it no longer fits the draft";
}
