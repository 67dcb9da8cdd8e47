import type { AcceptedVia, Candidate, Offer } from "../../machines/suggestion-types.ts";
import { type Branch, digestOf } from "../conversation/digest.ts";
import { learnablePrompt } from "../history/learnable.ts";
import { type Steering, TYPED_CHARS } from "../journal/ledger.ts";
import { excerpt } from "../safety/secrets.ts";
import { closeness, editSimilarity, normalise } from "./closeness.ts";

export interface Comparison {
  outcome: Steering["outcome"];
  via: Steering["via"];
  /** The candidate that was taken, or else the one that led. */
  matched: Candidate;
  closeness: number;
}

/** Compares the prompt that was sent with what had been offered. Later requests quote `steering`. */
export function compareWithOffer(
  prompt: string,
  { offer, via }: { offer: Offer; via: AcceptedVia | null },
  branch: Branch,
  { acceptedThreshold }: { acceptedThreshold: number },
): { comparison: Comparison; steering: Steering } {
  const candidates = offer.candidates as [Candidate, ...Candidate[]];
  const [lead] = candidates;
  const comparison = classify(prompt, candidates, via, acceptedThreshold);
  const { outcome } = comparison;
  const steering = { anchor: branch.promptIds.at(-1) ?? offer.leaf, outcome, seen: offer.seen, via: comparison.via };
  const wasPassedOver =
    offer.seen && outcome === "changed_course" && lead.kind !== "continue" && lead.kind !== "compaction";
  if (!wasPassedOver) return { comparison, steering };
  const { prompts, cues, secrets } = digestOf(branch.messages);
  // Another extension may have taken or rewritten the prompt, which the provider has then never seen.
  if (prompts[0] !== prompt.trim()) return { comparison, steering };
  const typed = excerpt(learnablePrompt(prompt, { asked: cues[0], known: secrets }), TYPED_CHARS);
  if (typed === "") return { comparison, steering };
  return { comparison, steering: { ...steering, suggested: excerpt(lead.text, 60), typed } };
}

/** `via` is how a ghost was accepted, if one was. */
export function classify(
  prompt: string,
  candidates: readonly [Candidate, ...Candidate[]],
  via: AcceptedVia | null,
  threshold: number,
): Comparison {
  const sent = normalise(prompt);
  const similarity = ({ text }: Candidate): number => editSimilarity(prompt, text);
  const best = candidates.reduce((a, b) => (similarity(b) > similarity(a) ? b : a));
  const isExact = sent === normalise(best.text) && Math.abs(prompt.trim().length - best.text.length) < 10;
  // Accepting a ghost and then adding to it is use, however much is added.
  const extended = via === "key" ? candidates.find(({ text }) => sent.includes(normalise(text))) : undefined;
  const taken = isExact || similarity(best) >= threshold ? best : extended;
  const matched = taken ?? candidates[0];
  return {
    outcome: isExact ? "accepted_exact" : taken ? "accepted_edited" : "changed_course",
    via: via ?? (taken ? "typed" : undefined),
    matched,
    closeness: Math.round(closeness(prompt, matched.text) * 100) / 100,
  };
}
