import type { Api, Model } from "@mariozechner/pi-ai";
import { costOf, dollars, totalTokens } from "../journal/usage.ts";
import { duration } from "../safety/format.ts";
import { type CallSummary, modelName } from "./call.ts";

const MAX_AVERAGE_USD = 0.01;
const MAX_AVERAGE_MS = 5000;
/** One slow request says little. */
const MIN_CALLS = 3;
const TYPICAL_REQUEST = { input: 1200, output: 100 };
/** Providers' names for their small, fast models. */
const SMALL_MODEL = /\b(?:haiku|mini|luna|flash|small|air)\b/i;
/** These are not quick chat models, or are cheap because the provider may keep the prompts. */
const UNSUITABLE_MODEL = /live|audio|image|research|voxtral|codex|batch|spot|-pro\b|contributor|free/i;

/** Averages a session's suggestion requests for each model, to tell when they are expensive or slow. */
export class CostAdvice {
  private readonly totals = new Map<string, { calls: number; usd: number; ms: number }>();

  add({ model, usage, latencyMs }: CallSummary): void {
    // A refused request is quick and free, and would hide the others.
    if (totalTokens(usage) === 0) return;
    const { calls, usd, ms } = this.totals.get(model) ?? { calls: 0, usd: 0, ms: 0 };
    this.totals.set(model, { calls: calls + 1, usd: usd + usage.cost, ms: ms + latencyMs });
  }

  /** The averages that are too high, in words. Undefined while the model is cheap and fast enough. */
  excessOf(model: Model<Api>): string | undefined {
    const total = this.totals.get(modelName(model));
    if (!total || total.calls < MIN_CALLS) return undefined;
    const [usd, ms] = [total.usd / total.calls, total.ms / total.calls];
    const excess = [usd > MAX_AVERAGE_USD && `${dollars(usd)} at list prices`, ms > MAX_AVERAGE_MS && duration(ms)];
    return excess.filter(Boolean).join(" and ") || undefined;
  }

  about(model: Model<Api>, available: Model<Api>[]): string | undefined {
    const excess = this.excessOf(model);
    if (!excess) return undefined;
    const cheaper = cheaperModel(model, available);
    const remedy = cheaper
      ? `For a cheaper model: /suggester model set suggester ${modelName(cheaper)}`
      : "To pick another model: /suggester model set suggester";
    return `suggestions from ${modelName(model)} average ${excess}. ${remedy}`;
  }
}

/**
 * A model of the same provider at half the price or less. The very cheapest is often retired, so this prefers a small
 * model, then the same maker's, then the newest.
 */
export function cheaperModel(model: Model<Api>, available: Model<Api>[]): Model<Api> | undefined {
  const price = (each: Model<Api>): number => costOf(each, TYPICAL_REQUEST);
  const isSmall = ({ id }: Model<Api>): number => Number(SMALL_MODEL.test(id));
  const isSameMaker = ({ id }: Model<Api>): number => Number(makerOf(id) === makerOf(model.id));
  return available
    .filter((each) => each.provider === model.provider && !UNSUITABLE_MODEL.test(each.id))
    .filter((each) => price(each) > 0 && price(each) <= price(model) / 2)
    .filter((each) => !isSameMaker(each) || versionOf(each.id) >= versionOf(model.id) - 1)
    .toSorted(
      (a, b) =>
        isSmall(b) - isSmall(a) ||
        isSameMaker(b) - isSameMaker(a) ||
        versionOf(b.id) - versionOf(a.id) ||
        price(a) - price(b),
    )[0];
}

/** "us.anthropic.claude" for us.anthropic.claude-opus-5-5. */
function makerOf(id: string): string {
  return id.replace(/[-\d].*/, "");
}

/** 4.5 for both claude-haiku-4-5 and glm-4.5-air. Dates and sizes are not versions. */
function versionOf(id: string): number {
  const [, major = 0, minor = 0] = /(?<!\d)(\d)(?:[.-](\d))?(?![\db])/i.exec(id) ?? [];
  return Number(`${major}.${minor}`);
}
