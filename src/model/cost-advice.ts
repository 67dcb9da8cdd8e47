import type { Api, Model } from "@mariozechner/pi-ai";
import { dollars, totalTokens } from "../journal/usage.ts";
import { duration } from "../safety/format.ts";
import { type CallSummary, modelName } from "./call.ts";

const MAX_AVERAGE_USD = 0.01;
const MAX_AVERAGE_MS = 5000;
/** One slow request says little. */
const MIN_CALLS = 3;

/** Averages a session's suggestion requests for each model, to tell when they are expensive or slow. */
export class CostAdvice {
  private readonly totals = new Map<string, { calls: number; usd: number; ms: number }>();

  add({ model, usage, latencyMs }: CallSummary): void {
    // A refused request is quick and free, and would hide the others.
    if (totalTokens(usage) === 0) return;
    const { calls, usd, ms } = this.totals.get(model) ?? { calls: 0, usd: 0, ms: 0 };
    this.totals.set(model, { calls: calls + 1, usd: usd + usage.cost, ms: ms + latencyMs });
  }

  /** The averages that are too high, and what to do. Undefined while the model is cheap and fast enough. */
  about(model: Model<Api>): string | undefined {
    const total = this.totals.get(modelName(model));
    if (!total || total.calls < MIN_CALLS) return undefined;
    const [usd, ms] = [total.usd / total.calls, total.ms / total.calls];
    const excess = [usd > MAX_AVERAGE_USD && `${dollars(usd)} at list prices`, ms > MAX_AVERAGE_MS && duration(ms)]
      .filter(Boolean)
      .join(" and ");
    if (!excess) return undefined;
    return `suggestions from ${modelName(model)} average ${excess}. To pick another model: /suggester model set suggester`;
  }
}
