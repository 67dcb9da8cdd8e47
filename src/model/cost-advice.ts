import { totalTokens } from "../journal/usage.ts";
import { dollars, duration, sum } from "../safety/numbers.ts";
import type { CallSummary } from "./call.ts";

const MAX_AVERAGE_USD = 0.01;
const MAX_AVERAGE_MS = 5000;
/** One slow request says little. */
const MIN_CALLS = 3;

export type CallCost = Pick<CallSummary, "model" | "usage" | "latencyMs">;

/** The averages that are too high, and what to do. Undefined while the model is cheap and fast enough. */
export function costAdvice(model: string, sessionCalls: readonly CallCost[]): string | undefined {
  // A refused request is quick and free, and would hide the others.
  const calls = sessionCalls.filter((call) => call.model === model && totalTokens(call.usage) > 0);
  const usd = sum(calls, ({ usage }) => usage.cost) / calls.length;
  const ms = sum(calls, ({ latencyMs }) => latencyMs) / calls.length;
  const excess = [usd > MAX_AVERAGE_USD && `${dollars(usd)} at list prices`, ms > MAX_AVERAGE_MS && duration(ms)];
  const said = excess.filter(Boolean).join(" and ");
  if (calls.length < MIN_CALLS || !said) return undefined;
  return `suggestions from ${model} average ${said}. To pick another model: /suggester model set suggester`;
}
