import { isDeepStrictEqual } from "node:util";
import { type Fields, isFields, type Payload, readPayload } from "./payload.ts";

/** Stands for the kept conversation while pi serialises what follows it. It is never sent. */
export const SPLICE_MARKER = "pi-suggester splice marker";

const OUTPUT_LIMIT_KEYS = ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxTokens"];
/** The new host asks for one token when it warms a cache, and Responses raises that to its minimum. */
const WARM_UP_TOKENS = 16;
/** A request that carries one of these adds to a conversation that the server holds. */
const SERVER_STATE_KEYS = ["conversation", "thread"];

export function isWarmUp({ body }: Payload): boolean {
  return outputLimits(body).some(([, limit]) => limit <= WARM_UP_TOKENS);
}

export function canSplice({ body }: Payload): boolean {
  return SERVER_STATE_KEYS.every((key) => !body[key]);
}

/** The kept body, extended by what pi serialised after the marker in `built`. Throws if there is no such thing. */
export function splice(kept: Payload, built: unknown, replyTokens: number): Fields {
  const items = readPayload(built)?.items ?? [];
  const marker = items.findIndex((item) => JSON.stringify(item).includes(SPLICE_MARKER));
  const added = items.slice(marker + 1);
  if (marker < 0 || added.length === 0) throw new Error("The provider's request has a shape that cannot be extended.");
  // Some models get an effort marker both at the end of a request and before each reply: these are the same one.
  if (isDeepStrictEqual(added[0], kept.items.at(-1))) added.shift();

  // The output limit is no part of the cached prefix, but it must stay above a thinking budget, which is.
  const enough = replyTokens + thinkingBudget(kept.body);
  const limits = outputLimits(kept.body).map(([key, limit]) => [key, Math.min(limit, enough)]);
  return { ...kept.body, ...Object.fromEntries(limits), [kept.listKey]: [...kept.items, ...added] };
}

function outputLimits(body: Fields): [key: string, limit: number][] {
  return OUTPUT_LIMIT_KEYS.flatMap((key) => (typeof body[key] === "number" ? [[key, body[key]]] : []));
}

function thinkingBudget({ thinking }: Fields): number {
  return isFields(thinking) && typeof thinking.budget_tokens === "number" ? thinking.budget_tokens : 0;
}
