import {
  isManual,
  lastRunOf,
  nextRunAt,
  type Reason,
  type ReseedContext,
  type SeedingFacts,
  type Trigger,
  type WaitReason,
} from "../../machines/reseed.ts";
import type { BlockReason } from "../../machines/suggestion-types.ts";
import { totalTokens, type Usage } from "../journal/usage.ts";
import { explainReason } from "../model/reasons.ts";
import { counted, dollars } from "../safety/numbers.ts";
import type { SeedChange } from "./changes.ts";
import type { Seed } from "./schema.ts";
import type { SeedProblem } from "./store.ts";

/** The end of a run, as the trace shows it. */
export type RunNote = {
  /** `overtaken`: the run was no longer due when it got the lock, as when another process ran meanwhile. */
  outcome: "seeded" | "updated" | "overtaken" | "cancelled" | "failed";
  detail?: string;
  /** Only when a seed was written. */
  changes?: SeedChange[];
  steps: number;
  usage: Usage;
  ms: number;
};

/** Why a run starts, in the words of the screen. */
export const REASONS: Record<string, string> = {
  no_seed: "there was no seed",
  manual: "you asked",
  key_file_changed: "a key file changed",
  new_document: "a document is new",
  new_format: "the seed had an old format",
} satisfies Record<Reason, string>;

/** The one line that a run shows. An automatic run that spent nothing and did not fail stays silent. */
export function describeRun({ outcome, detail, usage }: RunNote, wasRequested: boolean): string | undefined {
  if (usage.calls === 0 && !wasRequested && outcome !== "failed") return undefined;
  const calls = counted(usage.calls, "call");
  const price = usage.cost > 0 ? `, ${dollars(usage.cost)}` : "";
  const cost = usage.calls > 0 ? ` (${calls}, ${counted(totalTokens(usage), "token")}${price})` : "";
  switch (outcome) {
    case "seeded":
      return `wrote the project's seed${cost}. See /suggester seed`;
    case "updated":
      return `updated the project's seed${cost}. See /suggester seed`;
    case "overtaken":
      return "another pi has just written the project's seed. See /suggester seed";
    case "cancelled":
      return `seeding stopped${cost}: ${detail}`;
    case "failed":
      return `seeding failed${cost}: ${detail}. See /suggester seed-trace`;
  }
}

export interface Situation {
  at: number;
  facts: SeedingFacts;
  context: ReseedContext;
  seed: Seed | undefined;
  problem: SeedProblem | undefined;
  blockedBy: BlockReason | undefined;
}

/** Why a trigger starts no run, and what helps. */
export function describeWait(reason: WaitReason, situation: Situation): string {
  const { context, blockedBy, problem, at } = situation;
  const minutes = Math.ceil((nextRunAt(context, situation) - at) / 60_000);
  switch (reason) {
    case "no_access":
      return explainReason(blockedBy ?? "no_model", "seeder");
    case "seed_file":
      return problem?.message ?? "";
    case "no_repository":
      return "this is not a git repository, and the seeder reads only files that git tracks (git init and git add first)";
    case "home":
      return "this is the home folder (/suggester reseed seeds it anyway)";
    case "no_session":
      return "pi runs with --no-session (/suggester reseed runs once)";
    case "no_tools":
      return "pi runs with no tools (/suggester reseed runs once)";
    case "disabled":
      return "reseed.enabled is false (/suggester reseed runs once)";
    case "may_mask":
      return "another extension can edit what the agent is sent, but not what the seeder sends (/suggester reseed runs once)";
    case "auth":
      return `the provider refused the key (${context.lastRun.error}); /login or add credit, then /suggester reseed`;
    case "backoff": {
      const { error } = lastRunOf(context, situation);
      const outcome = error ? `failed (${error})` : "was cut short, or is still going in another pi";
      return `the last run ${outcome}; next try in ${minutes} min, or /suggester reseed`;
    }
    case "cooldown":
      return `the cool-down ends in ${minutes} min (reseed.cooldownMinutes; /suggester reseed runs now)`;
    case "running":
      return "a run is under way, so this is merged into one follow-up";
  }
}

/** What the seeder is doing, or when it will next run. `stale` is what the last check found. */
export function describeOutlook(waitReason: WaitReason | null, stale: Trigger, situation: Situation): string {
  const { seed, context } = situation;
  if (waitReason === "running") {
    const followUp = context.pending.reasons.length > 0 ? `, and then perhaps again (${why(context.pending)})` : "";
    return `seeding now (${why(context.current)})${followUp}`;
  }
  const wait = waitReason && describeWait(waitReason, situation);
  if (wait && waitReason !== "cooldown") return `not seeding: ${wait}`;
  const condition = stale.reasons.length > 0 ? "" : " once git tracks a document or a manifest";
  if (!seed) return wait ?? `seeding follows a completed turn${condition}, or /suggester reseed`;
  const due = isManual(context.pending) ? context.pending : stale;
  if (due.reasons.length === 0) return "";
  return `an update is due (${why(due)})${wait ? `; ${wait}` : " at the next check, or /suggester reseed"}`;
}

function why({ reasons, files }: Trigger): string {
  const named = files.length > 0 ? `: ${files.slice(0, 3).join(", ")}${files.length > 3 ? ", …" : ""}` : "";
  return reasons.map((reason) => REASONS[reason]).join(", ") + named;
}
