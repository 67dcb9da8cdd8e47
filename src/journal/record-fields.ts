// Which strings of a project's records are text. A record finds its texts by a hash of the rest, and in their order,
// so a field that a release has stored keeps its entry, unless a label becomes a `former label`.
import type { ContextFrom, EventFromLogic } from "xstate";
import type { AskMachine } from "../../machines/ask.ts";
import type { ReadinessContext, ReadinessEvent } from "../../machines/readiness.ts";
import type { ReseedContext, ReseedEvent } from "../../machines/reseed.ts";
import type { SuggestionContext, SuggestionEvent } from "../../machines/suggestion-types.ts";
import { fieldsOf, type TextFields } from "../store/text-fields.ts";
import type { Ledger } from "./ledger.ts";

const candidates = { text: "text" } as const;
const offer = { run: "label", leaf: "label", candidates } as const;
const turn = { leaf: "label", model: "label", resume: candidates } as const;
const steering = { anchor: "label", suggested: "text", typed: "text" } as const;
const trigger = { files: "label" } as const;
const lastRun = { error: "former label" } as const;
const finding = { version: "label", problem: "label", card: "label" } as const;

const context = fieldsOf<SuggestionContext | ContextFrom<AskMachine> | ReseedContext | ReadinessContext>()({
  attempt: { run: "label", turn },
  offer,
  heldBack: candidates,
  uncompared: { offer },
  current: trigger,
  pending: trigger,
  lastRun,
  ...finding,
  // Version 1 of the suggestion chart had these.
  turn,
  guesses: "text",
});

const event = fieldsOf<SuggestionEvent | EventFromLogic<AskMachine> | ReseedEvent | ReadinessEvent>()({
  ...offer,
  ...trigger,
  ...finding,
  offer,
  turn,
  facts: { lastRun },
  detail: "text",
  cause: "former label",
});

export const NOTE_FIELDS = {
  ...offer,
  ...steering,
  ...trigger,
  detail: "text",
  changes: { field: "label", before: "text", after: "text" },
  // A call of one of the seeder's tools.
  tool: "label",
  path: "label",
  pattern: "former label",
  args: "text",
  result: "text",
} as const satisfies TextFields;

export const JOURNAL_FIELDS: TextFields = {
  charts: { suggestion: { context }, ask: { context }, reseed: { context }, readiness: { context } },
  ledger: fieldsOf<Ledger>()({ offers: offer, steering }),
  event,
  data: NOTE_FIELDS,
};

/** A line of the log has the fields of an event or of a note. */
export const LOG_FIELDS = { meta: { ...event, ...NOTE_FIELDS } } satisfies TextFields;

export const RATING_FIELDS = {
  session: "label",
  turnId: "label",
  variantA: "label",
  variantB: "label",
  fallbackA: "label",
  fallbackB: "label",
  suggestionA: "text",
  suggestionB: "text",
} as const satisfies TextFields;

/** For a file that may hold any of the three. */
export const RECORD_FIELDS: TextFields = { ...JOURNAL_FIELDS, ...LOG_FIELDS, ...RATING_FIELDS };
