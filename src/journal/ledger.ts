import * as z from "zod";
import { addFields } from "../safety/numbers.ts";
import type { Note, Transition } from "./records.ts";
import { NO_USAGE, totalUsage, type Usage, unpricedTokens, usageSchema } from "./usage.ts";

/** How many turns, over all branches, keep their offer and their steering. They bound a checkpoint's size. */
const REMEMBERED_OFFERS = 80;
const REMEMBERED_STEERING = 50;

/** How much is kept of a prompt that was typed in place of a suggestion. */
export const TYPED_CHARS = 80;

const amount = z.number().nonnegative();
const usageNote = usageSchema.extend({ purpose: z.string().optional() });

export const candidate = z.object({
  text: z.string().max(4000),
  kind: z.enum(["prediction", "continue", "correction", "compaction", "command"]),
  risk: z.enum(["read_only", "build_test", "ordinary", "destructive"]),
  p: z.number().optional(),
  isFlagged: z.boolean().optional(),
});

const offer = z.object({
  run: z.string(),
  leaf: z.string(),
  candidates: z.array(candidate).min(1).max(8),
  seen: z.boolean(),
  dismissed: z.boolean().optional(),
});

export const steering = z.object({
  /** The entry id of the user's message, so that a sibling branch never inherits it. */
  anchor: z.string(),
  outcome: z.enum(["accepted_exact", "accepted_edited", "changed_course"]),
  seen: z.boolean(),
  via: z.enum(["key", "word", "typed"]).optional(),
  /** The texts are kept only for a ghost that was seen and passed over. */
  suggested: z.string().optional(),
  typed: z.string().optional(),
});

export const spendSchema = z.object({
  /** It counts every purpose but `seeder` and `ask`. */
  suggester: usageSchema,
  seeder: usageSchema,
  /** Calls that were booked with no purpose, by release 0.1.0, are missing here. */
  byPurpose: z.record(z.string(), usageSchema).optional(),
  unpricedTokens: amount,
});

export const ledgerSchema = z.object({
  spend: spendSchema,
  outcomes: z.object({ accepted_exact: amount, accepted_edited: amount, changed_course: amount, unseen: amount }),
  offers: z.array(offer),
  steering: z.array(steering),
});

export type Ledger = z.infer<typeof ledgerSchema>;
export type Spend = z.infer<typeof spendSchema>;
export type Steering = z.infer<typeof steering>;

export const EMPTY_LEDGER: Ledger = {
  spend: { suggester: NO_USAGE, seeder: NO_USAGE, unpricedTokens: 0 },
  outcomes: { accepted_exact: 0, accepted_edited: 0, changed_course: 0, unseen: 0 },
  offers: [],
  steering: [],
};

/** The sum of all that counts toward the budget. */
export function totalSpend({ suggester, seeder, byPurpose }: Spend): Usage {
  return totalUsage([suggester, seeder, byPurpose?.ask]);
}

/** What a session remembers whatever becomes of its charts. Records that it cannot read change nothing. */
export function foldLedger(ledger: Ledger, record: Note | Transition): Ledger {
  if (record.kind === "transition") return record.machine === "suggestion" ? foldEvent(ledger, record.event) : ledger;
  if (record.topic === "usage") return foldUsage(ledger, record);
  if (record.topic === "offer") return foldOffer(ledger, record);
  return record.topic === "steering" ? foldSteering(ledger, record) : ledger;
}

function foldEvent(ledger: Ledger, event: Transition["event"]): Ledger {
  if (event.type !== "SHOWN" && event.type !== "DISMISSED") return ledger;
  const change = event.type === "SHOWN" ? { seen: true } : { dismissed: true };
  return { ...ledger, offers: ledger.offers.map((kept) => (kept.leaf === event.leaf ? { ...kept, ...change } : kept)) };
}

function foldUsage(ledger: Ledger, note: Note): Ledger {
  const { data } = usageNote.safeParse(note.data);
  if (!data) return ledger;
  const { purpose, ...used } = data;
  const spend = { ...ledger.spend };
  const role = note.machine === "reseed" ? "seeder" : "suggester";
  if (purpose !== "ask") spend[role] = addFields(spend[role], used);
  if (purpose) spend.byPurpose = addFields(spend.byPurpose, { [purpose]: used });
  spend.unpricedTokens += unpricedTokens(used);
  return { ...ledger, spend };
}

function foldOffer(ledger: Ledger, note: Note): Ledger {
  const { data: made } = offer.safeParse(note.data);
  if (!made) return ledger;
  const others = ledger.offers.filter(({ leaf }) => leaf !== made.leaf);
  return { ...ledger, offers: [...others, made].slice(-REMEMBERED_OFFERS) };
}

function foldSteering(ledger: Ledger, note: Note): Ledger {
  const { data: steered } = steering.safeParse(note.data);
  if (!steered) return ledger;
  const counter = steered.seen ? steered.outcome : "unseen";
  return {
    ...ledger,
    outcomes: { ...ledger.outcomes, [counter]: ledger.outcomes[counter] + 1 },
    steering: [...ledger.steering, steered].slice(-REMEMBERED_STEERING),
  };
}
