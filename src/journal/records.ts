import * as z from "zod";
import { CHARTS } from "../../machines/charts.ts";

export const JOURNAL_VERSION = 1;

const chartName = z.enum(CHARTS.map(({ name }) => name));
const common = { v: z.literal(JOURNAL_VERSION), seq: z.number(), at: z.number() };

/** A chart's state: `state` is its dotted path, such as `offered.rendered`. */
const savedState = z.object({ version: z.number(), state: z.string(), context: z.record(z.string(), z.unknown()) });

const checkpoint = z.object({
  ...common,
  kind: z.literal("checkpoint"),
  charts: z.partialRecord(chartName, savedState),
  ledger: z.unknown(),
  /** How many bytes of each other segment the ledger already counts. */
  folded: z.record(z.string(), z.number()),
});

const transition = z.object({
  ...common,
  kind: z.literal("transition"),
  machine: chartName,
  // xstate obeys its own `xstate.*` events, and none of ours is spelled like them.
  event: z.looseObject({ type: z.string().regex(/^[A-Z_]+$/) }),
  from: z.string(),
  to: z.string(),
});

const note = z.object({
  ...common,
  kind: z.literal("note"),
  machine: chartName,
  topic: z.string(),
  data: z.record(z.string(), z.unknown()),
});

export const journalRecord = z.discriminatedUnion("kind", [checkpoint, transition, note]);

export type SavedState = z.infer<typeof savedState>;
export type Checkpoint = z.infer<typeof checkpoint>;
export type Transition = z.infer<typeof transition>;
export type Note = z.infer<typeof note>;
