import type { AcceptedVia, Candidate } from "../../machines/suggestion-types.ts";
import type { Steering } from "../journal/ledger.ts";
import { closeness, editSimilarity, normalise } from "./closeness.ts";

export interface Verdict {
  outcome: Steering["outcome"];
  via: Steering["via"];
  /** The candidate that was taken, or else the one that led. */
  matched: Candidate;
  closeness: number;
}

/** Compares the prompt that was sent with what had been offered. `via` is how a ghost was accepted, if one was. */
export function classify(
  prompt: string,
  candidates: readonly [Candidate, ...Candidate[]],
  via: AcceptedVia | null,
  threshold: number,
): Verdict {
  const sent = normalise(prompt);
  const similarity = ({ text }: Candidate): number => editSimilarity(prompt, text);
  const best = candidates.reduce((a, b) => (similarity(b) > similarity(a) ? b : a));
  const isExact = sent === normalise(best.text) && Math.abs(prompt.trim().length - best.text.length) < 10;
  // Accepting a ghost and then adding to it is use, however much is added.
  const extended = via === "key" ? candidates.find(({ text }) => sent.startsWith(normalise(text))) : undefined;
  const taken = isExact || similarity(best) >= threshold ? best : extended;
  const matched = taken ?? candidates[0];
  return {
    outcome: isExact ? "accepted_exact" : taken ? "accepted_edited" : "changed_course",
    via: via ?? (taken ? "typed" : undefined),
    matched,
    closeness: Math.round(closeness(prompt, matched.text) * 100) / 100,
  };
}
