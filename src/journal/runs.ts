import * as z from "zod";
import type { LogFile } from "../store/log.ts";
import { candidate, steering } from "./ledger.ts";

/** `runs.ndjson`: the experiment's results. It holds no prompt text and outlives pruned journals. */
export const RUNS: LogFile = { name: "runs.ndjson", partBytes: 2 * 1024 * 1024, maxBytes: 64 * 1024 * 1024 };

/** Some 50,000 ratings, each made by hand. */
export const RATINGS = { name: "ab-results.ndjson", maxBytes: 16 * 1024 * 1024 };

const common = { v: z.literal(1), id: z.string(), at: z.number() };
const strategy = z.enum(["compact", "transcript-cache"]);
const tokens = { input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() };

/** One turn's attempt. After a fallback, the usage and latency cover both requests. */
const run = z.object({
  ...common,
  kind: z.literal("run"),
  model: z.string(),
  variant: z.string(),
  asked: strategy,
  /** `none`: no request was made, as for `continue` after an error. */
  used: z.enum([...strategy.options, "none"]),
  fallback: z.string().optional(),
  result: z.enum(["offered", "empty", "failed", "cancelled"]),
  /** What led the offer. */
  lead: candidate.shape.kind.optional(),
  length: z.number(),
  latencyMs: z.number(),
  usage: z.object({ calls: z.number(), ...tokens, cost: z.number() }),
  /** The real turn before it: the prompt tokens of its last request, and what the whole turn cost. */
  turn: z.object({ promptTokens: z.number(), cost: z.number() }),
});

/** What the user sent next, for a run that offered something. */
const outcome = z.object({
  ...common,
  kind: z.literal("outcome"),
  steering: steering.shape.outcome,
  /** False when the ghost was never painted: then `changed_course` is no rejection. */
  seen: z.boolean(),
  via: steering.shape.via,
  /** The kind of the candidate that came closest, and its risk class. */
  matched: z.string(),
  risk: z.string(),
  closeness: z.number(),
});

/** The first response of the next real turn, and the time since the run began. */
const next = z.object({ ...common, kind: z.literal("next"), ...tokens, sinceMs: z.number() });

export const runRecord = z.discriminatedUnion("kind", [run, outcome, next]);

export type Run = z.infer<typeof run>;
export type RunOutcome = z.infer<typeof outcome>;
export type NextTurn = z.infer<typeof next>;
export type RunRecord = z.infer<typeof runRecord>;
