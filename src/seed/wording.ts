import type { Reason, ReseedContext, Trigger } from "../../machines/reseed.ts";
import type { BlockReason } from "../config/model-call.ts";
import { dollars, totalTokens, type Usage } from "../journal/usage.ts";
import { counted } from "../safety/format.ts";
import type { Seed } from "./schema.ts";

/** The end of a run, as the trace shows it. */
export type RunNote = {
  /** `adopted`: another process wrote the seed meanwhile. `covered`: nothing was stale any more. */
  outcome: "seeded" | "updated" | "adopted" | "covered" | "cancelled" | "failed";
  detail?: string;
  steps: number;
  usage: Usage;
  ms: number;
};

export const BLOCK_REASONS: Record<BlockReason, string> = {
  off: "the suggester is off (/suggester on)",
  rival: "another suggester is loaded too (remove one with pi remove, then /reload)",
  no_model: "no model is selected (/model)",
  model_missing: "the seeder's model is not available (/suggester model set seeder)",
  copilot: "GitHub Copilot may bill each request (/suggester model set seeder picks a model and allows it)",
  budget: "the session's budget is spent (/suggester config set budget.sessionUsd, or budget.sessionTokens)",
};

const REASONS: Record<Reason, string> = {
  no_seed: "no seed",
  manual: "you asked",
  key_file_changed: "a key file changed",
  new_document: "a new document",
  new_format: "a new seed format",
};

/** The one line that a run shows. An automatic run that spent nothing and did not fail stays silent. */
export function describeRun({ outcome, detail, usage }: RunNote, isManual: boolean): string | undefined {
  if (usage.calls === 0 && !isManual && outcome !== "failed") return undefined;
  const calls = counted(usage.calls, "call");
  const price = usage.cost > 0 ? `, ${dollars(usage.cost)}` : "";
  const cost = usage.calls > 0 ? ` (${calls}, ${counted(totalTokens(usage), "token")}${price})` : "";
  switch (outcome) {
    case "seeded":
      return `wrote the project's seed${cost}. See /suggester seed`;
    case "updated":
      return `updated the project's seed${cost}. See /suggester seed`;
    case "adopted":
    case "covered":
      return "another pi has just written the project's seed. See /suggester seed";
    case "cancelled":
      return `seeding stopped${cost}: ${detail}`;
    case "failed":
      return `seeding failed${cost}: ${detail}. See /suggester seed-trace`;
  }
}

export interface Situation {
  seed: Seed | undefined;
  context: ReseedContext;
  isBusy: boolean;
  /** What the last check found. */
  stale: Trigger;
  /** Why no automatic run may start. */
  obstacle: string | undefined;
  now: number;
}

export function describeStatus(situation: Situation): string {
  const { seed } = situation;
  const subject = seed ? `written ${seed.generatedAt.slice(0, 10) || "at an unknown time"}` : "none yet";
  const outlook = describeOutlook(situation);
  return outlook ? `${subject}; ${outlook}` : subject;
}

function describeOutlook({ seed, context, isBusy, stale, obstacle, now }: Situation): string | undefined {
  if (isBusy) {
    const followUp = context.pending.reasons.length > 0 ? `, and then perhaps again (${why(context.pending)})` : "";
    return `seeding now (${why(context.current)})${followUp}`;
  }
  if (obstacle) return `not seeding: ${obstacle}`;
  if (context.authPaused) return `paused, as the provider refused the key (/login, then /suggester reseed)`;
  if (now < context.retryAt) {
    const minutes = Math.ceil((context.retryAt - now) / 60_000);
    return `the last run failed (${context.lastFailure}); next try in ${minutes} min, or /suggester reseed`;
  }
  if (!seed) return "seeding follows a completed turn, or /suggester reseed";
  const due = context.pending.reasons.includes("manual") ? context.pending : stale;
  return due.reasons.length > 0 ? `an update is due (${why(due)}) at the next check, or /suggester reseed` : undefined;
}

function why({ reasons, files }: Trigger): string {
  const named = files.length > 0 ? `: ${files.slice(0, 3).join(", ")}${files.length > 3 ? ", …" : ""}` : "";
  return reasons.map((reason) => REASONS[reason]).join(", ") + named;
}
